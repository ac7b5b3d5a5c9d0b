"""Making a promo in this process, from what was typed on the command line or given in Python."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cutline.base.validation import validating
from cutline.base.warning import ResultWarning
from cutline.core.service.local import LocalJobs, path_or_url, several
from cutline.core.service.submitting import JobOptions
from cutline.core.service.views import JobView
from cutline.features.images.service.sources import given_source
from cutline.features.promo import PROMO
from cutline.features.promo.service.previews import draw_preview
from cutline.features.promo.service.submitting import promo_spec, store_brand_kit, submit_promo
from cutline.media.rendering.promo import DEFAULT_CURRENCY, Promo


def start_promo(
    local: LocalJobs,
    sources: object,
    look: Mapping[str, Any],
    options: JobOptions,
    *,
    key: str | None,
    queue: bool = False,
) -> JobView:
    request = (local.backend, local.caller, _promo(local, look), list(map(given_source, several(sources))))
    return local.begin(
        lambda dispatch: submit_promo(*request, options=options, key=key, dispatch=dispatch), queue=queue
    )


def preview_promo(
    local: LocalJobs, sources: object, look: Mapping[str, Any], sheet: Path
) -> list[ResultWarning]:
    backend, caller = local.backend, local.caller
    spec = promo_spec(backend, caller, _promo(local, look), list(map(given_source, several(sources))))
    return draw_preview(
        backend,
        caller,
        local.executor.media[PROMO],
        spec,
        sheet,
        max_bytes=backend.settings.budget.max_source_bytes,
    )


def _promo(local: LocalJobs, look: Mapping[str, Any]) -> Promo:
    fields = {"currency": DEFAULT_CURRENCY, **look, "features": list(several(look.get("features", ())))}
    kit = look.get("brand")
    fields["brand"] = (
        store_brand_kit(local.backend, local.caller, Path(path_or_url(kit, "brand"))) if kit else None
    )
    with validating("request"):
        return Promo.model_validate(fields)
