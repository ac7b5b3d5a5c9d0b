"""Checks SVG before it is drawn, so that it names no file or address and costs little."""

from __future__ import annotations

import re
from xml.etree.ElementTree import Element, ParseError

MAX_DRAWING_ELEMENTS = 100
MAX_LOGO_ELEMENTS = 5000
_DEEPEST_DRAWING, _DEEPEST_LOGO = 5, 24  # Each level may need a surface of its own.
_MOST_EFFECTS = 40
_PLAIN = {
    "svg", "g", "defs", "title", "desc", "path", "rect", "circle", "ellipse", "line", "polyline", "polygon",
    "linearGradient", "radialGradient", "stop",
}  # fmt: skip
_OUTSIDE = re.compile(r"url\(\s*+['\"]?+(?!#|data:(?:font|application))|@import", re.IGNORECASE)
_EMBEDDED = ("#", "data:image/png", "data:image/jpeg", "data:image/jpg")


def check_drawing(markup: str) -> str:
    """Return a template's *markup*, or raise ValueError unless it is only shapes, paths and gradients."""
    elements = _elements(markup, MAX_DRAWING_ELEMENTS, _DEEPEST_DRAWING, forbid_dtd=True)
    for element in elements:
        if _local(element.tag) not in _PLAIN:
            raise ValueError(f"wanted only shapes, paths and gradients, but it has <{_local(element.tag)}>")
        for name in element.attrib:
            if _local(name) in ("style", "filter", "stroke-dasharray", "href"):
                raise ValueError(f"wanted plain fills and strokes, but it has the attribute {_local(name)}")
    if not (elements[0].get("viewBox") or (elements[0].get("width") and elements[0].get("height"))):
        raise ValueError("wanted a viewBox, or a width and a height")
    return markup


def check_logo(markup: bytes) -> None:
    """Raise ValueError unless *markup* is an SVG picture that is complete in itself."""
    names = [
        _local(element.tag)
        for element in _elements(markup, MAX_LOGO_ELEMENTS, _DEEPEST_LOGO, forbid_dtd=False)
    ]
    if "include" in names:  # XInclude would bring in markup that was never checked.
        raise ValueError("wanted SVG that includes no other document")
    if "text" in names:
        raise ValueError("it has live text, whose font may be missing: convert the text to outlines")
    if sum(name in ("filter", "mask", "pattern") or name.startswith("fe") for name in names) > _MOST_EFFECTS:
        raise ValueError(f"it has over {_MOST_EFFECTS} filters, masks and patterns")


def _elements(markup: str | bytes, most: int, deepest: int, *, forbid_dtd: bool) -> list[Element]:
    from defusedxml import DefusedXmlException, ElementTree

    try:
        elements = list(ElementTree.fromstring(markup, forbid_dtd=forbid_dtd).iter())
    except DefusedXmlException:
        raise ValueError("wanted SVG without entities or a DOCTYPE") from None
    except (ParseError, LookupError) as error:
        raise ValueError(f"wanted well-formed SVG ({error})") from None
    if _local(elements[0].tag) != "svg":
        raise ValueError("wanted an <svg> element")
    _check_size(elements, most, deepest)
    for element in elements:
        links = [value for name, value in element.attrib.items() if _local(name) == "href"]
        if (_local(element.tag) != "a" and not all(link.startswith(_EMBEDDED) for link in links)) or any(
            map(_OUTSIDE.search, (*element.attrib.values(), element.text or ""))
        ):
            raise ValueError("wanted SVG that names no other file or address")
    return elements


def _check_size(elements: list[Element], most: int, deepest: int) -> None:
    """Count a part as often as it is used: a few references to references could draw millions."""
    # Of several with one id, the first is drawn.
    named = {f"#{element.get('id')}": element for element in reversed(elements)}
    waiting, seen = [(elements[0], 1)], 0
    while waiting:
        (element, depth), seen = waiting.pop(), seen + 1
        if seen + len(waiting) > most or depth > deepest:
            raise ValueError(f"wanted at most {most:,} elements, nested at most {deepest} deep")
        used = [
            named[link] for name, link in element.attrib.items() if _local(name) == "href" and link in named
        ]
        waiting += [(child, depth + 1) for child in (*element, *used)]


def _local(name: str) -> str:
    return name.rpartition("}")[2]
