"""Puts the paced scenes on frames, each with the transition that brings it in."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cutline.media.rendering.design import Design
from cutline.media.rendering.pacing import LONGEST_TRANSITION, Beat
from cutline.media.rendering.storyboard import CUT, Arrival
from cutline.media.rendering.templates.schema import (
    every_element,
)

_USUAL_EASES = {"fade": "linear", "push": "in_out_cubic", "wipe": "in_out_cubic", "zoom": "out_cubic"}


@dataclass(frozen=True, kw_only=True)
class Cue:
    """One scene of the video. A beat has several if its words label several pictures."""

    beat: Beat
    picture: int
    turn: int
    start: float
    end: float
    until: float  # It stays in view while the next one comes in.
    arrival: Arrival = CUT


def cue_scenes(design: Design, beats: Sequence[Beat]) -> list[Cue]:
    def on_frame(time: float) -> float:
        return round(time * design.preset.fps) / design.preset.fps

    cues: list[Cue] = []
    for beat in beats:
        step = (beat.end - beat.start) / len(beat.item.pictures)
        times = [on_frame(beat.start + step * number) for number in range(len(beat.item.pictures) + 1)]
        beat = replace(beat, start=times[0], end=times[-1])
        for picture, start, end in zip(beat.item.pictures, times, times[1:], strict=False):
            turn = cues[-1].turn + 1 if cues and cues[-1].beat.scene is beat.scene else 0
            cue = Cue(beat=beat, picture=picture, turn=turn, start=start, end=end, until=end)
            if cues:
                cue = replace(cue, arrival=_arrival(design, cues[-1], cue))
                cues[-1] = replace(cues[-1], until=start + cue.arrival.seconds)
            cues.append(cue)
    return cues


def _arrival(design: Design, before: Cue, cue: Cue) -> Arrival:
    transitions = cue.beat.scene.transition
    transition = transitions[cue.turn % len(transitions)]
    seconds = min(
        transition.seconds, LONGEST_TRANSITION * min(cue.end - cue.start, before.end - before.start)
    )
    if transition.type == "cut" or seconds * design.preset.fps < 1 or stays(design, before, cue):
        return CUT
    flipped = {"left": "right", "right": "left"} if design.mirrored else {}
    return Arrival(
        type=transition.type,
        seconds=seconds,
        ease=transition.ease or _USUAL_EASES[transition.type],
        direction=flipped.get(transition.direction, transition.direction),
    )


def stays(design: Design, before: Cue, cue: Cue) -> bool:
    """Whether only the words change, because the picture is the same and the scene holds its layout."""
    scene = cue.beat.scene
    return (
        (before.beat.scene, before.picture) == (scene, cue.picture)
        and len(scene.background) == 1
        and any(element.hold for element in every_element(scene.elements, design.room.shape))
    )
