"""Rectangles in a frame's pixels."""

from __future__ import annotations

from typing import NamedTuple


class Box(NamedTuple):
    """A rectangle whose edges may lie between pixels."""

    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    def centred(self, width: float, height: float) -> Box:
        """A box of the given size with the same centre."""
        return Box(self.x + (self.width - width) / 2, self.y + (self.height - height) / 2, width, height)

    def scaled(self, factor: float) -> Box:
        """This box, grown about its centre."""
        return self.centred(self.width * factor, self.height * factor)

    def grown(self, margin: float) -> Box:
        """This box with *margin* added on every side."""
        return self.centred(self.width + 2 * margin, self.height + 2 * margin)

    def moved(self, right: float, down: float) -> Box:
        return Box(self.x + right, self.y + down, self.width, self.height)

    def holding(self, aspect: float) -> Box:
        """The largest centred box inside this one whose width over height is *aspect*."""
        width = min(self.width, self.height * aspect)
        return self.centred(width, width / aspect)


def even(length: float) -> int:
    """The nearest even number: colour is stored for blocks of 2 by 2 pixels."""
    return 2 * round(length / 2)
