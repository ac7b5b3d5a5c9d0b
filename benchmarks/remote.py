"""Remote jobs: how soon a cancel follows its deadline, 200 jobs in one worker, and the adaptive deadline.

python -m benchmarks.remote [cancel] [crowd] [adaptive]
"""

import os
import random
import statistics
import sys
import tempfile
import threading
import time
from collections import deque
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from cutline.providers.deadlines import HISTORY_RUNS, Duration, adaptive_seconds
from cutline.providers.settings import DeadlineSettings
from tests.support.factories import draw_photos
from tests.support.installation import Installation
from tests.support.providers import KEY, KEY_VARIABLE, NEVER_ANSWER, FakeGeneric
from tests.support.waiting import wait_for

CROWD = 200
RENDERS = 3
SIMULATED_JOBS = 6000


def report(name, figure, target=None, met=None):
    verdict = "" if target is None else f"  (target {target}: {'met' if met else 'MISSED'})"
    print(f"{name:<58}{figure}{verdict}", flush=True)


@contextmanager
def worker_and_provider():
    """A real worker with one render slot, on SQLite, and a provider on loopback at its default cadence."""
    os.environ[KEY_VARIABLE] = KEY
    with tempfile.TemporaryDirectory() as folder, FakeGeneric() as server:
        server.start_as = "processing"
        providers = {"studio": server.table(max_jobs_per_day=1000)}
        with Installation(Path(folder), providers=providers, lease_seconds=15) as installation:
            worker = installation.start("worker", "--slots", 1)
            wait_for(lambda: "worker.started" in worker.stderr_path.read_text(), "the worker")
            with installation.client() as cutline:
                yield cutline, server, psutil.Process(worker.pid), installation.folder


def cancel():
    """Every status call hangs. Measured from the stored deadline to the cancel's arrival at the provider."""
    with worker_and_provider() as (cutline, server, _, _):
        server.always["status"] = NEVER_ANSWER
        for count, deadline in ((20, 3), (CROWD, 12)):
            server.calls["cancel"].clear()
            jobs = [
                cutline.generate("kite", provider="studio", deadline_seconds=deadline, queue=True)
                for _ in range(count)
            ]
            server.wait_until_called("cancel", count)
            wall_offset = time.time() - time.monotonic()
            arrivals = {
                request.path.rpartition("/")[2]: at + wall_offset
                for at, request in reversed(server.calls["cancel"])
            }
            remotes = [cutline.wait(job).provider for job in jobs]
            delays = [arrivals[remote.job_id] - remote.deadline_at.timestamp() for remote in remotes]
            figure = f"median {statistics.median(delays):.3f} s, worst {max(delays):.3f} s"
            report(f"Deadline to cancel, {count} hanging jobs", figure, "0.5 s", max(delays) <= 0.5)


def crowd():
    with worker_and_provider() as (cutline, server, worker, folder), peak_memory(worker) as peaks:
        corpus = os.environ.get("CUTLINE_TEST_CORPUS")
        photos = (
            Path(corpus, "listings/dog-backpack")
            if corpus
            else draw_photos(folder / "photos", 5, size=(1600, 1200))
        )

        def render_seconds():
            started = time.monotonic()
            job = cutline.wait(cutline.submit(photos, title="Dog backpack", seconds=6, queue=True))
            assert job.state == "succeeded", job
            return time.monotonic() - started

        render_seconds()  # Fills the asset cache, so that all the timed renders do the same work.
        alone = statistics.median(render_seconds() for _ in range(RENDERS))
        jobs = [cutline.generate(f"kite {number}", provider="studio", queue=True) for number in range(CROWD)]
        server.wait_until_called("submit", CROWD)
        beside = statistics.median(render_seconds() for _ in range(RENDERS))
        waiting = sum(cutline.get(job).stage == "wait" for job in jobs)
        server.finish()
        published = sum(cutline.wait(job).state == "succeeded" for job in jobs)
    outcome = f"{waiting} waiting, {len(server.jobs)} bought, {published} published"
    report("Remote jobs in one worker", outcome, CROWD, waiting == len(server.jobs) == published == CROWD)
    report(
        "Peak memory of the worker process (RSS)",
        f"{peaks['worker'] / 1e6:.0f} MB",
        "500 MB",
        peaks["worker"] < 500e6,
    )
    report(
        "The same with its render and clip processes (PSS)",
        f"{peaks['all'] / 1e6:.0f} MB",
        "500 MB",
        peaks["all"] < 500e6,
    )
    report(
        "A render beside them, over the same render alone",
        f"{beside / alone:.2f} ({beside:.1f} s, {alone:.1f} s)",
    )


@contextmanager
def peak_memory(worker):
    peaks, done = {"worker": 0, "all": 0}, threading.Event()

    def sample():
        while not done.wait(0.25):
            with suppress(psutil.NoSuchProcess):
                family = [worker, *worker.children(recursive=True)]
                peaks["worker"] = max(peaks["worker"], worker.memory_info().rss)
                peaks["all"] = max(peaks["all"], sum(each.memory_full_info().pss for each in family))

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield peaks
    finally:
        done.set()
        thread.join()


def adaptive():
    """Simulated durations. Each deadline is chosen from only what the earlier deadlines let be seen."""
    shapes = {
        "log-normal": lambda draw: draw.lognormvariate(4.3, 0.8),
        "Pareto": lambda draw: 45 * draw.paretovariate(1.8),
        "queue spikes": lambda draw: draw.gauss(70, 10) + (draw.random() < 0.15) * draw.expovariate(1 / 300),
    }
    for name, duration in shapes.items():
        for percent in (90, 95, 99):
            rules = DeadlineSettings(percentile=percent)
            ours, naive = (timeout_share(duration, rules, keep_timeouts=keep) for keep in (True, False))
            figure = f"{ours:.1f}% (ignoring timed-out runs: {naive:.1f}%)"
            report(
                f"Timed out at percentile {percent}, {name}",
                figure,
                f"{100 - percent} ± 2",
                abs(ours - 100 + percent) <= 2,
            )


def timeout_share(duration, rules, *, keep_timeouts):
    draw, history, timeouts = random.Random(1), deque(maxlen=HISTORY_RUNS), 0
    for _ in range(SIMULATED_JOBS):
        deadline, needed = adaptive_seconds(history, rules), duration(draw)
        timeouts += needed > deadline
        if keep_timeouts or needed <= deadline:
            history.append(Duration(seconds=min(needed, deadline), finished=needed <= deadline))
    return 100 * timeouts / SIMULATED_JOBS


if __name__ == "__main__":
    parts = {part.__name__: part for part in (cancel, crowd, adaptive)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
