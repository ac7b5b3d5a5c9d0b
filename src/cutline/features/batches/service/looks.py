"""The look that a batch's videos share, and what a listing's own columns add to it."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any

from cutline.base.errors import InvalidInput
from cutline.base.identity import identity
from cutline.base.validation import validating
from cutline.base.warning import ResultWarning
from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.features.promo.records import PromoSpec
from cutline.features.promo.service.brand_fonts import BrandFont
from cutline.features.promo.service.submitting import fix_look, timed
from cutline.feeds.cells import shown
from cutline.feeds.listing import Listing
from cutline.fetching.sources import display_name
from cutline.media.rendering.layout import template_version
from cutline.media.rendering.promo import Look, Promo, joined
from cutline.media.rendering.templates.fields import read_fields

# A shop that publishes its videos through Cutline's links has them in its feed's video column.
_OUR_OWN_LINK = re.compile(r"/v/[0-9a-f]+/(\w+/)?video\.mp4$")


class SharedLook:
    def __init__(self, backend: Backend, caller: Caller, request: Look) -> None:
        given = request.model_fields_set & Look.model_fields.keys()
        with validating("request"):
            promo = Promo(**{name: getattr(request, name) for name in given})
        self.spec = fix_look(backend, caller, promo)
        self._brand_font = BrandFont(backend, caller.tenant, self.spec)
        self._check_disclaimer = lru_cache(maxsize=1024)(
            lambda text: self._timed(1, **self._typical, disclaimer=text)
        )
        self._typical: dict[str, Any] = {
            "title": "Title",
            "currency": "USD",
            "price": Decimal(1),
            "scenes": (),
        }

    @property
    def version(self) -> tuple[object, str]:
        """All of it that decides a video. Where a template or a kit came from does not."""
        promo, used = self.spec.promo, self.spec.template
        brand = promo.brand and promo.brand.model_copy(update={"kit": None})
        look = {
            "promo": identity(promo.model_copy(update={"brand": brand, "template": self.spec.design.name})),
            "preset": identity(self.spec.preset),
        }
        return look, template_version(promo.template, used.yaml if used and not used.built_in else None)

    def most_pictures(self, wanted: int, columns: Collection[str]) -> int:
        """How many of the *wanted* fit beside the ending, for a feed with these *columns*.

        Raises:
            InvalidInput: No listing could be shown, as with a disclaimer that is too long.
        """
        stand_ins = {
            name: "111" if field.type == "color" else "1"
            for name, field in self.spec.design.fields.items()
            if field.required and f"fields.{name}" in columns
        }
        self._typical["fields"] = stand_ins | self.spec.promo.fields
        self._timed(1, **self._typical)
        for pictures in range(wanted, 1, -1):
            with suppress(InvalidInput):
                self._timed(pictures, **self._typical)
                return pictures
        return 1

    def words_of(self, listing: Listing) -> dict[str, Any]:
        """A listing's own disclaimer, narration and fields. An empty cell takes the batch's."""
        words: dict[str, Any] = {}
        if listing.disclaimer:
            words["disclaimer"] = joined(listing.disclaimer, self.spec.promo.disclaimer)
        if listing.narration:
            words["narration"] = listing.narration
        if listing.fields:
            words["fields"] = self.spec.promo.fields | dict(listing.fields)
        return words

    def fitted(self, words: Mapping[str, Any], pictures: int) -> dict[str, Any]:
        """What of the look differs for a listing of so many *pictures*. Raises if it cannot be shown."""
        shared = self.spec.promo
        read_fields(self.spec.design, words.get("fields", shared.fields))
        if "disclaimer" in words:
            self._check_disclaimer(words["disclaimer"])
            self._brand_font.check_disclaimer(words["disclaimer"])
        if not shared.scenes:
            return {}
        own = Promo.model_validate(words)
        changes = {name: getattr(own, name) for name in words}
        promo = self._timed(pictures, **changes, scenes=shared.scenes[:pictures])
        return promo.model_dump(mode="json", include={"scenes", "seconds"})

    def cuts(self, pictures: int) -> Iterator[ResultWarning]:
        words = (
            text for scene in self.spec.promo.scenes[pictures:] for text in (scene.text, scene.narration)
        )
        if texts := [shown(text) for text in words if text]:
            message = f"Left out, since the listing has no picture for their scenes: {', '.join(texts)}."
            yield ResultWarning(code="scenes_left_out", message=message)

    def _timed(self, pictures: int, **changes: Any) -> Promo:
        promo = self.spec.promo.model_copy(update=changes)
        return timed(self.spec.model_copy(update={"promo": promo}), pictures).promo


@dataclass(frozen=True, kw_only=True)
class Clips:
    """Those of a listing's clips that its video shows."""

    located: list[str]
    warnings: list[ResultWarning]

    def among(self, pictures: Sequence[str], look: PromoSpec, most: int) -> list[str]:
        """The main picture still opens the video, and each scene's text stays with its picture.

        A template that is made for clips shows them alone.
        """
        if self.located and look.design.length == "clips":
            return self.located
        kept = [one for one in pictures if one not in self.located][: most - len(self.located)]
        first = max(1, len(look.promo.scenes))
        return [*kept[:first], *self.located, *kept[first:]]


def choose_clips(videos: Sequence[str], most: int, locate: Callable[[str], str]) -> Clips:
    """One that cannot be used is named, and the listing goes on without it."""
    located: list[str] = []
    causes = []
    for video in videos if most else ():
        if _OUR_OWN_LINK.search(video):
            causes.append(f"{display_name(video)} is left out: it is a video that Cutline made.")
        elif len(located) == most:
            causes.append(f"{display_name(video)} is left out: --max-clips or --max-images allows no more.")
            break
        else:
            try:
                located.append(locate(video))
            except InvalidInput as error:
                causes.append(f"A clip is left out: {error.message}")
    return Clips(
        located=located, warnings=[ResultWarning(code="video_left_out", message=one) for one in causes]
    )
