"""What a quota check costs at 100,000 files beside 100, and a tenant's wait beside another's backlog.

Run as `python -m benchmarks.quotas`.
"""

import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import sqlalchemy as sa

from cutline.core.access.caller import Caller
from cutline.features.promo.tables import brand_files
from cutline.features.quotas.service.admission import admit_upload
from tests.support.delivery import content, delivering, photo, upload
from tests.support.installation import Installation
from tests.support.postgres import Cluster, find_binaries

FILES = {"small": 100, "large": 100_000}
CHECKS = 200
BACKLOG = 40
MAX_CHECK_RATIO = 1.5


def seconds(action, *arguments):
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


def check_ratio(backend):
    def check(tenant):
        with backend.database.write() as tx:
            admit_upload(backend, tx, Caller(actor="key", role="submitter", tenant=tenant), "file", 1)

    with backend.database.write() as tx:
        for tenant, count in FILES.items():
            row = {"tenant": tenant, "bytes": 10, "created_at": tx.now, "deleting": False}
            tx.execute(sa.insert(brand_files), [row | {"id": str(number)} for number in range(count)])
    first = seconds(check, "large")
    before_vacuum = statistics.median(seconds(check, "large") for _ in range(CHECKS))
    if backend.database.engine.name == "postgresql":  # As autovacuum does within a minute.
        with backend.database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql("VACUUM ANALYZE storage_use")
    rounds = [[seconds(check, tenant) for tenant in FILES] for _ in range(CHECKS)]
    small, large = map(statistics.median, zip(*rounds, strict=True))
    print(f"  a check: {small * 1000:.2f} ms at 100 files, {large / small:.2f} of that at 100,000")
    print(f"  folding 100,000 changes at once, in the first check: {first:.2f} s")
    print(f"  a check straight after that, before any vacuum: {before_vacuum * 1000:.2f} ms")
    return large / small


def report_wait(api):
    def ask(client, image):
        content(client, image, 200).raise_for_status()

    busy, data = api.client(tenant="busy"), photo((400, 300))
    backlog = [upload(busy, data) for _ in range(BACKLOG)]
    ours = [upload(api.admin, data) for _ in range(11)]
    alone = [seconds(ask, api.admin, image) for image in ours[:6]][1:]
    with ThreadPoolExecutor(BACKLOG) as crowd:
        started = time.perf_counter()
        asking = crowd.map(lambda image: ask(busy, image), backlog)
        beside = [seconds(ask, api.admin, image) for image in ours[6:]]
        list(asking)
    drained, usual = time.perf_counter() - started, statistics.median(alone)
    print(f"  a new width: {usual:.2f} s alone, {statistics.median(beside) / usual:.1f} times that beside")
    print(f"  another tenant's {BACKLOG}, which took {drained / usual:.0f} times that")


def measure(label, **settings):
    print(label)
    with (
        tempfile.TemporaryDirectory() as folder,
        Installation(Path(folder), **settings) as installation,
        delivering(installation, precompute_slots=0) as api,
    ):
        report_wait(api)
        return check_ratio(installation.backend) <= MAX_CHECK_RATIO


def main():
    met = [measure("SQLite")]
    if find_binaries():
        with Cluster(durable=True) as cluster:
            met.append(measure("PostgreSQL", database_url=cluster.create_database()))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
