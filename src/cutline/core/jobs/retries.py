"""What tells one request from another, and a plain retry from a new request."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from cutline.base.identity import identity
from cutline.base.text import digest
from cutline.core.jobs.budget import BudgetRequest
from cutline.core.jobs.options import JobOptions
from cutline.core.jobs.record import Job


def hash_request(kind: str, request: Mapping[str, Any], options: JobOptions) -> str:
    return digest(json.dumps([kind, request, identity(options)], sort_keys=True))


def options_again(job: Job, budget: BudgetRequest, *, retry_of: str | None) -> JobOptions:
    """Those of *job*, apart from the limits in *budget*."""
    return JobOptions(
        reference=job.reference,
        metadata=dict(job.metadata or {}),
        budget=BudgetRequest(**budget.over(job.budget).model_dump()),
        retry_of=retry_of,
        **job.options,
    )


def is_plain_retry(job: Job) -> bool:
    """Whether it brought no request of its own. Its hash says so even once the earlier try is erased."""
    options = options_again(job, BudgetRequest(), retry_of=job.retry_of)
    return job.request_hash == hash_request(job.kind, {}, options)
