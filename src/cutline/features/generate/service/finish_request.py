"""What a `generate` request may say about its finish: the promo job that brands the bought clip."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from pydantic import Field

from cutline.base.flag import Flag
from cutline.media.rendering.promo import TEMPLATE_PATTERN, Promo

FRAME = "frame"


class Finish(Promo):
    help_panel: ClassVar = "Look"

    template: Annotated[
        str, Flag(metavar="NAME|FILE", help="Finish the clip with this design, as a second job.")
    ] = Field(
        FRAME,
        pattern=TEMPLATE_PATTERN,
        description="This field, or any other of a promo's, has a second job finish the bought clip.",
    )


# `seconds` is the bought clip's, whose length the finish keeps.
FINISH_FIELDS = frozenset(Promo.model_fields.keys() - {"seconds"})


def finish_fields(given: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a promo, with the template filled in; or none, if nothing in *given* asks for a finish."""
    blank: tuple[object, ...] = (None, "", (), [], {})
    asked = {name: value for name, value in given.items() if name in FINISH_FIELDS and value not in blank}
    # A client made from the API's schema sends every default, so only a template counts at its default.
    if all(
        value == Finish.model_fields[name].default and name != "template" for name, value in asked.items()
    ):
        return {}
    if asked.get("template_yaml") and asked.get("template") == FRAME:
        del asked["template"]
    return asked if asked.get("template_yaml") else {"template": FRAME} | asked
