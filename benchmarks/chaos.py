"""The chaos test at length: `python -m benchmarks.chaos [--jobs 2000] [--database sqlite|postgresql]`."""

import argparse
import tempfile
import time
from pathlib import Path

from tests.support.chaos.run import run_chaos


def run(database, jobs, seed):
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        done, results = run_chaos(
            Path(folder), database, jobs=jobs, requests_per_fault=40, seed=seed, durable=True
        )
    print(f"{database}: every invariant held, after {time.monotonic() - started:.0f} s")
    print(f"  done: {dict(sorted(done.items()))}\n  results: {dict(sorted(results.items()))}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], action="append")
    arguments = parser.parse_args()
    for name in arguments.database or ["sqlite", "postgresql"]:
        run(name, arguments.jobs, arguments.seed)
