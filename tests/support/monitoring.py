"""Jobs acted out through the real store on a stub clock, so that hours of load take a moment."""

from dataclasses import replace

from prometheus_client.parser import text_string_to_metric_families

from cutline.core.access.caller import Caller
from cutline.core.jobs.budget import Usage
from cutline.core.jobs.endings import Outcome
from cutline.core.jobs.record import JobError, Progress
from cutline.core.kinds import listed_kinds
from cutline.core.store import objects
from cutline.features.monitoring.chores.tallying import tally_all
from cutline.features.monitoring.service.alerts import list_alerts
from cutline.features.monitoring.service.metrics import exposition
from cutline.features.monitoring.service.replay import Proposal, replay_policy
from cutline.features.monitoring.service.stats import get_stats
from cutline.features.monitoring.service.window import Window
from tests.support.factories import cancel, claim, create_job

EVERYONE = Caller.local(None)
SECONDS = {"fetch": 0.5, "compress": 1.0, "render": 4.0}
SOURCE_BYTES, OUTPUT_BYTES = 5_000_000, 3_000_000


class Theatre:
    def __init__(self, backend, clock):
        self.backend, self.clock = backend, clock

    def job(self, *, content_class="photo", policy="v1", source_bytes=SOURCE_BYTES, seconds=(), **new):
        return Act(self, create_job(self.backend, **new), content_class, policy, source_bytes, dict(seconds))

    def stats(self, caller=EVERYONE, **window):
        tally_all(self.backend)
        return get_stats(self.backend, caller, Window(**window))

    def alerts(self, **options):
        tally_all(self.backend)
        return list_alerts(self.backend, EVERYONE, **options).items

    def metrics(self):
        tally_all(self.backend)
        return samples(exposition(self.backend, EVERYONE, listed_kinds()).decode())

    def replay(self, caller=EVERYONE, **proposal):
        return replay_policy(self.backend, caller, Proposal(**proposal))


class Act:
    """One job. Each verb starts an attempt, works up to the end of the stage *at*, and ends it there."""

    def __init__(self, theatre, job, content_class, policy, source_bytes, seconds):
        self.backend, self.clock, self.job, self.id = theatre.backend, theatre.clock, job, job.id
        self.content_class, self.source_bytes, self.seconds = content_class, source_bytes, SECONDS | seconds
        self.progress = Progress(usage=Usage(), policy_version=policy)

    def waits(self, seconds):
        self.clock.advance(seconds=seconds)
        return self

    def succeeds(self, *, swept=True):
        self.runs("render")
        self.backend.leases.publish(self.lease, self.progress, None, lambda *_: None)
        return self._swept() if swept else self

    def fails(self, at="fetch", code="corrupt_image"):
        return self.runs(at).ends(Outcome.PERMANENT_ERROR, error=JobError(code=code, message="No."))

    def stumbles(self, at="fetch"):
        error = JobError(code="fetch_timeout", message="Slow.")
        return self.runs(at).ends(Outcome.RETRYABLE_ERROR, error=error).waits(5)

    def is_cancelled(self, at="render", *, latency=0.06, reason="wrong_price", stopped="checkpoint"):
        cancel(self.backend, self.runs(at).job, reason=reason)
        return self.waits(latency).ends(Outcome.STOPPED, detail={"stopped": stopped})

    def runs(self, until):
        self.lease = claim(self.backend, self.job)
        for stage, spent in self.seconds.items():
            self._spend(stage, spent)
            if stage == until:
                return self
            self.backend.leases.finish_stage(self.lease, self.progress, {"stage": stage})
        raise AssertionError(f"There is no stage {until}")

    def ends(self, outcome, **details):
        self.backend.leases.end(self.lease, outcome, self.progress, **details)
        return self._swept()

    def _spend(self, stage, spent):
        self.clock.advance(seconds=spent)
        used = self.progress.usage
        source, output = self.source_bytes * (stage == "fetch"), OUTPUT_BYTES * (stage == "render")
        moved = {stage: used.stage_bytes.get(stage, 0) + source + output} if source + output else {}
        usage = Usage(
            source_bytes=used.source_bytes + source,
            output_bytes=used.output_bytes + output,
            seconds=used.seconds + spent,
            stage_seconds=used.stage_seconds | {stage: used.stage_seconds.get(stage, 0) + spent},
            stage_bytes=used.stage_bytes | moved,
        )
        known = self.progress.content_class if stage == "fetch" else self.content_class
        self.progress = replace(self.progress, usage=usage, stage=stage, content_class=known)

    def _swept(self):
        with self.backend.database.write() as tx:
            objects.mark_cleaned(tx, self.lease.execution_id)
        return self


def samples(text):
    """An exposition as {(name, sorted labels): value}."""
    return {
        (sample.name, tuple(sorted(sample.labels.items()))): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


def total(found, name, **labels):
    return sum(value for (each, has), value in found.items() if each == name and labels.items() <= set(has))
