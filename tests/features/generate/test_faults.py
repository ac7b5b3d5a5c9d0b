"""Whatever goes wrong, singly or together: one record, one purchase, one cancel intent, one event order."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from cutline.core.audit.service import verify_audit
from cutline.core.service import jobs
from cutline.core.store.jobs import JobFilter
from cutline.features.generate.store import purchases, reconciling
from tests.support.providers import DRIP, KEY, LOSE_ANSWER, NEVER_ANSWER
from tests.support.remote import PROMPT
from tests.support.web import Reply

PROVIDERS = {
    "deduplicating": ("generic", {"idempotent_submit": True}),
    "plain": ("generic", {}),
    "replicate": ("replicate", {}),
    "fal": ("fal", {}),
    "runway": ("runway", {}),
}
AT_SUBMIT = ["lost_answer", "crash_at_submit"]
WHILE_WAITING = [
    "malformed_status",
    "restart_after_poll_three",
    "duplicate_offer",
    "clock_forward",
    "clock_back",
]
AT_THE_DEADLINE = ["past_deadline", "status_hangs", "status_drips"]
AFTERWARDS = [
    "cancel_answered_twice",
    "crash_after_cancel",
    "late_success",
    "cannot_cancel",
    "reoffering_while_reconciling",
]

SINGLES = [
    *((provider, {fault}) for fault in AT_SUBMIT for provider in ("deduplicating", "replicate", "runway")),
    *(("plain", {fault}) for fault in WHILE_WAITING + AT_THE_DEADLINE),
    *(("plain", {"past_deadline", fault}) for fault in AFTERWARDS),
]


def combination(seed):
    draw = random.Random(seed)
    faults = {fault for fault in WHILE_WAITING if draw.random() < 0.5}
    faults |= set(draw.sample(AT_SUBMIT, draw.choice([0, 0, 1])))
    if draw.random() < 0.8:
        faults |= {draw.choice(AT_THE_DEADLINE), *(fault for fault in AFTERWARDS if draw.random() < 0.4)}
    return list(PROVIDERS)[seed % len(PROVIDERS)], faults


CASES = [*SINGLES, *map(combination, range(15))]


def arrange_submit_and_cancel(rehearsal, faults):
    server = rehearsal.server
    server.obeys_cancel = "late_success" not in faults
    if "lost_answer" in faults:
        server.faults["submit"] += [LOSE_ANSWER]
    if "crash_at_submit" in faults:
        rehearsal.crash_at(purchases, "record_remote_id")
    if "crash_after_cancel" in faults:
        rehearsal.crash_at(reconciling, "cancel_was_sent")
    if "cancel_answered_twice" in faults:
        server.faults["cancel"] += [
            lambda _: Reply(status=202, json={"state": "processing", "status": "processing"})
        ]


def arrange_polls(rehearsal, faults):
    server, steps = rehearsal.server, rehearsal.steps

    def offer_twice():
        assert rehearsal.attempt() is None

    def pass_deadline_during(fault):
        server.faults["status"] += [lambda reply: rehearsal.pass_time() or fault(reply)]

    if "restart_after_poll_three" in faults:
        steps += [int, int, rehearsal.crash]
    if "malformed_status" in faults:
        server.faults["status"] += [Reply(body=b"<html>"), Reply(json={"state": 7, "status": 7})]
        steps += [int, int]
    if "duplicate_offer" in faults:
        steps += [offer_twice]
    for fault, seconds in (("clock_forward", 1800), ("clock_back", -1200)):
        if fault in faults:
            steps += [lambda seconds=seconds: rehearsal.jump_wall_clock(seconds)]
    endings = {
        "past_deadline": rehearsal.pass_time,
        "status_hangs": lambda: pass_deadline_during(NEVER_ANSWER),
        "status_drips": lambda: pass_deadline_during(DRIP),
    }
    steps += [next((ending for fault, ending in endings.items() if fault in faults), server.finish)]


def settle(rehearsal, faults):
    def reconcile_under_reoffering():
        with ThreadPoolExecutor() as threads:
            rounds = [threads.submit(rehearsal.reconcile) for _ in range(2)]
            assert rehearsal.attempt() is None
            for each in rounds:
                each.result()

    reconcile = (
        reconcile_under_reoffering if "reoffering_while_reconciling" in faults else rehearsal.reconcile
    )
    reconcile()
    rehearsal.server.finish()
    reconcile()
    reconcile()


def expected_events(provider, faults):
    if faults & set(AT_SUBMIT) and provider in ("plain", "runway"):
        return ["job.failed", "provider.cancel_requested"]
    if not faults & set(AT_THE_DEADLINE):
        return ["provider.submitted", "job.succeeded"]
    # The crash loses the note that the cancel went out, and Runway's is never repeated on a finished job.
    unnoted = provider == "runway" and "crash_after_cancel" in faults and "late_success" not in faults
    return [
        *("provider.submitted", "job.timed_out", "video_job_timeout", "provider.cancel_requested"),
        *["provider.cancel_sent"] * ("cannot_cancel" not in faults and not unnoted),
        "provider.settled",
        *["provider.late_result"] * bool(faults & {"late_success", "cannot_cancel"}),
    ]


@pytest.mark.parametrize(
    ("provider", "faults"), CASES, ids=[f"{name}:{'+'.join(sorted(faults))}" for name, faults in CASES]
)
def test_job_keeps_its_promises(installation, rehearse, provider, faults):
    """The ending depends only on what the provider did in time, never on the faults along the way."""
    kind, table = PROVIDERS[provider]
    with rehearse(installation, kind, can_cancel="cannot_cancel" not in faults, **table) as rehearsal:
        arrange_submit_and_cancel(rehearsal, faults)
        arrange_polls(rehearsal, faults)
        ended = rehearsal.run()
        settle(rehearsal, faults)

        job, expected = rehearsal.job, expected_events(provider, faults)
        of_attempts = ("job.queued", "job.running", "stage.finished")
        assert [event.type for event in rehearsal.events if event.type not in of_attempts] == expected
        assert (job.state, job.finished_at) == (ended.state, ended.finished_at)
        assert len(jobs.list_jobs(rehearsal.backend, rehearsal.caller, JobFilter()).items) == 1
        assert len(rehearsal.server.jobs) == 1
        assert not rehearsal.server.only_job.destroyed
        assert rehearsal.library_entries == (job.state == "succeeded")
        assert job.provider.late_result == ("provider.late_result" in expected)
        assert rehearsal.alerts == (["submit_outcome_unknown"] if job.state == "failed" else [])
        stopped = job.provider.state == "gone" if provider == "runway" else job.provider.cancel == "confirmed"
        assert stopped == (rehearsal.server.only_job.state == "cancelled")
        assert verify_audit(rehearsal.backend, rehearsal.caller).ok
        trail = "".join(event.model_dump_json() for event in rehearsal.events)
        assert not any(secret in trail for secret in (KEY, PROMPT, "url-secret", "http"))
