"""Measures elements and lays out rows and stacks, shrinking them until they fit."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cutline.media.rendering.colours import Colour, parse_colour
from cutline.media.rendering.design import Design
from cutline.media.rendering.geometry import Box
from cutline.media.rendering.lettering import LEGIBLE_SIZE, TextStyle
from cutline.media.rendering.shown import PRICE_ROLES
from cutline.media.rendering.storyboard import Mark, Paint, Words
from cutline.media.rendering.templates import schema
from cutline.media.rendering.templates.schema import (
    AnyElement,
    Effect,
    Group,
    Logo,
    Media,
    Price,
    Style,
    Text,
)
from cutline.media.rendering.templates.values import ROLES, filled, holds, measure, placeholders

_SHRINK_STEP = 0.94
_SHRINK_STEPS = 24
_ALIGNED = {"start": 0.0, "center": 0.5, "end": 1.0}
_EXACT_FIELDS = ("number", "percent", "money")


@dataclass(frozen=True, kw_only=True)
class Node:
    """A measured element. Each child has its offset. *content*, if any, fills the node behind them."""

    width: float
    height: float
    element: AnyElement | None = None
    content: Words | Mark | Paint | Media | None = None
    children: Sequence[tuple[Node, float, float]] = ()
    changes: bool = False  # It holds the selling point of one turn, in a block that stays.

    def walk(self) -> Iterator[Node]:
        yield self
        for child, _, _ in self.children:
            yield from child.walk()

    @property
    def has_words(self) -> bool:
        """A slot that is blank in this turn counts too."""
        return any(node.changes or isinstance(node.content, Words | Mark) for node in self.walk())

    @property
    def has_media(self) -> bool:
        return any(isinstance(node.content, Media) for node in self.walk())

    def placed(self, box: Box, mirrored: bool) -> Iterator[tuple[Node, Box]]:
        """Each child with its box, when this node has *box*."""
        for child, x, y in self.children:
            x = self.width - x - child.width if mirrored else x
            yield child, Box(box.x + x, box.y + y, child.width, child.height)

    def word_boxes(self, box: Box, mirrored: bool) -> Iterator[Box]:
        if self.has_words and not self.has_media:
            yield box
            return
        for child, inner in self.placed(box, mirrored):
            yield from child.word_boxes(inner, mirrored)


@dataclass(frozen=True, kw_only=True)
class Measurer:
    """*points* are the selling points of every turn of the scene: a held block leaves room for any."""

    design: Design
    values: Mapping[str, str]
    palette: Mapping[str, Colour]
    points: Sequence[str] = ()
    scale: float = 1

    @property
    def _unit(self) -> float:
        return self.design.room.unit * self.scale

    def colour(self, name: str) -> Colour:
        name = filled(name, self.values)
        return self.palette.get(name) or parse_colour(name)

    def fit(self, element: AnyElement, area: Box) -> Node | None:
        """An outermost *element*, at the largest size that fits its part of *area*."""
        height = area.height
        if isinstance(element, Group | Text | Price) and element.height:
            height = min(measure(element.height, height, self._unit), height)
        node, scale = self._node(element, area.width, area, "start"), 1.0
        for _ in range(_SHRINK_STEPS):
            if not node or not node.has_words or (node.height <= height and node.width <= area.width + 1):
                break
            scale *= min(max((height / max(node.height, 1)) ** 0.5, 0.7), _SHRINK_STEP)
            # Its share of the frame is a wish; only the safe area is a reason for type too small to read.
            height = area.height if scale < 0.3 else height
            node = replace(self, scale=scale)._node(element, area.width, area, "start")
        return node

    def _node(self, element: AnyElement, width: float, area: Box, align: str) -> Node | None:
        if not holds(element.when, self.values):
            return None
        if isinstance(element, Group | Text | Price | Logo) and element.width:
            width = min(measure(element.width, area.width, self.design.room.unit), width)
        if isinstance(element, Group):
            return self._group(element, width, area, align)
        if isinstance(element, Text):
            return self._slot(element, width, element.align or align)
        if isinstance(element, Price):
            return self._price(element, width, align)
        if isinstance(element, Logo):
            return self._logo(element, width, area, align)
        across = measure(element.width, area.width, self._unit) if element.width else width
        down = measure(element.height, area.height * self.scale, self._unit) if element.height else None
        return Node(
            width=max(across, 2),
            height=max(area.height * self.scale if down is None else down, 2),
            element=element,
            content=element if isinstance(element, Media) else self._paint(element),
        )

    def _paint(self, element: schema.Block | schema.Gradient | schema.Svg) -> Paint:
        paint = Paint(colour=self.colour(element.color))
        if isinstance(element, schema.Svg):
            return replace(paint, form="svg", svg=element.svg)
        paint = replace(paint, opacity=element.opacity)
        if isinstance(element, schema.Block):
            return replace(paint, form=element.shape, radius=element.radius * self._unit)
        to = self.colour(element.to) if element.to else None
        flipped = {"left": "right", "right": "left"} if self.design.mirrored else {}
        return replace(
            paint, form="gradient", to=to, direction=flipped.get(element.direction, element.direction)
        )

    def _members(self, group: Group) -> list[tuple[Measurer, AnyElement]]:
        members = []
        for child in (child.shaped(self.design.room.shape) for child in group.children):
            if not child.for_each:
                members.append((self, child))
            for number, feature in enumerate(self.design.promo.features if child.for_each else (), 1):
                values = {**self.values, "item.text": feature, "item.number": str(number)}
                members.append((replace(self, values=values, points=()), child))
        return members

    def _group(self, group: Group, width: float, area: Box, align: str) -> Node | None:
        padding, gap = group.padding * self._unit, group.gap * self._unit
        inner = area._replace(width=max(width - 2 * padding, 8))
        within = (
            replace(self, palette=self.design.theme.palette(self.colour(group.plate)))
            if group.plate
            else self
        )
        members = within._members(group)
        if group.type == "row":
            nodes = _share_row(members, inner, gap)
            node = _row(nodes, gap, _ALIGNED[group.align or "center"], inner.width * group.stretch)
        else:
            align = group.align or align
            nodes = [one for by, child in members if (one := by._node(child, inner.width, inner, align))]
            node = _stack(
                nodes, gap if group.type == "stack" else None, _ALIGNED[align], inner.width * group.stretch
            )
        if not nodes:
            return None
        plate = (
            Paint(colour=self.colour(group.plate), radius=group.radius * self._unit) if group.plate else None
        )
        return replace(_padded(node, padding, padding), element=group, content=plate)

    def _slot(self, element: Text, width: float, align: str) -> Node | None:
        node = self._text(element, element.text, width, align)
        if not self.points or "item." not in element.text:
            return node
        turns = (replace(self, values={**self.values, "item.text": point}) for point in self.points)
        nodes = [
            one for one in (node, *(by._text(element, element.text, width, align) for by in turns)) if one
        ]
        if not nodes:
            return None
        across, down = max(one.width for one in nodes), max(one.height for one in nodes)
        children = [(node, (across - node.width) * _ALIGNED[align], 0)] if node else []
        return Node(width=across, height=down, children=children, changes=True)

    def _style(self, element: Text | Price | Logo, **defaults: Any) -> Style:
        named = self.design.template.styles.get(element.style or "")
        settings = defaults | schema.STYLES.get(element.style or "", {})
        for source in filter(None, (named, element)):
            settings |= {
                name: getattr(source, name) for name in source.model_fields_set & set(Style.model_fields)
            }
        return Style.model_construct(**settings)

    def _text(
        self, element: Text | Price | Logo, pattern: str, width: float, align: str, **defaults: Any
    ) -> Node | None:
        text = " ".join(filled(pattern, self.values).split())
        if not text:
            return None
        names, fields = placeholders(pattern), self.design.template.fields
        role = next((role for name, role in ROLES.items() if name in names), "field" if names else "text")
        plate = element.plate or ("button" if element.type == "badge" else None)
        style = self._style(element, **({"weight": 800} if plate else {}) | defaults)
        exact = any(fields[name].type in _EXACT_FIELDS for name in names if name in fields)
        alone = bool(names) and pattern == f"{{{names[0]}}}"
        whole = getattr(element, "whole", False) or (alone and (exact or role in (*PRICE_ROLES, "discount")))
        whole |= alone and role == "website"
        legible = 1.02 * LEGIBLE_SIZE * self.design.room.unit
        size = max(style.size * self._unit, legible if self.scale > 0.25 or role in PRICE_ROLES else 1)
        ground = self.colour(plate) if plate else None
        usual = self.design.theme.ink(ground) if ground else self.palette["text"]
        lettered = TextStyle(
            size=size,
            colour=self.colour(style.color) if style.color else usual,
            face=style.face,
            weight=style.weight,
            lines=1 if whole else style.lines if self.scale > 0.3 else min(style.lines, 2),
            centred=align == "center",
            whole=whole,
            leading=style.leading,
            tracking=style.tracking,
        )
        across = min(0.6 * size, 0.12 * width) * bool(ground)
        width = max(width - 2 * across - 1, 8)
        (long, high), lettering = self.design.measure(
            text.upper() if style.case == "upper" else text, lettered, width
        )
        shows = tuple(f"point {self.values[name]}" if name == "item.text" else name for name in names)
        words = Words(role=role, lettering=lettering, style=lettered, width=width, shows=shows)
        node = Node(width=long, height=high, content=words)
        if ground and long:
            node = _padded(
                Node(width=node.width, height=node.height, children=[(node, 0, 0)]),
                across,
                0.3 * lettering.size,
            )
            radius = min(element.radius * self._unit, 0.9 * lettering.size)
            node = replace(node, content=Paint(colour=ground, radius=radius))
        return replace(node, element=element)

    def _logo(self, element: Logo, width: float, area: Box, align: str) -> Node | None:
        if not (logo := self.design.logo):
            return self._text(element, "{brand.name}", width, align, size=42, weight=700, tracking=0.02)
        from cutline.media.rendering.logos import logo_size

        across, down = logo_size(
            logo, width, measure(element.height or 72, area.height * self.scale, self._unit)
        )
        return Node(width=across, height=down, element=element, content=Mark())

    def _price(self, element: Price, width: float, align: str) -> Node | None:
        """The old price comes just before the new one. It is struck from the start, or a still would lie."""
        style = self._style(element, size=72)
        new = self._text(element, "{price}", width, align, size=72, weight=800, tracking=-0.02)
        if not new:
            return None
        delay = element.enter.delay if element.enter else 0
        small = min(0.62 * style.size, 30 + 0.22 * style.size)
        settings = {
            "size": small,
            "weight": 600,
            "color": "muted",
            "plate": None,
            "tracking": 0,
            "leading": 1.16,
        }
        arrival = element.enter and Effect(type="fade", seconds=0.2, delay=max(delay - 0.3, 0))
        inner = element.model_copy(update={"exit": None, "keyframes": (), "offset": (0, 0)})
        was = inner.model_copy(update=settings | {"enter": arrival})
        old = self._text(was, "{was_price}", width, align)
        whole = element.model_copy(update={"enter": None})
        new = replace(new, element=inner)
        if not old or not isinstance(old.content, Words):
            return replace(_stack([new], 0, 0, 0), element=whole)
        size = old.content.lettering.size
        strike = Node(
            width=old.width,
            height=max(0.065 * size, 1),
            content=Paint(form="strike", colour=old.content.style.colour),
        )
        old = replace(old, children=[(strike, 0, 0.56 * old.height)])
        if element.stacked or new.width + old.width + 0.6 * size > width:
            return replace(
                _stack([old, new], 0.1 * size * bool(element.plate), _ALIGNED[align], 0), element=whole
            )
        return replace(_row([new, old], 0.6 * size, 0.5 if element.plate else 0.72, 0), element=whole)


def _share_row(members: Sequence[tuple[Measurer, AnyElement]], inner: Box, gap: float) -> list[Node]:
    """Children with a width are measured first. The others share what is left, the first taking most."""
    nodes: dict[int, Node] = {}
    order = sorted(range(len(members)), key=lambda number: (not members[number][1].width, -number))
    for done, number in enumerate(order):
        by, child = members[number]
        left = max(inner.width - sum(node.width + gap for node in nodes.values()), 8)
        if node := by._node(child, left if child.width else left / (len(order) - done), inner, "start"):
            nodes[number] = node
    return [nodes[number] for number in sorted(nodes)]


def _row(nodes: Sequence[Node], gap: float, align: float, width: float) -> Node:
    used, height = sum(node.width for node in nodes), max((node.height for node in nodes), default=0)
    if len(nodes) > 1:
        gap = max(gap, (width - used) / (len(nodes) - 1))
    children, x = [], 0.0
    for node in nodes:
        children.append((node, x, (height - node.height) * align))
        x += node.width + gap
    return Node(width=max(x - gap, width), height=height, children=children)


def _stack(nodes: Sequence[Node], gap: float | None, align: float, width: float) -> Node:
    """Without a *gap*, they lie on top of each other."""
    width = max([width, *(node.width for node in nodes)])
    heights = [node.height for node in nodes]
    height = max(heights, default=0) if gap is None else sum(heights) + gap * (len(nodes) - 1)
    children, y = [], 0.0
    for node in nodes:
        children.append(
            (node, (width - node.width) * align, (height - node.height) * align if gap is None else y)
        )
        y += node.height + (gap or 0)
    return Node(width=width, height=height, children=children)


def _padded(node: Node, across: float, down: float) -> Node:
    children = [(child, x + across, y + down) for child, x, y in node.children]
    return replace(node, width=node.width + 2 * across, height=node.height + 2 * down, children=children)
