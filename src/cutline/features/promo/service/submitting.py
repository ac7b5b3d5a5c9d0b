"""Asking for a promo video."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from cutline.base.errors import InvalidInput, NotFound, TooLarge
from cutline.base.identity import identity
from cutline.base.warning import ResultWarning
from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.core.jobs.options import JobOptions
from cutline.core.jobs.record import Dispatch
from cutline.core.service.submitting import submit
from cutline.core.service.views import JobView
from cutline.features.images.records import MAX_PICTURES, Source
from cutline.features.images.service.sources import resolve_source
from cutline.features.promo import PROMO
from cutline.features.promo.records import PromoSpec, brand_file_key
from cutline.features.promo.service.brand_files import store_brand_file, unknown_brand_file
from cutline.features.promo.settings import PRESETS
from cutline.media.processes.pool import MediaPool
from cutline.media.processes.process import Supervision
from cutline.media.processes.tasks import TaskModule
from cutline.media.rendering.brand_kit import load_brand_kit
from cutline.media.rendering.presets import check_request, resolve_preset
from cutline.media.rendering.promo import Brand, Promo

if TYPE_CHECKING:
    from cutline.media.rendering import tasks as rendering
else:
    rendering = TaskModule("cutline.media.rendering.tasks")


def submit_promo(
    backend: Backend,
    caller: Caller,
    promo: Promo,
    sources: Sequence[Source],
    *,
    options: JobOptions,
    key: str | None,
    dispatch: Dispatch,
) -> JobView:
    request = {"promo": identity(promo), "sources": [source.location for source in sources]}
    return submit(
        backend,
        caller,
        PROMO,
        request=request,
        make_spec=lambda: promo_spec(backend, caller, promo, sources).model_dump(mode="json"),
        options=options,
        key=key,
        dispatch=dispatch,
    )


def promo_spec(backend: Backend, caller: Caller, promo: Promo, sources: Sequence[Source]) -> PromoSpec:
    """Check a request, and fix what it leaves open: the files in its folders, and its preset's rules."""
    warnings: list[ResultWarning] = []
    pictures = [
        found for source in sources for found in resolve_source(backend, caller, source, warnings.append)
    ]
    if not pictures:
        raise InvalidInput("A video needs at least one image.")
    if len(pictures) > MAX_PICTURES:
        raise TooLarge(
            f"At most {MAX_PICTURES} images can be used; {pictures[MAX_PICTURES].name} is the first"
            f" one too many, of {len(pictures)}."
        )
    preset = resolve_preset(promo.preset, PRESETS.of(backend.settings))
    check_request(promo, preset, len(pictures))
    require_brand_files(backend, caller, promo.brand)
    return PromoSpec(promo=promo, preset=preset, sources=tuple(pictures), warnings=tuple(warnings))


def require_brand_files(backend: Backend, caller: Caller, brand: Brand | None) -> None:
    for use, file_id in (brand.file_ids() if brand else {}).items():
        try:
            backend.storage.read(brand_file_key(caller.tenant, file_id), end=1)
        except NotFound:
            raise unknown_brand_file(use, file_id) from None


def store_brand_kit(backend: Backend, caller: Caller, kit: Path, *, check: bool = False) -> Brand:
    """Read a brand kit, and store its files where every worker finds them.

    With *check*, a file that cannot be decoded is refused here, and not by each job of a whole batch.
    """
    brand, files = load_brand_kit(kit)
    with closing(MediaPool(1)) as media:
        for use, path in files.items() if check else ():
            media.call(Supervision(), rendering.check_brand_file, use, path, name=path.name)
    return brand.model_copy(
        update={use: store_brand_file(backend, caller, path) for use, path in files.items()}
    )
