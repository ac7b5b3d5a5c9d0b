"""The allowance that large pictures share."""

import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from cutline.base import memory
from cutline.base.memory import LARGE, WORK_LIMIT, OutOfMemory, reserved
from cutline.features.images.variants.records import tasks
from cutline.media.processes import process
from cutline.media.processes.pool import MediaPool
from cutline.media.processes.process import Supervision
from tests.support.imaging import photo, save


class Waited(Exception):
    pass


def must_wait(size):
    def give_up():
        raise Waited

    try:
        with reserved(size, name="a", pause=give_up):
            return False
    except Waited:
        return True


@pytest.fixture(autouse=True)
def small_machine(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(memory, "allowance", lambda: WORK_LIMIT)


def test_threads_share_the_limit_of_their_process():
    """What fits beside the work in hand starts at once, and a thread never waits for itself."""
    with ThreadPoolExecutor(1) as other:
        with reserved(WORK_LIMIT - 10, name="a", pause=lambda: None):
            assert list(other.map(must_wait, (10, 11))) == [False, True]
            assert not must_wait(LARGE + 1)
        assert not other.submit(must_wait, WORK_LIMIT).result()


def test_processes_share_the_allowance_and_a_dead_one_holds_none(tmp_path):
    """Small work goes ahead meanwhile."""
    script = f"""
import tempfile
from cutline import memory
tempfile.tempdir = {str(tmp_path)!r}
with memory.reserved(memory.WORK_LIMIT // 2, name="a", pause=lambda: None):
    print(flush=True)
    input()
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        assert [must_wait(size) for size in (WORK_LIMIT, WORK_LIMIT // 2, LARGE)] == [True, False, False]
        other.kill()
    assert not must_wait(WORK_LIMIT)


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("Failed to decode frame 0: Out of memory")])
def test_a_codec_that_is_refused_memory_gives_a_retryable_error(error):
    """It names the picture."""
    with pytest.raises(OutOfMemory, match="on shoe") as caught, reserved(1, name="shoe", pause=lambda: None):
        raise error
    assert caught.value.retryable


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_child_that_passes_the_limit_on_a_picture_is_stopped(tmp_path, monkeypatch):
    """The pool goes on with another."""
    path = save(tmp_path / "a.png", photo())
    with closing(MediaPool(1)) as pool:
        with monkeypatch.context() as patch:
            patch.setattr(process, "PROCESS_LIMIT", 5_000_000)
            with pytest.raises(OutOfMemory, match="stopped at 5 MB"):
                pool.call(Supervision(), tasks.check_upload, path, name="a")
        assert pool.call(Supervision(), tasks.check_upload, path, name="a").format == "png"
