"""Promo jobs through the Python API, with real encoders."""

import hashlib
import shutil

import av
import pytest
import sqlalchemy as sa

from cutline import Conflict, InvalidInput, NotFound, State
from cutline.features.library.tables import library
from tests.support.factories import create_job, draw_photos
from tests.support.installation import TINY
from tests.support.web import Reply, WebServer

STAGES = ["fetch", "normalize", "compress", "manifest", "render", "verify", "publish"]


def test_photos_become_a_published_video(installation, photos, tmp_path):
    """With a manifest, a library entry, and a trail that holds totals but none of the user's text."""
    with installation.client() as cutline:
        job = cutline.wait(cutline.submit(photos, title="Secret launch", price="49.90", **TINY))
        video = cutline.download(job, tmp_path / "out.mp4")
        trail, manifest = cutline.events(job), cutline.manifest(job)

    sources = [path.read_bytes() for path in sorted(photos.iterdir())]
    assert (job.state, job.attempts, job.error) == (State.SUCCEEDED, 1, None)
    assert job.output.sha256 == hashlib.sha256(video.read_bytes()).hexdigest()
    assert (job.usage.source_bytes, job.usage.output_bytes) == (sum(map(len, sources)), video.stat().st_size)
    with av.open(video) as container:
        assert [(frame.width, frame.height) for frame in container.decode(video=0)] == [(180, 320)] * 10

    assert [asset.source_id for asset in manifest.assets] == [hashlib.sha256(s).hexdigest() for s in sources]
    assert all(asset.score >= 80 and asset.settings for asset in manifest.assets)
    assert [event.detail["stage"] for event in trail[2:]] == list(job.usage.stage_seconds) == STAGES
    rendered = trail[2 + STAGES.index("render")].detail
    assert (rendered["source_bytes"], rendered["output_bytes"]) == (job.usage.source_bytes, job.output.bytes)
    assert (rendered["content_class"], rendered["policy_version"]) == ("photo", manifest.policy_version)
    assert not any(text in str(trail) for text in ("Secret", "49.90", "1.jpg", str(photos)))

    with installation.backend.database.read() as tx:
        assert tx.execute(sa.select(library.c.job_id, library.c.name)).all() == [(job.id, "Secret launch")]
    assert installation.scratch_folders() == []


def test_the_cache_goes_by_content_and_stays_within_a_tenant(embedded, photos, tmp_path):
    """A renamed copy is a hit, a repeat within a job is shown once, and a lost file is made again."""

    def cached(sources, tenant="default"):
        with embedded.client(tenant=tenant) as cutline:
            job = cutline.wait(cutline.submit(sources, **TINY))
            return [asset.cached for asset in cutline.manifest(job).assets]

    copy = shutil.copy(photos / "1.jpg", tmp_path / "renamed.jpg")
    assert cached([photos / "1.jpg", copy]) == [False]
    (key,) = embedded.stored_keys("default/cache")
    assert cached([copy, photos / "2.jpg"]) == [True, False]
    assert cached([copy], tenant="other") == [False]
    embedded.backend.storage.delete(key)
    assert cached([copy]) == [False]


def test_a_key_returns_its_job_as_it_is(embedded, photos):
    """Also when the sources are gone, or the job did not succeed; a retry is a new job."""
    with embedded.client() as cutline:
        stopped = cutline.wait(cutline.submit(photos, key="a", budget={"max_source_bytes": 1}, **TINY))
        assert cutline.submit(photos, key="a", budget={"max_source_bytes": 1}, **TINY) == stopped
        again = cutline.wait(cutline.retry(stopped, budget={"max_source_bytes": 10**6}))
        assert (again.state, again.retry_of) == (State.SUCCEEDED, stopped.id)

        shutil.rmtree(photos)
        assert cutline.submit(photos, key="a", budget={"max_source_bytes": 1}, **TINY) == stopped
        with pytest.raises(Conflict, match=stopped.id):
            cutline.submit(photos, key="a", title="Another", **TINY)
        assert [job.id for job in cutline.jobs()] == [again.id, stopped.id]


def test_a_passing_fault_is_retried(embedded, photos):
    """The trail names the error's code, and not its URL."""
    with WebServer() as web, embedded.client() as cutline:
        url = web.serve("/1.jpg", Reply(status=503), (photos / "1.jpg").read_bytes())
        job = cutline.wait(cutline.submit(f"{url}?token=hunter2", **TINY))

        assert (job.state, job.attempts, job.error) == (State.SUCCEEDED, 2, None)
        assert "Attempt 1 hit a retryable error" in cutline.explain(job)
        assert "127.0.0.1" not in str(cutline.events(job))
        assert "hunter2" not in str(cutline.manifest(job))


@pytest.mark.parametrize(
    "content", [b"", b"not a picture", "truncated"], ids=["empty", "corrupt", "truncated"]
)
def test_a_bad_picture_fails_the_job_by_name(embedded, photos, content):
    """At once, with no retry."""
    whole = (photos / "1.jpg").read_bytes()
    (photos / "bad.jpg").write_bytes(whole[: len(whole) // 2] if content == "truncated" else content)

    with embedded.client() as cutline:
        job = cutline.wait(cutline.submit(photos, **TINY))
        with pytest.raises(NotFound, match="it is failed"):
            cutline.download(job, photos / "out.mp4")

    assert (job.state, job.attempts, job.stage) == (State.FAILED, 1, "normalize")
    assert "bad.jpg" in job.error.message


def test_a_dead_or_private_url_fails_the_job(embedded, photos):
    """A loopback address is not even asked, unless it is allowed."""
    with WebServer() as web:
        with embedded.client() as cutline:
            dead = cutline.wait(cutline.submit(web.url("/gone.jpg"), **TINY))
        embedded.settings["fetch_allow"] = ""
        with embedded.client() as cutline:
            private = cutline.wait(
                cutline.submit(web.serve("/1.jpg", (photos / "1.jpg").read_bytes()), **TINY)
            )

        assert (dead.state, dead.attempts, private.state) == (State.FAILED, 1, State.FAILED)
        assert "gone.jpg" in dead.error.message
        assert "404" in dead.error.message
        assert "CUTLINE_FETCH_ALLOW" in private.error.message
        assert web.received("/1.jpg") == []


def test_a_request_that_cannot_work_makes_no_job(embedded, photos, tmp_path):
    """The message names the cause."""
    (tmp_path / "empty").mkdir()
    many = draw_photos(tmp_path / "many", 49, size=(16, 16))
    requests = [
        ("empty", tmp_path / "empty", {}),
        ("missing.jpg", tmp_path / "missing.jpg", {}),
        ("50 images", [many, photos], {}),
        ("at least one", [], {}),
        ("http", "file:///etc/hostname", {}),
        ("price", photos, {"price": "cheap"}),
        ("max_attempts", photos, {"budget": {"max_attempts": 0}}),
        ("cinema", photos, {"preset": "cinema"}),
    ]
    with embedded.client() as cutline:
        for cause, sources, options in requests:
            with pytest.raises(InvalidInput, match=cause):
                cutline.submit(sources, **options)
        assert cutline.jobs() == []


def test_a_tenant_sees_only_its_own_jobs(embedded, photos):
    """Another's job does not exist."""
    with embedded.client(tenant="acme") as acme, embedded.client(tenant="globex") as globex:
        job = acme.submit(photos, queue=True, **TINY)

        assert (len(acme.jobs()), globex.jobs()) == (1, [])
        for ask in (globex.get, globex.events, globex.explain, lambda job: globex.cancel(job, reason="x")):
            with pytest.raises(NotFound):
                ask(job)


def test_waiting_resumes_a_foreground_job_and_never_takes_a_workers(embedded, photos):
    """As after a notebook's kernel has restarted."""
    with embedded.client() as cutline:
        queued = cutline.submit(photos, queue=True, **TINY)
        orphan = create_job(cutline.backend, spec=embedded.job(queued.id).spec)

        assert cutline.wait(orphan.id).state is State.SUCCEEDED
        with pytest.raises(Conflict, match="workers"):
            cutline.start(queued)
