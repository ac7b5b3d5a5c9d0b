"""The allowance that large pictures share."""

import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from cutline.base import memory
from cutline.base.memory import LARGE, USING_MEMORY, WAITING_FOR_MEMORY, WORK_LIMIT, OutOfMemory, reserved
from cutline.features.images.variants.records import tasks
from cutline.media.processes import process
from cutline.media.processes.pool import MediaPool
from cutline.media.processes.process import Supervision
from tests.support.imaging import photo, save
from tests.support.installation import TINY
from tests.support.slow_tasks import inject_render
from tests.support.waiting import wait_for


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
from cutline.base import memory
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


def test_waiting_for_the_allowance_is_not_running_time(embedded, photos, tmp_path, monkeypatch):
    """The job's clock stands still while another process has the memory, and goes on afterwards."""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    inject_render(monkeypatch, "crawl_with_memory")
    seen = []
    with embedded.client(observer=lambda sighting: seen.append(sighting.checkpoint)) as cutline:

        def seconds_after_five(checkpoint):
            seen.clear()
            wait_for(lambda: seen.count(checkpoint) >= 5, checkpoint)
            (run,) = cutline.executor._keeper.runs
            return run.meter.usage().seconds

        with reserved(WORK_LIMIT, name="a", pause=lambda: None):
            job = cutline.submit(photos, **TINY)
            first, second = (seconds_after_five(WAITING_FOR_MEMORY) for _ in range(2))
        third, fourth = (seconds_after_five("frame_batch") for _ in range(2))
        cutline.cancel(job, reason="done")

    assert first == second < third < fourth


def test_waiting_for_its_own_work_is_running_time(monkeypatch):
    """Or a job that hangs with the memory in one thread would wait for it in another for ever."""
    reports = []
    monkeypatch.setattr(memory, "_report", reports.append)
    monkeypatch.setattr(memory, "allowance", lambda: WORK_LIMIT // 2)

    def pause():
        if reports:
            raise Waited

    def wait():
        with pytest.raises(Waited), reserved(LARGE + 1, name="b", pause=pause):
            pass

    with ThreadPoolExecutor(1) as other, reserved(LARGE + 1, name="a", pause=lambda: None):
        other.submit(wait).result()
    assert reports == [USING_MEMORY]
