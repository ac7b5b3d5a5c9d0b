"""A job's request, read back from what the job stored."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any

from cutline.core.jobs.kinds import Kind
from cutline.core.jobs.record import Job
from cutline.features.images.prefixes import image_id_of
from cutline.features.images.records import Source


def view_request(job: Job) -> dict[str, Any] | None:
    """With the names that `POST /v1/jobs` takes. None once the job is erased."""
    if job.spec is None:
        return None
    if job.kind is Kind.TAG:
        return {"entry": job.spec.get("entry")}
    images = [_view_image(Source.model_validate(source)) for source in job.spec.get("sources", ())]
    if job.kind is Kind.PROMO:
        return {**job.spec.get("promo", {}), "images": images}
    return {**job.spec.get("request", {}), "image": images[0] if images else None}


def request_lines(request: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each field that is set, as a name and a line of text."""
    for name, value in request.items():
        if value not in (None, "", [], {}) and (value is not False or name == "audio"):
            yield name, _as_text(value)


def _view_image(source: Source) -> dict[str, str]:
    """Any viewer of the job sees this, so it holds neither a URL's secrets nor a file's folder."""
    upload = {"id": image_id_of(source.location)} if source.kind == "stored" else {}
    return {"name": source.name, **upload}


def _as_text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_as_text, value))
    if isinstance(value, dict) and value.keys() <= {"name", "id"}:
        return str(value.get("name"))
    if isinstance(value, dict):
        value = {name: part for name, part in value.items() if part is not None}
    return f"{value:g}" if isinstance(value, float) else json.dumps(value, ensure_ascii=False)
