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
from cutline.features.segments.tables import segments
from tests.support.chaos import showing
from tests.support.chaos.insisting import read, scalars
from tests.support.chaos.work import TENANTS

# Where a provider cannot deduplicate, a job that may have bought fails rather than buy again.
# Its finish then ends with `source_failed`.
EXPECTED_REASONS = {None, "chaos", "replaced", "submit_outcome_unknown", "source_failed"}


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
        sort = "batch" if job.batch_id else "finish" if _purchase_of(job) else job.kind
        endings[f"{sort} {job.reason or job.state}"] += 1
        if sort == "finish" and job.state is State.SUCCEEDED:
            assert installation.job(_purchase_of(job)).state is State.SUCCEEDED
        endings["lost leases"] += sum(event.detail.get("outcome") == "lease_lost" for event in trail)
        endings["storage errors"] += sum(
            event.detail.get("error") == "storage_unavailable" for event in trail
        )
    return endings


def _purchase_of(job):
    return next((source["location"] for source in job.spec["sources"] if source["kind"] == "job"), None)


def check_segments(installation):
    """Only published videos have segments, no draft is left, and reuse never gave another request's video.

    Returns how many frames were reused.
    """
    rows = read(installation, lambda tx: tx.execute(sa.select(segments)).all())
    rendered = sa.select(jobs.c.id).filter_by(kind="promo", state=State.SUCCEEDED)
    made = [installation.job(job_id) for job_id in scalars(installation, rendered)]
    assert {(row.job_id, row.tenant, row.draft) for row in rows} == {
        (job.id, job.tenant, None) for job in made
    }
    asked = {}
    for job in made:
        if not _purchase_of(job):  # Every bought clip is the same one.
            request = job.spec["promo"], job.spec["sources"]
            assert asked.setdefault(job.output.sha256, request) == request, job
    return sum(job.usage.reused_frames for job in made)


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


def check_prices(installation, work, *, complete):
    """No current or linked video has an old price, and no link serves one that awaits approval.

    With *complete*, every listing has a current video, and a link to it. Returns how many links served one.
    """
    count = 0
    for tenant, latest in work.prices.items():
        shown = work.shown_prices(tenant)
        assert shown == latest if complete else shown.items() <= latest.items(), (tenant, shown, latest)
        served = showing.served(installation, tenant)
        right = [(listing, price, tenant == showing.REVIEWED) for listing, price in sorted(latest.items())]
        assert sorted(served) == right if complete else set(served) <= set(right), (tenant, served, latest)
        count += len(served)
    return count
