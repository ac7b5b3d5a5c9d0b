"""What is known about the product in a picture. Importing this loads no media library."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from cutline.base.fit import Edges, Fit

Side = Literal["left", "top", "right", "bottom"]
Origin = Literal["focus", "transparency", "background", "model", "unknown"]
Colour = tuple[int, int, int]

FINDER_REVISION = 1  # Raise this when a change finds other boxes: cached ones are then found again.
SIDES: tuple[Side, ...] = ("left", "top", "right", "bottom")


class Region(BaseModel):
    """Part of the whole, upright picture, in shares of its width and height."""

    model_config = ConfigDict(frozen=True)

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def of(cls, *edges: float) -> Region:
        """Left, top, right and bottom, held to the picture and without digits that mean nothing."""
        left, top, right, bottom = (round(min(1.0, max(0.0, float(edge))), 4) for edge in edges)
        return cls(left=left, top=top, right=right, bottom=bottom)

    @property
    def edges(self) -> Edges:
        return self.left, self.top, self.right, self.bottom

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def within(self, part: Region) -> Region:
        """This in shares of *part*."""
        return Region.of(*((edge - start) / size for edge, start, size in self._against(part)))

    def out_of(self, part: Region) -> Region:
        """This, which is in shares of *part*, in shares of the whole."""
        return Region.of(*(start + edge * size for edge, start, size in self._against(part)))

    def _against(self, part: Region) -> Iterator[tuple[float, float, float]]:
        return zip(self.edges, (part.left, part.top) * 2, (part.width, part.height) * 2, strict=True)


WHOLE = Region(left=0, top=0, right=1, bottom=1)


class Subject(BaseModel):
    """The product in one picture."""

    model_config = ConfigDict(frozen=True)

    box: Region | None = Field(None, description="Holds all of the product. Null if that is unknown.")
    origin: Origin = Field("unknown", description="Where the box came from.")
    cutout: bool = Field(False, description="The product stands on transparency.")
    background: Colour | None = Field(None, description="The mean colour of a plain or graded background.")
    outline: Colour | None = Field(None, description="The mean colour just inside a cut-out's edge.")
    reach: Region | None = Field(None, description="Holds a cut-out together with its soft shadow.")
    bleeds: tuple[Side, ...] = Field((), description="Where a cut-out or plain picture cuts its product off.")
    inside: Region = Field(WHOLE, description="The picture without a border that was drawn around it.")

    @property
    def is_evident(self) -> bool:
        """Whether the picture tells its product without a model."""
        return self.cutout or self.background is not None

    def focused(self, focus: Region | None) -> Subject:
        """This, with the box that a request gave, if it gave one."""
        return self.model_copy(update={"box": focus, "origin": "focus"}) if focus else self

    def fitting(self, fit: Fit) -> Fit:
        """*fit*, made to keep the product and drop the border."""
        keep = self.reach if fit.crop and self.origin == "transparency" else self.box
        return fit.around(keep.edges if keep else None, inside=self.inside.edges)

    def fitted(self, fit: Fit, width: int, height: int) -> Subject:
        """This, in shares of the file that `fitting` *fit* makes of a picture of *width* by *height*."""
        (left, top, right, bottom), _ = self.fitting(fit).plan(width, height)
        part = Region(left=left / width, top=top / height, right=right / width, bottom=bottom / height)
        box = self.box and self.box.within(part)
        moved = {"box": box, "reach": self.reach and self.reach.within(part), "inside": WHOLE}
        is_kept = box and box.width and box.height  # A focus may lie on the border.
        return self.model_copy(update=moved if is_kept else moved | {"box": None, "origin": "unknown"})


class Finding(BaseModel):
    """A subject as it is cached. *model* is the one that was asked, if one was."""

    model_config = ConfigDict(frozen=True)

    subject: Subject
    revision: int = FINDER_REVISION
    model: str | None = None

    def holds_for(self, model: str | None, *, has_focus: bool = False) -> bool:
        """Whether looking again, with *model* at hand, would tell nothing else."""
        needs_no_model = has_focus or self.subject.is_evident
        return self.revision == FINDER_REVISION and (needs_no_model or self.model == model)


@dataclass(frozen=True, kw_only=True)
class Search:
    """A picture to look at, and the *name* that errors call it by. One with a focus needs no model."""

    source: Path
    name: str
    has_focus: bool = False
