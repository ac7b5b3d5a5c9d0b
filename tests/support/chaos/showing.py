"""What the tenants make public: a link for each listing, and approvals for the one tenant that needs them."""

import sqlalchemy as sa

from cutline.core.access.caller import Caller
from cutline.core.store.jobs import get_job
from cutline.core.store.tables.jobs import jobs
from cutline.features.links import store
from cutline.features.links.service.catalogues import link_batch
from cutline.features.links.service.targets import targets
from cutline.features.links.service.views import Address
from cutline.features.review.store.reviews import find_review
from cutline.features.review.tables import reviews
from tests.support.chaos.insisting import insist, read, scalars
from tests.support.review import approve, person

REVIEWED = "acme"


def links_of(installation, tenant):
    return read(installation, lambda tx: store.list_links(tx, tenant, before=None, limit=100))


def link_listings(installation, tenant, batch_id):
    """Those that have a job by now."""
    backend = installation.backend
    insist(link_batch, backend, Caller.local(tenant), batch_id, Address.of(backend.settings))


def approve_listings(installation):
    """Single jobs stay pending. Returns how many videos it approved."""
    query = sa.select(jobs.c.id).join(reviews, reviews.c.job_id == jobs.c.id)
    pending = scalars(installation, query.where(reviews.c.state == "pending", jobs.c.batch_id.is_not(None)))
    for job_id in pending:
        insist(
            approve, installation.backend, insist(installation.job, job_id), person("ann", tenant=REVIEWED)
        )
    return len(pending)


def served(installation, tenant):
    """For each link that serves a video: its listing, its price, and whether it is approved."""
    links = links_of(installation, tenant)

    def query(tx):
        shown = [get_job(tx, target.video.job_id) for target in targets(tx, links) if target.video]
        states = [review and review.state for review in (find_review(tx, job.id) for job in shown)]
        return [
            (job.reference, job.spec["promo"]["price"], state == "approved")
            for job, state in zip(shown, states, strict=True)
        ]

    return read(installation, query)
