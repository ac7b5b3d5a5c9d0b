"""`/readyz` and `cutline doctor`."""

import shutil
import threading
from collections import namedtuple

import httpx
import pytest
import sqlalchemy as sa

from cutline.core.checks.installation import examine
from cutline.core.checks.models import WEIGHTS, check_model
from cutline.core.storage.storage import Storage
from cutline.media.rendering import fonts
from cutline.server.routes import health
from tests.support.api import in_process, problem
from tests.support.providers import KEY, KEY_VARIABLE, FakeFal, FakeGeneric, FakeReplicate, FakeRunway
from tests.support.web import unused_url


@pytest.fixture
def sqlite_schema():
    """The doctor must also see installations that have no home yet."""
    return


@pytest.fixture(autouse=True)
def never_cached(monkeypatch):
    monkeypatch.setattr(health, "FRESH_SECONDS", 0)


def not_ready(api):
    return [error["field"] for error in problem(api.anonymous().get("/readyz"), 503, "not_ready")["errors"]]


def set_schema(installation, revision):
    with installation.backend.database.write() as tx:
        tx.execute(sa.text("UPDATE alembic_version SET version_num = :revision"), {"revision": revision})


def test_a_server_is_ready_only_with_its_own_schema_and_its_folder(api):
    """It needs no key."""
    ready = api.anonymous().get("/readyz")
    assert ready.json() == {"status": "ok", "checks": {"database": "ok", "schema": "ok", "storage": "ok"}}

    set_schema(api.installation, "9999")
    assert not_ready(api) == ["schema"]
    shutil.rmtree(api.installation.home / "media")
    assert not_ready(api) == ["schema", "storage"]


def test_readiness_follows_the_database_and_the_bucket_and_names_neither(
    embedded, postgres, s3_url, s3_server
):
    """The server is ready again when they are back."""
    embedded.settings |= {"database_url": postgres.create_database(), "storage_url": s3_url}
    bucket = f"{s3_server.environment['AWS_ENDPOINT_URL']}/{s3_url.split('/')[2]}"
    with in_process(embedded) as api:
        assert api.anonymous().get("/readyz").status_code == 200
        httpx.delete(bucket).raise_for_status()
        with postgres.stopped():
            answer = problem(api.anonymous().get("/readyz"), 503)
        httpx.put(bucket).raise_for_status()

        assert answer["detail"] == "The database is not available. The storage is not available."
        assert api.anonymous().get("/readyz").status_code == 200


def test_a_check_that_hangs_is_reported_and_not_started_again(embedded_api, monkeypatch):
    """So callers without a key cannot use up the server's threads."""
    calls, release = [], threading.Event()
    monkeypatch.setattr(health, "ANSWER_SECONDS", 0.2)
    monkeypatch.setattr(Storage, "check", lambda _: calls.append(1) or release.wait())

    assert all("storage" in not_ready(embedded_api) for _ in range(3))
    release.set()
    assert len(calls) == 1


@pytest.fixture
def doctor(monkeypatch):
    """The findings that have a fix, for an installation with these changes to its settings."""

    def run(installation, status="failed", offline=False, **changes):
        with monkeypatch.context() as patch:
            for name, value in installation.environment(**changes).items():
                patch.setenv(name, value)
            found = [finding for finding in examine(offline=offline) if finding.status == status]
        assert all(finding.fix for finding in found)
        return [(finding.name, finding.detail) for finding in found]

    return run


def names(findings):
    return sorted({name for name, _ in findings})


def test_the_doctor_passes_a_new_installation_and_makes_nothing(embedded):
    """With a fault it exits 1, and prints the fix."""
    report = embedded.json("doctor")
    broken = embedded.run("doctor", expect=1, lease_seconds="soon")

    assert report["ok"]
    checked = {
        "settings",
        "home",
        "database",
        "schema",
        "storage",
        "space",
        "fonts",
        "models",
        "voices",
        "providers",
    }
    assert {finding["name"] for finding in report["checks"]} == checked
    assert not embedded.home.exists()
    assert "lease_seconds" in broken.stdout
    assert "Fix: " in broken.stdout


def test_the_doctor_reports_another_schema_and_does_not_migrate(installation, doctor):
    """An older one is only a warning, since the next command upgrades it."""
    assert installation.backend
    assert doctor(installation) == []
    set_schema(installation, "0008")
    assert "schema" in names(doctor(installation, "warning"))
    assert "schema" in names(doctor(installation, "warning"))
    set_schema(installation, "9999")
    assert names(doctor(installation)) == ["schema"]


def test_the_doctor_finds_every_fault_in_one_run_and_prints_no_secret(embedded, doctor, s3_url, monkeypatch):
    """Each under its own name."""
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Disk", "free")(1000))
    monkeypatch.delenv(KEY_VARIABLE, raising=False)
    embedded.home.touch()
    found = doctor(
        embedded,
        database_url=unused_url("/db").replace("http://", "postgresql://user:sesame@"),
        storage_url="s3://no-such-bucket",
        presets={"wide": {"width": -1}},
        framing__model=str(embedded.folder),
        narration={"folder": str(embedded.folder)},
        providers={"acme": {"base_url": unused_url(), "api_key_env": KEY_VARIABLE}},
    )

    assert names(found) == [
        "database",
        "home",
        "models",
        "providers",
        "settings",
        "space",
        "storage",
        "voices",
    ]
    assert "the bucket does not exist" in dict(found)["storage"]
    assert "sesame" not in str(found)


def test_the_doctor_warns_of_missing_fonts_and_a_mistyped_variable(embedded, doctor, monkeypatch):
    """Neither stops Cutline from working."""
    monkeypatch.setattr(fonts, "SYSTEM_FOLDERS", ())
    found = doctor(embedded, "warning", databse_url="x")

    assert ("settings", "CUTLINE_DATABSE_URL is not a setting, and is ignored.") in found
    assert [name for name, _ in found].count("fonts") == 3


def test_the_doctor_notices_a_database_that_its_user_cannot_set_up(embedded, doctor, postgres):
    """And a process that lacks the storage which the others use."""
    url = postgres.create_database()
    embedded.settings |= {"database_url": url, "storage_url": (embedded.folder / "shared").as_uri()}
    with embedded.backend.database.write() as tx:
        tx.execute(sa.text("CREATE ROLE guest LOGIN; GRANT SELECT ON ALL TABLES IN SCHEMA public TO guest"))
    as_guest = sa.make_url(url).set(username="guest").render_as_string()

    assert names(doctor(embedded, database_url=as_guest)) == ["database"]
    assert names(doctor(embedded, storage_url=None)) == ["storage"]


@pytest.mark.parametrize("kind", [FakeGeneric, FakeReplicate, FakeFal, FakeRunway])
def test_the_doctor_tries_a_providers_key_without_buying(embedded, doctor, monkeypatch, kind):
    """It only reads, and with --offline it sends nothing."""
    with kind() as provider:
        embedded.settings["providers"] = {"acme": provider.table()}
        monkeypatch.setenv(KEY_VARIABLE, "wrong-sesame")
        assert (doctor(embedded, offline=True), provider.requests) == ([], [])
        refused = doctor(embedded)
        monkeypatch.setenv(KEY_VARIABLE, KEY)

        assert "providers" not in names(doctor(embedded, "warning") + doctor(embedded))
        assert names(refused) == ["providers"]
        assert "sesame" not in str(refused)
        assert {request.method for request in provider.requests} == {"GET"}


def test_a_model_that_is_not_downloaded_comes_with_the_command_for_that(tmp_path, monkeypatch):
    """The check itself downloads nothing."""
    hub = pytest.importorskip("huggingface_hub")
    monkeypatch.setattr(hub.constants, "HF_HUB_CACHE", str(tmp_path))
    finding = check_model("models", "acme/model@v2", "tagging.label_model", *WEIGHTS)

    assert (finding.status, list(tmp_path.iterdir())) == ("warning", [])
    assert "hf download acme/model" in finding.fix
    assert check_model("models", "/no/such/folder", "tagging.label_model", *WEIGHTS).status == "failed"
