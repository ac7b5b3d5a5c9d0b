"""Buying a clip in this process, from what was typed on the command line or given in Python."""

from __future__ import annotations

from typing import Any

from cutline.core.jobs.options import JobOptions
from cutline.core.service.local import LocalJobs, take, take_all
from cutline.core.service.views import JobView
from cutline.features.generate.service.generating import submit_generate
from cutline.features.images.service.sources import given_source
from cutline.providers.request import ClipRequest


def start_clip(
    local: LocalJobs, fields: dict[str, Any], image: object, *, key: str | None, queue: bool = False
) -> JobView:
    options, clip = take(fields, JobOptions), take_all(fields, ClipRequest)
    request = (local.backend, local.caller, clip, None if image is None else given_source(image))
    return local.begin(
        lambda dispatch: submit_generate(*request, options=options, key=key, dispatch=dispatch), queue=queue
    )
