"""Making a promo in this process, from what was typed on the command line or given in Python."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cutline.base.errors import InvalidInput
from cutline.base.money import currency_of
from cutline.base.warning import ResultWarning
from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.core.jobs.options import JobOptions
from cutline.core.service.local import LocalJobs, path_or_url, several, take, take_all
from cutline.core.service.views import JobView
from cutline.features.images.records import Source
from cutline.features.images.service.sources import given_source
from cutline.features.promo import PROMO
from cutline.features.promo.records import BrandKit
from cutline.features.promo.service.brand_kits import put_kit, read_kit_file
from cutline.features.promo.service.files import read_scenes, read_template
from cutline.features.promo.service.narration import sound_files_read
from cutline.features.promo.service.previews import draw_preview
from cutline.features.promo.service.submitting import promo_spec, submit_promo
from cutline.features.promo.service.templates import require_name
from cutline.media.rendering.promo import DEFAULT_CURRENCY, NAME_PATTERN, Brand, Promo


def start_promo(
    local: LocalJobs, sources: object, fields: dict[str, Any], *, key: str | None, queue: bool = False
) -> JobView:
    options = take(fields, JobOptions)
    request = (local.backend, local.caller, *read_request(local, sources, fields))
    return local.begin(
        lambda dispatch: submit_promo(*request, options=options, key=key, dispatch=dispatch), queue=queue
    )


def preview_promo(
    local: LocalJobs, sources: object, fields: Mapping[str, Any], sheet: Path, *, at: float | None = None
) -> list[ResultWarning]:
    backend, caller = local.backend, local.caller
    spec = promo_spec(backend, caller, *read_request(local, sources, fields))
    most_bytes = backend.settings.budget.max_source_bytes
    return draw_preview(
        backend, caller, local.executor.media[PROMO], spec, sheet, max_bytes=most_bytes, at=at
    )


def with_files_read(
    backend: Backend, caller: Caller, given: Mapping[str, Any], *, check: bool = False
) -> tuple[dict[str, Any], list[Source]]:
    """The fields with what each file holds in place of its path, and the pictures that the scenes name.

    *check* is as for `read_kit_file`.
    """
    fields, pictures = dict(given), list[Source]()
    if (template := given.get("template")) and not _is_name(template, "(@[1-9][0-9]{0,8})?"):
        fields |= {"template": None, "template_yaml": read_template(Path(path_or_url(template, "template")))}
    if given.get("scenes"):
        fields["scenes"], pictures = read_scenes(given["scenes"])
    fields["brand"] = _brand(backend, caller, given.get("brand"), check=check)
    return fields | sound_files_read(backend, caller, given, check=check), pictures


def _brand(backend: Backend, caller: Caller, given: object, *, check: bool) -> object:
    """What could be a stored kit's name is one, unless a file is so named."""
    if not given or isinstance(given, Brand | Mapping):
        return given or None
    if _is_name(given) and not os.path.isfile(str(given)):  # noqa: PTH113
        return {"kit": given}
    return read_kit_file(backend, caller, Path(path_or_url(given, "brand")), check=check)


def add_kit(backend: Backend, caller: Caller, file: Path, name: str | None) -> BrandKit:
    """Store the kit in *file*, by default under the file's own name."""
    name = require_name(file.stem if name is None else name)
    return put_kit(backend, caller, name, read_kit_file(backend, caller, file, check=True))


def _is_name(given: object, ending: str = "") -> bool:
    return isinstance(given, str) and bool(re.fullmatch(NAME_PATTERN + ending, given))


def read_promo(
    backend: Backend, caller: Caller, given: Mapping[str, Any], *, check: bool = False
) -> tuple[Promo, list[Source]]:
    """The request, and the sources that its scenes name."""
    fields, of_scenes = with_files_read(backend, caller, given, check=check)
    currency = currency_of((fields.get("price"), fields.get("was_price")), DEFAULT_CURRENCY)
    fields = {"currency": currency, **fields, "features": list(several(given.get("features") or ()))}
    return take_all(fields, Promo), of_scenes


def read_request(local: LocalJobs, sources: object, given: Mapping[str, Any]) -> tuple[Promo, list[Source]]:
    fields = dict(given)
    overlay = fields.pop("overlay", None)
    promo, of_scenes = read_promo(local.backend, local.caller, fields)
    named = list(map(given_source, [sources] if isinstance(sources, JobView) else several(sources)))
    if named and of_scenes:
        raise InvalidInput("The scenes name their own pictures, so give no other sources.")
    overlays = [] if overlay is None else [given_source(overlay).model_copy(update={"overlay": True})]
    return promo, [*(named or of_scenes), *overlays]
