"""With four cores, the first scene is encoded while the later pictures are gated."""

from concurrent.futures import wait

import pytest

from cutline.core.execution.run import Run
from cutline.features.promo.stages.head_start import HeadStart
from cutline.features.promo.stages.lanes import Lanes
from cutline.media.processes.process import MediaProcessDied
from tests.features.segments.test_reuse import STORY, drafts, make, names, pixels
from tests.support.factories import draw_photos
from tests.support.waiting import wait_for


@pytest.fixture
def photos(tmp_path):
    return draw_photos(tmp_path / "photos", 3, size=(160, 120))


@pytest.fixture
def adopted(monkeypatch):
    """What each job took from its head start. Pictures pass in their order, and the second waits for it."""
    taken, each_in_child, begin, adopt = [], Run.each_in_child, HeadStart.begin, HeadStart.adopt

    def in_order(self, receive, task, *args, **kwargs):
        if task.function != "compress_all":
            return each_in_child(self, receive, task, *args, **kwargs)
        each_in_child(self, (passed := []).append, task, *args, **kwargs)
        return [receive(one) for one in sorted(passed)]

    def begin_and_wait(self, guess):
        begin(self, guess)
        wait([self._work])

    def noted(self, wanted, counting):
        taken.append(adopt(self, wanted, counting))
        return taken[-1]

    for module in ("execution.run", "service.local"):
        monkeypatch.setattr(f"cutline.core.{module}.available_cores", lambda: 4)
    monkeypatch.setattr(Run, "each_in_child", in_order)
    monkeypatch.setattr(HeadStart, "begin", begin_and_wait)
    monkeypatch.setattr(HeadStart, "adopt", noted)
    return taken


def test_the_first_segment_is_taken_if_the_guess_was_right(embedded, photos, tmp_path, adopted, monkeypatch):
    """It is wrong where that shows a later picture too. Either way, the video is the same as without."""
    hurried = {"template_yaml": "{name: fast, scenes: [{for_each: pictures, elements: [{type: media}]}]}"}
    requests = {
        "right": {},
        "wrong": hurried | {"template": None, "title": None, "price": None, "seconds": 2},
    }

    def videos(prefix):
        for name, changes in requests.items():
            with embedded.client(tenant=prefix + name) as cutline:
                job = make(cutline, photos, **changes)
                assert (job.usage.output_bytes, job.usage.reused_frames) == (job.output.bytes, 0)
                yield pixels(cutline, job, tmp_path)

    ahead = list(videos("ahead"))
    monkeypatch.setattr(HeadStart, "begin", lambda self, guess: None)
    assert ahead == list(videos("plain"))
    assert [segment and segment.first for segment in adopted] == [0, None, None, None]


def test_the_first_segment_is_drafted_and_counted_at_once(embedded, photos, adopted, monkeypatch):
    """It does not wait for the other segments, during which the worker may be lost."""
    encode = Lanes._encode

    def after_the_draft(self, missing, *, is_spare):
        wait_for(lambda: drafts(embedded) and self._run.meter.usage().output_bytes)
        encode(self, missing, is_spare=is_spare)

    monkeypatch.setattr(Lanes, "_encode", after_the_draft)
    with embedded.client() as cutline:
        assert (make(cutline, photos).attempts, [segment.first for segment in adopted]) == (1, [0])


def test_a_failed_head_start_costs_no_attempt(embedded, photos, adopted, monkeypatch):
    """Its child dies as it encodes."""

    def die(self, name, **counts):
        if self._plan:
            raise MediaProcessDied("The media process died.")

    monkeypatch.setattr(HeadStart, "_checkpoint", die)
    with embedded.client() as cutline:
        assert (make(cutline, photos).attempts, adopted) == (1, [None])


def test_a_cancel_stops_the_head_start(embedded, photos, adopted, monkeypatch):
    """It encodes nothing more, and no video is stored."""
    checkpoint, stopped = HeadStart._checkpoint, []

    def cancel_once_encoding(self, name, **counts):
        if self._plan and not stopped:
            stopped.append(self)
            cutline.cancel(self._run.job.id, reason="changed_my_mind")
            self._run.signal.wait(60)
        checkpoint(self, name, **counts)

    monkeypatch.setattr(HeadStart, "_checkpoint", cancel_once_encoding)
    with embedded.client() as cutline:
        job = cutline.wait(cutline.submit(photos, **STORY))
    assert (job.state, names(embedded)) == ("cancelled", [])
    assert type(stopped[0]._work.exception()).__name__ == "Stop"
