"""The chaos test at length: `python -m benchmarks.chaos [--jobs 1000] [--database sqlite|postgresql]`."""

import argparse
import os
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from tests.support.chaos import Chaos
from tests.support.installation import Installation
from tests.support.postgres import Cluster
from tests.support.s3 import S3Server


def run(database, count, seed):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        cluster, settings = None, {}
        if database == "postgresql":
            cluster, s3 = stack.enter_context(Cluster(durable=True)), stack.enter_context(S3Server())
            os.environ.update(s3.environment)
            settings = {"database_url": cluster.create_database(), "storage_url": s3.create_bucket()}
        chaos = Chaos(stack.enter_context(Installation(folder, **settings)), seed=seed, cluster=cluster)
        started = time.monotonic()
        chaos.run(count, jobs_per_fault=33)
        seconds = time.monotonic() - started
        endings = chaos.check()
    print(f"{database}: {count} jobs in {seconds:.0f} s, and every invariant held")
    print(f"  faults: {dict(chaos.done)}\n  results: {dict(endings)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], action="append")
    arguments = parser.parse_args()
    for name in arguments.database or ["sqlite", "postgresql"]:
        run(name, arguments.jobs, arguments.seed)
