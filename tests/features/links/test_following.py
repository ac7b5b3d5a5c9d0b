"""Which video a link serves, as its listing changes."""

from datetime import timedelta

from cutline.core.store.objects import find_object
from cutline.core.store.retention import forget_object, old_jobs
from cutline.features.erasure.service.jobs import erase_job, erase_tenant
from cutline.features.generate.store.finishes import finish_of
from tests.support.api import problem
from tests.support.batches import feed_text
from tests.support.factories import create_job
from tests.support.links import decide


def test_a_followed_link_never_shows_an_old_price(site):
    """It is empty from the moment that a newer price is stored, in any preset, until that has a video."""
    first = site.make(10)
    link, plain = site.link(first, follow=True), site.link(first)
    assert site.shows(link) == site.shows(plain) == first.id

    batch = site.create(feed_text({"a": 12}))
    assert (site.shows(link), site.shows(plain)) == ("not_ready", "outdated")
    [job] = site.advance(batch)
    second = site.succeed(job)
    assert (site.shows(link), site.shows(plain)) == (second.id, "outdated")
    assert site.link(second, follow=True)["url"] == link["url"]
    problem(site.admin.post(f"/v1/jobs/{first.id}/links"), 409, "video_outdated")

    square = site.make(8, preset="square")
    assert site.shows(link) == "not_ready"
    assert site.link(square, follow=True)["url"] != link["url"]
    site.create("sku,title,price,published,image\na,Mug a,12 EUR,no,http://127.0.0.1:9/a.jpg\n")
    assert (site.shows(link), site.shows(plain)) == ("unlisted", "unlisted")


def test_only_an_approved_video_takes_the_place_of_another(site):
    """A new look that is pending or rejected leaves the old one up. A withdrawn one leaves nothing."""
    first = site.make(10, pending=True)
    link = site.link(first, follow=True)
    assert site.shows(link) == "pending"
    problem(site.admin.post(f"/v1/jobs/{first.id}/links"), 409, "video_pending")
    decide(site.backend, first, "approve")
    plain = site.link(first)

    second = site.make(10, seconds=2, pending=True)
    assert site.shows(link) == first.id
    decide(site.backend, second, "reject")
    third = site.make(10, seconds=3, pending=True)
    assert site.shows(link) == first.id
    decide(site.backend, third, "approve")
    assert (site.shows(link), site.shows(plain)) == (third.id, first.id)
    decide(site.backend, third, "withdraw")
    assert site.shows(link) == "withdrawn"

    again = site.create(feed_text({"a": 10}), seconds=3)
    assert (site.complete(again), site.shows(link)) == ([], "withdrawn")
    assert [warning.code for warning in site.items(again)["a"].warnings] == ["video_withdrawn"]
    site.make(12, pending=True)
    assert site.shows(link) == "pending"
    decide(site.backend, first, "withdraw")
    site.make(10, pending=True)
    assert site.shows(plain) == "withdrawn"


def test_no_cache_may_keep_a_video_past_the_end_of_its_sale(site, clock):
    """Nor past the link's own end. For a single job, `expires_at` is the end of its sale."""
    ends = (clock.now + timedelta(days=2)).replace(microsecond=0)
    row = f"a,Mug,9 EUR,5 EUR,{ends.isoformat()},http://127.0.0.1:9/a.jpg\n"
    [on_sale] = site.complete(site.create("sku,title,price,sale price,sale ends,image\n" + row))
    single = site.finish(site.ask("5", expires_at=ends.isoformat()))
    links = [site.link(job, follow=follow) for job in (on_sale, single) for follow in (True, False)]
    links.append(site.link(site.finish(site.ask("5", reference="cup")), expires_at=ends.isoformat()))

    clock.now = ends - timedelta(seconds=7)
    for link in links:
        response = site.public.get(link["url"], follow_redirects=True)
        kept = {answer.headers["Cache-Control"] for answer in (*response.history, response)}
        assert kept == {"public, max-age=7, must-revalidate"}
    clock.now = ends
    assert [site.shows(link) for link in links] == ["sale_ended"] * 4 + ["expired"]


def test_single_jobs_are_followed_by_their_reference(site):
    """The latest request decides, whichever job ends last, and a retry does not bring back its price."""
    failed = site.ask("9")
    site.admin.post(f"/v1/jobs/{failed.id}/cancel", json={"reason": "other"})
    first = site.finish(site.ask("10"))
    link, plain = site.link(first, follow=True), site.link(first)
    site.finish(site.ask("99", reference="cup"))
    site.finish(site.ask("99", currency="USD", preset="square", seconds=6))
    site.succeed(site.retry(failed))
    assert site.shows(link) == first.id

    slow, latest = site.ask("11"), site.ask("12")
    site.finish(slow)
    assert (site.shows(link), site.shows(plain)) == ("not_ready", first.id)
    site.finish(latest)
    assert (
        site.shows(link)
        == site.shows(site.link(first, follow=True, expires_at="2100-01-01T00:00Z"))
        == latest.id
    )
    site.ask("12.00", preset="square", seconds=6)
    assert site.shows(link) == latest.id
    site.ask("13", preset="square", seconds=6)
    assert site.shows(link) == "not_ready"

    nameless = site.finish(site.ask("1", reference=None))
    problem(site.admin.post(f"/v1/jobs/{nameless.id}/links", json={"follow": True}), 422, "nothing_to_follow")


def test_erasing_a_video_brings_no_older_one_back(site):
    """The link serves the listing's next video, unless the whole tenant was erased."""
    olds = [site.make(10), site.finish(site.ask("10"))]
    links = [site.link(job, follow=True) for job in olds]
    news = [site.make(12), site.finish(site.ask("12"))]
    links += [site.link(job) for job in news]
    for job in news:
        site.call(erase_job, job.id)
    assert [site.shows(link) for link in links] == ["unlisted", "removed", "removed", "removed"]

    nexts = [site.make(14), site.finish(site.ask("14"))]
    assert [site.shows(link) for link in links[:2]] == [job.id for job in nexts]
    site.call(erase_tenant, "default")
    site.make(14)
    assert {site.public.get(link["url"]).status_code for link in links} == {410}


def test_a_player_never_gets_ranges_of_two_videos(site, clock):
    """Whether it keeps the address that it was sent to, sends `If-Range`, or starts again at the link."""
    link = site.link(site.make(10), follow=True)

    def get(url, **headers):
        return site.public.get(url, headers={"Range": "bytes=3-"} | headers, follow_redirects=True)

    begun = get(link["url"])
    assert (begun.status_code, begun.history[0].status_code) == (206, 302)
    second = site.make(12)

    assert get(begun.url).status_code == 410
    for whole in (get(link["url"]), get(link["url"], **{"If-Range": begun.headers["ETag"]})):
        assert (whole.status_code, whole.text.split()) == (200, ["12.00", second.id])
        assert (whole.history or [whole])[0].headers["Cache-Control"] == "no-store"
    assert get(link["url"], Range="bytes=0-1").text == "12"
    clock.advance(seconds=181)
    assert get(link["url"]).status_code == 206


def test_a_corrected_end_of_sale_counts_although_it_names_the_job_that_it_replaces(site, clock):
    """Only a retry that changes nothing is passed over."""
    first = site.finish(site.ask("5", expires_at=(clock.now + timedelta(days=9)).isoformat()))
    link = site.link(first, follow=True)
    site.finish(site.ask("5", retry_of=first.id, expires_at=(clock.now + timedelta(days=1)).isoformat()))

    clock.advance(days=2)

    assert site.shows(link) == "sale_ended"


def test_a_price_that_is_only_in_a_scene_or_a_caption_is_no_less_old(site):
    """The link is empty until the new words have their video."""
    for reference, words in {
        "scene": lambda price: {"scenes": [{"text": f"Only {price}"}]},
        "captions": lambda price: {"captions": f"1\n00:00:00,000 --> 00:00:01,000\nOnly {price}\n"},
    }.items():
        link = site.link(site.finish(site.ask(None, reference=reference, **words(10))), follow=True)
        site.ask(None, reference=reference, **words(12))
        assert site.shows(link) == "not_ready", reference


def made_from(site, source):
    spec = {"promo": {}, "sources": [{"kind": "job", "location": source.id}]}
    return site.succeed(create_job(site.backend, spec=spec, reference=f"of {source.id}"))


def test_an_old_price_is_no_less_old_inside_another_video(site):
    """At any depth, and even once that source has been deleted, is due to be pruned, or is erased."""
    source = site.make("10")
    outer = made_from(site, made_from(site, source))
    links = [site.link(outer, follow=follow) for follow in (True, False)]
    site.make("10", seconds=2)
    assert [site.shows(link) for link in links] == [outer.id] * 2

    site.make("12")
    assert [site.shows(link) for link in links] == ["outdated"] * 2
    problem(site.admin.post(f"/v1/jobs/{outer.id}/links", json={}), 409, "video_outdated")

    with site.backend.database.write() as tx:
        forget_object(tx, source.id, find_object(tx, source.id, "video").key, "video")
        assert ("default", source.id) not in old_jobs(tx, tx.now, 10)
    site.call(erase_job, source.id)
    assert [site.shows(link) for link in links] == ["unlisted"] * 2


def test_a_sale_ends_inside_another_video_too(site, clock):
    """A bought clip shows no price, so its `expires_at` ends nothing that was made from it."""
    ends = clock.now + timedelta(seconds=7)
    sale, bought = (
        site.succeed(create_job(site.backend, kind=kind, spec={"promo": {}}, expires_at=ends))
        for kind in ("promo", "generate")
    )
    of_sale, of_clip = (site.link(made_from(site, source)) for source in (sale, bought))

    assert "max-age=7," in site.public.get(of_sale["url"]).headers["Cache-Control"]
    clock.now = ends
    assert (site.shows(of_sale), site.shows(of_clip)) == ("sale_ended", of_clip["job_id"])


def finished_purchase(site, price, retry_of=None):
    """The purchase and its finish, both published."""
    if retry_of:
        finish = site.retry(retry_of)
    else:
        promo = {"price": price, "currency": "EUR"}
        spec = {"promo": {}, "finish": {"promo": promo, "warnings": []}}
        purchase = create_job(site.backend, kind="generate", spec=spec, reference="mug")
        with site.backend.database.read() as tx:
            finish = finish_of(tx, purchase)
    return site.succeed(site.job(finish.waits_for)), site.succeed(site.job(finish.id))


def test_a_retried_purchase_keeps_its_place_although_its_finish_was_erased(site, clock):
    """An old one brings back no price, and the latest brings back the video, for links old and new."""
    bought = []
    for price in ("8", "10", "12"):
        bought.append(finished_purchase(site, price))
        clock.advance(seconds=1)
    _, (old, old_finish), (latest, latest_finish) = bought
    link = site.link(latest_finish, follow=True)

    def a_new_link(job):
        clock.advance(seconds=1)
        return site.link(job, follow=True, expires_at=(clock.now + timedelta(days=1)).isoformat())

    site.call(erase_job, old_finish.id)
    _, again = finished_purchase(site, None, retry_of=old)
    assert [site.shows(one) for one in (link, a_new_link(again))] == [latest_finish.id] * 2

    site.call(erase_job, latest_finish.id)
    _, again = finished_purchase(site, None, retry_of=latest)
    assert [site.shows(one) for one in (link, a_new_link(again))] == [again.id] * 2


def test_a_retry_does_not_become_the_latest_request_when_its_first_try_is_erased(site):
    """A link that is made afterwards has only the retry to go by."""
    old, latest = site.finish(site.ask("10")), site.finish(site.ask("12"))
    site.succeed(site.retry(old))
    site.call(erase_job, old.id)

    assert site.shows(site.link(latest, follow=True)) == latest.id
