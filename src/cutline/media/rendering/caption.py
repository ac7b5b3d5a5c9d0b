"""The block of brand mark, title, feature lines and price, and the end card's block."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

from PIL import Image

from cutline.media.rendering.artwork import column, on_plate, rounded, row, tick, with_shadow
from cutline.media.rendering.design import Design
from cutline.media.rendering.logos import logo_on
from cutline.media.rendering.shown import Lettering, Role
from cutline.media.rendering.text import TextStyle, reads_right_to_left

_SHRINK_STEP = 0.88
_PANEL_PADDING = 38
_PRICE_SHARE_OF_ROW = 0.46


@dataclass(frozen=True, kw_only=True)
class Piece:
    """One image of a caption, placed from the caption's corner."""

    image: Image.Image
    x: float
    y: float
    feature: int | None = None  # Which feature line this is; the other pieces always show.


@dataclass(frozen=True, kw_only=True)
class Caption:
    pieces: Sequence[Piece]
    width: float
    height: float
    mirrored: bool  # For right-to-left text.


def set_caption(design: Design, width: float, height: float) -> Caption | None:
    """The caption at the largest size that fits the box, or None if it has nothing to show."""
    for step in count():
        setter = _Setter(design, design.unit * _SHRINK_STEP**step)
        caption = setter.caption(width)
        if not caption or caption.height <= height or step > 12:
            break
    design.letterings.extend(setter.letterings)
    design.logo_scales.extend(setter.logo_scales)
    return caption


def set_end_card(design: Design, width: float, height: float) -> Image.Image | None:
    """The end card's logo or name, title, button and website, at the largest size that fits the box."""
    for step in count():
        setter = _Setter(design, design.unit * _SHRINK_STEP**step)
        block = setter.end_card(width)
        if not block or block.height <= height or step > 12:
            break
    design.letterings.extend(setter.letterings)
    design.logo_scales.extend(setter.logo_scales)
    return block


class _Setter:
    """Sets the pieces at one scale."""

    def __init__(self, design: Design, unit: float) -> None:
        self._design, self._unit = design, unit
        self._words, self._theme, self._style = design.words, design.theme, design.style
        self.letterings: list[tuple[Role, Lettering]] = []
        self.logo_scales: list[float] = []
        self._centred = design.style.align == "center"
        self._mirrored = reads_right_to_left(self._words.title or " ".join(self._words.features))
        self._detail = TextStyle(size=self._style.detail_size * unit, colour=self._theme.muted)

    def _set(self, role: Role, text: str, style: TextStyle, width: float) -> Image.Image | None:
        image, lettering = self._design.typesetter.set(text, style, width)
        self.letterings.append((role, lettering))
        return image

    def _logo(self, logo: Image.Image, width: float, height: float) -> Image.Image:
        image = logo_on(logo, self._theme.background, width, height)
        self.logo_scales.append(min(image.width / logo.width, image.height / logo.height))
        return image

    def caption(self, width: float) -> Caption | None:
        padding = _PANEL_PADDING * self._unit if self._design.template.tone == "panel" else 0
        width -= 2 * padding
        if self._style.place == "row":
            pieces, width = self._as_row(width, hug=bool(padding))
        else:
            pieces = self._as_column(width, self._price(width, stacked=False))
        if not pieces:
            return None
        height = max(piece.y + piece.image.height for piece in pieces)
        if self._mirrored:
            pieces = [replace(piece, x=width - piece.x - piece.image.width) for piece in pieces]
        if padding:
            down = 0.8 * padding
            width, height = width + 2 * padding, height + 2 * down
            plate, margin = rounded((width, height), padding, self._theme.background), round(padding)
            panel = Piece(image=with_shadow(plate, margin), x=-margin, y=-margin)
            pieces = [panel, *(replace(piece, x=piece.x + padding, y=piece.y + down) for piece in pieces)]
        return Caption(pieces=pieces, width=width, height=height, mirrored=self._mirrored)

    def _as_row(self, width: float, *, hug: bool) -> tuple[list[Piece], float]:
        """The words at the start and the price at the end; with *hug*, no further apart than they need."""
        price = self._price(width * _PRICE_SHARE_OF_ROW, stacked=True)
        gap = 44 * self._unit
        pieces = self._as_column(width - (price.width + gap if price else 0), None)
        if hug or not pieces:
            ends = [piece.x + piece.image.width + (gap if price else 0) for piece in pieces]
            width = max(ends, default=0) + (price.width if price else 0)
        if price:
            spare = max((piece.y + piece.image.height for piece in pieces), default=0) - price.height
            pieces = [replace(piece, y=piece.y + max(-spare / 2, 0)) for piece in pieces]
            pieces.append(Piece(image=price, x=width - price.width, y=max(spare / 2, 0)))
        return pieces, width

    def _as_column(self, width: float, price: Image.Image | None) -> list[Piece]:
        size = self._detail.size
        features = self._features(width)
        # Each row: the gap above it, then the images that share it, by feature number.
        rows: list[tuple[float, dict[int | None, Image.Image | None]]] = [
            (0, {None: self._mark(width)}),
            (0.55 * size, {None: self._title(width)}),
        ]
        if self._style.place == "beside":
            rows += [((0.45 if n else 0.8) * size, {n: line}) for n, line in enumerate(features)]
        else:
            rows.append((0.45 * size, dict(enumerate(features))))
        rows.append(((1.1 if self._design.template.price == "pill" else 0.7) * size, {None: price}))
        pieces: list[Piece] = []
        y = 0.0
        for gap, images in rows:
            if present := {feature: image for feature, image in images.items() if image}:
                y += gap if pieces else 0
                for feature, image in present.items():
                    x = (width - image.width) / 2 if self._centred else 0
                    pieces.append(Piece(image=image, x=x, y=y, feature=feature))
                y += max(image.height for image in present.values())
        return pieces

    def _mark(self, width: float) -> Image.Image | None:
        if logo := self._design.logo:
            return self._logo(logo, 0.6 * width, 2.3 * self._detail.size)
        style = replace(self._detail, colour=self._theme.highlight, weight=700)
        return self._set("brand name", self._words.brand_name, style, width)

    def _title(self, width: float) -> Image.Image | None:
        style = TextStyle(
            size=self._style.title_size * self._unit,
            colour=self._theme.text,
            face=self._design.template.title_face,
            weight=self._design.template.title_weight,
            lines=self._style.title_lines,
            centred=self._centred,
        )
        return self._set("title", self._words.title, style, width)

    def _features(self, width: float) -> list[Image.Image | None]:
        size = self._detail.size
        style = replace(self._detail, lines=2, weight=600)
        lines = [self._set("feature", feature, style, width - 1.3 * size) for feature in self._words.features]
        mark = tick(0.85 * size, self._theme.highlight)
        return [line and row([mark, line], 0.4 * size, mirrored=self._mirrored) for line in lines]

    def _price(self, width: float, *, stacked: bool) -> Image.Image | None:
        size, theme = self._style.price_size * self._unit, self._theme
        old_style = TextStyle(size=0.66 * size, colour=theme.muted, weight=600, struck=True, whole=True)
        was = self._set("old price", self._words.was_price, old_style, width if stacked else 0.36 * width)
        if was and not stacked:
            width -= was.width + 0.4 * size
        if self._design.template.price == "pill":
            price = self._button("price", self._words.price, size, width)
        else:
            style = TextStyle(size=size, colour=theme.highlight, weight=600, whole=True)
            price = self._set("price", self._words.price, style, width)
        if not price:
            return None
        if stacked:
            return column([was, price], 0.12 * size)
        return row([price, was], 0.4 * size, mirrored=self._mirrored)

    def _button(self, role: Role, text: str, size: float, width: float) -> Image.Image | None:
        style = TextStyle(size=size, colour=self._theme.on_accent, weight=800, whole=True)
        label = self._set(role, text, style, width - 1.2 * size - 1)
        if not label:
            return None
        padding = (0.6 * size, max(0.86 * size - label.height / 2, 0))
        return on_plate(label, self._theme.accent, padding, label.height + size)

    def end_card(self, width: float) -> Image.Image | None:
        unit, theme, template = self._unit, self._theme, self._design.template
        if logo := self._design.logo:
            mark: Image.Image | None = self._logo(logo, min(width, 700 * unit), 300 * unit)
        else:
            name = TextStyle(size=120 * unit, colour=theme.text, lines=2, centred=True)
            name = replace(name, face=template.title_face, weight=template.title_weight)
            mark = self._set("brand name", self._words.brand_name, name, width)
        small = TextStyle(size=50 * unit, colour=theme.muted, weight=600, lines=2, centred=True)
        groups = [
            [mark, self._set("title", self._words.title, small, width)],
            [
                self._button("call to action", self._words.call_to_action, 64 * unit, width),
                self._set(
                    "website", self._words.website, replace(small, colour=theme.text, whole=True), width
                ),
            ],
        ]
        blocks = [column(group, 36 * unit) for group in groups if any(group)]
        return column(blocks, 96 * unit) if blocks else None
