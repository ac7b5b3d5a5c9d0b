"""Comparing the storage with the database."""

import pytest

from cutline.base.errors import Conflict
from cutline.core.jobs.names import new_id
from cutline.core.storage.prefixes import execution_prefix
from cutline.features.images.prefixes import cache_prefix
from cutline.features.promo.records import brand_file_key
from cutline.features.restore.service import hold_after_restore, sweep_strays
from tests.support.factories import claim, create_job
from tests.support.installation import TINY


def test_only_our_unnamed_files_go(api, installation, photos):
    """In every tenant. Foreign files, brand files and a running execution's stay; lost files are named."""
    backend = installation.backend
    with installation.client() as cutline:
        job = cutline.wait(cutline.submit(photos, **TINY))
    image = api.admin.post(
        "/v1/images?precompute=false", files={"file": (photos / "1.jpg").read_bytes()}
    ).json()
    api.anonymous().get(image["url"]).raise_for_status()
    running = create_job(backend)
    spared = [
        f"{execution_prefix('default', running.id, claim(backend, running).execution_id)}/video.mp4",
        brand_file_key("default", "a" * 64),
        "site/images/logo/small.png",
        "default/jobs/vacancies.pdf",
        f"other/cutline/default/jobs/{new_id('job')}/late-result.mp4",
    ]
    strays = [
        f"{execution_prefix('acme', new_id('job'), new_id('exe'))}/video.mp4",
        f"{execution_prefix('default', job.id, new_id('exe'))}/video.mp4",
        f"{cache_prefix('acme', 'b' * 64)}/recipe.jpg",
        f"acme/images/{new_id('img')}/source",
    ]
    (poster,) = [key for key in backend.storage.keys("") if key.endswith("poster.jpg")]
    backend.storage.delete(poster)
    named = backend.storage.keys("")
    for key in (*spared, *strays):
        backend.storage.put(key, b"x")

    counted = sweep_strays(backend, delete=False)
    assert set(backend.storage.keys("")) == {*named, *spared, *strays}
    assert sweep_strays(backend, delete=True).files == len(strays)

    assert set(backend.storage.keys("")) == {*named, *spared}
    assert (counted.files, [(file.owner, file.purpose) for file in counted.missing]) == (
        5,
        [(job.id, "poster")],
    )


def put_video(backend, job_id):
    backend.storage.put(f"{execution_prefix('default', job_id, new_id('exe'))}/video.mp4", b"x")


def test_a_dry_run_counts_every_file_that_the_real_run_deletes(embedded):
    """Also the video of a job that was running at the backup, and was published afterwards."""
    backend, job = embedded.backend, create_job(embedded.backend)
    prefix = execution_prefix("default", job.id, claim(backend, job).execution_id)
    backend.storage.put(f"{prefix}/video.mp4", b"x")

    runs = [hold_after_restore(backend, embedded.caller, dry_run=dry_run) for dry_run in (True, False)]

    assert ([run.storage.files for run in runs], embedded.stored_keys()) == ([1, 1], [])


def test_a_database_that_names_no_file_changes_nothing_unless_it_is_trusted(installation):
    """The refusal names the database."""
    backend = installation.backend
    put_video(backend, new_id("job"))
    job = create_job(backend)

    refusal = installation.run("restored", expect=2).stderr

    assert backend.database.url.database in refusal
    assert "--trust-database" in refusal
    assert (len(installation.stored_keys()), installation.job(job.id).held) == (1, False)
    assert installation.json("restored", "--trust-database")["storage"]["files"] == 1
    assert (installation.stored_keys(), installation.job(job.id).held) == ([], True)


@pytest.mark.parametrize("others_are_older", [False, True])
def test_one_known_job_vouches_only_against_later_files(installation, others_are_older):
    """A backup lacks what came after it. A database that lacks what came before is another installation's."""
    backend = installation.backend
    older = [new_id("job") for _ in range(3)]
    job = create_job(backend)
    for job_id in (job.id, *(older if others_are_older else [new_id("job") for _ in range(3)])):
        put_video(backend, job_id)

    if others_are_older:
        with pytest.raises(Conflict, match="few of the files"):
            hold_after_restore(backend, installation.caller)
    else:
        hold_after_restore(backend, installation.caller)
    assert len(backend.storage.keys("")) == (4 if others_are_older else 0)
