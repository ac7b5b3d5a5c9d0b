"""The parts of an explanation."""

from cutline.core.service.explain import explain_job


def test_the_story_leaves_out_what_commands_and_pages_show_elsewhere(embedded, photos):
    """The request, the warnings and the usage are only among its sentences."""
    with embedded.client() as cutline:
        job = cutline.wait(cutline.submit(photos, preset="tiny", seconds=1, title="Mug \U0010fffd"))
        told = explain_job(cutline.backend, cutline.caller, job.id)

    request, *warnings, usage, stages = (one for one in told.sentences if one not in told.story)
    assert ("Mug" in request, "in the queue" in usage) == (True, True)
    assert all(stage in stages for stage in job.usage.stage_seconds)
    assert warnings == [f"Warning: {warning.message}" for warning in job.warnings] != []
    assert told.story[0] == told.sentences[0]
