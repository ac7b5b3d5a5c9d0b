"""Child processes: warm, stoppable, and dead when their parent is."""

import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from cutline.base.errors import CutlineError, InvalidInput
from cutline.core.execution.scratch import Scratch
from cutline.core.jobs.names import new_id
from cutline.media.processes.pool import MediaPool
from cutline.media.processes.process import MediaProcessDied, Supervision
from tests.support import slow_tasks
from tests.support.installation import children_of, is_gone
from tests.support.waiting import wait_for

WATCH = Supervision(grace_seconds=None)


@pytest.fixture
def pool(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", slow_tasks.PROJECT)
    with closing(MediaPool(1)) as pool:
        yield pool


def test_a_child_outlives_errors_and_stops(pool):
    """It is replaced only when it has died."""

    def stop(name, **_):
        raise KeyboardInterrupt(name)

    first = pool.call(WATCH, slow_tasks.process_id)
    with pytest.raises(InvalidInput, match=r"photo\.jpg") as refused:
        pool.call(WATCH, slow_tasks.refuse)
    with pytest.raises(KeyboardInterrupt, match="frame_batch"):
        pool.call(WATCH, slow_tasks.crawl, checkpoint=stop)
    counted = []
    pool.each(WATCH, counted.append, slow_tasks.count_to, 3)

    assert (refused.value.code, counted) == ("corrupt_image", [0, 1, 2])
    assert pool.call(WATCH, slow_tasks.process_id) == first
    with pytest.raises(MediaProcessDied):
        pool.call(WATCH, slow_tasks.crash)
    assert pool.call(WATCH, slow_tasks.process_id) != first


def test_an_unexpected_error_gives_away_only_its_type(pool):
    """Its text may hold anything."""
    with pytest.raises(CutlineError) as raised:
        pool.call(WATCH, slow_tasks.stumble)

    assert (raised.value.code, raised.value.message) == (
        "internal_error",
        "Cutline hit an unexpected KeyError.",
    )


def test_a_stuck_child_dies_with_its_parent():
    """Even though it never runs another line of Python."""
    script = (
        "from cutline.media.processes.pool import MediaPool;"
        "from cutline.media.processes.process import Supervision;"
        "from tests.support.slow_tasks import hang; import os; os.environ['PYTHONPATH'] = os.getcwd();"
        "MediaPool(1).call(Supervision(), hang, checkpoint=lambda name, **_: print(name, flush=True))"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script], cwd=slow_tasks.PROJECT, stdout=subprocess.PIPE
    ) as parent:
        assert parent.stdout.readline() == b"about_to_hang\n"
        (child,) = children_of(parent)
        wait_for(lambda: child.status() == psutil.STATUS_RUNNING, "the child to get stuck")
        parent.kill()

    assert wait_for(lambda: is_gone(child), "the child to die")


def test_only_folders_without_an_owner_are_abandoned(tmp_path):
    """A live execution's folder is never taken, nor one that Cutline did not make."""
    owned = Scratch.create(tmp_path / new_id("exe"))
    for name in (new_id("exe"), "thesis"):
        (tmp_path / name).mkdir()

    (found,) = Scratch.abandoned(tmp_path)
    found.remove()

    assert sorted(tmp_path.iterdir()) == [owned.path, tmp_path / "thesis"]
    owned.remove()
