"""Resolves a template into a storyboard: places each scene's blocks, frames its pictures, times it all."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from cutline.base.errors import InvalidInput
from cutline.media.rendering import room
from cutline.media.rendering.blocks import Measurer, Node
from cutline.media.rendering.colours import NEAR_BLACK, WHITE, Colour
from cutline.media.rendering.design import Design
from cutline.media.rendering.framing import Framer, free_part
from cutline.media.rendering.geometry import Box, between, even
from cutline.media.rendering.lettering import TextStyle
from cutline.media.rendering.motion import Timing, Track
from cutline.media.rendering.pacing import LONGEST_TRANSITION, Beat
from cutline.media.rendering.pieces import split_words
from cutline.media.rendering.storyboard import Arrival, Layer, Paint, Part, Picture, Scene, Storyboard, Words
from cutline.media.rendering.templates.schema import AnyElement, Group, Logo, Media, Price, Text, every_element
from cutline.media.rendering.templates.values import measure

MAX_FRAMES_OF_AREA = 8  # What the layers of one scene may cover, in all.
_LOWEST = 0.88  # Of the frame: how far down a product may reach into a deep bottom zone.
_USUAL_EASES = {"fade": "linear", "push": "in_out_cubic", "wipe": "in_out_cubic", "zoom": "out_cubic"}


@dataclass(frozen=True, kw_only=True)
class _Cue:
    """One scene of the video. A beat has several if its words label several pictures."""

    beat: Beat
    picture: int
    turn: int
    start: float
    end: float
    until: float  # It stays in view while the next one comes in.
    arrival: Arrival = Arrival()


def compose(design: Design, beats: Sequence[Beat]) -> Storyboard:
    """Raises InvalidInput if the disclaimer does not fit, or a scene would cost too much to draw."""
    notice = _disclaimer(design)
    scenes: list[Scene] = []
    for _, run in groupby(_cues(design, beats), lambda cue: id(cue.beat.scene)):
        scenes += _Run(design, list(run), notice[0].box if notice else None).scenes()
    preset = design.preset
    return Storyboard(width=preset.width, height=preset.height, fps=preset.fps, scenes=tuple(scenes), notice=notice)


def _cues(design: Design, beats: Sequence[Beat]) -> list[_Cue]:
    def on_frame(time: float) -> float:
        return round(time * design.preset.fps) / design.preset.fps

    cues: list[_Cue] = []
    for beat in beats:
        step = (beat.end - beat.start) / len(beat.item.pictures)
        times = [on_frame(beat.start + step * number) for number in range(len(beat.item.pictures) + 1)]
        beat = replace(beat, start=times[0], end=times[-1])
        for picture, start, end in zip(beat.item.pictures, times, times[1:], strict=False):
            turn = cues[-1].turn + 1 if cues and cues[-1].beat.scene is beat.scene else 0
            cue = _Cue(beat=beat, picture=picture, turn=turn, start=start, end=end, until=end)
            if cues:
                cue = replace(cue, arrival=_arrival(design, cues[-1], cue))
                cues[-1] = replace(cues[-1], until=start + cue.arrival.seconds)
            cues.append(cue)
    return cues


def _arrival(design: Design, before: _Cue, cue: _Cue) -> Arrival:
    transitions = cue.beat.scene.transition
    # The video's first scene has no transition to take its turn.
    transition = transitions[cue.turn % len(transitions)]
    seconds = min(transition.seconds, LONGEST_TRANSITION * min(cue.end - cue.start, before.end - before.start))
    if transition.type == "cut" or seconds * design.preset.fps < 1 or _stays(design, before, cue):
        return Arrival()
    flipped = {"left": "right", "right": "left"} if design.mirrored else {}
    return Arrival(
        type=transition.type,
        seconds=seconds,
        ease=transition.ease or _USUAL_EASES[transition.type],
        direction=flipped.get(transition.direction, transition.direction),
    )


def _stays(design: Design, before: _Cue, cue: _Cue) -> bool:
    """Whether only the words change, because the picture is the same and the scene holds its layout."""
    scene = cue.beat.scene
    return (
        (before.beat.scene, before.picture) == (scene, cue.picture)
        and len(scene.background) == 1
        and any(element.hold for element in every_element(scene.elements, design.room.shape))
    )


def _disclaimer(design: Design) -> tuple[Layer, ...]:
    """On a solid plate, so that nothing behind it, not even a transition, can make it hard to read."""
    if not (text := design.promo.shown_disclaimer):
        return ()
    safe, unit = design.room.safe, design.room.unit
    padding = room.DISCLAIMER_PADDING * unit
    width = safe.width - 4 * padding
    for size in room.DISCLAIMER_SIZES:
        style = TextStyle(size=size * unit, colour=WHITE, weight=500, lines=40, leading=1.22)
        image, lettering = design.letter(text, style, width)
        if not image or image.height < 0.14 * safe.height:
            break
    if lettering.dropped or not image:
        raise room.disclaimer_refusal(design.preset, f"no font has {lettering.dropped or text!r}")
    if lettering.cut or not lettering.legible or image.height > 1.5 * room.DISCLAIMER_SHARE * safe.height:
        raise room.disclaimer_refusal(design.preset, "in this font, about half of it would")
    height = image.height + 2 * padding
    plate = Box(safe.x, safe.y if design.room.words_above else safe.bottom - height, safe.width, height)
    box = plate.centred(*image.size)
    if lettering.lines > 1:
        box = box._replace(x=plate.right - 2 * padding - box.width if design.mirrored else plate.x + 2 * padding)
    words = Words(role="disclaimer", lettering=lettering, style=style, width=width)
    return (
        Layer(content=Paint(colour=NEAR_BLACK, radius=padding), box=plate.snapped()),
        Layer(content=words, box=box._replace(x=even(box.x), y=even(box.y))),
    )


class _Run:
    """The consecutive scenes that one scene of the template makes."""

    def __init__(self, design: Design, cues: Sequence[_Cue], notice: Box | None) -> None:
        self._design, self._cues, self._scene = design, cues, cues[0].beat.scene
        self._frame, self._unit, safe = design.room.frame, design.room.unit, design.room.safe
        self._elements = [element.shaped(design.room.shape) for element in self._scene.elements]
        self._points = list(dict.fromkeys(cue.beat.item.text for cue in cues))
        self._taken = [notice.grown(20 * self._unit)] if notice else []
        for box in self._taken:
            top, bottom = (box.bottom, safe.bottom) if design.room.words_above else (safe.y, box.y)
            safe = between(safe.x, top, safe.right, bottom)
        self._safe = safe
        self._clearest: dict[int, str] = {}

    def scenes(self) -> Iterator[Scene]:
        for cue in self._cues:
            self._design.pause()
            ground, blocks = self._blocks(cue)
            words = [box for _, node, box in blocks if node.has_words or any(n.changes for n in node.walk())]
            last_media = max((n for n, node, _ in blocks if any(isinstance(one.content, Media) for one in node.walk())), default=-1)
            layers = []
            for number, node, box in blocks:
                holds = self._elements[number].hold
                held = holds or (len(cue.beat.item.pictures) > 1 and number > last_media)
                emitter = _Emitter(self, cue, ground, words)
                timing = self._timing(self._cues if holds else None, cue)
                layers += [replace(one, block=number, held=held) for one in emitter.emit(node, box, timing, ())]
            if sum(layer.box.area * _largest(layer) ** 2 for layer in layers) > MAX_FRAMES_OF_AREA * self._frame.area:
                raise InvalidInput(
                    f"A scene of the template {self._design.template.name} costs too much to draw: wanted "
                    f"elements that cover the frame at most {MAX_FRAMES_OF_AREA} times.",
                    code="invalid_template",
                )
            same_words = cue.start > cue.beat.start or any(element.hold for element in self._elements)
            yield Scene(
                start=cue.start,
                end=cue.end,
                background=ground,
                layers=tuple(sorted(layers, key=lambda layer: layer.held)),
                arrival=cue.arrival,
                continues=bool(cue.turn) and same_words,
            )

    def _timing(self, cues: Sequence[_Cue] | None, cue: _Cue) -> Timing:
        start, end = (cues[0].start, cues[-1].end) if cues else (cue.beat.start, cue.beat.end)
        return Timing(
            start=start,
            end=end,
            frame=self._frame,
            unit=self._unit,
            mirrored=self._design.mirrored,
            entrances=bool(start) or not self._scene.poster,
        )

    def _blocks(self, cue: _Cue) -> tuple[Colour, list[tuple[int, Node, Box]]]:
        design, values = self._design, cue.beat.values(self._design.words.values)
        by = Measurer(design=design, values=values, palette=design.theme.palette(design.theme.background))
        ground = by.colour(self._scene.background[cue.beat.turn % len(self._scene.background)])
        by = replace(by, palette=design.theme.palette(ground))
        blocks = []
        for number, element in enumerate(self._elements):
            inside = every_element([element], design.room.shape)
            area = self._safe if any(isinstance(one, Text | Price | Logo) for one in inside) else self._frame
            if node := replace(by, points=self._points if element.hold else ()).fit(element, area):
                place = self._clear_place(number, node) if element.place == "clear" else element.place
                box = self._placed(node, place, area).moved(*self.offset(element))
                blocks.append((number, node, box.moved_into(area) if area is self._safe else box))
        return ground, blocks

    def offset(self, element: AnyElement) -> tuple[float, float]:
        right = measure(element.offset[0], self._frame.width, self._unit)
        return -right if self._design.mirrored else right, measure(element.offset[1], self._frame.height, self._unit)

    def _placed(self, node: Node, place: str, area: Box) -> Box:
        box = area.centred(node.width, node.height)._replace(x=(self._frame.width - node.width) / 2)
        if "left" in place or "right" in place:
            box = box._replace(x=area.x if ("left" in place) != self._design.mirrored else area.right - box.width)
        if "top" in place or "bottom" in place:
            box = box._replace(y=area.y if "top" in place else area.bottom - box.height)
        return box.moved_into(area)

    def _clear_place(self, number: int, node: Node) -> str:
        """Chosen once for the run, so that the block does not jump about."""
        if number not in self._clearest:
            edges = ["top"] if self._design.room.words_above else ["bottom", "top"]
            covers = [one for one in self._elements if isinstance(one, Media) and one.fit == "cover"]
            shape = self._design.room.shape
            sides = {"tall": [""], "square": ["_left"], "wide": ["_left", "_right"]}[shape] if covers else [""]

            def hidden(place: str) -> float:
                box, total = self._placed(node, place, self._safe), 0.0
                for cue in self._cues if covers else ():
                    layer = self.framer(covers[0], cue, self._frame, [box], NEAR_BLACK).layers()[-1]
                    if isinstance(layer.content, Picture) and layer.content.product:
                        product = layer.box.part(layer.content.product)
                        # A face is more often at the top.
                        total += product.cut_to(box).area / product.area * (2 if "top" in place else 1)
                return round(total / len(self._cues), 2)

            self._clearest[number] = min((edge + side for edge in edges for side in sides), key=hidden)
        return self._clearest[number]

    def framer(self, element: Media, cue: _Cue, window: Box, words: Sequence[Box], ground: Colour) -> Framer:
        design, frame = self._design, self._frame
        number = {"item": cue.picture, "first": 0, "last": len(design.sources) - 1}[element.source]
        # Where only the words change, the picture goes on moving.
        same = [cue]
        for others, side in ((self._cues[cue.turn + 1 :], -1), (self._cues[: cue.turn][::-1], 0)):
            for other in others:
                if not _stays(design, other, cue):
                    break
                same.insert(len(same) * -side, other)
        safe, taken = design.room.safe, [*self._taken, *(box.grown(element.margin * self._unit) for box in words)]
        # A zone at one side only need not push the picture off the middle.
        edge = min(safe.x, frame.right - safe.right)
        lowest = max(safe.bottom, _LOWEST * frame.height * design.room.words_above)
        area = between(edge, safe.y, frame.right - edge, lowest) if window == frame else window
        roomy = free_part(area, [box for box in taken if not box.contains(window)])
        stage = roomy._replace(height=max(min(roomy.bottom, safe.bottom) - roomy.y, 0.3 * roomy.height))
        return Framer(
            element=element,
            number=number,
            source=design.sources[number],
            frame=frame,
            window=window,
            stage=stage if window == frame else roomy,
            roomy=roomy,
            unit=self._unit,
            ground=ground,
            mat=design.theme.mat,
            start=same[0].start,
            end=same[-1].until,
            turn=same[0].turn,
            repeat=cue.beat.item.repeat if len(same) == 1 and cue.start == cue.beat.start else 0,
        )


def _largest(layer: Layer) -> float:
    return math.prod(max(1, *(key.value for key in one.keys)) for one in layer.tracks if one.name == "scale")


@dataclass(frozen=True)
class _Emitter:
    """Turns a placed block into layers."""

    run: _Run
    cue: _Cue
    ground: Colour
    words: Sequence[Box]

    def emit(self, node: Node, box: Box, timing: Timing, outer: tuple[Track, ...], span: tuple[float, float] = (0, math.inf)) -> Iterator[Layer]:
        if node.changes:
            timing, span = self.run._timing(None, self.cue), (self.cue.beat.start, self.cue.beat.end)
        element, content = node.element, node.content
        enter, leave = (element.enter, element.exit) if element else (None, None)
        if node.element and leave and span[1] >= self.run._cues[-1].end and span[1] != math.inf:
            leave, span = None, (span[0], math.inf)  # The last selling point stays to the end of its run.
        in_parts = isinstance(content, Words) and enter and enter.by in ("line", "word")
        by_child = enter if isinstance(element, Group) and enter and enter.by != "all" else None
        box = box._replace(x=even(box.x), y=even(box.y)) if content else box
        tracks = (
            *timing.enter(None if in_parts or by_child else enter, box),
            *timing.leave(leave, box),
            *timing.keyframes(element.keyframes if element else (), box),
            *outer,
        )
        span = max(span[0], timing.begins(enter)), min(span[1], timing.ends(leave) if leave else math.inf)
        if isinstance(content, Media):
            for layer in self.run.framer(content, self.cue, box.snapped(), self.words, self.ground).layers():
                yield replace(layer, tracks=tracks, start=span[0], end=span[1])
        elif content:
            parts = self._parts(content, box, timing, element) if in_parts and isinstance(content, Words) else ()
            yield Layer(content=content, box=box, tracks=tracks, parts=parts, start=span[0], end=span[1])
        for number, (child, x, y) in enumerate(node.children):
            x = node.width - x - child.width if timing.mirrored else x
            inner = Box(box.x + x, box.y + y, child.width, child.height)
            if child.element and not isinstance(element, Price):
                inner = inner.moved(*self.run.offset(child.element))
                inner = inner.moved_into(self.run._safe) if child.has_words else inner
            own = timing.enter(by_child, inner, number, len(node.children))
            begins = max(span[0], timing.begins(by_child, number, len(node.children)))
            yield from self.emit(child, inner, timing, (*own, *tracks), (begins, span[1]))

    def _parts(self, words: Words, box: Box, timing: Timing, element: AnyElement | None) -> tuple[Part, ...]:
        effect = element.enter if element else None
        image, lettering = self.run._design.letter(words.lettering.asked, words.style, words.width)
        if not (image and effect and timing.entrances):
            return ()
        pieces = [piece.moved(box.x, box.y) for piece in split_words(image, lettering, by=effect.by)]
        return tuple(
            Part(piece, tuple(timing.enter(effect, piece, number, len(pieces))))
            for number, piece in enumerate(pieces)
        )
