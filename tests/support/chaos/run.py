"""One run, on SQLite and a folder or on PostgreSQL and S3."""

import os
import random
from contextlib import ExitStack, contextmanager
from unittest import mock

from tests.support.chaos import invariants, showing
from tests.support.chaos.faults import Faults
from tests.support.chaos.work import TENANTS, Work
from tests.support.installation import Installation, is_gone
from tests.support.postgres import Cluster
from tests.support.providers import KEY, KEY_VARIABLE, FakeGeneric, FakeReplicate
from tests.support.relay import Relay
from tests.support.s3 import S3Server
from tests.support.waiting import wait_for
from tests.support.web import WebServer

WAITING_JOBS = 6
REQUESTS_FROM_BACKUP_TO_RESTORE = 5


def run_chaos(folder, database, *, jobs, requests_per_fault, seed, durable=False):
    """Go on until there are *jobs*, and check every invariant. Returns what was done, and what came of it."""
    with ExitStack() as stack:
        stack.enter_context(mock.patch.dict(os.environ, {KEY_VARIABLE: KEY}))
        providers = {
            "studio": stack.enter_context(FakeGeneric()),
            "replicate": stack.enter_context(FakeReplicate()),
        }
        providers["studio"].deduplicates = True
        tables = {
            name: fake.table(poll_seconds=0.1, max_jobs_per_day=jobs) for name, fake in providers.items()
        }
        installation = Installation(folder, providers=tables, review={"tenants": [showing.REVIEWED]})
        if database == "postgresql":
            cluster = stack.enter_context(Cluster(durable=durable))
            installation.settings["database_url"] = cluster.create_database()
            storage_down = _use_s3(stack, installation)
        else:
            cluster, storage_down = None, lambda: _folder_unmounted(installation.home / "media")
        stack.enter_context(installation).backend.connect_queue()
        clients = {tenant: stack.enter_context(installation.client(tenant=tenant)) for tenant in TENANTS}
        work = Work(installation, clients, providers, stack.enter_context(WebServer()), seed=seed)
        faults = Faults(installation, work, seed=seed, storage_down=storage_down, cluster=cluster)

        _abuse(installation, work, faults, jobs, requests_per_fault, random.Random(seed))
        wait_for(work.is_finished, "every job to end", timeout=250)
        wait_for(lambda: not faults.leftovers(), "the clean-up")
        faults.stop_workers()

        results = invariants.check_jobs(installation, work.accepted.values())
        results["purchases"] = invariants.check_purchases(providers.values())
        work.make_public()
        invariants.check_prices(installation, work, complete=True)
        results["reused frames"] = invariants.check_segments(installation)
        invariants.check_files(installation)
        assert all(map(is_gone, faults.children))
        results["jobs"] = work.count_jobs()
        return faults.done + work.done, results


def _abuse(installation, work, faults, jobs, requests_per_fault, chance):
    number, restore_at = 0, None
    last_fault = requests_per_fault * len(faults.in_turn)
    while (made := work.count_jobs()) < jobs or number < last_fault or not faults.done["restores"]:
        number += 1
        wait_for(lambda: len(work.live()) < WAITING_JOBS, "room for another job", timeout=250)
        work.ask(number)
        work.done["videos served by links"] += invariants.check_prices(installation, work, complete=False)
        if chance.random() < 0.3:
            faults.offer_again(chance.choice(list(work.accepted.values())[-WAITING_JOBS:]))
        if number % requests_per_fault == 0:
            faults.in_turn[(number // requests_per_fault - 1) % len(faults.in_turn)]()
        # Just after a request for a clip, so that the backup has it before its purchase.
        if restore_at is None and made >= jobs // 2 and number % 3 == 2:
            faults.back_up()
            restore_at = number + REQUESTS_FROM_BACKUP_TO_RESTORE
        if number == restore_at:
            faults.restore()


def _use_s3(stack, installation):
    s3 = stack.enter_context(S3Server())
    relay = stack.enter_context(Relay(int(s3.environment["AWS_ENDPOINT_URL"].rpartition(":")[2])))
    os.environ.update(s3.environment, AWS_ENDPOINT_URL=f"http://127.0.0.1:{relay.port}")
    installation.settings["storage_url"] = s3.create_bucket()
    return relay.cut


@contextmanager
def _folder_unmounted(folder):
    """Nothing can be read or written under *folder*."""
    aside = folder.rename(folder.with_name("media-aside"))
    folder.touch()
    try:
        yield
    finally:
        folder.unlink()
        aside.rename(folder)
