"""A job's request, read back from what the job stored."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any

from cutline.core.jobs.record import Job
from cutline.core.kinds import kinds


def view_request(job: Job) -> dict[str, Any] | None:
    """With the names that `POST /v1/jobs` takes. None once the job is erased."""
    return None if job.spec is None else kinds()[job.kind].request_of(job.spec)


def request_lines(kind: str, request: Mapping[str, Any] | None) -> Iterator[tuple[str, str]]:
    """Each field that is set, as a name and a line of text."""
    request = request or {}
    for name, value in request.items():
        if isinstance(value, list):
            value = [_chosen(entry, request) if isinstance(entry, dict) else entry for entry in value]
        if value not in (None, "", [], {}) and (value is not False or name in kinds()[kind].shown_when_false):
            yield name, _as_text(value)


def _chosen(entry: Mapping[str, Any], request: Mapping[str, Any]) -> dict[str, Any]:
    """Without its zeros and falses, unless one overrides the request's own field."""
    return {name: part for name, part in entry.items() if part or request.get(name)}


def _as_text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_as_text, value))
    if isinstance(value, dict) and value.keys() == {"job"}:
        return f"job:{value['job']}"
    if isinstance(value, dict) and value and value.keys() <= {"name", "id"}:
        return str(value.get("name"))
    if isinstance(value, dict):
        value = {name: part for name, part in value.items() if part is not None}
    return f"{value:g}" if isinstance(value, float) else json.dumps(value, ensure_ascii=False)
