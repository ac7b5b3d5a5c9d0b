"""Motion as data: tracks of eased values, and the pose that they give a box at any time."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, NamedTuple

from cutline.media.rendering.geometry import Box, clamp
from cutline.media.rendering.templates.schema import Effect, Keyframe
from cutline.media.rendering.templates.values import measure

EASES: dict[str, Callable[[float], float]] = {
    "linear": lambda way: way,
    "in_cubic": lambda way: way**3,
    "out_cubic": lambda way: 1 - (1 - way) ** 3,
    "in_out_cubic": lambda way: 4 * way**3 if way < 0.5 else 1 - 4 * (1 - way) ** 3,
    "out_quint": lambda way: 1 - (1 - way) ** 5,
    "out_back": lambda way: 1 + 2.7 * (way - 1) ** 3 + 1.7 * (way - 1) ** 2,
}
_AT_REST = {"x": 0, "y": 0, "scale": 1, "rotation": 0, "opacity": 1, "mask": 1, "confined": 0}
# Where each entrance starts from, and its usual ease.
_EFFECTS: dict[str, tuple[dict[str, float], str]] = {
    "fade": ({"opacity": 0}, "out_cubic"),
    "rise": ({"opacity": 0, "y": 48}, "out_cubic"),
    "drop": ({"opacity": 0, "y": -48}, "out_cubic"),
    "slide": ({"opacity": 0, "x": 160}, "out_quint"),
    "unmask": ({"confined": 1, "y": 1}, "out_quint"),
    "wipe": ({"mask": 0}, "out_cubic"),
    "pop": ({"opacity": 0, "scale": 0.6}, "out_back"),
    "land": ({"opacity": 0, "scale": 1.35}, "out_quint"),
}


class Key(NamedTuple):
    time: float
    value: float
    ease: str = "linear"  # Of the way to this key.


@dataclass(frozen=True)
class Track:
    """One property over time. It scales, turns and masks around the box *about*, which may be a group's."""

    name: str
    keys: tuple[Key, ...]
    about: Box
    mirrored: bool = False
    purpose: Literal["keyframes", "entrance", "exit"] = "keyframes"

    def value(self, time: float) -> float:
        for before, after in pairwise(self.keys):
            if before.time < time < after.time:
                way = EASES[after.ease]((time - before.time) / (after.time - before.time))
                return before.value + (after.value - before.value) * way
        return next((key.value for key in reversed(self.keys) if key.time <= time), self.keys[0].value)

    def moves(self) -> list[tuple[float, float]]:
        return [(a.time, b.time) for a, b in pairwise(self.keys) if a.value != b.value]


class Pose(NamedTuple):
    box: Box
    opacity: float = 1
    rotation: float = 0
    clip: Box | None = None

    @property
    def bounds(self) -> Box:
        """The upright box around it, however it is turned."""
        if not self.rotation:
            return self.box
        cos, sin = (abs(part(math.radians(self.rotation))) for part in (math.cos, math.sin))
        _, _, width, height = self.box
        return self.box.centred(width * cos + height * sin, width * sin + height * cos)


def pose(box: Box, tracks: Sequence[Track], time: float) -> Pose:
    """*tracks* run from the element's own to those of the outermost group."""
    opacity, rotation, clip = 1.0, 0.0, None
    for track in tracks:
        value, about = track.value(time), track.about
        if value == _AT_REST[track.name]:
            continue
        if track.name == "opacity":
            opacity *= clamp(value, 0, 1)
        elif track.name == "rotation":
            turn = complex(math.cos(math.radians(value)), math.sin(math.radians(value))) - 1
            shift = (complex(*box.centre) - complex(*about.centre)) * turn
            box, rotation = box.moved(shift.real, shift.imag), rotation + value
        elif track.name in ("mask", "confined"):
            shown = clamp(value, 0, 1) if track.name == "mask" else 1
            part = about.part(Box((1 - shown) * track.mirrored, 0, shown, 1))
            clip = part.cut_to(clip or part)
        elif track.name == "scale":
            box, clip = box.scaled(max(value, 0), about.centre), clip and clip.scaled(value, about.centre)
        else:
            right, down = (value, 0.0) if track.name == "x" else (0.0, value)
            box, clip = box.moved(right, down), clip and clip.moved(right, down)
    return Pose(box, opacity, rotation, clip)


@dataclass(frozen=True, kw_only=True)
class Timing:
    """When an element shows, and how to read a template's times and distances for it."""

    start: float
    end: float
    frame: Box
    unit: float
    mirrored: bool
    entrances: bool = True

    @property
    def haste(self) -> float:
        """In a short scene, effects take less time."""
        return min((self.end - self.start) / 1.5, 1)

    def begins(self, effect: Effect | None, part: int = 0, parts: int = 1) -> float:
        if not effect or not self.entrances:
            return self.start
        stagger = min(effect.stagger, max(0.6, effect.stagger) / parts)
        return self.start + (effect.delay + part * stagger) * self.haste

    def ends(self, effect: Effect | None) -> float:
        return self.end - (effect.delay * self.haste if effect else 0)

    def enter(self, effect: Effect | None, box: Box, part: int = 0, parts: int = 1) -> list[Track]:
        if not effect or not self.entrances:
            return []
        start = self.begins(effect, part, parts)
        return self._effect(effect, box, start, start + effect.seconds * self.haste)

    def leave(self, effect: Effect | None, box: Box) -> list[Track]:
        if not effect:
            return []
        end = self.ends(effect)
        tracks = self._effect(effect, box, end, end - effect.seconds * self.haste)
        return [
            replace(track, keys=(track.keys[1], track.keys[0]._replace(ease=effect.ease or "in_cubic")))
            for track in tracks
        ]

    def keyframes(self, keyframes: Sequence[Keyframe], box: Box) -> list[Track]:
        wholes = {"x": self.frame.width, "y": self.frame.height}
        tracks = []
        for name in ("mask", "scale", "rotation", "x", "y", "opacity"):
            sign = -1 if self.mirrored and name in ("x", "rotation") else 1
            keys = [
                Key(
                    self.start + measure(one.at, self.end - self.start, 1),
                    sign * (measure(value, wholes[name], self.unit) if name in wholes else value),
                    one.ease,
                )
                for one in keyframes
                if (value := getattr(one, name)) is not None
            ]
            if keys:
                tracks.append(Track(name, tuple(sorted(keys, key=lambda key: key.time)), box, self.mirrored))
        return tracks

    def _effect(self, effect: Effect, box: Box, away: float, home: float) -> list[Track]:
        starts, usual = _EFFECTS[effect.type]
        reach = box.height if effect.type == "unmask" else self.unit
        scales = {"x": -reach if self.mirrored else reach, "y": reach}
        return [
            Track(
                name,
                (
                    Key(away, value * scales.get(name, 1)),
                    Key(home, _AT_REST[name], effect.ease or usual),
                ),
                box,
                self.mirrored,
                "entrance" if away < home else "exit",
            )
            # Moved first, so that what confines it stays put.
            for name, value in sorted(starts.items(), key=lambda pair: pair[0] == "confined")
        ]
