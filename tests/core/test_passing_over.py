"""Workers that differ in what they can run."""

from dataclasses import replace

import pytest

from cutline.base.errors import Unavailable
from cutline.core.execution import passing_over
from cutline.core.execution.worker import Worker
from cutline.core.kinds import kinds
from cutline.core.settings import Settings
from cutline.features.library.service.librarian import Librarian
from cutline.features.library.stages import analysing
from cutline.features.promo.service import narration
from tests.support.clips import make_clip
from tests.support.installation import TINY
from tests.support.providers import KEY, KEY_VARIABLE, FakeGeneric
from tests.support.waiting import wait_for


def test_a_worker_stands_aside_from_what_it_cannot_run_and_still_runs_the_rest(embedded, monkeypatch, caplog):
    """Its patience has no end here, so nothing can depend on its offering a job again, or on chance."""
    monkeypatch.setattr(passing_over, "STAND_ASIDE_SECONDS", float("inf"))
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    with FakeGeneric() as server:
        server.start_as, table = "succeeded", server.table(poll_seconds=0.05)
        embedded.settings["providers"] = {"common": table}
        lacking = embedded.open_backend()
        embedded.settings["providers"] = {"common": table, "rare": table}
        with embedded.client() as cutline, Worker(lacking, slots=1):

            def passed_over():
                return [record.job_id for record in caplog.records if record.msg == "job.left_to_others"]

            rare = [cutline.generate(f"kite {n}", provider="rare", queue=True).id for n in range(2)]
            wait_for(lambda: len(passed_over()) == 2, "both jobs to be passed over")
            common = cutline.generate("a mug", provider="common", queue=True)
            assert embedded.wait_until_ended(common.id).state == "succeeded"

            offered = sum(embedded.job(job_id).offers for job_id in rare)
            embedded.start("worker", "--slots", 1)
            ended = [embedded.wait_until_ended(job_id) for job_id in rare]

    assert [(job.state, job.attempts) for job in ended] == [("succeeded", 1)] * 2
    # While the other worker started, only a change in the queue brought another offer.
    assert sum(job.offers for job in ended) - offered <= 6
    assert passed_over() == rare


def refusal(settings, job):
    try:
        kinds()[job.kind].precheck(settings, job)
    except Unavailable as error:
        return error.code
    return None


@pytest.mark.parametrize(
    ("fields", "lacks", "code"),
    [
        ({"narration": "Hi"}, "voice_installed", "extra_not_installed"),
        ({"scenes": [{"narration": "Hi"}]}, "voice_installed", "extra_not_installed"),
        ({"captions": "speech"}, "installed", "extra_not_installed"),
        ({"captions": "speech"}, "voice_installed", None),
        ({"narration": "Hi", "voice": "de_DE-thorsten-medium"}, None, "unknown_voice"),
        ({"narration": "Hallo", "locale": "de_DE"}, None, "no_voice"),
        ({"narration": "Hi"}, None, None),
    ],
)
def test_a_video_waits_for_a_worker_with_its_extra_and_its_voice(
    embedded, photos, monkeypatch, fields, lacks, code
):
    """It would use up its attempts, or fail, on any other."""
    for name in ("voice_installed", "installed"):
        monkeypatch.setattr(narration, name, lambda *_, name=name: name != lacks)
    worker = Settings(**embedded.settings)
    voices = ["en_US-ljspeech-medium", "de_DE-thorsten-medium"]
    embedded.settings["narration"] = {"voices": voices, "on_other_machines": True}
    with embedded.client() as cutline:
        job = cutline.submit(photos, queue=True, preset=TINY["preset"], **fields)

    assert refusal(worker, embedded.job(job.id)) == code


def test_a_feeds_narration_waits_only_if_some_worker_is_said_to_speak(embedded, photos, monkeypatch):
    """Nothing checked that column, so otherwise its batch might never end."""
    monkeypatch.setattr(narration, "voice_installed", lambda: False)
    embedded.settings["narration"] = {"on_other_machines": True}
    with embedded.client() as cutline:
        job = cutline.submit(photos, queue=True, preset=TINY["preset"], narration="Hi")
    job = replace(embedded.job(job.id), batch_id="bat_1")

    assert refusal(embedded.backend.settings, job) == "extra_not_installed"
    assert refusal(Settings(home=embedded.home), job) is None


def test_an_analysis_waits_for_a_worker_with_the_extra(embedded, tmp_path, monkeypatch):
    """Whatever that worker's own list of analyses is."""
    worker = Settings(**embedded.settings)
    embedded.settings["tagging"] = {"on_other_machines": True}
    with Librarian(embedded.backend, actor="test") as librarian:
        entry = librarian.add(embedded.caller, make_clip(tmp_path / "clip.mp4"))
    job = embedded.job(entry.analyses["text"].job_id)

    for has_it, code in ((True, None), (False, "extra_not_installed")):
        monkeypatch.setattr(analysing, "installed", lambda _, has_it=has_it: has_it)
        assert refusal(worker, job) == code
