"""How fast statistics, charts, metrics and replay answer over many stored jobs, on both databases.

    python -m benchmarks.operations [--jobs 100000] [--home DIR [--database-url URL]]

Each figure is a whole HTTP request to a server on loopback. The peer is what any of them would cost at the
least without tallies: reading every job's stage times. Storing and counting the jobs takes minutes; with
--home, an installation keeps them for the next run.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import sqlalchemy as sa

from benchmarks.seeding import seed_jobs
from cutline.core.store.tables.jobs import jobs
from cutline.features.monitoring.chores.tallying import tally_all
from tests.support.api import in_process
from tests.support.installation import Installation
from tests.support.postgres import Cluster

PAGE_MS, REPLAY_MS = 300, 5000
FORTNIGHT = 14 * 24
REQUESTS = {
    "/metrics": PAGE_MS,
    "/v1/stats": PAGE_MS,
    f"/v1/stats?hours={FORTNIGHT}": PAGE_MS,
    "/v1/stats/series?hours=6": PAGE_MS,
    "/v1/stats/series?hours=168": PAGE_MS,
    f"/v1/stats/series?hours={FORTNIGHT}": PAGE_MS,
    f"/v1/stats/timings?hours={FORTNIGHT}": PAGE_MS,
    "/v1/usage.csv?daily=true": PAGE_MS,
    "/v1/alerts": PAGE_MS,
    "/v1/jobs": PAGE_MS,
    "/v1/jobs?reference=listing-7": PAGE_MS,
    "/v1/jobs?state=failed": PAGE_MS,
    "/v1/jobs/{job}/events": PAGE_MS,
    "/v1/jobs/{job}/explain": PAGE_MS,
    "/v1/batches": PAGE_MS,
    "/v1/policy/replay?max_source_bytes=8000000": REPLAY_MS,
    "/v1/policy/replay?max_source_bytes=8000000&max_output_bytes=1&max_seconds=3&max_attempts=1": REPLAY_MS,
}


def prepare(backend, count):
    with backend.database.read() as tx:
        stored = tx.scalar(sa.select(sa.func.count()).select_from(jobs))
    if stored:
        tally_all(backend)
        return stored
    seed_jobs(backend, count)
    took = milliseconds(lambda: tally_all(backend))
    print(f"Counting took {took / count:.2f} ms a job")
    return count


def milliseconds(action):
    started = time.perf_counter()
    action()
    return (time.perf_counter() - started) * 1000


def read_every_job(backend):
    with backend.database.read() as tx:
        tx.execute(sa.select(jobs.c.content_class, jobs.c.stage_seconds)).all()


def measure(installation, count):
    backend = installation.backend
    count = prepare(backend, count)
    peer = min(milliseconds(lambda: read_every_job(backend)) for _ in range(2))
    print(f"{backend.database.url.get_backend_name()}, {count:,} jobs; reading every job takes {peer:.0f} ms")
    print("  median   worst  target  of peer")
    with in_process(installation) as api:
        client = api.client("viewer", tenant=None)
        counted = client.get("/v1/stats", params={"hours": 24 * 30}).json()["outcomes"]["jobs"]
        assert counted == count, f"the statistics hold {counted} jobs"
        job = client.get("/v1/jobs").json()["items"][-1]["id"]
        for path, target in REQUESTS.items():
            times = [
                milliseconds(lambda path=path: client.get(path.format(job=job)).raise_for_status())
                for _ in range(9 if target == PAGE_MS else 2)
            ]
            median, verdict = statistics.median(times), "met" if max(times) <= target else "MISSED"
            print(f"{median:8.0f}{max(times):8.0f}{target:8}{median / peer:9.2f}  {verdict:6} {path}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--jobs", type=int, default=100_000)
    parser.add_argument("--home", type=Path)
    parser.add_argument("--database-url")
    options = parser.parse_args()
    if options.home:
        with Installation(options.home, home=str(options.home), database_url=options.database_url) as kept:
            measure(kept, options.jobs)
        return
    with Cluster(durable=True) as cluster:
        for url in (None, cluster.create_database()):
            with (
                tempfile.TemporaryDirectory() as folder,
                Installation(Path(folder), database_url=url) as fresh,
            ):
                measure(fresh, options.jobs)


if __name__ == "__main__":
    main()
