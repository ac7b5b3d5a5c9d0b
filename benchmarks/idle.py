"""What an idle worker costs, and how soon it starts a job: `python -m benchmarks.idle`."""

import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import sqlalchemy as sa

from cutline.core.jobs.record import Dispatch
from tests.support.factories import create_job
from tests.support.installation import Installation
from tests.support.postgres import Cluster
from tests.support.waiting import wait_for

SETTLING_SECONDS = 5
WATCHED_SECONDS = 30
STARTS = 6


def run(database):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        cluster = stack.enter_context(Cluster(durable=True)) if database == "postgresql" else None
        url = cluster and cluster.create_database()
        installation = stack.enter_context(Installation(folder, database_url=url))
        installation.backend.connect_queue()
        if cluster:
            with installation.backend.database.write() as tx:
                tx.execute(sa.text(f"ALTER DATABASE {url.rpartition('/')[2]} SET log_statement = 'all'"))
        worker = installation.start("worker")
        wait_for(lambda: "worker.started" in worker.stderr_path.read_text())
        time.sleep(SETTLING_SECONDS)

        def totals():
            used = psutil.Process(worker.pid).cpu_times()
            return used.user + used.system, cluster.log.read_text().count(" LOG:  ") if cluster else 0

        before = totals()
        time.sleep(WATCHED_SECONDS)
        cpu, statements = ((now - then) / WATCHED_SECONDS for now, then in zip(totals(), before, strict=True))
        waits = []
        for _ in range(STARTS):
            job = create_job(installation.backend, dispatch=Dispatch.QUEUE)
            job = installation.wait_until_ended(job.id)
            waits.append((job.started_at - job.created_at).total_seconds() * 1000)
            time.sleep(SETTLING_SECONDS)
    print(f"{database}: {cpu:.1%} of a core" + (f", {statements:.0f} statements a second" if cluster else ""))
    print(f"  a job starts after {statistics.median(waits):.0f} ms; at worst {max(waits):.0f} ms")


if __name__ == "__main__":
    for name in ("sqlite", "postgresql"):
        run(name)
