import io
from contextlib import closing

import pytest
import sqlalchemy as sa

from cutline.base.errors import Conflict, NotFound
from cutline.core.access.caller import Caller
from cutline.core.chores.retention import prune
from cutline.core.jobs.record import Dispatch
from cutline.core.service.submitting import JobOptions
from cutline.core.storage.errors import StorageUnavailable
from cutline.features.erasure.service.jobs import erase_job, erase_tenant
from cutline.features.images.chores.retention import prune_images
from cutline.features.images.service.images import upload_source
from cutline.features.images.service.uploads import upload_image
from cutline.features.images.tables.images import images
from cutline.features.promo.service.submitting import submit_promo
from cutline.media.processes.pool import MediaPool
from cutline.media.rendering.promo import Promo
from tests.support.api import problem
from tests.support.delivery import (
    CAMERA,
    content,
    decoded,
    delivering,
    photo,
    record,
    stored_names,
    stored_source,
    upload,
    variants,
    wait_until_prepared,
)
from tests.support.factories import cancel
from tests.support.installation import TINY
from tests.support.waiting import wait_for


def waiting_job(installation, *uploads):
    backend, caller = installation.backend, installation.caller
    sources = [upload_source(backend, caller, image["id"]) for image in uploads]
    how = {"options": JobOptions(), "key": None, "dispatch": Dispatch.FOREGROUND}
    return submit_promo(backend, caller, Promo(**TINY), sources, **how)


def run(installation, job):
    with installation.client() as client:
        client.start(job)
        return client.wait(job.id)


def image_rows(installation):
    with installation.backend.database.read() as tx:
        return tx.execute(sa.select(images.c.name, images.c.sha256)).all()


def test_job_cannot_name_another_tenants_upload(embedded):
    """Not even for a key that sees all tenants: the job and its pictures belong to one."""
    with delivering(embedded, precompute_slots=0) as api:
        image = upload(api.client(tenant="shop"))
    with pytest.raises(NotFound):
        upload_source(embedded.backend, Caller.local(None), image["id"])


def test_erasing_a_job_erases_its_uploads(installation, clock):
    """Their files and names go at once, their bare rows later, and other uploads stay."""
    with delivering(installation) as api:
        used, unused = upload(api.admin), upload(api.admin, name="other.jpg", precompute=False)
        wait_until_prepared(api.admin, used)
        erase_job(installation.backend, installation.caller, waiting_job(installation, used, used).id)
        problem(api.anonymous().get(used["url"]), 404)
        assert (stored_names(installation, used), stored_names(installation, unused)) == ([], ["source"])
        assert set(image_rows(installation)) == {(None, None), ("other.jpg", unused["sha256"])}
    clock.advance(days=2)
    prune_images(installation.open_backend(clock=clock))
    assert len(image_rows(installation)) == 1


def test_shared_upload_outlives_an_erasure_only_for_the_live_job(installation, clock):
    """Nobody can read it any more, but the other job finishes; then it goes, with its cached copy."""
    with delivering(installation, precompute_slots=0) as api:
        image = upload(api.admin)
        decoded(content(api.admin, image, 48))
        erased, other = waiting_job(installation, image), waiting_job(installation, image)
        erase_job(installation.backend, installation.caller, erased.id, "erase")
        problem(content(api.admin, image, 48), 404)
        assert stored_names(installation, image) == ["source"]
    assert run(installation, other).state == "succeeded"
    clock.advance(hours=1)
    prune_images(installation.open_backend(clock=clock))
    assert installation.stored_keys("default/images") == installation.stored_keys("default/cache") == []


def test_erasing_a_tenant(installation):
    """All its images go, and nobody else's."""
    with delivering(installation, precompute_slots=0) as api:
        shop = api.client(tenant="shop")
        theirs, ours = upload(shop), upload(api.admin)
        decoded(content(shop, theirs, 48))
        erase_tenant(installation.backend, Caller.local(None), "shop")
        problem(api.anonymous().get(theirs["url"]), 404)
        assert shop.get("/v1/images").json()["items"] == installation.stored_keys("shop") == []
        decoded(api.anonymous().get(ours["url"]))


@pytest.mark.parametrize("mishap", ["erasure", "outage"])
def test_interrupted_upload_leaves_nothing(embedded, monkeypatch, clock, mishap):
    """Whether its tenant is erased while it is stored, or it fails just after."""
    backend, real_put = embedded.backend, embedded.backend.storage.put

    def put(key, path):
        if mishap == "erasure":
            erase_tenant(backend, embedded.caller, "default")
        real_put(key, path)
        if mishap == "outage":
            raise StorageUnavailable("No answer.")

    monkeypatch.setattr(backend.storage, "put", put)
    with closing(MediaPool(1)) as pool, pytest.raises((Conflict, StorageUnavailable)):
        upload_image(backend, embedded.caller, pool, io.BytesIO(photo()), name="shoe.jpg")
    clock.advance(hours=3)
    prune_images(embedded.open_backend(clock=clock))
    assert embedded.stored_keys("default") == []
    assert image_rows(embedded) == [(None, None)]


def test_originals_are_kept_by_default(embedded, clock):
    """However old they are, and so are their variants."""
    with delivering(embedded) as api:
        image = upload(api.admin)
        wait_until_prepared(api.admin, image)
    names = stored_names(embedded, image)
    clock.advance(days=3650)
    removed = prune(embedded.open_backend(clock=clock))
    assert (removed["image_originals"], removed["image_variants"]) == (0, 0)
    assert (stored_source(embedded, image), stored_names(embedded, image)) == (photo(), names)


def test_originals_expire_unless_a_job_waits(installation, clock):
    """After `sources_days`, but never from under a job that is still to run."""
    with delivering(installation, originals="expire", precompute_slots=0) as api:
        idle, needed = upload(api.admin), upload(api.admin)
    job, later = waiting_job(installation, needed), installation.open_backend(clock=clock)
    clock.advance(days=29)
    assert prune_images(later)["image_originals"] == 0
    clock.advance(days=2)
    assert prune_images(later)["image_originals"] == 1
    assert CAMERA.encode() not in stored_source(installation, idle)
    assert stored_source(installation, needed) == photo()
    cancel(installation.backend, job)
    assert prune_images(later)["image_originals"] == 1
    assert prune_images(later)["image_originals"] == 0


def test_discarded_original_still_serves_widths_and_jobs(embedded):
    """The usual widths come from the original; new ones and videos from its upright working copy."""
    with delivering(embedded, originals="discard", max_width=200) as api:
        image = upload(api.admin, photo((400, 300), orientation=6))
        wait_for(lambda: not record(api.admin, image)["original_kept"], "the working copy")
        assert CAMERA.encode() not in stored_source(embedded, image)
    with delivering(embedded, originals="discard") as api:
        assert decoded(content(api.admin, image, 300)).size == (200, 267)
        from_original = [
            found["search"]["source_id"] == image["sha256"] for found in variants(api.admin, image)
        ]
        assert from_original == [True, True, False]
    assert run(embedded, waiting_job(embedded, image)).state == "succeeded"
