"""What must hold when it is all over."""

import hashlib
from collections import Counter

import sqlalchemy as sa

from cutline import State
from cutline.core.access.caller import Caller
from cutline.core.audit.service import verify_audit
from cutline.core.chores import retention
from cutline.core.store.tables.jobs import jobs, objects
from cutline.features.library.tables import library
from tests.support.chaos.insisting import read, scalars
from tests.support.chaos.work import TENANTS

# Where a provider cannot deduplicate, a job that may have bought fails rather than buy again.
EXPECTED_REASONS = {None, "chaos", "replaced", "submit_outcome_unknown"}


def check_jobs(installation, accepted):
    """Each ended once, with a legal trail and one whole video if it succeeded. Returns how they ended."""
    backend = installation.backend
    job_ids = scalars(installation, sa.select(jobs.c.id))
    audit = verify_audit(backend, Caller.local(None))
    assert (audit.faults, audit.jobs) == ([], len(job_ids))
    assert set(accepted) <= set(job_ids)
    kept = read(installation, lambda tx: tx.execute(sa.select(objects)).all())
    entries = Counter(scalars(installation, sa.select(library.c.job_id)))
    endings = Counter()
    for job in map(installation.job, job_ids):
        trail = installation.events(job.id)
        ends = [event.to_state for event in trail if event.to_state and event.to_state.is_terminal]
        assert ends == [job.state]
        assert job.reason in EXPECTED_REASONS, job
        videos = [row.key for row in kept if row.job_id == job.id and row.purpose == "video"]
        assert len(videos) == entries[job.id] == (job.state is State.SUCCEEDED)
        for key in videos:
            assert hashlib.sha256(b"".join(backend.storage.read(key))).hexdigest() == job.output.sha256
        endings[f"{'batch' if job.batch_id else job.kind} {job.reason or job.state}"] += 1
        endings["lost leases"] += sum(event.detail.get("outcome") == "lease_lost" for event in trail)
        endings["storage errors"] += sum(
            event.detail.get("error") == "storage_unavailable" for event in trail
        )
    return endings


def check_files(installation):
    """Storage holds what the jobs keep, and no more."""
    retention.prune(installation.backend)
    stored = {key for tenant in TENANTS for key in installation.stored_keys(f"{tenant}/jobs")}
    assert stored == set(scalars(installation, sa.select(objects.c.key)))
    assert not [path for path in installation.home.glob("media/*/jobs/**/*") if "#" in path.name]


def check_purchases(providers):
    """No prompt was bought twice. Returns how many were bought."""
    prompts = Counter(job.inputs["prompt"] for provider in providers for job in provider.jobs.values())
    assert set(prompts.values()) == {1}, prompts.most_common(3)
    return len(prompts)


def check_prices(work, *, complete):
    """No current video has an old price. With *complete*, every listing has a current video."""
    for tenant, latest in work.prices.items():
        shown = work.shown_prices(tenant)
        assert shown == latest if complete else shown.items() <= latest.items(), (tenant, shown, latest)
