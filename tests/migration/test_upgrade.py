"""What the release stored opens whole under today's code, and its work carries on."""

import re

import pytest
from standardwebhooks import Webhook

from tests.migration.release import Shop, unpack_release


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return unpack_release(tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def shop(request, release, tmp_path_factory):
    """Filled by the release, read by both versions, and then left running on today's."""
    url = request.getfixturevalue("postgres").create_database() if request.param == "postgresql" else None
    with Shop(tmp_path_factory.mktemp("shop"), url) as shop:
        installation = shop.installation
        installation.source = release
        shop.fill()
        shop.usage = shop.get("/v1/usage")
        shop.before = shop.read_everything()
        (installation.folder / "export.jsonl").write_bytes(shop.admin.get("/v1/audit/export").content)
        shop.server.terminate()
        shop.server.wait()
        shop.rows_before = installation.row_counts()

        installation.source = None
        shop.serve()
        shop.rows_after = installation.row_counts()
        shop.after = shop.read_everything()
        shop.usage_after = shop.get("/v1/usage")
        shop.slow_host.set()
        shop.provider.states["bought"] = "succeeded"
        installation.start("worker", "--slots", 1)
        yield shop


def as_much_of(new, old):
    """*new* without the fields that *old* did not have."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: as_much_of(new[name], value) for name, value in old.items() if name in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [as_much_of(*pair) for pair in zip(new, old, strict=True)]
    return new


def test_the_release_wrote_every_kind_of_record(shop, release):
    """Or the other tests would prove less than they seem to."""
    jobs = [job for path, page in shop.before.items() if "?kind=" in path for job in page["items"]]
    migrations = "".join(path.read_text() for path in release.rglob("versions/*.py"))
    tables = re.findall(r'create_table\(\s*"(\w+)"', migrations)

    assert (len(tables), [name for name in tables if not shop.rows_before[name]]) == (27, [])
    assert {job["kind"] for job in jobs} == {"promo", "generate", "tag"}
    assert len({job["state"] for job in jobs}) == 7
    assert not any("warnings" in job for job in jobs), "Today's code ran in place of the release."


def test_every_record_and_file_reads_as_it_did(shop):
    """Answers may have gained fields. Signed URLs give the same bytes."""
    for reading in (shop.before, shop.after):  # The installation's own alerts come and go with the clock.
        alerts = reading["/v1/alerts"]
        alerts["items"] = [alert for alert in alerts["items"] if alert["tenant"] != "*"]
    for path, answer in shop.before.items():
        assert as_much_of(shop.after.get(path), answer) == answer, path
    assert as_much_of(shop.usage_after, shop.usage) == shop.usage
    assert {
        name: rows for name, rows in shop.rows_before.items() if shop.rows_after.get(name, rows) < rows
    } == {}
    late_result = shop.admin.get(f"/v1/jobs/{shop.jobs['late']}/late-result")
    assert late_result.content == (shop.installation.folder / "bought.mp4").read_bytes()


def test_keys_sessions_and_signatures_admit_whom_they_did(shop):
    """And a revoked key stays revoked."""
    stranger = shop.client()

    def me(key):
        return stranger.get("/v1/me", headers={"Authorization": f"Bearer {key['key']}"})

    assert (me(shop.key).json()["tenant"], me(shop.revoked).status_code) == ("acme", 401)
    assert [job["id"] for job in shop.browser.get("/v1/jobs").json()["items"]] == [shop.jobs["of acme"]]
    signed = shop.image["urls"][0]["url"]
    assert stranger.get(signed).content == shop.before[signed]


def test_unfinished_work_carries_on(shop):
    """Queued and interrupted jobs, batches and webhooks. No clip is bought again."""
    states = {name: shop.ended(name)["state"] for name in ("queued", "running", "bought", "gull", "stopping")}
    shop.post(f"/v1/batches/{shop.batches['paused']}/resume")

    assert states == dict.fromkeys(states, "succeeded") | {"stopping": "cancelled"}
    for name in ("queued", "paused"):
        assert [item["state"] for item in shop.finished(shop.batches[name])] == ["succeeded"]
    (told,) = shop.web.wait_for("/not-yet-told", timeout=120)
    assert Webhook(shop.webhook_secret).verify(told.body, dict(told.headers))["type"] == "job.cancelled"
    assert len(shop.provider.purchases) == len(set(shop.provider.purchases))


def test_a_repeated_key_finds_what_it_made(shop):
    """Promos, clips, retries and batches, over HTTP and on the command line."""
    assert [send() for send in shop.repeats.values()] == list(shop.repeats)


def test_an_unchanged_feed_renders_nothing(shop):
    """Whether it is uploaded or read from a folder."""
    uploaded = shop.post("/v1/batches", **shop.feed_upload("a", "b"))
    local = shop.run_local_feed()

    for name, batch in (("finished", uploaded), ("local", local)):
        made = shop.before[f"/v1/batches/{shop.batches[name]}/items"]["items"]
        found = [(item["state"], item["job_id"]) for item in shop.finished(batch["id"])]
        assert found == [("unchanged", item["job_id"]) for item in made]


def test_what_the_release_did_not_record_counts_as_unknown(shop):
    """Its retention periods may have been longer than the defaults, and pages may show its uploads."""
    sources = {row["name"]: row["source"] for row in shop.installation.json("settings")["items"]}
    refusal = shop.admin.post(f"/v1/jobs/{shop.jobs['succeeded']}/erase").json()

    assert (sources["retention.sources_days"], sources["fetch_allow"]) == ("upgrade", "environment")
    assert refusal["code"] == "shared_uploads"


def test_trails_verify_against_the_export_of_the_release(shop):
    """Also those that the release began and today's code ended."""
    for name in shop.jobs:
        shop.ended(name)

    report = shop.installation.json("audit", "verify", "--against", "export.jsonl")

    assert (report["faults"], report["jobs"] >= len(shop.jobs)) == ([], True)
