"""Find the product where the picture itself tells, with no model."""

from __future__ import annotations

from cutline.media.imaging.pixels import WHITE, Pixels, flatten, has_alpha
from cutline.media.subject.cutouts import find_cutout
from cutline.media.subject.plain import find_filling, find_on_plain, inside_border
from cutline.media.subject.records import Subject

GLIMPSE_SIDE = 384  # The thresholds are for pictures of this size.
_SMALLEST_SIDE = 16


def find_subject(pixels: Pixels) -> Subject:
    """Unknown unless *pixels* have transparency or a plain background."""
    height, width, _ = pixels.shape
    if has_alpha(pixels) and (cutout := find_cutout(pixels)):
        return cutout
    if min(height, width) < _SMALLEST_SIDE:
        return Subject()
    pixels = flatten(pixels, WHITE)
    inside = inside_border(pixels)
    left, top, right, bottom = (
        round(share * side) for share, side in zip(inside.edges, (width, height) * 2, strict=True)
    )
    if (plain := find_on_plain(pixels[top:bottom, left:right])) and plain.box:
        return plain.model_copy(update={"box": plain.box.out_of(inside), "inside": inside})
    return find_filling(pixels) or Subject()
