"""A job whose database was restored from a backup made before its submit."""

import pytest
import sqlalchemy as sa

from cutline.core.jobs.record import Dispatch
from cutline.core.store import intents
from cutline.core.store.trail import lock_job, update_job
from cutline.features.generate.store import purchases
from cutline.features.generate.tables import remote_jobs
from cutline.features.restore import store
from tests.support.providers import LOSE_ANSWER
from tests.support.web import Reply


def hold(rehearsal):
    with rehearsal.backend.database.write() as tx:
        store.hold(tx, lock_job(tx, rehearsal.job_id), actor="local:ops")


def resume(rehearsal):
    with rehearsal.backend.database.write() as tx:
        intents.resume(tx, lock_job(tx, rehearsal.job_id), Dispatch.FOREGROUND, actor="local:ops")
    return rehearsal.finish()


def buy_and_restore(rehearsal):
    """The provider has the purchase, and the database has no record of it."""
    rehearsal.steps += [rehearsal.crash]
    rehearsal.attempt(rehearsal.create())
    with rehearsal.backend.database.write() as tx:
        tx.execute(sa.delete(remote_jobs).where(remote_jobs.c.job_id == rehearsal.job_id))
        update_job(tx, lock_job(tx, rehearsal.job_id), deadline_at=None)
    hold(rehearsal)
    rehearsal.server.finish()


@pytest.mark.parametrize(
    ("provider", "table"), [("generic", {"idempotent_submit": True}), ("replicate", {}), ("fal", {})]
)
def test_resumed_job_collects_what_it_bought_after_the_backup(installation, rehearse, provider, table):
    """By its key, or from the provider's history, however long after."""
    with rehearse(installation, provider, **table) as rehearsal:
        buy_and_restore(rehearsal)
        rehearsal.jump_wall_clock(86_400)
        job = resume(rehearsal)
        assert (job.state, job.provider.job_id) == ("succeeded", rehearsal.server.only_job.id)
        assert not job.warnings


@pytest.mark.parametrize(("provider", "said"), [("replicate", "shows no"), ("runway", "cannot be searched")])
def test_resumed_job_buys_where_nothing_can_be_found(installation, rehearse, provider, said):
    """A person chose that, and a warning records it. What other jobs hold is no cause for doubt."""
    with rehearse(installation, provider, start_as="succeeded") as rehearsal:
        rehearsal.run()
        rehearsal.server.only_job.inputs = None
        rehearsal.create()
        hold(rehearsal)
        job = resume(rehearsal)
        assert (job.state, len(rehearsal.server.jobs)) == ("succeeded", 2)
        assert [(each.code, said in each.message) for each in job.warnings] == [
            ("bought_after_restore", True)
        ]


@pytest.mark.parametrize("doubt", ["erased_input", "two_matches", "history_refused"])
def test_resumed_job_buys_nothing_while_in_doubt(installation, rehearse, doubt):
    """It fails with an alert, for a person to attach the id or try again."""
    with rehearse(installation, "replicate") as rehearsal:
        server = rehearsal.server
        buy_and_restore(rehearsal)
        if doubt == "erased_input":
            server.only_job.inputs = None
        elif doubt == "two_matches":
            server.buy(server.model, server.only_job.inputs)
        else:
            server.always["find"] = Reply(status=403)
        assert resume(rehearsal).reason == "submit_outcome_unknown"
        rehearsal.reconcile()
        assert (len(server.calls["submit"]), rehearsal.alerts) == (1, ["submit_outcome_unknown"])
        assert "restored backup" in rehearsal.explanation
        assert "cutline jobs attach" in rehearsal.explanation


def test_resumed_job_waits_out_a_history_that_is_down(embedded, rehearse):
    """An outage is not taken for an empty history."""
    with rehearse(embedded, "replicate") as rehearsal:
        buy_and_restore(rehearsal)
        rehearsal.server.faults["find"] += [Reply(status=503)] * 5
        assert (resume(rehearsal).state, len(rehearsal.server.jobs)) == ("succeeded", 1)


@pytest.mark.parametrize("backup", ["before_the_submit", "during_the_submit"])
def test_cancelled_job_sends_nothing(installation, rehearse, backup):
    """Not even the reconciler's repeat under the same key, which the provider may have forgotten."""
    with rehearse(installation, idempotent_submit=True) as rehearsal:
        if backup == "before_the_submit":
            buy_and_restore(rehearsal)
        else:
            rehearsal.crash_at(purchases, "record_remote_id")
            rehearsal.attempt(rehearsal.create())
            hold(rehearsal)
        rehearsal.cancel()
        rehearsal.reconcile()
        assert len(rehearsal.server.calls["submit"]) == 1
        assert "may have bought its clip" in rehearsal.explanation


def test_stored_key_is_kept(installation, rehearse, monkeypatch):
    """A job that began under a random key repeats that one."""
    with rehearse(installation, start_as="succeeded", idempotent_submit=True) as rehearsal:
        rehearsal.server.faults["submit"] += [LOSE_ANSWER]
        rehearsal.at["between_submits"] = rehearsal.crash
        with monkeypatch.context() as earlier:
            earlier.setattr(purchases, "submit_key", lambda *_: "random")
            rehearsal.attempt(rehearsal.create())
        assert (rehearsal.finish().state, rehearsal.server.only_job.key) == ("succeeded", "random")
