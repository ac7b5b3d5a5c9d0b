import pickle
import threading

import pytest

from cutline.base.checkpoint import unchecked
from cutline.base.errors import InvalidInput
from cutline.base.fit import Fit
from cutline.media.imaging.pixels import decode_output
from cutline.media.imaging.policy import ImagePolicy
from cutline.media.imaging.pool import spread
from cutline.media.imaging.records import CompressItem, NormalizeItem
from cutline.media.imaging.tasks import compress_all, normalize_all
from tests.support.imaging import cut_out, photo, save, size_chart

POLICY = ImagePolicy().for_rendering()


class Stop(BaseException):
    pass


@pytest.fixture
def items(tmp_path):
    pictures = (photo(600, 300), cut_out(photo()), size_chart())
    sources = [save(tmp_path / f"{number}.png", pixels) for number, pixels in enumerate(pictures)]
    return [
        NormalizeItem(source=path, name=path.name, destination=path.with_suffix(".raw")) for path in sources
    ]


def run(items, checkpoint):
    pictures = normalize_all(items, Fit(width=400, height=400), POLICY, checkpoint=checkpoint)
    wanted = [
        CompressItem(picture=picture, destination=picture.path.with_suffix(".out")) for picture in pictures
    ]
    return pictures, dict(compress_all(wanted, POLICY, checkpoint=checkpoint))


def test_stages_give_passing_assets_in_the_cheap_formats(items):
    """Results keep the order of the sources, and can cross a process boundary."""
    pictures, selections = pickle.loads(pickle.dumps(run(items, unchecked)))
    described = [(picture.width, picture.has_alpha, picture.content_class) for picture in pictures]
    assert described == [(400, False, "photo"), (256, True, "photo"), (400, False, "text")]
    assert [selections[index].chosen.format for index in range(3)] == ["jpeg", "webp", "webp"]
    for index, picture in enumerate(pictures):
        data = picture.path.with_suffix(".out").read_bytes()
        assert (len(data), selections[index].chosen.passed) == (selections[index].chosen.bytes, True)
        assert decode_output(data).size == picture.path.stat().st_size


def test_fits_that_come_to_the_same_pixels_are_gated_once(items, tmp_path):
    """As when several presets leave a picture one size. Each still gets its file."""
    boxes = [(400, 300), (400, 900), (300, 300)]
    fitted = [
        items[0].model_copy(update={"fit": Fit(width=width, height=height), "destination": tmp_path / str(n)})
        for n, (width, height) in enumerate(boxes)
    ]
    pictures = normalize_all(fitted, Fit(width=1, height=1), POLICY, checkpoint=unchecked)
    wanted = [CompressItem(picture=one, destination=tmp_path / f"{n}.out") for n, one in enumerate(pictures)]
    selections = dict(compress_all(wanted, POLICY, checkpoint=unchecked))

    assert [(picture.path.name, picture.width) for picture in pictures] == [
        ("0", 400),
        ("0", 400),
        ("2", 300),
    ]
    assert selections[0] is selections[1] is not selections[2]
    assert [decode_output(item.destination.read_bytes()).shape[1] for item in wanted] == [400, 400, 300]


def test_a_bad_last_file_fails_before_any_is_decoded(items):
    """Headers come first."""
    items[-1].source.write_bytes(b"")
    with pytest.raises(InvalidInput, match=r"2\.png is empty"):
        run(items, unchecked)
    assert not any(item.destination.exists() for item in items)


@pytest.mark.parametrize("stop_at", ["before_decode", "after_decode", "after_encode", "while_scoring"])
def test_each_checkpoint_can_stop_the_work(items, stop_at):
    """What it raises reaches the caller as it is."""

    def checkpoint(name, *, progress=None, written=None):
        assert 0 <= progress <= 1
        if name == stop_at:
            raise Stop

    with pytest.raises(Stop):
        run(items, checkpoint)


def test_a_stop_does_not_wait_for_a_busy_codec():
    """The thread left behind ends at its next checkpoint."""
    busy, release, ended, outcome = threading.Event(), threading.Event(), threading.Event(), []

    def work(checkpoint):
        checkpoint("after_encode")
        busy.set()
        try:
            release.wait(60)
            checkpoint("after_encode")
            outcome.append("went on")
        finally:
            ended.set()

    def stop_once_busy(name, *, progress=None, written=None):
        if busy.is_set() and not release.is_set():
            raise Stop

    with pytest.raises(Stop):
        list(spread([work], checkpoint=stop_once_busy))
    assert not ended.is_set()
    release.set()
    assert ended.wait(60)
    assert outcome == []
