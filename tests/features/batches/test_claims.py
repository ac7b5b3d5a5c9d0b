"""A video outside batches is outdated too, once a price that it shows no longer holds."""

from datetime import timedelta

from cutline.core.hooks import cautions_of
from cutline.core.service.explain import explain_job
from cutline.core.service.jobs import get_job
from cutline.features.erasure.service.jobs import erase_job
from cutline.features.library.records import NewEntry
from cutline.features.library.store import entries
from tests.support.batches import feed_text
from tests.support.factories import create_job
from tests.support.library import clip_facts, find


def make(shop, price, **options):
    [job] = shop.complete(shop.create(feed_text({"a": price}), **options))
    return job


def publish(shop, *sources, **fields):
    spec = {"promo": {}, "sources": [{"kind": "job", "location": source.id} for source in sources]}
    job = shop.succeed(create_job(shop.backend, **{"kind": "promo", "spec": spec} | fields))
    with shop.backend.database.write() as tx:
        entries.add_published(tx, job, NewEntry(name="Mug", sha256="a" * 64, facts=clip_facts(), texts=()))
    return job


def mark(shop, job):
    """Why it is outdated. Its view, explanation, hit, the filter and a download's caution must agree."""
    view = shop.call(get_job, job.id)
    words = f"outdated ({view.outdated})"
    [hit] = [hit for hit in find(shop.backend).items if hit.job_id == job.id]
    assert hit.outdated == view.outdated
    assert {
        job.id not in [hit.job_id for hit in find(shop.backend, without=["outdated"]).items],
        words in shop.call(explain_job, job.id).text,
        any(words in caution for caution in cautions_of(view)),
    } == {bool(view.outdated)}
    return view.outdated


def test_a_video_is_outdated_with_the_listing_of_one_that_it_was_made_from(shop):
    """At any depth. A newer look of the source changes nothing, and the price may come back."""
    source = make(shop, "10")
    outer = publish(shop, publish(shop, source))
    make(shop, "10", seconds=2)
    assert mark(shop, outer) is None
    make(shop, "12")
    assert mark(shop, outer) == "changed"
    make(shop, "10")
    assert mark(shop, outer) is None
    shop.call(erase_job, source.id)
    assert mark(shop, outer) == "withdrawn"


def test_a_video_is_outdated_once_its_sale_or_that_of_a_source_is_over(shop, clock):
    """A bought clip shows no price."""
    ends = clock.now + timedelta(seconds=7)
    sale, bought = (publish(shop, kind=kind, expires_at=ends) for kind in ("promo", "generate"))
    jobs = [sale, publish(shop, sale), publish(shop, bought)]
    assert [mark(shop, job) for job in jobs] == [None] * 3
    clock.now = ends
    assert [mark(shop, job) for job in jobs] == ["price_lapsed", "price_lapsed", None]
