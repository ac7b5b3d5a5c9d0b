"""What three tenants ask for: promo videos, bought and finished clips, and a feed whose prices change."""

import random
from collections import Counter

import sqlalchemy as sa

from cutline.core.access.caller import Caller
from cutline.core.jobs.record import Dispatch
from cutline.core.store.tables.jobs import jobs
from cutline.features.batches.tables import batches
from cutline.features.links.service.managing import reinstate_links
from cutline.features.review.service.restoring import reinstate
from tests.support.batches import Shop, current_prices, feed_text
from tests.support.chaos import showing
from tests.support.chaos.insisting import insist, read, scalars
from tests.support.factories import draw_photos
from tests.support.installation import TINY

TENANTS = ("acme", "globex", "initech")
LISTINGS = ("mug", "cup", "jug")
PRICES = ("10.00", "1.00", "7.50")  # So few that a listing often returns to an earlier one.
PATIENT = {"max_attempts": 20}
FINISH = {"preset": "tiny", "disclaimer": "Terms apply"}
TWO_SEGMENTS = TINY | {"seconds": 2}  # The first is stored as a draft, and may be reused by itself.


class Work:
    def __init__(self, installation, clients, providers, web, *, seed):
        self.done = Counter()
        self.accepted = {}  # Job ids, by the number of their request.
        self.prices = {}  # Each tenant's latest.
        self.cancelled = set()
        self._batches = {}  # Each tenant's latest.
        self._installation = installation
        self._clients = clients
        self._providers = list(providers)
        self._random = random.Random(seed)
        self._victims = random.Random(
            seed
        )  # How many are live depends on timing, and must not shift the plan.
        self._photos = sorted(draw_photos(installation.folder / "photos", 12).iterdir())
        self._picture = web.serve("/listing.jpg", self._photos[0].read_bytes())

    def ask(self, number):
        """Kinds come in turn, so that a short run has them all."""
        tenant = self._random.choice(TENANTS)
        client = self._clients[tenant]
        # The key makes it safe to repeat a request whose answer was lost.
        common = {"key": f"job-{number}", "queue": True, "budget": PATIENT}
        if number % 6 == 0:
            self.run_feed(tenant, {listing: self._random.choice(PRICES) for listing in LISTINGS})
        elif number % 3 == 2:
            provider = self._providers[number // 3 % len(self._providers)]
            finish = FINISH if number % 9 == 5 else {}
            job = insist(client.generate, f"clip {number}", provider=provider, **common, **finish)
            self.accepted[number] = job.id
        else:
            size = TWO_SEGMENTS if number % 3 == 0 else TINY
            job = insist(client.submit, self._random.sample(self._photos, 2), **common, **size)
            self.accepted[number] = job.id
        if self._random.random() < 0.25:
            self._cancel_one()

    def run_feed(self, tenant, prices):
        self.done["feeds"] += 1
        options = {"key": f"feed-{self.done['feeds']}", "dispatch": Dispatch.QUEUE, "budget": PATIENT}
        self.make_public()
        shop = Shop(self._installation.backend, tenant)
        self._batches[tenant] = insist(shop.create, feed_text(prices, self._picture), **options)
        self.prices[tenant] = prices

    def make_public(self):
        for tenant, batch_id in self._batches.items():
            if len(showing.links_of(self._installation, tenant)) < len(LISTINGS):
                showing.link_listings(self._installation, tenant, batch_id)
        self.done["approvals"] += showing.approve_listings(self._installation)

    def after_restore(self):
        """As the manual says: cancel again what was cancelled, resume the rest, run the feeds, reinstate."""
        report = self._installation.json("restored")
        for job in report["jobs"]:
            if job["id"] in self.cancelled:
                self._clients[job["tenant"]].cancel(job["id"], reason="chaos")
        for kind in ("promo", "generate"):
            self._installation.run("restored", "resume", kind)
        for batch in report["batches"]:  # Even an old one must not bring back an old price.
            self._installation.run("batch", "resume", batch["id"], "--queue", "--tenant", batch["tenant"])
        self._batches.clear()
        for tenant in self.prices:
            assert not showing.served(self._installation, tenant)
        reinstate(self._installation.backend, Caller.local(None))
        for tenant, prices in self.prices.items():
            self.run_feed(tenant, prices)
        reinstate_links(self._installation.backend, Caller.local(None))
        known = set(scalars(self._installation, sa.select(jobs.c.id)))
        self.accepted = {number: job_id for number, job_id in self.accepted.items() if job_id in known}
        self.done["held by the restore"] += len(report["jobs"])

    def live(self):
        query = sa.select(jobs.c.id, jobs.c.tenant, jobs.c.batch_id).where(jobs.c.finished_at.is_(None))
        return read(self._installation, lambda tx: tx.execute(query.order_by(jobs.c.id)).all())

    def is_finished(self):
        open_batches = sa.select(batches.c.id).where(batches.c.finished_at.is_(None))
        return not scalars(self._installation, open_batches) and not self.live()

    def count_jobs(self):
        return scalars(self._installation, sa.select(sa.func.count()).select_from(jobs))[0]

    def shown_prices(self, tenant):
        """The price in each listing's current video."""
        return read(self._installation, lambda tx: current_prices(tx, tenant))

    def _cancel_one(self):
        if singles := [job for job in self.live() if not job.batch_id]:
            victim = self._victims.choice(singles)
            insist(self._clients[victim.tenant].cancel, victim.id, reason="chaos")
            self.cancelled.add(victim.id)
            self.done["cancels"] += 1
