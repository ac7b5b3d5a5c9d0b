"""Batches whose jobs are ended by hand, through the real store, so that no video need be rendered."""

import hashlib
import io

import sqlalchemy as sa

from cutline.core.access.caller import Caller
from cutline.core.jobs.budget import BudgetRequest, Usage
from cutline.core.jobs.endings import Outcome
from cutline.core.jobs.record import Dispatch, JobError, KeptObject, Output, Progress, Purpose
from cutline.core.service import submitting
from cutline.core.store import objects
from cutline.core.store.jobs import get_job
from cutline.core.store.tables.jobs import jobs
from cutline.core.store.trail import lock_job
from cutline.features.batches import tables
from cutline.features.batches.chores.starting import advance
from cutline.features.batches.service import results
from cutline.features.batches.service.creating import create_batch
from cutline.features.batches.service.request import BatchRequest, FeedFile
from cutline.features.batches.service.saving import VideoFolder
from cutline.features.batches.store import listings
from cutline.features.batches.store.ledger import Ledger
from cutline.features.images.store import assets
from cutline.features.review.store.reviews import await_approval
from tests.support.factories import claim
from tests.support.installation import TINY

PICTURE = b"a picture"


def feed_text(prices, image="http://127.0.0.1:9/a.jpg"):
    """A plain feed with a row for each reference in *prices*."""
    rows = (f"{reference},Mug {reference},{price} EUR,{image}\n" for reference, price in prices.items())
    return "sku,title,price,image\n" + "".join(rows)


def mugs(count):
    return feed_text({f"m{number}": 5 for number in range(count)})


def prices_in(folder):
    return {path.stem: path.read_text().split()[0] for path in folder.glob("*.mp4")}


def current_prices(tx, tenant):
    """The price in each listing's current video."""
    keys = tx.scalars(sa.select(tables.listings.c.listing_key).where(tables.listings.c.tenant == tenant))
    videos = filter(None, (one.current(tx.now) for one in listings.standings(tx, keys.all()).values()))
    return {video.reference: get_job(tx, video.job_id).spec["promo"]["price"] for video in videos}


class Shop:
    def __init__(self, backend, tenant="default"):
        self.backend = backend
        self.caller = Caller.local(tenant)

    def call(self, use_case, *arguments, **options):
        return use_case(self.backend, self.caller, *arguments, **options)

    def request(self, text, **options):
        file = FeedFile(content=io.BytesIO(text.encode()), name="shop.csv")
        return file, BatchRequest.model_validate(TINY | {"trust_urls": True} | options)

    def create(self, text, *, key=None, dispatch=Dispatch.FOREGROUND, **options):
        return self.call(create_batch, *self.request(text, **options), key=key, dispatch=dispatch).id

    def advance(self, batch_id, ready=2):
        with self.backend.database.write() as tx:
            return advance(Ledger(tx, batch_id), self.backend.settings, ready=ready)

    def succeed(self, job, *, seconds=10, lease=None, fetched=(0,), pending=False, size=900):
        """The job uses *seconds*, reads 100 bytes and writes 900. Its budget may still stop it.

        Its video is a text that starts with its price. *fetched* are the positions of its sources.
        With *pending*, it waits for approval.
        """
        content = f"{job.spec['promo'].get('price')} {job.id}".encode().ljust(size)
        keys = {
            Purpose.VIDEO: f"{job.tenant}/made/{job.id}/video.mp4",
            Purpose.POSTER: f"{job.tenant}/made/{job.id}/poster.jpg",
        }
        for key in keys.values():
            self.backend.storage.put(key, content)

        def keep(tx, job):
            for purpose, key in keys.items():
                objects.keep(tx, job, KeptObject(key=key, purpose=purpose, bytes=size))
            source = assets.FetchedSource(source_id=hashlib.sha256(PICTURE).hexdigest(), bytes=100)
            assets.record_sources(tx, job, dict.fromkeys(fetched, source))

        progress = Progress(usage=Usage(seconds=seconds, source_bytes=100, output_bytes=900))
        output = Output(
            sha256=hashlib.sha256(content).hexdigest(), bytes=size, width=180, height=320, seconds=1
        )
        job = self.backend.leases.publish(lease or claim(self.backend, job), progress, output, keep)
        if pending:
            with self.backend.database.write() as tx:
                job = await_approval(tx, lock_job(tx, job.id), output.sha256)
        return job

    def fail(self, job, *, lease=None, outcome=Outcome.PERMANENT_ERROR, code="fetch_failed"):
        error = JobError(code=code, message="The server answered HTTP 404.")
        lease = lease or claim(self.backend, job)
        return self.backend.leases.end(lease, outcome, Progress(usage=Usage()), error=error)

    def retry(self, job, *, key=None, dispatch=Dispatch.FOREGROUND):
        """Try one job again by itself, and return the new one."""
        view = self.call(submitting.retry, job.id, budget=BudgetRequest(), key=key, dispatch=dispatch)
        return self.job(view.id)

    def job(self, job_id):
        with self.backend.database.read() as tx:
            return get_job(tx, job_id)

    def current(self):
        """The price in each listing's current video. The condition for queries must agree with `fates`."""
        with self.backend.database.read() as tx:
            made = sa.select(jobs.c.id, listings.is_outdated(jobs.c.id, tx.now)).where(
                jobs.c.state == "succeeded"
            )
            in_sql = dict(tx.execute(made).all())
            fates = listings.fates(tx, list(in_sql))
            assert in_sql == {job_id: bool(fates[job_id].outdated) for job_id in in_sql}
            return current_prices(tx, self.caller.tenant)

    def save(self, batch_id, folder):
        """Do as `batch results -o` does, and return the price in each video that has its usual name."""
        self.call(VideoFolder, batch_id, folder).save_rest()
        return prices_in(folder)

    def complete(self, batch_id, **usage):
        """Let each job succeed until the batch starts no more, and return those jobs."""
        ended = []
        while jobs := self.advance(batch_id):
            ended += [self.succeed(job, **usage) for job in jobs]
        self.advance(batch_id)
        return ended

    def view(self, batch_id):
        return self.call(results.get_batch, batch_id)

    def counts(self, batch_id):
        return {state.value: count for state, count in self.view(batch_id).counts.items() if count}

    def items(self, batch_id, state=None):
        return {item.reference: item for item in self.call(results.each_item, batch_id, state)}

    def states(self, batch_id):
        return {reference: item.state.value for reference, item in self.items(batch_id).items()}
