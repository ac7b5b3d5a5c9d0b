"""A job's request and warnings, its expiry, and how its pictures are fetched."""

import shutil
import threading
from datetime import UTC, datetime, timedelta

import pytest

from cutline import Conflict, InvalidInput, State, Unavailable
from cutline.core.jobs.budget import BudgetRequest
from cutline.core.jobs.record import Dispatch
from cutline.core.service import submitting
from cutline.features.erasure.service.jobs import erase_job
from tests.support.factories import cancel, create_job, draw_photos
from tests.support.installation import TINY, TINY_FLAGS
from tests.support.web import Reply, WebServer


def test_the_request_and_warnings_can_be_read_back_until_erased(installation, photos):
    """In the record, `jobs show` and `explain`, without a URL's secrets. A repeated picture is shown once."""
    shutil.copy(photos / "1.jpg", photos / "3.jpg")
    with WebServer() as web:
        url = web.serve("/4.jpg", (photos / "2.jpg").read_bytes()) + "?token=hush"
        words = ("--title", "Oak table", "--price", "49.90", "--currency", "EUR")
        done = installation.run("render", photos, url, *words, *TINY_FLAGS)
    with installation.client() as cutline:
        (job,) = cutline.jobs()
        texts = [installation.run("jobs", "show", job.id).stdout, cutline.explain(job)]

        assert [job.request[name] for name in ("title", "price", "currency")] == ["Oak table", "49.90", "EUR"]
        assert [warning.code for warning in job.warnings].count("picture_repeated") == 2
        assert [asset.name for asset in cutline.manifest(job).assets] == ["1.jpg", "2.jpg"]
        assert all("Oak table" in text and "49.90" in text for text in texts)
        assert all("3.jpg is the same picture as 1.jpg" in text for text in [*texts, done.stderr])
        assert "hush" not in job.model_dump_json() + "".join(texts)

        erased = erase_job(cutline.backend, cutline.caller, job.id)
        assert (erased.request, erased.warnings) == (None, [])


def test_a_retry_keeps_the_expiry_and_is_refused_after_it(installation, backend, clock):
    """A sale that has ended is never published."""
    ends = clock.now + timedelta(hours=1)
    job = cancel(backend, create_job(backend, expires_at=ends))

    def retry(key):
        return submitting.retry(
            backend,
            installation.caller,
            job.id,
            budget=BudgetRequest(),
            key=key,
            dispatch=Dispatch.FOREGROUND,
        )

    again = retry("first")
    clock.advance(hours=2)

    assert (again.expires_at, retry("first").id) == (ends, again.id)
    with pytest.raises(Conflict, match="expired at"):
        retry("second")


def test_the_command_takes_an_expiry(embedded, photos):
    """It must name its time zone."""
    past = (datetime.now(UTC) - timedelta(minutes=1)).isoformat()

    assert embedded.json("render", photos, "--expires-at", past, *TINY_FLAGS, expect=4)["reason"] == "expired"
    assert "timezone" in embedded.run("render", photos, "--expires-at", "2040-01-01T10:00", expect=2).stderr


def test_pictures_are_downloaded_side_by_side(embedded, tmp_path):
    """The host answers only once it has all eight requests. The order is still the one given."""
    files = sorted(draw_photos(tmp_path / "eight", 8).iterdir())
    all_asked = threading.Barrier(len(files), timeout=60)

    def answer(file):
        return lambda _: (all_asked.wait(), file.read_bytes())[1]

    with WebServer() as web, embedded.client() as cutline:
        urls = [web.serve(f"/{file.name}", answer(file)) for file in files]
        job = cutline.wait(cutline.submit(urls, preset="tiny", seconds=2))

        assert (job.state, job.attempts) == (State.SUCCEEDED, 1)
        assert [asset.name for asset in cutline.manifest(job).assets] == urls


def test_a_dead_picture_fails_a_single_job_and_ends_its_other_downloads(embedded):
    """Whoever asked for it is there to hear."""
    with WebServer() as web, embedded.client() as cutline:
        urls = [web.serve("/1.jpg", Reply(stall=True)), web.serve("/2.jpg", Reply(status=404))]
        job = cutline.wait(cutline.submit(urls, **TINY))

    assert (job.state, job.attempts) == (State.FAILED, 1)
    assert "2.jpg" in job.error.message


def test_a_batch_goes_on_without_a_dead_picture_unless_it_is_the_first(installation, photos):
    """One that may yet come is waited for, until the last attempt."""
    with WebServer() as web, installation.client() as cutline:
        good = web.serve("/good.jpg", (photos / "1.jpg").read_bytes())
        gone, down = web.serve("/gone.jpg", Reply(status=404)), web.serve("/down.jpg", Reply(status=503))
        feed = installation.folder / "feed.csv"
        feed.write_text(f'id,title,images\na,A,"{good},{gone}"\nb,B,"{gone},{good}"\nc,C,"{good},{down}"\n')

        report = cutline.batch(feed, budget={"max_attempts": 2}, **TINY)

        jobs = [cutline.get(item.job_id) for item in report.items]
    skipped = [[w.message for w in job.warnings if w.code == "picture_skipped"] for job in jobs]
    assert [(job.state, job.attempts) for job in jobs] == [("succeeded", 1), ("failed", 1), ("succeeded", 2)]
    assert [len(messages) for messages in skipped] == [1, 0, 1]
    assert "gone.jpg" in skipped[0][0]


def test_an_unusable_scratch_folder_is_an_error(installation, photos):
    """Before there is a job, or else on leaving the block."""
    with installation.client() as cutline:
        (installation.home / "scratch").write_text("in the way")
        with pytest.raises(Unavailable, match="working folder"):
            cutline.submit(photos, **TINY)
        assert cutline.jobs() == []
    job = create_job(installation.backend)

    with pytest.raises(Unavailable, match="working folder"), installation.client() as cutline:
        cutline.start(job.id)


@pytest.mark.parametrize("given", [b"\xff\xd8", [b"\xff\xd8"], [None], 7])
def test_what_is_no_path_or_url_is_refused(embedded, given):
    """With Cutline's own error."""
    with embedded.client() as cutline, pytest.raises(InvalidInput, match="a path or a URL"):
        cutline.submit(given)
