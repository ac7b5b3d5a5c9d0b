"""Asking for a promo video."""

from __future__ import annotations

from collections.abc import Sequence

from cutline.base.errors import InvalidInput, NotFound, TooLarge
from cutline.base.identity import identity
from cutline.base.units import plural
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
from cutline.features.promo.records import PromoSpec, UsedTemplate, brand_file_key, parsed
from cutline.features.promo.service.brand_files import unknown_brand_file
from cutline.features.promo.service.brand_kits import over_its_kit
from cutline.features.promo.service.templates import get_template
from cutline.features.promo.settings import PRESETS
from cutline.media.rendering.layout import check_layout, natural_seconds
from cutline.media.rendering.presets import resolve_preset
from cutline.media.rendering.promo import Brand, Promo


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
    """Check a request, and fix what it leaves open: the files in its folders, and its look."""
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
    if len(promo.scenes) > len(pictures):
        raise InvalidInput(
            f"There are {len(promo.scenes)} scenes, but only {plural(len(pictures), 'picture')}."
        )
    spec = timed(fix_look(backend, caller, promo), len(pictures))
    return spec.model_copy(update={"sources": tuple(pictures), "warnings": tuple(warnings)})


def fix_look(backend: Backend, caller: Caller, promo: Promo) -> PromoSpec:
    """Look up the preset, template and brand kit that *promo* names, as they are now."""
    preset = resolve_preset(promo.preset, PRESETS.of(backend.settings))
    template = _template_of(backend, caller, promo)
    brand = promo.brand and over_its_kit(backend, caller, promo.brand)
    require_brand_files(backend, caller, brand)
    promo = promo.model_copy(update={"brand": brand, "template": template.name, "template_yaml": None})
    return PromoSpec(promo=promo, preset=preset, template=template)


def timed(spec: PromoSpec, pictures: int) -> PromoSpec:
    """*spec*, as long as its scenes if it gives no length of its own.

    Raises:
        InvalidInput: No video of so many *pictures* could show what it asks, such as its whole disclaimer.
    """
    promo, shots = spec.promo, spec.shots(range(pictures))
    if "seconds" not in promo.model_fields_set and (
        seconds := natural_seconds(promo, spec.preset, shots, spec.design)
    ):
        promo = promo.model_copy(update={"seconds": seconds})
    check_layout(promo, spec.preset, shots, spec.design)
    return spec.model_copy(update={"promo": promo})


def _template_of(backend: Backend, caller: Caller, promo: Promo) -> UsedTemplate:
    if promo.template_yaml:
        name = parsed(promo.template_yaml, name="document").name
        if promo.template not in (name, Promo.model_fields["template"].default):
            raise InvalidInput("Give template or template_yaml, not both.")
        return UsedTemplate(name=name, yaml=promo.template_yaml)
    try:
        return UsedTemplate(**dict(get_template(backend, caller, promo.template)))
    except NotFound as error:
        raise InvalidInput(error.message, code=error.code) from None


def require_brand_files(backend: Backend, caller: Caller, brand: Brand | None) -> None:
    for use, file_id in (brand.file_ids() if brand else {}).items():
        try:
            backend.storage.read(brand_file_key(caller.tenant, file_id), end=1)
        except NotFound:
            raise unknown_brand_file(use, file_id) from None
