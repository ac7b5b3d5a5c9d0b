"""Its stages."""

from pathlib import Path

from cutline.core.kinds import Kind

from .records import Flock

BYTES_PER_SHEEP = 100


def wait(run, flock):
    while flock.gate and not Path(flock.gate).exists():
        run.sleep(0.02, checkpoint="at_the_gate")


def count(run, flock):
    for number in range(1, flock.sheep + 1):
        run.checkpoint("after_sheep", progress=number / flock.sheep, written=number * BYTES_PER_SHEEP)
    return {"sheep": flock.sheep}


def finish(run, flock):
    run.commit(None, lambda tx, job: None)


KIND = Kind(
    name="toy",
    run=lambda run: run.perform({wait: 1, count: 8, finish: 1}, Flock(**run.job.spec)),
    stage_bytes={"count": "of wool"},
)
