"""The product in a picture with transparency."""

from __future__ import annotations

import numpy as np

from cutline.media.imaging.pixels import Pixels
from cutline.media.subject.masks import bounds, cut_sides, grown, mean_colour, steepness, without_specks
from cutline.media.subject.records import Subject

_UNSEEN, _CLEAR, _SOLID = 2, 16, 230  # Opacities.
_SHARP = 24  # A step in opacity that a soft shadow or glow does not make.
_LEAST_CLEAR = 0.04  # Of the picture. A photo's rounded corners are less.


def find_cutout(pixels: Pixels) -> Subject | None:
    """None unless the RGBA *pixels* are a cut-out. Glass counts as product; a soft shadow does not."""
    alpha = pixels[..., 3]
    seen = alpha > _CLEAR
    if 1 - seen.mean() < _LEAST_CLEAR:
        return None
    product = without_specks((alpha >= _SOLID) | (seen & (steepness(alpha.astype(np.float32)) > _SHARP)))
    product = product if product.any() else seen
    if not product.any():
        return Subject(cutout=True)
    rim = product & grown(~product, 3)
    return Subject(
        box=bounds(product),
        origin="transparency",
        cutout=True,
        reach=bounds(product | without_specks(alpha > _UNSEEN)),
        outline=mean_colour(pixels, rim),
        bleeds=cut_sides(product),
    )
