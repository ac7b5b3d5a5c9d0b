"""Links as their owners see them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from pydantic import ConfigDict, Field

from cutline.base.validation import View
from cutline.base.warning import ResultWarning
from cutline.core.access.caller import Caller
from cutline.core.settings import Settings
from cutline.core.store.database import Transaction
from cutline.core.store.jobs import get_jobs
from cutline.core.store.visibility import hidden_among
from cutline.features.links.records import Link, Status
from cutline.features.links.references import preset_of
from cutline.features.links.service.targets import targets
from cutline.features.links.settings import LINKS
from cutline.features.promo.service.captions import webvtt_of

PREFIX = "/v"
VIDEO, POSTER, CAPTIONS = "video.mp4", "poster.jpg", "captions.vtt"
LOCAL_SERVER = "http://127.0.0.1:8000"


@dataclass(frozen=True)
class Address:
    """Where links point. It is never stored, so changing the setting changes every link's address."""

    base: str
    warnings: tuple[ResultWarning, ...] = ()

    @classmethod
    def of(cls, settings: Settings, server: str = LOCAL_SERVER) -> Address:
        if public_url := LINKS.of(settings).public_url:
            return cls(public_url.rstrip("/"))
        message = f"Links point at {server}, which shoppers may not reach. Set links.public_url."
        return cls(server, (ResultWarning(code="no_public_url", message=message),))


class LinkView(View):
    model_config = ConfigDict(title="Link")

    id: str
    url: str = Field(description="The video. It is absolute and needs no key, as do the next two.")
    poster_url: str
    captions_url: str | None = Field(description="Null unless it is serving a video that has captions.")
    follow: bool
    status: Status = Field(description="With any but `serving`, its addresses answer 410.")
    job_id: str = Field(description="The job whose video it serves, or else the last one that it stood for.")
    reference: str | None = Field(description="That job's, as are the title and the preset.")
    title: str | None
    preset: str | None
    sha256: str | None = Field(description="Of the video that it is serving.")
    tenant: str
    expires_at: datetime | None
    created_by: str
    created_at: datetime
    revoked_by: str | None
    revoked_at: datetime | None
    warnings: list[ResultWarning]


def view_links(
    tx: Transaction, links: Sequence[Link], address: Address, caller: Caller | None = None
) -> list[LinkView]:
    """A title is for those who may see its video. A *caller* of None is the public."""
    found = targets(tx, links)
    job_ids = [
        target.video.job_id if target.video else link.job_id
        for link, target in zip(links, found, strict=True)
    ]
    jobs = get_jobs(tx, job_ids)
    titled = jobs.keys() - hidden_among(tx, caller, job_ids)
    views = []
    for link, target, job_id in zip(links, found, job_ids, strict=True):
        folder, video = f"{address.base}{PREFIX}/{link.secret}", target.video
        has_captions = video and webvtt_of(tx, jobs[job_id])
        own = {
            "url": f"{folder}/{VIDEO}",
            "poster_url": f"{folder}/{POSTER}",
            "captions_url": f"{folder}/{CAPTIONS}" if has_captions else None,
            "follow": bool(link.subject),
            "status": target.status,
            "job_id": job_id,
            "reference": jobs[job_id].reference if job_id in jobs else None,
            "title": (jobs[job_id].spec or {}).get("promo", {}).get("title") if job_id in titled else None,
            "preset": preset_of(jobs[job_id]) if job_id in jobs else None,
            "sha256": video and video.sha256,
            "warnings": address.warnings,
        }
        views.append(LinkView.model_validate(vars(link) | own))
    return views
