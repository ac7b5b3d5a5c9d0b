"""Scales, crops and moves a picture so that its product is large, whole and clear of the words."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cutline.media.rendering.colours import WHITE, Colour, Theme, contrast, mix, most_readable
from cutline.media.rendering.geometry import WHOLE, Box, between, clamp
from cutline.media.rendering.motion import Key, Track
from cutline.media.rendering.pictures import Source
from cutline.media.rendering.shown import MOST_ENLARGED
from cutline.media.rendering.storyboard import Layer, Paint, Picture
from cutline.media.rendering.templates.schema import Media
from cutline.media.subject.records import SIDES

_SHADOW = 48
_PUNCH_SECONDS = 0.5
# A product leaves the safe area, downwards, only as far as it must to take this much of the frame.
_LARGE = (0.62, 0.53)
_LARGER = (0.72, 0.56)
_LARGE_PICTURE = (0.9, 0.6)
_DISTINCT = 1.5  # The contrast at which a product stands out from its ground.
_SQUAT = 0.92  # A card under this many times its width leaves a tall frame looking empty.
_HIDDEN_TOP = 0.1
_WIDEST_MARGIN = 0.08
_AIR = 0.9  # The most of a card that its product takes.
_SPARE = 0.13  # A model's box is generous: this much of it is not the product.
_DETAILS = (Box(0.12, -0.03, 0.76, 0.58), Box(0.12, 0.45, 0.76, 0.58), Box(0.2, 0.22, 0.6, 0.56))


def free_part(area: Box, taken: Sequence[Box]) -> Box:
    """The part of *area*, clear of the *taken* boxes, that suits a picture best."""

    def worth(box: Box) -> float:
        return max(min(box.width, 1.4 * box.height), 0) * max(min(box.height, 1.4 * box.width), 0)

    parts = [area]
    for box in taken:
        cuts = []
        for part in parts:
            left, top, right, bottom = part.edges
            sides = [(left, top, right, box.y), (left, box.bottom, right, bottom)]
            sides += [(left, top, box.x, bottom), (box.right, top, right, bottom)]
            cuts += [between(*side) for side in sides] if part.cut_to(box).area else [part]
        parts = sorted(cuts, key=worth, reverse=True)[:4]
    return parts[0] if worth(parts[0]) > 0.01 * worth(area) else area


@dataclass(frozen=True, kw_only=True)
class Framer:
    """Frames one picture in *window*.

    Three parts of that are free of words: *stage* is in the safe area, *roomy* may reach below it, and *open*
    reaches the window's edges.
    """

    element: Media
    number: int
    source: Source
    frame: Box
    window: Box
    stage: Box
    roomy: Box
    open: Box
    unit: float
    ground: Colour
    theme: Theme
    start: float
    end: float
    turn: int
    repeat: int

    def layers(self) -> list[Layer]:
        fit, subject = self.element.fit, self.source.subject
        if fit == "haze":
            return [self._fill("haze")]
        if fit == "cover":
            return [self._cover()]
        if fit != "whole" and self.repeat % 2 and (detail := self._detail()):
            return [detail]
        if fit == "subject" and self.source.is_plain:
            return [self._panel()]
        if self.source.is_cutout and (fit == "whole" or not (subject.bleeds or self._is_part)):
            return self._cutout()
        if fit == "subject":
            photo = self._bleed() or self._band() or self._card()
            return [photo] if photo.box.contains(self.open, 2) else [self._fill("wash"), photo]
        return [self._whole()] if fit == "whole" else self._edged(self._card())

    @property
    def _is_part(self) -> bool:
        """Whether the focus is on only a part of a cut-out, whose rest must not float under the words."""
        return not (self.source.product or WHOLE).contains(self.source.solid, 0.05)

    @property
    def _mat(self) -> Colour:
        """What a cut-out stands out against."""
        own, theme = self.source.main_colour if self.source.is_cutout else (0, 0, 0), self.theme
        mat = mix(theme.mat, theme.accent, 0.08)
        return mat if contrast(own, mat) >= _DISTINCT else mix(theme.deep, theme.mat, 0.3)

    def _edged(self, card: Layer) -> list[Layer]:
        """A pale card on a pale ground gets a shadow."""
        picture = card.content
        if (
            not isinstance(picture, Picture)
            or picture.shadow
            or contrast(self.source.main_colour, self.ground) > _DISTINCT
        ):
            return [card]
        box = card.box.grown(_SHADOW * self.unit).moved(0, 0.3 * _SHADOW * self.unit)
        core = box.grown(-1.6 * _SHADOW * self.unit).shares_of(box)
        return [
            Layer(content=Paint(form="shade", colour=(0, 0, 0), opacity=0.25, core=core), box=box.snapped()),
            card,
        ]

    def _panel(self) -> Layer:
        """All that words leave of the window, filled with the picture's own plain background."""
        product, bleeds = self.source.product or WHOLE, self.source.subject.bleeds
        panel = self.open.snapped()
        goal = self._stage_for(product, _LARGER, _SQUAT)
        inside = goal.cut_to(panel.grown(-0.075 * min(panel.width, panel.height)))
        goal = self._run_out(inside if inside.area else goal, panel)
        scale = self._sharp(self._fitting(product, goal) / self._closest, goal)
        if {"left", "right"} <= set(bleeds):
            scale = max(scale, panel.width / self.source.size[0])
        if {"top", "bottom"} <= set(bleeds):
            scale = max(scale, panel.height / self.source.size[1])
        placed = self._anchored(self._placed(scale, product, goal.centre), panel)
        x, y = placed.part(product).centre
        x = (
            panel.x
            if "left" in bleeds and "right" not in bleeds
            else panel.right
            if "right" in bleeds and "left" not in bleeds
            else x
        )
        y = (
            panel.y
            if "top" in bleeds and "bottom" not in bleeds
            else panel.bottom
            if "bottom" in bleeds and "top" not in bleeds
            else y
        )
        return self._layer(panel, placed, (x, y), self._surrounded())

    def _run_out(self, goal: Box, window: Box) -> Box:
        """A product needs no air where the picture cuts it off."""
        edges = zip(SIDES, goal.edges, window.edges, strict=True)
        return between(*(outer if side in self.source.subject.bleeds else own for side, own, outer in edges))

    def _anchored(self, placed: Box, window: Box) -> Box:
        """Where the picture cuts its product off, it must reach the window's edge."""
        x, y = placed[:2]
        for side in self.source.subject.bleeds:
            x = {"left": min(x, window.x), "right": max(x, window.right - placed.width)}.get(side, x)
            y = {"top": min(y, window.y), "bottom": max(y, window.bottom - placed.height)}.get(side, y)
        return placed._replace(x=x, y=y)

    @property
    def _zoom(self) -> float:
        """Shorter scenes zoom less, or they would lurch."""
        return 1 + self.element.zoom * min((self.end - self.start) / 1.5, 1) * (self.element.move != "none")

    @property
    def _closest(self) -> float:
        """The first frame is the poster, so its product is whole even at the start of a punch."""
        return max(self._zoom, 1 + self.element.punch * (self.start == 0))

    @property
    def _spare(self) -> float:
        return _SPARE * (self.source.subject.origin == "model")

    def _sized(self, scale: float) -> Box:
        return Box(0, 0, self.source.size[0] * scale, self.source.size[1] * scale)

    def _fitting(self, shares: Box, box: Box) -> float:
        """The scale at which that part of the picture just fits *box*."""
        part = self._sized(1).part(shares)
        return min(box.width / part.width, box.height / part.height)

    def _covering(self, box: Box) -> float:
        return max(box.width / self.source.size[0], box.height / self.source.size[1])

    def _placed(self, scale: float, shares: Box, centre: tuple[float, float]) -> Box:
        x, y = self._sized(scale).part(shares).centre
        return self._sized(scale).moved(centre[0] - x, centre[1] - y)

    def _stage_for(self, shares: Box, large: tuple[float, float], least: float = 0) -> Box:
        """The stage, grown until that part of the picture is *large*, and to *least* times its width."""
        wanted = Box(0, 0, large[0] * self.frame.width, large[1] * self.frame.height)
        wanted = wanted.scaled(1 / (1 - self._spare))
        needed = self._sized(self._fitting(shares, wanted)).part(shares).height
        needed = max(needed, least * self.stage.width)
        return self.stage._replace(height=clamp(needed, self.stage.height, self.roomy.bottom - self.stage.y))

    def _sharp(self, scale: float, box: Box) -> float:
        """*scale*, unless it would blur a picture that a looser crop keeps sharp."""
        return min(scale, max(1.25 * MOST_ENLARGED / self._zoom, self._fitting(WHOLE, box)))

    def _layer(self, box: Box, placed: Box, pivot: tuple[float, float] | None, picture: Picture) -> Layer:
        """A framed picture zooms up from its place. Any other zooms up to it."""
        element, about = self.element, Box(*(pivot or box.centre), 0, 0)
        ends = [1, self._zoom] if picture.framed else [1 / self._zoom, 1]
        if element.move == "pull_out" or (element.move == "alternate" and self.turn % 2):
            ends.reverse()
        camera = [Track("scale", (Key(self.start, ends[0]), Key(self.end, ends[1])), about)] * (
            self._zoom > 1
        )
        if element.punch:
            away = 1 + element.punch if picture.framed else 1 - element.punch
            settled = self.start + min(_PUNCH_SECONDS, (self.end - self.start) / 2)
            camera.append(Track("scale", (Key(self.start, away), Key(settled, 1, "out_cubic")), about))
        shares, product = placed.shares_of(box), self.source.product
        picture = replace(picture, placed=shares, product=product and shares.part(product))
        return Layer(content=picture, box=box, camera=tuple(camera))

    def _fill(self, around: str) -> Layer:
        picture = Picture(
            source=self.number, around="haze" if around == "haze" else "wash", colour=self.ground
        )
        return Layer(content=picture, box=self.window)

    def _surrounded(self, radius: float = 0) -> Picture:
        picture = Picture(source=self.number, radius=radius, colour=self._mat, around="colour")
        if self.source.is_cutout:
            return picture
        if self.source.subject.background:
            return replace(picture, around="backdrop")
        return replace(picture, around="blur", colour=mix(self.theme.deep, (0, 0, 0), 0.3))

    def _cutout(self) -> list[Layer]:
        content = self.source.content
        product = self.source.solid if self._is_part else self.source.product or WHOLE
        stage = self._stage_for(product, _LARGE)
        # A soft shadow may reach beyond the stage, but not the product.
        scale = min(0.97 * self._fitting(product, stage), 1.25 * self._fitting(content, self.roomy))
        placed = self._placed(scale, product, stage.centre)
        lift = clamp(placed.part(content).bottom - self.roomy.bottom, 0, placed.part(product).y - stage.y)
        placed = placed.moved(0, -lift)
        box = placed.part(content).grown(2)
        shown, own = placed.part(product), self.source.main_colour
        cutout = self._layer(box, placed, shown.centre, Picture(source=self.number, framed=False))
        if self.element.fit == "whole" and contrast(own, self.ground) >= _DISTINCT:
            return [cutout]
        colour = self._mat
        if contrast(colour, self.ground) < 1.15:
            tint = mix(self.ground, self.theme.accent, 0.22)
            colour = tint if contrast(own, tint) >= _DISTINCT else most_readable(own, tint, self.theme.deep)
        # A product that is long, or would sink into the ground, must lie wholly on its stand.
        sinks = contrast(own, self.ground) < _DISTINCT * (1.5 if contrast(self.ground, WHITE) > 3 else 1)
        if sinks or shown.width > 1.6 * shown.height:
            stand = Paint(colour=colour, radius=self.element.radius * self.unit)
            card = self._stage_for(product, _LARGE_PICTURE, _SQUAT)
            inner = replace(
                self,
                stage=card.scaled(0.86),
                roomy=card.scaled(0.86),
                ground=colour,
                element=self.element.model_copy(update={"fit": "whole"}),
            )
            return [
                Layer(content=stand, box=card.snapped()),
                inner._cutout()[-1] if contrast(own, colour) >= _DISTINCT else cutout,
            ]
        side = min(0.92 * max(shown.width, shown.height), self.roomy.width, self.roomy.height)
        disc = shown.centred(side, side).moved_into(self.roomy).snapped()
        return [Layer(content=Paint(form="ellipse", colour=colour), box=disc), cutout]

    def _whole(self) -> Layer:
        placed = self._stage_for(WHOLE, _LARGE_PICTURE).holding(self.source.size[0] / self.source.size[1])
        placed = placed.centred(max(placed.width, 2), max(placed.height, 2))
        shadow, radius = _SHADOW * self.unit, self.element.radius * self.unit
        picture = Picture(
            source=self.number, framed=False, radius=radius, shadow=shadow, colour=self.theme.mat
        )
        return self._layer(placed.grown(shadow), placed, None, picture)

    def _card(self) -> Layer:
        """The stage, cropped to the product. A plain background is continued to fill it."""
        product, subject = self.source.product, self.source.subject
        if not product:
            return self._whole()
        large = (_LARGER[0] * self._zoom / _AIR, _LARGER[1] * self._zoom / _AIR)
        card = self._stage_for(product, large, _SQUAT)
        if subject.bleeds == ("bottom",) and card.bottom > self.stage.bottom:
            # A figure that is cut off below may as well run off the frame, and be larger for it.
            card = card._replace(height=self.open.bottom + self.element.radius * self.unit - card.y)
        goal = self._run_out(card.scaled(min(_AIR / (1 - self._spare), 1)), card)
        scale = self._fitting(product, goal) / self._closest
        plain = self.source.is_plain
        if not plain or len(subject.bleeds) > 1:  # Filling the card is worth some of the air.
            scale = max(
                scale, min(self._covering(card), self._fitting(product, card.scaled(1 / self._closest)))
            )
        placed = self._placed(self._sharp(scale, card), product, goal.centre)
        placed = self._anchored(placed, card) if plain else placed.moved_into(card)
        if not plain or len(subject.bleeds) > 1:
            centre, cut = card.centre, card.cut_to(placed)
            shift = (centre[0] - cut.centre[0], centre[1] - cut.centre[1])
            card, placed = cut.moved(*shift), placed.moved(*shift)
        card = card.snapped()
        picture = self._surrounded(self.element.radius * self.unit)
        return self._layer(card, placed, self._pivot(placed.part(product), card), picture)

    def _detail(self) -> Layer | None:
        """A closer look, where the picture has the pixels for one."""
        product = self.source.product or WHOLE
        card = self._stage_for(WHOLE, _LARGE_PICTURE, _SQUAT).snapped()
        parts = sorted((product.part(one) for one in _DETAILS), key=self.source.busyness, reverse=True)
        part = parts[self.repeat // 2 % len(parts)] if self.source.product else WHOLE.scaled(0.75)
        sized = self._sized(1).part(part)
        scale = min(max(card.width / sized.width, card.height / sized.height), MOST_ENLARGED)
        if scale < 1.15 * self._fitting(product, card) or scale < self._covering(card):
            return None
        placed = self._placed(scale, part, card.centre).moved_into(card)
        return self._layer(card, placed, None, self._surrounded(self.element.radius * self.unit))

    def _bleed(self) -> Layer | None:
        """Over the whole window and behind the words, if that leaves the product free."""
        product, window = self.source.product, self.window
        if not product:
            return None
        limit = self._fitting(product, self.roomy) / self._zoom / (1 - self._spare)
        wanted = self._sharp(self._fitting(product, self._stage_for(product, _LARGER)) / self._zoom, window)
        scale = min(max(self._covering(window), 0.8 * wanted), limit)
        placed = self._placed(scale, product, self._stage_for(product, _LARGE).centre).moved_into(window)
        shown = placed.part(product).scaled(self._zoom * (1 - self._spare))
        kept = shown.moved_into(self.roomy)
        placed = self._gap_closed(placed.moved(kept.x - shown.x, kept.y - shown.y), product)
        # A little blur passes at the top of a tall frame, where an app has its own bar.
        hidden = _HIDDEN_TOP * window.height * (window.height > window.width)
        if not placed.contains(between(window.x, window.y + hidden, window.right, window.bottom), 1):
            return None
        return self._layer(window, placed, placed.part(product).centre, self._surrounded())

    def _gap_closed(self, placed: Box, product: Box) -> Box:
        """A sliver of blur is worse than a slightly larger product. It grows away from the words."""
        shown = placed.part(product)
        about = clamp(self.window.centre[0], shown.x, shown.right), shown.y
        for step in range(21):
            grown = placed.scaled(1 + step / 100, about)
            if grown.contains(self.window, 1) and self.open.contains(
                grown.part(product).scaled(self._zoom), 0.06 * shown.height
            ):
                return grown
        return placed

    def _band(self) -> Layer | None:
        """From edge to edge of what words leave, as far as it can be cropped without cutting the product."""
        area, product, is_tall = (
            self.open.snapped(),
            self.source.product,
            self.window.height > self.window.width,
        )
        if product:
            room = area._replace(
                height=min(area.height, self.roomy.bottom - area.y) if is_tall else area.height
            )
            limit = self._fitting(product, room) / self._closest / (1 - self._spare / 2)
            scale = min(max(self._covering(area), self._sharp(0.8 * limit, area)), limit)
        else:
            scale = self._fitting(WHOLE, area)
        sized = self._sized(scale)
        if sized.width < area.width - 1 or (sized.height < area.height - 1 and not is_tall):
            return None
        band = area.centred(area.width, min(sized.height, area.height))
        band = (band._replace(y=area.y) if area.y > self.window.y else band).snapped()
        centre = self._stage_for(product, _LARGER).centre if product else band.centre
        placed = self._placed(scale, product or WHOLE, centre).moved_into(band)
        # More than a margin lies below: a disclaimer, or an app's own controls.
        if area.bottom - self.roomy.bottom > _WIDEST_MARGIN * self.frame.height:
            shown = placed.part(product or WHOLE)
            if not is_tall and shown.bottom > self.roomy.bottom:
                return None
            placed = placed.moved(0, -clamp(shown.bottom - self.roomy.bottom, 0, max(shown.y - band.y, 0)))
            band = band.cut_to(placed).snapped()
        pivot = self._pivot(placed.part(product), band) if product else None
        return self._layer(band, placed, pivot, self._surrounded())

    def _cover(self) -> Layer:
        """Fill the window. Only a known product that would be cut gets a smaller picture over a fill."""
        window, product = self.window, self.source.product
        scale = self._covering(window)
        if not product:
            return self._layer(window, window.centred(*self._sized(scale)[2:]), None, self._surrounded())
        bleeds = self.source.subject.bleeds
        if self.source.is_plain and set(bleeds) <= {"bottom"}:
            goal = self._run_out(self._stage_for(product, _LARGE), window)
            scale = min(scale, self._fitting(product, goal) / self._closest)
            placed = self._anchored(self._placed(scale, product, goal.centre), window)
            return self._layer(
                window,
                placed,
                (goal.centre[0], goal.bottom if bleeds else goal.centre[1]),
                self._surrounded(),
            )
        close_up, words_above = product.area > 0.9 or len(bleeds) > 1, self.open.y > window.y
        if not close_up:
            room = self.open if words_above and window.height > window.width else window
            fitting = self._fitting(product, room.centred(room.width / (1 - self._spare), room.height))
            # Once it needs a fill anyway, it may as well leave room for the zoom.
            scale = scale if fitting > 0.98 * scale else fitting / (self._zoom if room is window else 1)
        scale = max(scale, self._fitting(WHOLE, window))  # A fill on two sides is enough.
        placed = window.centred(*self._sized(scale)[2:])
        for area in (self.open, window.scaled(1 / self._zoom), window):
            shown = placed.part(product)
            kept = shown.moved_into(area)
            down = area.y - shown.y if shown.height > area.height else kept.y - shown.y
            placed = placed.moved(kept.x - shown.x, down).moved_into(window)
        if placed.width < window.width:
            placed = placed._replace(x=window.centre[0] - placed.width / 2)
        if words_above and not close_up and window.height > window.width:
            # What this uncovers lies behind the words.
            placed = placed.moved(0, max(self.open.y - placed.part(product).y, 0))
            window = self.open
        placed = self._anchored(placed, self.window)
        return self._layer(self.window, placed, self._pivot(placed.part(product), window), self._surrounded())

    def _pivot(self, product: Box, window: Box) -> tuple[float, float]:
        """The point nearest the middle about which a zoom keeps the product, or at least its top, in view."""
        zoom, bleeds = max(self._zoom, 1.001), self.source.subject.bleeds
        left, top, right, bottom = (
            (zoom * own - edge) / (zoom - 1) for own, edge in zip(product.edges, window.edges, strict=True)
        )
        x = clamp(window.centre[0], right, left) if right <= left else product.centre[0]
        y = window.centre[1] if "bottom" in bleeds else max(window.centre[1], bottom)
        y = y if "top" in bleeds else min(y, top)
        return clamp(x, window.x, window.right), clamp(y, window.y, window.bottom)
