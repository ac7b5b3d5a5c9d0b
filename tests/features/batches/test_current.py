"""The latest word about a listing decides which video is current, in every order of events."""

import csv
import random
from contextlib import suppress

import pytest

from cutline.base.errors import Conflict
from cutline.core.chores.retention import prune
from cutline.core.service.jobs import Cancellation, get_job
from cutline.features.batches.chores.settling import settle_batches
from cutline.features.batches.service import control
from cutline.features.batches.service.control import Pause, Resumption
from cutline.features.batches.service.erasure import erase_batch
from cutline.features.batches.service.saving import VideoFolder
from cutline.features.erasure.service.jobs import erase_job
from tests.support.batches import Shop, feed_text, prices_in
from tests.support.factories import claim

URL = "http://127.0.0.1:9/a.jpg"
SHOPIFY = "Handle,Title,Variant Price,Status,Variant Inventory Qty,Variant Inventory Tracker,Image Src\n"
WITHDRAWALS = {"invalid": "ask us,active,3", "hidden": "10,draft,3", "sold out": "10,active,0"}


def run(shop, words, **options):
    """Each word is a price or one of `WITHDRAWALS`."""
    cells = {sku: WITHDRAWALS.get(word, f"{word},active,3") for sku, word in words.items()}
    rows = "".join(f"{sku},Mug,{some},shopify,{URL}\n" for sku, some in cells.items())
    return shop.create(SHOPIFY + rows, feed={"currency": "EUR", "in_stock_only": True}, **options)


def on_sale(ends):
    return f"sku,title,price,sale price,sale ends,image\na,Mug,9 EUR,5 EUR,{ends.isoformat()},{URL}\n"


def test_a_new_price_outdates_the_old_video_at_once(shop, tmp_path):
    """Before the new video is made, and though it never is."""
    first = run(shop, {"a": 10, "b": 3})
    shop.complete(first)
    assert shop.save(first, tmp_path / "out") == {"a": "10.00", "b": "3.00"}
    second = run(shop, {"a": 8, "b": 3})
    assert shop.current() == {"b": "3.00"}
    shop.call(VideoFolder, second, tmp_path / "out")
    assert (prices_in(tmp_path / "out"), prices_in(tmp_path / "out/outdated")) == (
        {"b": "3.00"},
        {"a": "10.00"},
    )
    shop.fail(*shop.advance(second))
    assert shop.save(first, tmp_path / "out") == {"b": "3.00"}
    assert [item.outdated for item in shop.items(first).values()] == ["changed", None]


@pytest.mark.parametrize("word", WITHDRAWALS)
def test_a_withdrawn_listing_has_no_current_video_until_it_is_back(shop, tmp_path, word):
    """Its return costs no render."""
    first = run(shop, {"a": 10})
    shop.complete(first)
    shop.save(first, tmp_path / "out")
    assert shop.save(run(shop, {"a": word}), tmp_path / "out") == shop.current() == {}
    assert shop.items(first)["a"].outdated == "withdrawn"
    back = run(shop, {"a": 10})
    assert shop.counts(back) == {"unchanged": 1}
    assert shop.save(back, tmp_path / "out") == shop.current() == {"a": "10.00"}


@pytest.mark.parametrize("has_published", [False, True])
def test_a_price_that_was_taken_back_never_becomes_current(shop, has_published):
    """10.00, 1.00, and 10.00 again, just before or just after the second is published."""
    (right,) = shop.complete(run(shop, {"a": 10}))
    mistake = run(shop, {"a": 1})
    (wrong,) = shop.advance(mistake)
    lease = claim(shop.backend, wrong)
    if has_published:
        shop.succeed(wrong, lease=lease)
    mended = run(shop, {"a": 10})
    if not has_published:
        assert shop.succeed(wrong, lease=lease).reason == "replaced"
    settle_batches(shop.backend)
    assert (shop.current(), shop.items(mended)["a"].job_id) == ({"a": "10.00"}, right.id)
    item = shop.items(mistake)["a"]
    assert (item.state, item.superseded_by) == (
        ("succeeded", right.id) if has_published else ("replaced", None)
    )
    assert shop.call(get_job, right.id).superseded_by is None


@pytest.mark.parametrize("go_on", [control.resume_batch, control.retry_batch])
def test_an_older_batch_renders_no_old_price(shop, go_on):
    """Whether its listing had failed, had a job that was held, or had none yet."""
    monday = run(shop, dict.fromkeys("abcd", 10))
    failed, held = shop.advance(monday)
    shop.fail(failed)
    shop.call(control.pause_batch, monday, Pause())
    run(shop, {"a": 8, "b": 8, "c": "hidden"})
    shop.call(go_on, monday, Resumption())
    assert [job.reference for job in shop.complete(monday)] == ["d"]
    assert shop.job(held.id).attempts == 0
    assert shop.states(monday)["b"] == shop.states(monday)["c"] == "replaced"


def test_a_video_with_an_older_look_serves_until_there_is_a_better(shop, tmp_path):
    """Its price still holds, so a failed render takes nothing away."""
    shop.complete(run(shop, {"a": 10}))
    restyled = run(shop, {"a": 10}, template="fullscreen")
    shop.fail(*shop.advance(restyled))
    settle_batches(shop.backend)
    assert shop.save(restyled, tmp_path / "out") == shop.current() == {"a": "10.00"}


def test_a_cancelled_batchs_prices_stand(shop):
    """A wrong logo does not bring back the old price; running the old feed does."""
    shop.complete(run(shop, {"a": 10}))
    shop.call(control.cancel_batch, run(shop, {"a": 8}), Cancellation(reason="wrong_logo"))
    assert shop.current() == {}
    assert (shop.counts(run(shop, {"a": 10})), shop.current()) == ({"unchanged": 1}, {"a": "10.00"})


def test_the_latest_word_says_when_a_sale_ends(shop, clock, tmp_path):
    """The file then loses its name at the next run, even one of a feed that lacks the listing."""
    now = clock.now.replace(microsecond=0)
    first = shop.create(on_sale(now.replace(year=now.year + 4)))
    shop.complete(first)
    shop.create(on_sale(now.replace(year=now.year + 8)))
    clock.advance(days=1500)
    assert shop.save(first, tmp_path / "out") == shop.current() == {"a": "5.00"}
    clock.advance(days=1500)
    other = shop.create(feed_text({"b": 1}, f"{URL}?b"))
    assert shop.save(other, tmp_path / "out") == shop.current() == {}
    assert shop.items(first)["a"].outdated == "price_lapsed"


@pytest.mark.parametrize("removal", ["erase batch", "erase job", "retention"])
def test_removing_the_later_word_does_not_bring_back_the_old_price(installation, clock, removal):
    """The listing has no current video until a feed names it again."""
    installation.settings["retention"] = {"audit_days": 1}
    shop = Shop(installation.open_backend(clock=clock))
    shop.complete(run(shop, {"a": 10}))
    later = run(shop, {"a": "hidden" if removal == "retention" else 8})
    if removal == "retention":
        clock.advance(days=2)
        assert prune(shop.backend)["batches"] == 1
    elif removal == "erase batch":
        shop.call(erase_batch, later)
    else:
        shop.call(erase_job, shop.advance(later)[0].id)
    assert shop.current() == {}


def test_an_older_batch_leaves_a_folder_to_the_newer(shop, tmp_path):
    """The newer videos and results stay, and so does a file that no batch made."""
    out = tmp_path / "out"
    older = run(shop, {"a": 10, "b": 3})
    shop.complete(older)
    newer = run(shop, {"a": 8})
    shop.complete(newer)
    shop.save(newer, out)
    (out / "intro.mp4").write_text("ours")
    assert shop.save(older, out) == {"a": "8.00", "b": "3.00", "intro": "ours"}

    def rows(name):
        lines = (out / name).read_text("utf-8-sig").splitlines()
        return [(row["price"], row["file"], row["outdated"]) for row in csv.DictReader(lines)]

    assert rows("results.csv") == [("8.00", "a.mp4", "")]
    assert rows(f"results-{older}.csv") == [("10.00", "", "superseded"), ("3.00", "b.mp4", "")]


def test_an_unknown_file_cannot_stand_in_for_a_failed_listing(shop, tmp_path):
    """Another installation may have saved it, at any price."""
    (tmp_path / "out").mkdir()
    (tmp_path / "out/a.mp4").write_text("99.00")
    batch = run(shop, {"a": 8})
    shop.fail(*shop.advance(batch))
    assert (shop.save(batch, tmp_path / "out"), prices_in(tmp_path / "out/outdated")) == ({}, {"a": "99.00"})


def test_a_saved_video_outlives_retention(installation, tmp_path):
    """Its price holds, though storage no longer has the file."""
    installation.settings["retention"] = {"outputs_days": 0}
    shop = Shop(installation.backend)
    batch = shop.create(feed_text({"a": 5}))
    shop.complete(batch)
    shop.save(batch, tmp_path / "out")
    prune(shop.backend)
    assert (shop.save(batch, tmp_path / "out"), shop.current()) == ({"a": "5.00"}, {})


class Week:
    """Random events in one shop, beside all that should matter: what was last said of each listing."""

    def __init__(self, shop, clock, folder, seed):
        self.shop, self.clock, self.folder, self.random = shop, clock, folder, random.Random(seed)
        self.said, self.batches, self.jobs, self.leases = {}, [], {}, {}

    def feed(self):
        choices = ["10.00", "10.00", "10.00", "1.00", "1.00", *WITHDRAWALS]
        words = {
            sku: self.random.choice(choices) for sku in self.random.sample("abc", self.random.randint(1, 3))
        }
        options = self.random.choice([{}, {}, {"force": True}, {"template": "fullscreen"}])
        self.batches.append(run(self.shop, words, **options))
        self.said |= words

    def start(self):
        for job in self.shop.advance(self.random.choice(self.batches[-3:])):
            self.take(job)

    def take(self, job):
        self.jobs[job.id] = job
        if self.random.random() < 0.7 and (lease := claim(self.shop.backend, job)):
            self.leases[job.id] = lease

    def end(self):
        if self.leases:
            job = self.jobs[self.random.choice(list(self.leases))]
            self.finish(job, self.random.choice([self.shop.succeed] * 3 + [self.shop.fail]))

    def finish(self, job, ending):
        if ending(job, lease=self.leases.pop(job.id)).output:
            assert job.spec["promo"]["price"] == self.said[job.reference]

    def control(self):
        use_case, body = self.random.choice(
            [
                (control.pause_batch, Pause()),
                (control.resume_batch, Resumption()),
                (control.retry_batch, Resumption()),
                (control.cancel_batch, Cancellation(reason="no")),
            ]
        )
        with suppress(Conflict):
            self.shop.call(use_case, self.random.choice(self.batches), body)

    def retry(self):
        if self.jobs:
            with suppress(Conflict):
                self.take(self.shop.retry(self.random.choice(list(self.jobs.values())[-5:])))

    def save(self):
        assert self.shop.save(self.random.choice(self.batches), self.folder).items() <= self.said.items()

    def happen(self):
        self.clock.advance(seconds=self.random.choice([0, 0.01]))
        events = [self.feed, self.control, self.retry, self.save, *[self.start, self.end] * 3]
        self.random.choice(events)()
        assert self.shop.current().items() <= self.said.items()


@pytest.mark.parametrize("seed", range(3))
def test_no_order_of_events_shows_an_old_price(shop, clock, tmp_path, seed):
    """None is published, current or saved. A last run leaves each listing exactly one video."""
    week = Week(shop, clock, tmp_path / "out", seed)
    week.feed()
    for _ in range(120):
        week.happen()
    last = run(shop, week.said)
    for job_id in list(week.leases):
        week.finish(week.jobs[job_id], shop.succeed)
    for batch in week.batches:
        shop.call(control.cancel_batch, batch, Cancellation(reason="done"))
    shop.complete(last)
    settle_batches(shop.backend)

    listed = {sku: word for sku, word in week.said.items() if word not in WITHDRAWALS}
    assert shop.save(last, week.folder) == shop.current() == listed
    items = [item for batch in [*week.batches, last] for item in shop.items(batch).values() if item.output]
    holding = {(item.reference, item.job_id) for item in items if not item.outdated}
    assert len(holding) == len(dict(holding)) <= len(listed)
    assert all(item.superseded_by for item in items if item.outdated and item.reference in listed)
