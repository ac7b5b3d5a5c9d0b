"""Buying a clip in this process, from what was typed on the command line or given in Python."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from cutline.base.validation import validating
from cutline.core.service.local import LocalJobs
from cutline.core.service.submitting import JobOptions
from cutline.core.service.views import JobView
from cutline.features.generate.service.generating import submit_generate
from cutline.features.images.service.sources import given_source
from cutline.providers.request import ClipRequest


def start_clip(
    local: LocalJobs,
    clip: Mapping[str, Any],
    image: object,
    options: JobOptions,
    *,
    key: str | None,
    queue: bool = False,
) -> JobView:
    with validating("request"):
        request = (
            local.backend,
            local.caller,
            ClipRequest.model_validate(clip),
            None if image is None else given_source(image),
        )
    return local.begin(
        lambda dispatch: submit_generate(*request, options=options, key=key, dispatch=dispatch), queue=queue
    )
