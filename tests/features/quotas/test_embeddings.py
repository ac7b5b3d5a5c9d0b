"""Embeddings count as part of their clip or video."""

import pytest
import sqlalchemy as sa

from cutline.core.jobs.record import Purpose
from cutline.core.store.retention import forget_job, forget_object
from cutline.core.store.tables.jobs import objects
from cutline.features.erasure.service.jobs import erase_job, erase_tenant
from cutline.features.quotas.records import StoredKind
from cutline.features.quotas.service.storage import delete_stored, list_stored
from cutline.features.quotas.settings import QuotaSettings
from cutline.features.quotas.store.totals import read_use
from tests.support.library import add_entry, embed

SCENE = [1, 0, -1, 0]


def held(backend):
    with backend.database.read() as tx:
        use = read_use(tx, "default", QuotaSettings())
    kinds = use.uploads.kinds | use.videos.kinds
    return {kind: (one.bytes, one.count) for kind, one in kinds.items() if one.bytes or one.count}


def stored_entry(backend, job_kind):
    """Its video has 100 bytes."""
    entry = add_entry(backend, "Mug", job={"kind": job_kind})
    with backend.database.write() as tx:
        video = {"key": f"default/{entry.id}", "purpose": Purpose.VIDEO, "bytes": 100, "created_at": tx.now}
        tx.execute(sa.insert(objects).values(job_id=entry.job_id, tenant=entry.tenant, **video))
    return entry


@pytest.mark.parametrize(("job_kind", "kind"), [("tag", StoredKind.CLIPS), ("promo", StoredKind.VIDEOS)])
def test_embeddings_count_until_they_go(installation, job_kind, kind):
    """Tagging again replaces them. Deletion, retention and erasure each free them."""
    backend, caller = installation.backend, installation.caller
    deleted, expired, forgotten, erased, last = every = [stored_entry(backend, job_kind) for _ in range(5)]
    for entry in every:
        embed(backend, entry, SCENE, SCENE)
    assert held(backend) == {kind: (5 * 108, 5)}
    embed(backend, last, SCENE, model="model@2")
    sizes = {one.id: one.bytes for one in list_stored(backend, caller, kind, cursor=None, limit=9).items}
    assert [sizes[entry.job_id] for entry in every] == [108, 108, 108, 108, 104]

    delete_stored(backend, caller, kind, deleted.job_id)
    assert held(backend) == {kind: (3 * 108 + 104, 4)}
    with backend.database.write() as tx:
        forget_object(tx, expired.job_id, f"default/{expired.id}", Purpose.VIDEO)
        forget_job(tx, forgotten.job_id)
    assert held(backend) == {kind: (108 + 104, 2)}
    erase_job(backend, caller, erased.job_id)
    assert held(backend) == {kind: (104, 1)}
    erase_tenant(backend, caller, "default")
    assert held(backend) == {}
