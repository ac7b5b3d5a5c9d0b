"""Comparing the storage with the database."""

from cutline.core.jobs.names import new_id
from cutline.core.storage.prefixes import execution_prefix
from cutline.features.images.prefixes import cache_prefix
from cutline.features.promo.records import brand_file_key
from cutline.features.restore.service import sweep_strays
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
    assert sweep_strays(backend, delete=True) == counted

    assert set(backend.storage.keys("")) == {*named, *spared}
    assert (counted.files, [(file.owner, file.purpose) for file in counted.missing]) == (
        4,
        [(job.id, "poster")],
    )
