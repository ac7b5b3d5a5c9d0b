"""Making a promo in this process, from what was typed on the command line or given in Python."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cutline.base.warning import ResultWarning
from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.core.jobs.options import JobOptions
from cutline.core.service.local import LocalJobs, path_or_url, several, take, take_all
from cutline.core.service.views import JobView
from cutline.features.images.service.sources import given_source
from cutline.features.promo import PROMO
from cutline.features.promo.service.previews import draw_preview
from cutline.features.promo.service.submitting import promo_spec, store_brand_kit, submit_promo
from cutline.media.rendering.promo import DEFAULT_CURRENCY, Promo


def start_promo(
    local: LocalJobs, sources: object, fields: dict[str, Any], *, key: str | None, queue: bool = False
) -> JobView:
    options = take(fields, JobOptions)
    request = (local.backend, local.caller, _promo(local, fields), list(map(given_source, several(sources))))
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


def with_files_read(
    backend: Backend, caller: Caller, look: Mapping[str, Any], *, check: bool = False
) -> dict[str, Any]:
    """The *look*, with the brand kit in place of its path. *check* is as for `store_brand_kit`."""
    kit = look.get("brand")
    brand = store_brand_kit(backend, caller, Path(path_or_url(kit, "brand")), check=check) if kit else None
    return {**look, "brand": brand}


def _promo(local: LocalJobs, given: Mapping[str, Any]) -> Promo:
    fields = {"currency": DEFAULT_CURRENCY, **with_files_read(local.backend, local.caller, given)}
    return take_all(fields | {"features": list(several(given.get("features") or ()))}, Promo)
