"""A font that the tests make themselves."""

import threading

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen


def block_font(path, family, height, letter="A"):
    """A font whose only *letter* is a solid block."""
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    for corner in ((0, height), (500, height), (500, 0)):
        pen.lineTo(corner)
    pen.closePath()
    builder = FontBuilder(1000)
    builder.setupGlyphOrder([".notdef", "A"])
    builder.setupCharacterMap({ord(letter): "A"})
    builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "A": pen.glyph()})
    builder.setupHorizontalMetrics({".notdef": (600, 0), "A": (600, 0)})
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": family, "styleName": "Bold"})
    builder.setupOS2(usWeightClass=700)
    builder.setupPost()
    builder.save(path)
    return path


def endless_reading(path):
    """A media task for a font that is never read to its end."""
    threading.Event().wait()
