"""Single jobs that share a reference, read as a feed would be: the latest request decides what is current."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import takewhile
from typing import Any

from cutline.base.text import digest
from cutline.core.jobs.record import Job
from cutline.features.links.records import Link

_WORDS = ("title", "features", "disclaimer", "fields", "narration", "narration_file")


def subject_of(job: Job) -> str:
    """The same for every preset, since a new price for one outdates the others."""
    return digest(json.dumps([job.tenant, job.kind, _promo(job).get("locale"), job.reference]))


def preset_of(job: Job) -> str | None:
    return _promo(job).get("preset")


def say_the_same(one: Job, other: Job) -> bool:
    return (_claim(one), one.expires_at) == (_claim(other), other.expires_at)


def after(link: Link, stated: Job | None, job: Job, *, is_repeat: bool) -> Link:
    """*link*, which went by the job *stated*, once the later *job* of its subject has been asked for."""
    if is_repeat:  # Its price is not the newest for being tried again, but it can stand in for an erased try.
        stands_in = job.retry_of == link.stated_by and not (stated and stated.spec)
        return replace(link, stated_by=job.id) if stands_in else link
    if preset_of(job) == link.preset:
        return replace(link, stated_by=job.id, repriced=False)
    ours, theirs = stated and _price(stated), _price(job)
    return replace(link, repriced=ours != theirs) if ours and theirs and ours[0] == theirs[0] else link


def agreeing(stated: Job, newest_first: Sequence[Job]) -> list[str]:
    """The videos that say what *stated* does, back to the last one that said something else."""
    subject, claim = subject_of(stated), _claim(stated)
    videos = [
        job
        for job in newest_first
        if job.output and preset_of(job) == preset_of(stated) and subject_of(job) == subject
    ]
    run = takewhile(lambda job: job.id > stated.id or _claim(job) == claim, videos)
    return [job.id for job in run if _claim(job) == claim]


def _promo(job: Job) -> Mapping[str, Any]:
    promo: Mapping[str, Any] = (job.spec or {}).get("promo", {})
    return promo


def _price(job: Job) -> tuple[object, ...] | None:
    """The currency comes first."""
    promo = _promo(job)
    if not promo.get("price") or not (job.spec or {}).get("preset", {}).get("prices", True):
        return None
    amounts = (Decimal(promo.get(name) or 0) for name in ("price", "was_price"))
    return promo.get("currency"), *amounts, bool(promo.get("price_from"))


def _claim(job: Job) -> tuple[object, ...]:
    """A price may stand in any of a video's words."""
    promo = _promo(job)
    of_scenes = [scene.get(name) for scene in promo.get("scenes", ()) for name in ("text", "narration")]
    captions = None if promo.get("captions") in ("speech", "off") else promo.get("captions")
    return _price(job), *(promo.get(name) or None for name in _WORDS), captions, *filter(None, of_scenes)
