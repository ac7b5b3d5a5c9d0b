"""What is known about the product in a picture. Importing this loads no media library."""

from __future__ import annotations

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Side = Literal["left", "top", "right", "bottom"]
Origin = Literal["focus", "transparency", "background", "model", "unknown"]
Colour = tuple[int, int, int]

SIDES: tuple[Side, ...] = ("left", "top", "right", "bottom")


class Region(BaseModel):
    """Part of the whole, upright picture, in shares of its width and height."""

    model_config = ConfigDict(frozen=True)

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top


WHOLE = Region(left=0, top=0, right=1, bottom=1)


class Subject(BaseModel):
    """The product in one picture."""

    model_config = ConfigDict(frozen=True)

    box: Region | None = Field(None, description="Holds all of the product. Null if that is unknown.")
    origin: Origin = Field("unknown", description="Where the box came from.")
    cutout: bool = Field(False, description="The product stands on transparency.")
    background: Colour | None = Field(None, description="The mean colour of a plain or graded background.")
    outline: Colour | None = Field(None, description="The mean colour just inside a cut-out's edge.")
    bleeds: tuple[Side, ...] = Field((), description="Where a cut-out or plain picture cuts its product off.")
    inside: Region = Field(WHOLE, description="The picture without a border that was drawn around it.")

    def focused(self, focus: Region | None) -> Subject:
        """This, with the box that a request gave, if it gave one."""
        return self.model_copy(update={"box": focus, "origin": "focus"}) if focus else self
