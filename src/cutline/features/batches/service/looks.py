"""The look that a batch's videos share, and what a listing's own columns add to it."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from typing import Any

from cutline.base.identity import identity
from cutline.base.validation import validating
from cutline.base.warning import ResultWarning
from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.features.promo.service.submitting import fix_look, timed
from cutline.feeds.cells import shown
from cutline.feeds.listing import Listing
from cutline.media.rendering.layout import template_version
from cutline.media.rendering.promo import Look, Promo, joined


class SharedLook:
    def __init__(self, backend: Backend, caller: Caller, request: Look) -> None:
        given = request.model_fields_set & Look.model_fields.keys()
        with validating("request"):
            promo = Promo(**{name: getattr(request, name) for name in given})
        self.spec = fix_look(backend, caller, promo)
        self._timed = lru_cache(maxsize=1024)(self._time)

    @property
    def version(self) -> tuple[object, str]:
        """All of it that decides a video. Where a template or a kit came from does not."""
        promo, used = self.spec.promo, self.spec.template
        brand = promo.brand and promo.brand.model_copy(update={"kit": None})
        look = {
            "promo": identity(promo.model_copy(update={"brand": brand})),
            "preset": identity(self.spec.preset),
        }
        return look, template_version(promo.template, used.yaml if used and not used.built_in else None)

    def check(self, columns: Collection[str]) -> None:
        """Refuse what no listing could put right, given the feed's *columns*, such as a long disclaimer."""
        promo = self.spec.promo
        stand_ins = {
            name: "111" if field.type == "color" else "1"
            for name, field in self.spec.design.fields.items()
            if field.required and f"fields.{name}" in columns
        }
        alone = {"fields": stand_ins | promo.fields, "scenes": ()}
        timed(self.spec.model_copy(update={"promo": promo.model_copy(update=alone)}), 1)

    def words_of(self, listing: Listing) -> dict[str, Any]:
        """The disclaimer and the fields of a listing that has its own. An empty cell takes the batch's."""
        words: dict[str, Any] = {}
        if listing.disclaimer:
            words["disclaimer"] = joined(listing.disclaimer, self.spec.promo.disclaimer)
        if listing.fields:
            words["fields"] = self.spec.promo.fields | dict(listing.fields)
        return words

    def fitted(self, words: Mapping[str, Any], pictures: int) -> dict[str, Any]:
        """What of the look differs for a listing of so many *pictures*. Raises if it cannot be shown."""
        own = (words.get("disclaimer"), tuple(words.get("fields", {}).items()))
        needs_fields = any(field.required for field in self.spec.design.fields.values())
        if not (any(own) or needs_fields or self.spec.promo.scenes):
            return {}
        promo = self._timed(*own, pictures)
        return promo.model_dump(mode="json", include={"scenes", "seconds"}) if promo.scenes else {}

    def cuts(self, pictures: int) -> Iterator[ResultWarning]:
        if texts := [shown(scene.text) for scene in self.spec.promo.scenes[pictures:] if scene.text]:
            message = f"Left out, since the listing has no picture for their scenes: {', '.join(texts)}."
            yield ResultWarning(code="scenes_left_out", message=message)

    def _time(self, disclaimer: str | None, fields: tuple[tuple[str, str], ...], pictures: int) -> Promo:
        shared = self.spec.promo
        own = {
            "disclaimer": disclaimer or shared.disclaimer,
            "fields": dict(fields) or shared.fields,
            "scenes": shared.scenes[:pictures],
        }
        return timed(self.spec.model_copy(update={"promo": shared.model_copy(update=own)}), pictures).promo
