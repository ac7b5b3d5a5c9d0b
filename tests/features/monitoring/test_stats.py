"""Statistics, metrics, usage and timings count each job once, and outlive it."""

import csv
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from cutline.base.errors import InvalidInput, Unavailable
from cutline.core.access.caller import Caller
from cutline.core.chores.retention import prune
from cutline.core.chores.sweep import sweep
from cutline.core.jobs.budget import Budget
from cutline.core.jobs.endings import Outcome
from cutline.core.store.tables.jobs import jobs
from cutline.core.store.trail import lock_job
from cutline.features.library import TAG
from cutline.features.monitoring.chores import tallying
from cutline.features.monitoring.service.stats import TimingFilter, get_series, slowest_timings
from cutline.features.monitoring.service.usage import UsageRequest, get_usage, usage_csv
from cutline.features.monitoring.service.window import Window
from tests.support.factories import cancel
from tests.support.monitoring import EVERYONE, SOURCE_BYTES, Theatre, total


def one_of_each(theatre):
    theatre.job().waits(2).succeeds()
    theatre.job(tenant="outlet", content_class="text").stumbles().succeeds()
    theatre.job().fails()
    theatre.job(budget=Budget(max_attempts=1)).stumbles()
    theatre.job(budget=Budget(max_source_bytes=1000)).runs("fetch").ends(Outcome.STOPPED)
    theatre.job().is_cancelled(latency=0.7, reason="attempt_budget", stopped="killed")
    cancel(theatre.backend, theatre.job())
    theatre.job(kind=TAG).succeeds()


def test_every_ending_is_sorted_and_measured(theatre):
    """A person's cancel is no error, whatever reason they give. Tagging is left out unless asked for."""
    one_of_each(theatre)
    theatre.job()

    stats = theatre.stats()

    assert dict(stats.outcomes) == {
        "jobs": 7,
        "succeeded": 2,
        "failed": 2,
        "timed_out": 0,
        "over_budget": 1,
        "cancelled": 2,
        "error_rate": 0.6,
    }
    assert (stats.retried_jobs, stats.repeated_attempts, stats.source_bytes.total) == (1, 1, 7 * SOURCE_BYTES)
    assert (stats.queue_seconds.count, stats.queue_seconds.total) == (7, 6)
    assert stats.now.jobs["promo"] == {"queued": 1, "running": 0, "cancel_requested": 0}
    stages = {(each.content_class, each.stage): each for each in stats.by_stage}
    render = stages["photo", "render"]
    assert (render.seconds.total, render.cut_short_seconds) == (4, 4)
    assert (render.cancel_seconds.p95, render.kills, render.policy_version) == (0.7, 1, "v1")
    assert stages["text", "fetch"].repeated_attempts == 1
    assert {each.reason for each in stats.reasons} == {
        "corrupt_image",
        "attempt_budget",
        "source_byte_budget",
    }
    assert theatre.stats(kind=["tag"]).outcomes.jobs == 1
    outlet = theatre.stats(Caller.local("outlet"))
    assert (outlet.outcomes.jobs, outlet.now.jobs["promo"]["queued"]) == (1, 0)


def test_a_slow_cancel_is_blamed_on_the_stage_that_kept_it_waiting(embedded_theatre):
    """And not on the next one, whose first checkpoint obeyed it."""
    job = embedded_theatre.job().runs("compress")
    cancel(job.backend, job)
    job.waits(3).backend.leases.finish_stage(job.lease, job.progress, {"stage": "compress"})
    job.ends(Outcome.STOPPED, detail={"stage": "render"})

    stages = embedded_theatre.stats().by_stage

    assert [(each.stage, each.cancel_seconds.max) for each in stages if each.cancel_seconds.count] == [
        ("compress", 3)
    ]


def test_windows_and_series_hold_the_jobs_of_their_time(theatre):
    """Also where only coarser tallies are left."""
    for hours in (24 * 200, 24 * 10, 20, 3, 0):
        theatre.job().succeeds().waits(hours * 3600)
        prune(theatre.backend)

    for hours, expected, step in (
        (1, 1, 300),
        (5, 2, 300),
        (24, 3, 3600),
        (24 * 30, 4, 86_400),
        (24 * 365, 5, 86_400),
    ):
        series = get_series(theatre.backend, EVERYONE, Window(hours=hours))
        assert theatre.stats(hours=hours).outcomes.jobs == expected
        assert sum(point.outcomes.succeeded for point in series.items) == expected
        assert (series.step_seconds, len(series.items)) == (step, hours * 3600 // step + 1)


def test_counters_survive_retention(installation, clock):
    """Jobs that nothing had counted yet are counted before they go."""
    installation.settings["retention"] = {"audit_days": 1}
    theatre = Theatre(installation.open_backend(clock=clock), clock)
    one_of_each(theatre)
    before = theatre.metrics()
    theatre.job().succeeds()
    clock.advance(days=200)

    removed, after = prune(theatre.backend), theatre.metrics()

    assert (removed["jobs"], removed["tallies"] > 0) == (9, True)
    assert (total(before, "cutline_jobs_total"), total(after, "cutline_jobs_total")) == (7, 8)
    assert all(after[series] >= value for series, value in before.items())


def test_many_processes_count_each_job_once(installation, theatre, monkeypatch):
    """They race for the same jobs, while more keep ending."""
    monkeypatch.setattr(tallying, "BATCH_SIZE", 3)
    others = [installation.open_backend(clock=theatre.clock) for _ in range(3)]
    with ThreadPoolExecutor(len(others)) as threads:
        races = []
        for _ in range(5):
            for _ in range(7):
                cancel(theatre.backend, theatre.job())
            races += [threads.submit(tallying.tally_all, backend) for backend in others]
        for race in races:
            race.result()

    assert total(theatre.metrics(), "cutline_jobs_total") == theatre.stats().outcomes.jobs == 35


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_counting_never_waits_for_a_job(theatre):
    """So it cannot deadlock with whoever has the job locked. It comes back for it."""
    locked, _ = theatre.job().succeeds(), theatre.job().succeeds()

    with theatre.backend.database.write() as tx:
        lock_job(tx, locked.id)
        assert theatre.stats().outcomes.jobs == 1

    assert theatre.stats().outcomes.jobs == 2


def test_objects_swept_after_the_count_are_added(theatre):
    """Until then, their execution shows as unswept."""
    job = theatre.job().succeeds(swept=False).waits(301)
    theatre.backend.storage.put(f"default/jobs/{job.id}/{job.lease.execution_id}/left.mp4", b"left")
    assert theatre.stats().now.unswept_executions == 1

    assert sweep(theatre.backend) == 1

    stats = theatre.stats()
    assert (stats.now.unswept_executions, stats.swept_objects, stats.outcomes.jobs) == (0, 1, 1)


def test_usage_adds_up_to_the_job_records(theatre):
    """By tenant, and by day where asked. A tenant gets only its own."""
    one_of_each(theatre)
    theatre.clock.advance(days=2)
    theatre.job().succeeds()
    with theatre.backend.database.read() as tx:
        sums = (sa.func.sum(jobs.c[name]) for name in ("source_bytes", "output_bytes", "seconds", "attempts"))
        query = sa.select(jobs.c.tenant, *sums).where(jobs.c.kind == "promo").group_by(jobs.c.tenant)
        expected = {tenant: [float(each) for each in rest] for tenant, *rest in tx.execute(query)}

    rows = csv.DictReader(usage_csv(get_usage(theatre.backend, EVERYONE, UsageRequest())))

    names = ("source_bytes", "output_bytes", "running_seconds", "attempts")
    assert {row["\ufefftenant"]: [float(row[name]) for name in names] for row in rows} == expected
    today = UsageRequest(first_day=theatre.clock.now.date(), daily=True)
    assert [(row.tenant, row.jobs) for row in get_usage(theatre.backend, EVERYONE, today).items] == [
        ("default", 1)
    ]
    outlet = get_usage(theatre.backend, Caller.local("outlet"), UsageRequest())
    assert [row.tenant for row in outlet.items] == ["outlet"]
    with pytest.raises(InvalidInput, match="after the last"):
        get_usage(theatre.backend, EVERYONE, UsageRequest(first_day="2030-01-02", last_day="2030-01-01"))


def test_no_csv_leaves_jobs_out(embedded_theatre, monkeypatch):
    """While a backlog is being counted, it is refused."""
    monkeypatch.setattr(tallying, "BATCH_SIZE", 3)
    one_of_each(embedded_theatre)

    with pytest.raises(Unavailable):
        usage_csv(get_usage(embedded_theatre.backend, EVERYONE, UsageRequest()))


def test_timings_tell_attempts_apart_and_expire(installation, clock):
    """The statistics stay."""
    installation.settings["monitoring"] = {"timings_share": 1}
    theatre = Theatre(installation.open_backend(clock=clock), clock)
    theatre.job().waits(9).stumbles().is_cancelled("compress", latency=0.25)

    def timings(caller=EVERYONE, **wanted):
        found = slowest_timings(theatre.backend, caller, TimingFilter(hours=1000, **wanted)).items
        return [(each.attempt, each.stage, each.seconds) for each in found]

    assert timings(limit=3) == [(1, "queued", 9), (2, "queued", 5), (2, "compress", 1.25)]
    assert timings(stage="cancelling") == [(2, "cancelling", 0.25)]
    assert timings(Caller.local("outlet")) == []
    assert prune(theatre.backend)["timings"] == 0
    clock.advance(days=15)
    assert (prune(theatre.backend)["timings"], timings()) == (6, [])
    assert theatre.stats(hours=1000).outcomes.jobs == 1


def test_only_a_sample_has_timings(embedded_theatre):
    """A tenth by default; the bounds leave a chance of under one in a million."""
    for _ in range(150):
        embedded_theatre.job().fails()
    embedded_theatre.stats()

    found = slowest_timings(embedded_theatre.backend, EVERYONE, TimingFilter(stage="fetch", limit=200))

    assert 0 < len(found.items) < 45


def test_no_read_walks_through_finished_jobs(embedded_theatre):
    """SQLite keeps no statistics, so it plans the same way for a few jobs as for a million."""
    engine, asked = embedded_theatre.backend.database.engine, []

    def note(connection, cursor, statement, parameters, *_):
        asked.append((statement, parameters))

    sa.event.listen(engine, "before_cursor_execute", note)
    embedded_theatre.stats(Caller.local("outlet"))
    embedded_theatre.metrics()
    sa.event.remove(engine, "before_cursor_execute", note)

    with engine.connect() as connection:
        plans = (connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {sql}", values) for sql, values in asked)
        steps = {row.detail for plan in plans for row in plan if re.search(r" (remote_)?jobs\b", row.detail)}
    assert steps
    assert [step for step in steps if not re.search(r"\(state=\?|jobs_to_tally|jobs_to_visit", step)] == []
