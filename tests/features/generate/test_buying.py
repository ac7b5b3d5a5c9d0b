"""One purchase a job, within the day's cap."""

import base64
import io
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from cutline.base.errors import Conflict, Forbidden, InvalidInput, QuotaExceeded, Unavailable
from cutline.core.access.caller import Caller, Role
from cutline.core.chores.retention import prune
from cutline.core.execution.run import Run
from cutline.core.service import submitting
from cutline.features.generate.service.remote_work import Attachment, attach_remote_id
from cutline.features.generate.store import purchases
from cutline.features.images.service.sources import local_source
from tests.support.providers import KEY_VARIABLE, LOSE_ANSWER, NEVER_ANSWER, model_takes
from tests.support.web import Reply


def attach(rehearsal, remote_id, caller=None):
    return attach_remote_id(
        rehearsal.backend, caller or rehearsal.caller, rehearsal.job_id, Attachment(remote_id=remote_id)
    )


def test_key_and_deadline_are_stored_before_the_submit(embedded, rehearse):
    """The provider sees a request only once a crash could no longer lose track of it."""
    with rehearse(embedded, start_as="failed") as rehearsal:
        seen = []
        rehearsal.server.faults["submit"] += [lambda reply: seen.append(rehearsal.job.provider) or reply]
        rehearsal.run()
        assert seen[0].deadline_at is not None
        assert (seen[0].job_id, seen[0].settled) == (None, False)


def test_refused_submit_is_repeated_under_the_same_key(embedded, rehearse):
    """A 429 bought nothing, so even a provider that does not deduplicate is asked again."""
    with rehearse(embedded, start_as="succeeded") as rehearsal:
        rehearsal.server.faults["submit"] += [Reply(status=429)] * 5
        job = rehearsal.run()
        assert (job.state, job.attempts, len(rehearsal.server.jobs)) == ("succeeded", 2, 1)
        assert (
            len({request.headers["Idempotency-Key"] for _, request in rehearsal.server.calls["submit"]}) == 1
        )


def test_rejected_submit_fails_with_nothing_to_settle(embedded, rehearse):
    """It is not retried, raises no alert, and does not count against the cap."""
    with rehearse(embedded, max_jobs_per_day=1) as rehearsal:
        rehearsal.server.faults["submit"] += [Reply(status=422, json={"detail": "prompt too long"})]
        job = rehearsal.run()
        assert (job.state, job.reason, job.provider.cancel, rehearsal.alerts) == (
            "failed",
            "provider_refused",
            None,
            [],
        )
        assert "prompt too long" in rehearsal.explanation
        assert "Nothing was bought" in rehearsal.explanation
        rehearsal.create()


def test_missing_key_is_named(embedded, rehearse, monkeypatch):
    """No job is made that this process could not run."""
    with rehearse(embedded) as rehearsal:
        monkeypatch.delenv(KEY_VARIABLE)
        with pytest.raises(Unavailable, match=KEY_VARIABLE):
            rehearsal.create()
        assert rehearsal.server.requests == []


@pytest.mark.parametrize("provider", ["generic", "replicate", "fal", "runway"])
def test_not_found_never_permits_a_resend(embedded, rehearse, provider):
    """After a 502 that bought nothing, the job still cannot know that."""
    with rehearse(embedded, provider) as rehearsal:
        rehearsal.server.faults["submit"] += [Reply(status=502)]
        assert rehearsal.run().reason == "submit_outcome_unknown"
        rehearsal.reconcile()
        assert (len(rehearsal.server.calls["submit"]), rehearsal.alerts) == (1, ["submit_outcome_unknown"])


def test_look_up_attaches_no_job_that_is_held_or_in_doubt(installation, rehearse):
    """Of jobs with the same prompt, one with an id keeps it, and two without cannot both claim a third."""
    with rehearse(installation, "replicate", start_as="failed") as rehearsal:
        held = rehearsal.run().provider.job_id
        rehearsal.server.faults["submit"] += [Reply(status=502), LOSE_ANSWER]
        assert rehearsal.run().provider.job_id is None
        assert rehearsal.run().provider.job_id is None
        assert rehearsal.reconcile().provider.job_id is None
        assert rehearsal.alerts == ["submit_outcome_unknown"] * 2
        with pytest.raises(Conflict, match="already holds"):
            attach(rehearsal, held)


def test_look_up_attaches_neither_of_two_matches(embedded, rehearse):
    """Someone else on the account sent the very same input."""
    with rehearse(embedded, "fal") as rehearsal:
        server = rehearsal.server
        server.faults["submit"] += [
            lambda _: server.buy(server.model, server.only_job.inputs) and Reply(reset=True)
        ]
        assert rehearsal.run().reason == "submit_outcome_unknown"


@pytest.mark.parametrize(("provider", "table"), [("replicate", {}), ("generic", {"idempotent_submit": True})])
def test_submit_that_hangs_past_the_deadline_is_found_and_cancelled(embedded, rehearse, provider, table):
    """By look-up or by its key, after the job has ended."""
    with rehearse(embedded, provider, **table) as rehearsal:
        rehearsal.server.faults["submit"] += [lambda reply: rehearsal.pass_time() or NEVER_ANSWER(reply)]
        job = rehearsal.run()
        assert (job.state, job.provider.cancel, rehearsal.alerts) == ("timed_out", "confirmed", [])
        assert rehearsal.server.only_job.state == "cancelled"


def test_fenced_execution_still_records_the_id(installation, rehearse):
    """Its answer comes after the job failed; the reconciler cancels the work, and the alert clears."""
    with rehearse(installation) as rehearsal, ThreadPoolExecutor() as threads:
        answer = threading.Event()
        rehearsal.server.faults["submit"] += [lambda reply: Reply(json=reply.json, hold=answer)]
        frozen = threads.submit(rehearsal.attempt, rehearsal.create())
        rehearsal.server.wait_until_called("submit")
        rehearsal.backend.leases.rescue(
            rehearsal.job_id, installation.job(rehearsal.job_id).execution_id, known_dead=True
        )
        assert (rehearsal.finish().reason, rehearsal.alerts) == (
            "submit_outcome_unknown",
            ["submit_outcome_unknown"],
        )
        answer.set()
        frozen.result()
        job = rehearsal.reconcile(after=0)
        assert (job.state, job.provider.job_id) == ("failed", rehearsal.server.only_job.id)
        assert (job.provider.cancel, rehearsal.alerts) == ("confirmed", [])


def test_a_second_id_raises_an_alert(embedded, rehearse):
    """The first id stands, and the operator hears of the other."""
    with rehearse(embedded, start_as="failed") as rehearsal:
        first = rehearsal.run().provider.job_id
        with rehearsal.backend.database.write() as tx:
            purchases.record_remote_id(tx, rehearsal.job_id, "another", actor="worker:test")
        assert (rehearsal.job.provider.job_id, rehearsal.alerts) == (first, ["second_purchase"])


def test_operator_attaches_an_id(installation, rehearse):
    """The clip is then kept as a late result; the job stays failed, and the trail names the operator."""
    with rehearse(installation, "runway", start_as="succeeded") as rehearsal:
        rehearsal.server.faults["submit"] += [LOSE_ANSWER]
        rehearsal.run()
        remote_id = rehearsal.server.only_job.id
        with pytest.raises(Forbidden):
            attach(rehearsal, remote_id, Caller(actor="key:shop", role=Role.SUBMITTER))
        with pytest.raises(InvalidInput, match="knows no job mistyped"):
            attach(rehearsal, "mistyped")
        job = attach(rehearsal, remote_id, Caller(actor="key:ops", role=Role.OPERATOR))
        assert (job.state, job.provider.late_result, job.provider.cancel) == ("failed", True, None)
        assert (rehearsal.alerts, rehearsal.server.calls["cancel"]) == ([], [])
        assert attach(rehearsal, remote_id) == job
        assert rehearsal.event("provider.attached").actor == "key:ops"
        with pytest.raises(Conflict, match="no submit of unknown outcome"):
            attach(rehearsal, "another")


def test_cap_is_per_tenant_and_day(installation, rehearse):
    """Waiting jobs count, a repeat with a key does not, and pruning does not reset the count."""
    installation.settings["retention"] = {"audit_days": 0}
    with rehearse(installation, start_as="failed", max_jobs_per_day=2) as rehearsal:
        with rehearsal.backend.database.read() as tx:  # To noon, so that the day does not end mid-test.
            rehearsal.jump_wall_clock((tx.start_of_day - tx.now).total_seconds() + 12 * 3600)
        rehearsal.run()
        waiting = rehearsal.create(key="second")
        prune(rehearsal.backend)
        with pytest.raises(QuotaExceeded, match="2 clips a day"):
            rehearsal.create()
        assert rehearsal.create(key="second") == waiting
        rehearsal.create(caller=Caller.local("other"))
        rehearsal.jump_wall_clock(24 * 3600)
        rehearsal.create()


def test_cap_holds_when_jobs_race(installation, rehearse):
    """Retries skip the early check, so only the submit's own transaction stands in their way."""
    with (
        rehearse(installation, start_as="failed", max_jobs_per_day=3) as rehearsal,
        ThreadPoolExecutor(6) as threads,
    ):
        first = rehearsal.run().id
        again = {
            "budget": submitting.BudgetRequest(),
            "key": None,
            "dispatch": submitting.Dispatch.FOREGROUND,
        }
        racing = [submitting.retry(rehearsal.backend, rehearsal.caller, first, **again).id for _ in range(6)]
        list(threads.map(rehearsal.attempt, racing))
        assert len(rehearsal.server.jobs) == 3
        assert (
            sorted(installation.job(job).reason for job in racing)
            == ["provider_failed"] * 2 + ["purchase_cap_reached"] * 4
        )


def test_settings_narrow_who_buys_what(embedded, rehearse):
    """The first listed model is the default, and a closed provider is not advertised."""
    with rehearse(embedded, start_as="failed", tenants=["default"], models=["small", "medium"]) as rehearsal:
        with pytest.raises(Forbidden, match="small, medium, not large"):
            rehearsal.create(model="large")
        with pytest.raises(Forbidden, match="Tenant other"):
            rehearsal.create(caller=Caller.local("other"))
        with pytest.raises(InvalidInput, match="none is set up"):
            rehearsal.create(provider="typo", caller=Caller.local("other"))
        assert rehearsal.run().provider.model == rehearsal.server.only_job.inputs["model"] == "small"


def test_first_frame_is_a_gated_asset(embedded, rehearse, photos):
    """It is cut to the asked shape and loses its metadata; a restart no longer needs the file."""
    photo, exif = photos / "1.jpg", Image.Exif()
    exif[0x010F] = "Private camera"
    with Image.open(photos / "2.jpg") as original:
        original.save(photo, exif=exif)
    with rehearse(embedded) as rehearsal:
        rehearsal.steps += [photo.unlink, rehearsal.crash, rehearsal.server.finish]
        job = rehearsal.run(image=local_source(photo), aspect="9:16")
        assert (job.state, [warning.code for warning in job.warnings]) == (
            "succeeded",
            ["first_frame_cropped"],
        )
        kind, _, encoded = rehearsal.server.only_job.inputs["image"].partition(";base64,")
        with Image.open(io.BytesIO(base64.b64decode(encoded))) as sent:
            assert (kind, sent.size, dict(sent.getexif())) == (
                f"data:{sent.get_format_mimetype()}",
                (135, 240),
                {},
            )


def test_cut_first_frame_warns_from_the_cache_too(installation, rehearse, tmp_path):
    """The warning says how much was lost. A picture that has the shape gets none."""
    Image.new("RGB", (400, 200), "red").save(photo := tmp_path / "wide.png")
    with rehearse(installation, start_as="failed") as rehearsal:
        jobs = [rehearsal.run(image=local_source(photo), aspect=aspect) for aspect in ("1:1", "1:1", "2:1")]
        said = ["wide.png (400x200) was cut to 1:1 around its centre, and lost 50% of its width."]
        assert [[warning.message for warning in job.warnings] for job in jobs] == [said, said, []]


def test_input_without_a_place_buys_nothing(installation, rehearse, photos):
    """The request is refused or, if the schema could not be read then, the job is."""
    with rehearse(installation, "replicate") as rehearsal:
        rehearsal.server.takes = model_takes(None)
        rehearsal.server.faults["schema"] += [Reply(status=503)] * 2
        job = rehearsal.run(image=local_source(photos / "1.jpg"))
        assert (job.state, job.reason, job.attempts) == ("failed", "unsupported_input", 2)
        with pytest.raises(InvalidInput, match="no input for the job's image"):
            rehearsal.create(image=local_source(photos / "1.jpg"))
        assert rehearsal.server.calls["submit"] == []


def test_rate_limit_that_names_its_wait_uses_up_no_attempt(installation, rehearse, monkeypatch):
    """A small Replicate account is throttled again and again in a burst."""
    pauses = []
    monkeypatch.setattr(Run, "sleep", lambda run, seconds, checkpoint: pauses.append(seconds))
    with rehearse(installation, "replicate", start_as="succeeded") as rehearsal:
        rehearsal.server.faults["submit"] += [Reply(status=429, json={"retry_after": 9})] * 15
        job = rehearsal.run()
        assert (job.state, job.attempts, pauses) == ("succeeded", 1, [9] * 15)


def test_job_throttled_for_half_its_deadline_buys_nothing(installation, rehearse, monkeypatch):
    """The clip would only be cancelled, and billed."""
    with rehearse(installation, "replicate") as rehearsal:
        monkeypatch.setattr(
            Run, "sleep", lambda run, seconds, checkpoint: rehearsal.pass_time(seconds) or run.tick()
        )
        rehearsal.server.faults["submit"] += [Reply(status=429, json={"retry_after": 55})] * 10
        assert (rehearsal.run().state, rehearsal.server.jobs) == ("timed_out", {})


def test_bad_image_buys_nothing(embedded, rehearse, tmp_path):
    """The picture is checked before any money is spent."""
    (tmp_path / "broken.jpg").write_bytes(b"not a picture")
    with rehearse(embedded) as rehearsal:
        assert "broken.jpg" in rehearsal.run(image=local_source(tmp_path / "broken.jpg")).error.message
        assert rehearsal.server.requests == []
