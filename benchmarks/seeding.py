"""Fills a database with finished jobs as workers leave them: records, executions and trails that verify.

The jobs have no stored files, manifests or library entries. The same *seed* gives the same mix.
"""

import random
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from cutline.core.jobs.budget import Budget
from cutline.core.jobs.events import CHAIN_START, Event
from cutline.core.jobs.states import State
from cutline.core.store.tables.jobs import events, executions, jobs
from cutline.features.images.records import Source
from cutline.features.promo.records import PromoSpec
from cutline.media.rendering.presets import resolve_preset
from cutline.media.rendering.promo import Promo

JOBS_PER_TRANSACTION = 1000
TENANTS = {"default": 60, "outlet": 25, "atelier": 10, "corner-shop": 5}
CLASSES = {"photo": 85, "text": 10, "logo": 5}
STORIES = {"success": 85, "cancel": 6, "failure": 4, "budget": 3, "retry": 2}
STAGE_SECONDS = {
    "fetch": 0.3,
    "normalize": 0.4,
    "compress": 0.9,
    "manifest": 0.01,
    "render": 4.0,
    "verify": 0.15,
    "publish": 0.1,
}
SUBMITTER, SUPPORT, WORKER = "key:shop:key_seeded_1", "key:support:key_seeded_2", "worker:seeded:1"
POLICY_VERSION = "seeded"


def seed_jobs(backend, count, *, days=13, seed=0, trails=True):
    """Store *count* promo jobs, spread over the last *days*, and return their ids by tenant.

    Job number n has the reference `listing-n`. Without *trails*, which take most of the time, the jobs have
    no events, and so workers find nothing of theirs to tally.
    """
    chance = random.Random(seed)
    first = datetime.now(UTC) - timedelta(days=days, minutes=5)
    spec = _spec()
    ids = {tenant: [] for tenant in TENANTS}
    for start in range(0, count, JOBS_PER_TRANSACTION):
        lives = [
            _Life(chance, number, first + timedelta(days=days) * number / count, spec, trails).lived()
            for number in range(start, min(start + JOBS_PER_TRANSACTION, count))
        ]
        with backend.database.write() as tx:
            tx.execute(sa.insert(jobs), [life.row for life in lives])
            tx.execute(sa.insert(executions), [row for life in lives for row in life.executions])
            if trails:
                tx.execute(sa.insert(events), [row for life in lives for row in life.events])
        for life in lives:
            ids[life.row["tenant"]].append(life.row["id"])
    with backend.database.write() as tx:
        if tx.is_postgresql:  # As its autovacuum would have; nothing analyses a SQLite file.
            tx.execute(sa.text("ANALYZE"))
    return ids


class _Life:
    """One job, from its creation to its end."""

    def __init__(self, chance, number, created, spec, has_trail):
        self.chance, self.now, self.has_trail = chance, created, has_trail
        self.events, self.executions = [], []
        self.row = dict.fromkeys(jobs.c.keys()) | {
            "id": self.new_id("job"),
            "tenant": self.pick(TENANTS),
            "kind": "promo",
            "key_hash": chance.randbytes(32).hex(),
            "request_hash": chance.randbytes(32).hex(),
            "reference": f"listing-{number}",
            "spec": spec,
            **Budget().model_dump(),
            **dict.fromkeys(("source_bytes", "output_bytes", "seconds", "attempts", "progress"), 0),
            "stage_seconds": {},
            "stage_bytes": {},
            "priority": 1,
            "dispatch": "queue",
            "policy_version": POLICY_VERSION,
            "created_by": SUBMITTER,
            "created_at": created,
            "ready_at": created,
            "event_count": 0,
            "event_hash": CHAIN_START,
        }

    def lived(self):
        story, row = self.pick(STORIES), self.row
        self.source_bytes = int(self.chance.lognormvariate(15.2, 0.8))
        if story == "budget":
            row["max_source_bytes"] = self.source_bytes - 1
        budget = {name: row[name] for name in Budget.model_fields}
        self.record("job.queued", SUBMITTER, State.QUEUED, detail={"kind": "promo", **budget})
        if story == "retry":
            self.run(until="fetch")
            self.end(State.QUEUED, "retryable_error", "retryable_error", error="fetch_timeout")
        if story in ("success", "retry"):
            self.run(until="publish")
            self.publish()
        elif story == "failure":
            self.run(until="fetch")
            row.update(error_code="fetch_failed", error_message="The server answered 404.")
            self.end(State.FAILED, "permanent_error", "fetch_failed", error="fetch_failed")
        elif story == "budget":
            self.run(until="fetch")
            self.cancel("policy", "source_byte_budget")
        else:
            self.run(until=self.chance.choice(("normalize", "compress", "render", "render", "render")))
            self.cancel(SUPPORT, "wrong_price")
        row.update(finished_at=self.now, execution_id=None, offers=row["attempts"])
        return self

    def run(self, *, until):
        """Start an attempt, and finish the stages before *until*."""
        row, waited = self.row, self.spend(0.2)
        row.update(execution_id=self.new_id("exe"), attempts=row["attempts"] + 1)
        row["started_at"] = row["started_at"] or self.now
        self.executions.append(
            {
                "id": row["execution_id"],
                "job_id": row["id"],
                "tenant": row["tenant"],
                "actor": WORKER,
                "queue_seconds": waited,
                "started_at": self.now,
            }
        )
        started = {"attempt": row["attempts"], "queue_seconds": waited}
        self.record("job.running", WORKER, State.RUNNING, detail=started)
        for stage, usual in STAGE_SECONDS.items():
            spent = self.spend(usual)
            row.update(stage=stage, seconds=round(row["seconds"] + spent, 3))
            row["stage_seconds"][stage] = spent
            if stage == "fetch":
                row["source_bytes"] = row["stage_bytes"][stage] = self.source_bytes
            elif stage == "normalize":
                row["content_class"] = self.pick(CLASSES)
            elif stage in ("compress", "render"):
                usual_log = 13.3 if stage == "compress" else 14.8
                row["stage_bytes"][stage] = int(self.chance.lognormvariate(usual_log, 0.3))
                row["output_bytes"] += row["stage_bytes"][stage]
            if stage == until:
                return
            self.record("stage.finished", WORKER, detail=self.totals() | {"stage_seconds": spent})

    def publish(self):
        sha256, size = self.chance.randbytes(32).hex(), self.row["stage_bytes"]["render"]
        output = {"sha256": sha256, "bytes": size, "width": 1080, "height": 1920, "seconds": 12.0}
        self.row.update(output=output, progress=1.0)
        self.end(State.SUCCEEDED, "published", None, sha256=sha256)

    def cancel(self, actor, reason):
        self.row.update(cancel_actor=actor, cancel_requested_at=self.now)
        self.record("job.cancel_requested", actor, State.CANCEL_REQUESTED, reason)
        how = {"stopped": "checkpoint", "checkpoint": f"during_{self.row['stage']}"}
        self.end(State.CANCELLED, "stopped", reason, actor, cancel_seconds=self.spend(0.06), **how)

    def end(self, state, outcome, reason, actor=WORKER, **detail):
        self.executions[-1].update(ended_at=self.now, cleaned_at=self.now, outcome=outcome)
        self.record(f"job.{state}", actor, state, reason, self.totals() | detail | {"outcome": outcome})

    def record(self, event_type, actor, to_state=None, reason=None, detail=None):
        row = self.row
        fields = {
            "job_id": row["id"],
            "seq": len(self.events) + 1,
            "at": self.now,
            "type": event_type,
            "execution_id": row["execution_id"],
            "from_state": row["state"] if to_state else None,
            "to_state": to_state,
            "actor": actor,
            "reason": reason,
            "detail": detail or {},
        }
        if self.has_trail:
            head = Event(**fields, hash="").hash_after(row["event_hash"])
            self.events.append(fields | {"tenant": row["tenant"], "hash": head})
            row.update(event_count=len(self.events), event_hash=head)
        if to_state:
            row.update(state=to_state, reason=reason)

    def totals(self):
        names = ("stage", "source_bytes", "output_bytes", "seconds", "content_class", "policy_version")
        return {name: self.row[name] for name in names}

    def spend(self, usual_seconds):
        seconds = round(usual_seconds * self.chance.lognormvariate(0, 0.35), 3)
        self.now += timedelta(seconds=seconds)
        return seconds

    def pick(self, weights):
        return self.chance.choices(list(weights), list(weights.values()))[0]

    def new_id(self, prefix):
        return f"{prefix}_{int(self.now.timestamp() * 1e6):013x}{self.chance.randbytes(5).hex()}"


def _spec():
    promo = Promo(title="Waxed canvas backpack, 24 litres", price="49.90", currency="EUR")
    sources = [Source(kind="url", location=f"https://photos.example/{number}.jpg") for number in range(5)]
    spec = PromoSpec(promo=promo, preset=resolve_preset(promo.preset, {}), sources=sources)
    return spec.model_dump(mode="json")
