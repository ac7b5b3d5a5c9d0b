"""A job from a restored backup may have bought its clip after that backup was made."""

from __future__ import annotations

from datetime import datetime

from cutline.base.warning import ResultWarning
from cutline.core.execution.run import Run
from cutline.features.generate.records import Remote
from cutline.features.generate.stages.work import ClipWork
from cutline.features.generate.store import purchases
from cutline.providers.protocol import Matches, ProviderError


def rule_out_earlier_purchase(run: Run, work: ClipWork, remote: Remote, restored_at: datetime) -> None:
    """A person resumed the job, so it may buy, unless the provider's history leaves room for a purchase.

    Then that is recorded as a submit of unknown outcome: it is attached by the usual rules, and never resent.
    """
    can = work.provider.capabilities
    if can.deduplicates:  # The key comes from the job's id, so it is the one that was sent before.
        return
    why = "cannot be searched for an earlier purchase"
    if can.can_look_up:
        start, end = purchases.window(run.job.created_at, restored_at, work.table.request_seconds)
        call = work.countdown.call("while_looking_up")
        try:
            matches = work.provider.find(remote.model, remote.fingerprint or "", start, end, call)
        except ProviderError as error:
            if error.retryable:
                raise
            matches = Matches()
        with run.backend.database.read() as tx:
            unclaimed = purchases.not_held(tx, [*matches.ids, *matches.unreadable])
        if unclaimed or not matches.complete:
            run.write(
                lambda tx, job: purchases.assume_sent(tx, job, until=restored_at, actor=run.lease.actor)
            )
            return
        why = "shows no earlier purchase for it"
    message = f"This job was resumed after a restore. {remote.provider} {why}, so it was sent as a new one."
    run.warn(ResultWarning(code="bought_after_restore", message=message))
