"""Turns a template's list of layers into a timeline for one request."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from PIL import Image

from cutline.media.rendering import pictures
from cutline.media.rendering.arrangement import arrange
from cutline.media.rendering.artwork import rounded, row, with_shadow
from cutline.media.rendering.colours import mix
from cutline.media.rendering.design import Design
from cutline.media.rendering.geometry import Box
from cutline.media.rendering.sprites import OVERSAMPLE, Sprite, moving_sprite, sprite_size, still_sprite
from cutline.media.rendering.timeline import Layer, Span, Timeline
from cutline.media.rendering.wording import END_CARD_SECONDS

MAX_DOTS = 12
_TEXT_FADE_SECONDS = 0.3
_FULL_ZOOM_SECONDS = 1.5  # Shorter scenes zoom less, or they would lurch.
_SHADOW = 56
_CORNER = 34


def build_timeline(design: Design) -> Timeline:
    """Lay out the video. Text is set now; each picture is read when its scene begins."""
    board = _Storyboard(design)
    layers = [layer for name in design.template.layers for layer in _LAYERS[name](board)]
    highlights = [(scene.start + scene.end) / 2 for scene in board.scenes]
    return Timeline(layers=layers, highlights=highlights + [design.promo.seconds] * design.words.end_card)


class _Storyboard:
    def __init__(self, design: Design) -> None:
        self._design = design
        self._placed = arrange(design)
        self._size = (design.preset.width, design.preset.height)
        self._seconds = design.promo.seconds - END_CARD_SECONDS * design.words.end_card
        count = len(design.pictures)
        self._fade = min(design.template.transition_seconds, 0.4 * self._seconds / count)
        step = (self._seconds - self._fade * (not design.words.end_card)) / count
        self._zoom = 1 + design.template.zoom * min((step + self._fade) / _FULL_ZOOM_SECONDS, 1)
        # Each scene fades in over the end of the one before.
        self.scenes = [
            Span(start=n * step, end=(n + 1) * step + self._fade, fade_in=self._fade * (n > 0))
            for n in range(count)
        ]

    def _still(self, image: Image.Image, x: float, y: float, span: Span) -> Layer:
        return Layer(paint=partial(still_sprite, image), box=Box(x, y, *image.size), span=span)

    def _backdrop(self, paint: Callable[[], Image.Image], span: Span) -> Layer:
        return Layer(paint=lambda: still_sprite(paint()), box=self._design.frame, span=span, fills_frame=True)

    def shapes(self) -> Iterator[Layer]:
        """A flat colour, with two discs that run off the corners."""
        yield self._backdrop(self._paint_shapes, Span())

    def _paint_shapes(self) -> Image.Image:
        theme, frame = self._design.theme, self._design.frame
        canvas = Image.new("RGB", self._size, theme.background)
        side = min(frame.width, frame.height)
        mirrored = bool(self._placed.caption and self._placed.caption.mirrored)
        for across, down, diameter in ((0.92, 0.1, 1.0), (0.02, 0.98, 0.62)):
            disc = rounded((diameter * side,) * 2, math.inf, theme.shape)
            x = (1 - across if mirrored else across) * frame.width - disc.width / 2
            canvas.paste(disc, (round(x), round(down * frame.height - disc.height / 2)), disc)
        return canvas

    def ambience(self) -> Iterator[Layer]:
        """A haze of each picture's colours."""
        for path, scene in zip(self._design.pictures, self.scenes, strict=True):
            yield self._backdrop(partial(self._paint_ambience, path), scene)

    def _paint_ambience(self, path: Path) -> Image.Image:
        return pictures.ambience(pictures.read_thumbnail(path), self._design.theme.background, self._size)

    def cover_pictures(self) -> Iterator[Layer]:
        """Each picture fills the frame and zooms in."""
        for path, scene in zip(self._design.pictures, self.scenes, strict=True):
            paint = partial(self._paint_cover, path)
            width, height = pictures.read_size(path, trim=False)
            self._design.picture_scales.append(max(self._size[0] / width, self._size[1] / height))
            yield Layer(
                paint=paint, box=self._design.frame, span=scene, zoom=(1, self._zoom), fills_frame=True
            )

    def _paint_cover(self, path: Path) -> Sprite:
        design = self._design
        picture = pictures.cover_crop(pictures.read_picture(path), design.frame.width / design.frame.height)
        design.pause()
        if picture.mode == "RGBA":
            picture = pictures.flattened(picture, design.theme.mat)
        return moving_sprite(picture, design.frame.scaled(self._zoom))

    def whole_pictures(self) -> Iterator[Layer]:
        """Each picture stands whole on the stage, growing or shrinking from the size of the one before."""
        design, caption = self._design, self._placed.caption
        slide = design.template.slide * design.unit * (-1 if caption and caption.mirrored else 1)
        for number, (path, scene) in enumerate(zip(design.pictures, self.scenes, strict=True)):
            last = scene is self.scenes[-1]
            width, height = pictures.read_size(path, trim=True)
            design.picture_scales.append(self._placed.stage.holding(width / height).width / width)
            design.pause()
            span = replace(scene, fade_out=0 if last else 0.8 * self._fade)
            if not last:
                span = replace(span, end=scene.end - 0.2 * self._fade)
            yield Layer(
                paint=partial(self._paint_whole, path),
                box=self._placed.stage.grown(_SHADOW * design.unit),
                span=span,
                zoom=(1, 1 / self._zoom) if number % 2 else (1 / self._zoom, 1),
                slide=(slide, 0),
            )

    def _paint_whole(self, path: Path) -> Sprite:
        design = self._design
        scale, stage = OVERSAMPLE * design.unit, self._placed.stage.scaled(OVERSAMPLE)
        picture = pictures.read_picture(path)
        design.pause()
        if picture.mode == "RGB":
            art = pictures.fitted(picture, stage.width, stage.height)
        elif design.template.tone == "dark":
            card = stage.holding(min(max(picture.width / picture.height, 0.75), 1.5))
            cutout = pictures.fitted(pictures.trimmed(picture), 0.84 * card.width, 0.84 * card.height)
            art = pictures.centred_on(cutout, rounded((card.width, card.height), 0, design.theme.mat))
            art = art.convert("RGB")
        else:
            art = pictures.fitted(pictures.trimmed(picture), 0.96 * stage.width, 0.96 * stage.height)
        design.pause()
        if art.mode == "RGB":
            art = with_shadow(pictures.as_card(art, _CORNER * scale), round(_SHADOW * scale))
        box = self._placed.stage.grown(_SHADOW * design.unit)
        canvas = Image.new("RGBA", sprite_size(box))
        canvas.paste(art, ((canvas.width - art.width) // 2, (canvas.height - art.height) // 2))
        design.pause()
        return moving_sprite(canvas, box)

    def progress(self) -> Iterator[Layer]:
        """A dot for each picture, with the present one drawn long."""
        placed, theme, size = self._placed, self._design.theme, 12 * self._design.unit
        if not placed.caption or placed.dots_y is None or not 1 < len(self.scenes) <= MAX_DOTS:
            return
        dot = rounded((size, size), size, mix(theme.background, theme.text, 0.22))
        dash = rounded((3.6 * size, size), size, theme.highlight)
        for scene in self.scenes:
            dots = [dash if other is scene else dot for other in self.scenes]
            image = row(dots, size, mirrored=placed.caption.mirrored)
            span = scene if scene is self.scenes[-1] else replace(scene, fade_out=self._fade)
            yield self._still(image, placed.stage.centred(*image.size).x, placed.dots_y - size / 2, span)

    def caption(self) -> Iterator[Layer]:
        """Title and price show from the first frame, which shops use as the thumbnail."""
        caption, (x, y) = self._placed.caption, self._placed.corner
        # Feature lines come last, so that the pieces at rest need no redrawing while they fade.
        for piece in sorted(caption.pieces if caption else (), key=lambda piece: piece.feature is not None):
            layer = self._still(piece.image, x + piece.x, y + piece.y, Span())
            if piece.feature is not None:
                layer = replace(layer, span=self._feature_span(piece.feature))
            yield layer

    def _feature_span(self, number: int) -> Span:
        count = len(self._design.words.features)
        turn, fade_in = self._seconds / count, _TEXT_FADE_SECONDS * (number > 0)
        if self._design.style.place == "beside":  # There is room for a list.
            return Span()
        if number == count - 1:
            return Span(start=number * turn, fade_in=fade_in)
        return Span(
            start=number * turn, end=(number + 1) * turn, fade_in=fade_in, fade_out=_TEXT_FADE_SECONDS
        )

    def end_card(self) -> Iterator[Layer]:
        """The brand's last word, over everything else."""
        design = self._design
        if not design.words.end_card:
            return
        from cutline.media.rendering.caption import set_end_card

        safe, middle = design.safe, design.frame.width / 2
        width = min(2 * (middle - safe.x), 2 * (safe.right - middle), 1300 * design.unit)
        block = set_end_card(design, 0.92 * width, 0.9 * safe.height)
        span = Span(start=self._seconds, fade_in=self._fade)
        if "ambience" in design.template.layers:
            yield self._backdrop(partial(self._paint_ambience, design.pictures[0]), span)
        else:
            yield self._backdrop(self._paint_shapes, span)
        if block:
            arrival = Span(start=self._seconds + 0.8 * self._fade, fade_in=0.45)
            layer = self._still(block, middle - block.width / 2, safe.centred(*block.size).y, arrival)
            yield replace(layer, slide=(0, 0.04 * safe.height))


_LAYERS: dict[str, Callable[[_Storyboard], Iterator[Layer]]] = {
    "shapes": _Storyboard.shapes,
    "ambience": _Storyboard.ambience,
    "cover_pictures": _Storyboard.cover_pictures,
    "whole_pictures": _Storyboard.whole_pictures,
    "progress": _Storyboard.progress,
    "caption": _Storyboard.caption,
    "end_card": _Storyboard.end_card,
}
