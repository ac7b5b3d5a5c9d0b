"""A video as layers that come and go, and the drawing of any moment of it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from cutline.media.rendering.geometry import Box
from cutline.media.rendering.sprites import Planes, Sprite, draw


@dataclass(frozen=True, kw_only=True)
class Span:
    """When something shows, in seconds. Its fades lie inside that time."""

    start: float = 0
    end: float = math.inf
    fade_in: float = 0
    fade_out: float = 0

    def arrived(self, time: float) -> float:
        """How far the entrance has come, from 0 to 1."""
        return min((time - self.start) / self.fade_in, 1) if self.fade_in else 1

    def remaining(self, time: float) -> float:
        """How much the exit has left, from 1 to 0."""
        return min((self.end - time) / self.fade_out, 1) if self.fade_out else 1


@dataclass(frozen=True, kw_only=True)
class Layer:
    """One sprite and its motion. `paint` is called when the layer first shows."""

    paint: Callable[[], Sprite]
    box: Box
    span: Span = Span()
    zoom: tuple[float, float] = (1, 1)  # The box's scale at the start and at the end.
    slide: tuple[float, float] = (0, 0)  # It enters from this offset, and leaves to the opposite one.
    fills_frame: bool = False

    def opacity(self, time: float) -> float:
        return min(self.span.arrived(time), self.span.remaining(time))

    def rests(self, time: float) -> bool:
        """Whether it looks the same as at any other time between its fades."""
        return self.zoom[0] == self.zoom[1] and self.opacity(time) == 1

    def box_at(self, time: float) -> Box:
        elapsed = (time - self.span.start) / (self.span.end - self.span.start)
        away = (1 - self.span.arrived(time)) ** 3 - (1 - self.span.remaining(time)) ** 2
        scale = self.zoom[0] + (self.zoom[1] - self.zoom[0]) * elapsed
        return self.box.scaled(scale).moved(self.slide[0] * away, self.slide[1] * away)


@dataclass(frozen=True, kw_only=True)
class Change:
    """A time in which a layer comes or goes. An *even* one is a plain crossfade of the whole frame."""

    start: float
    end: float
    even: bool


@dataclass(frozen=True, kw_only=True)
class Timeline:
    """Layers from back to front, and the time at which each scene is best seen."""

    layers: Sequence[Layer]
    highlights: Sequence[float]

    def changes(self) -> Iterator[Change]:
        for layer in self.layers:
            span = layer.span
            if span.fade_in:
                yield Change(start=span.start, end=span.start + span.fade_in, even=layer.fills_frame)
            if span.fade_out:
                yield Change(start=span.end - span.fade_out, end=span.end, even=False)


class Painter:
    """Draws a timeline's frames, holding only the sprites that the latest one needed."""

    def __init__(self, timeline: Timeline, pause: Callable[[], None]) -> None:
        """*pause* is called after each slow step, and raises to stop the work."""
        self._layers = timeline.layers
        self._pause = pause
        self._sprites: dict[int, Sprite] = {}
        self._resting: list[int] = []
        self._base: Planes = ()

    def draw(self, frame: Planes, time: float) -> None:
        """Overwrite *frame* with the picture at *time*."""
        visible = self._visible(time)
        self._sprites = {index: sprite for index, sprite in self._sprites.items() if index in visible}
        # The layers at the back that are at rest are drawn once, and copied from then on.
        resting = list(takewhile(lambda index: visible[index].rests(time), visible))
        if resting != self._resting:
            self._draw_layers(frame, resting, time)
            self._resting, self._base = resting, tuple(plane.copy() for plane in frame)
        elif resting:
            for plane, base in zip(frame, self._base, strict=True):
                plane[:] = base
        self._draw_layers(frame, list(visible)[len(resting) :], time)

    def _draw_layers(self, frame: Planes, indexes: list[int], time: float) -> None:
        for index in indexes:
            layer = self._layers[index]
            if index not in self._sprites:
                self._sprites[index] = layer.paint()
                self._pause()
            draw(frame, self._sprites[index], layer.box_at(time), layer.opacity(time))

    def _visible(self, time: float) -> dict[int, Layer]:
        visible: dict[int, Layer] = {}
        for index, layer in enumerate(self._layers):
            if layer.span.start <= time < layer.span.end and (opacity := layer.opacity(time)) > 0:
                if layer.fills_frame and opacity == 1:
                    visible.clear()
                visible[index] = layer
        return visible
