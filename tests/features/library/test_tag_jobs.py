"""The tag job around the models, which a script plays here."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest

from cutline.base.errors import NotFound
from cutline.core.execution.worker import Worker
from cutline.features.erasure.service.jobs import erase_job
from cutline.features.library.service import librarian as librarians
from cutline.features.library.service.entries import Retagging, get_entry, retag
from cutline.features.library.service.librarian import Interrupted, Librarian
from cutline.features.library.stages import analysing
from cutline.features.library.store import analyses
from tests.support.clips import make_clip
from tests.support.factories import cancel
from tests.support.installation import TINY
from tests.support.library import find, names, scripted_analysis
from tests.support.waiting import wait_for


@pytest.fixture
def models(monkeypatch, tmp_path):
    """Call it with an installation and how its models behave; its result lists their calls."""
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[3]))
    monkeypatch.setattr(analysing, "tagging", SimpleNamespace(analyse=scripted_analysis))
    for module in (analysing, analyses, librarians):
        monkeypatch.setattr(module, "installed", lambda _: True)
    calls = tmp_path / "calls"
    calls.touch()

    def script(installation, **behaviour):
        installation.settings["tagging"] = {"cache": str(calls), **behaviour}
        return lambda: calls.read_text().split()

    return script


@pytest.fixture
def clip(tmp_path):
    return make_clip(tmp_path / "clip.mp4", audio=True)


def states(entry):
    return [status.state for status in entry.analyses.values()]


def test_a_published_promo_is_tagged_by_a_worker(installation, models, photos):
    """It is searchable at once, and its tag job comes afterwards, from the published bytes."""
    models(installation)
    backend, caller = installation.backend, installation.caller
    with installation.client() as cutline:
        job = cutline.wait(cutline.submit(photos, title="Armchair", price="49.90", **TINY))
        assert [listed.id for listed in cutline.jobs()] == [job.id]
    entry = get_entry(backend, caller, job.id)
    assert states(entry)[:2] == ["pending", "pending"]
    assert (names(backend, "armchair 49.90"), find(backend, "text").not_analysed) == (["Armchair"], 1)

    with Worker(backend, slots=1):
        assert installation.wait_until_ended(entry.analyses["text"].job_id).state == "succeeded"

    results = find(backend, f'"text of {job.output.bytes}"')
    assert ([hit.job_id for hit in results.items], results.not_analysed) == ([job.id], 0)


def test_an_analysis_that_left_something_out_keeps_its_tags_and_fails(embedded, models, clip):
    """What it found is found, and the clip still counts as not fully searched."""
    models(embedded, speech_model="partial")

    with Librarian(embedded.backend, actor="test") as librarian:
        entry = librarian.analyse(embedded.caller, librarian.add(embedded.caller, clip).id)

    status, results = entry.analyses["speech"], find(embedded.backend, "speech")
    assert (status.state, status.error) == ("failed", "track 2 is damaged")
    assert embedded.job(status.job_id).error.code == "partly_analysed"
    assert (len(results.items), results.not_analysed) == (1, 1)


def test_a_retry_does_only_what_is_left(embedded, models, clip):
    """A passing fault in one analysis holds up neither of the others."""
    calls = models(embedded, text_model="unreachable once")

    with Librarian(embedded.backend, actor="test") as librarian:
        entry = librarian.analyse(embedded.caller, librarian.add(embedded.caller, clip).id)

    assert calls() == ["text", "label", "speech", "text"]
    assert [(status.state, status.error) for status in entry.analyses.values()] == [("done", None)] * 3


def test_a_failure_loses_no_video_and_no_earlier_tag(embedded, models, clip):
    """The entry shows the cause, and what an earlier model found stays."""
    models(embedded)
    with Librarian(embedded.backend, actor="test") as librarian:
        before = librarian.analyse(embedded.caller, librarian.add(embedded.caller, clip).id)
    models(embedded, label_model="broken", text_model="newer")
    backend = embedded.open_backend()

    retag(backend, embedded.caller, before.id, Retagging())
    with Librarian(backend, actor="test") as librarian:
        entry = librarian.analyse(embedded.caller, before.id)

    label, text, _ = entry.analyses.values()
    assert (label.state, label.error, text.model) == ("failed", "no such model", "newer")
    assert entry.tags[0] == before.tags[0]
    assert (embedded.job(label.job_id).state, embedded.job(entry.job_id).state) == ("failed", "succeeded")


@pytest.mark.parametrize(
    ("stop", "job_ending", "left"),
    [
        ("cancel", ("cancelled", "wrong_price"), "cancelled"),
        ("interrupt", ("queued", "worker_shutdown"), "pending"),
        ("erase", ("cancelled", "clip_removed"), None),
    ],
)
def test_stopping_a_running_analysis(installation, models, clip, stop, job_ending, left):
    """What was finished stays, unless the clip is erased."""
    calls = models(installation, label_model="endless")
    backend, caller = installation.backend, installation.caller
    with ThreadPoolExecutor(1) as threads, Librarian(backend, actor="test") as librarian:
        entry = librarian.add(caller, clip)
        job = installation.job(entry.analyses["label"].job_id)
        running = threads.submit(librarian.analyse, caller, entry.id)
        wait_for(lambda: "label" in calls(), "the label analysis")
        {
            "cancel": lambda: cancel(backend, job),
            "interrupt": librarian.stop,
            "erase": lambda: erase_job(backend, caller, entry.job_id),
        }[stop]()
        raised = running.exception()

    assert type(raised) is {"cancel": type(None), "interrupt": Interrupted, "erase": NotFound}[stop]
    assert (installation.job(job.id).state, installation.job(job.id).reason) == job_ending
    if left:
        assert states(get_entry(backend, caller, entry.id)) == [left, "done", left]
    assert names(backend, "text") == (["clip.mp4"] if left else [])


def test_the_time_budget_ends_an_analysis(embedded, models, clip):
    """The entry shows that as a failure, and a search counts the clip as not analysed."""
    models(embedded, text_model="endless", max_seconds=0.2)

    with Librarian(embedded.backend, actor="test") as librarian:
        entry = librarian.analyse(embedded.caller, librarian.add(embedded.caller, clip).id)

    assert (entry.analyses["text"].state, entry.analyses["text"].error) == ("failed", "elapsed_time_budget")
    assert find(embedded.backend, "anything").not_analysed == 1


def test_adding_again_catches_up_and_takes_new_labels(embedded, models, clip, monkeypatch):
    """Without the extra no job is made. With it, the same file gets its analyses, each once."""
    calls = models(embedded)
    caller = embedded.caller
    with Librarian(embedded.backend, actor="test") as librarian:
        with monkeypatch.context() as without:
            without.setattr(analyses, "installed", lambda _: False)
            entry = librarian.add(caller, clip)
        assert [(status.state, status.job_id) for status in entry.analyses.values()] == [
            ("not_installed", None)
        ] * 3

        for labels in ([], [], ["kayak"], ["kayak"]):
            entry = librarian.analyse(caller, librarian.add(caller, clip, labels=labels).id)

    assert calls() == ["text", "label", "speech", "label"]
    assert names(embedded.backend, tag=["kayak"]) == ["clip.mp4"]


def test_two_at_once_add_a_clip_once(installation, clip):
    """Both get the same entry, and one copy is stored."""

    def add(_):
        with Librarian(backend, actor="test") as librarian:
            return librarian.add(installation.caller, clip).id

    backend = installation.backend
    with ThreadPoolExecutor(2) as threads:
        assert len(set(threads.map(add, range(2)))) == 1

    assert names(backend) == ["clip.mp4"]
    assert len([key for key in installation.stored_keys() if key.endswith(".mp4")]) == 1
