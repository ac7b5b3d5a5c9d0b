"""Which encoders are worth trying on a picture, likeliest winner first."""

from __future__ import annotations

from cutline.imaging import encoders
from cutline.imaging.encoders import Encoder
from cutline.imaging.pixels import Pixels, has_alpha
from cutline.imaging.policy import ContentClass, ImagePolicy


def plan(pixels: Pixels, content_class: ContentClass, policy: ImagePolicy) -> list[list[Encoder]]:
    """Rounds of encoders; a later round is tried only if nothing has met the policy yet."""
    if has_alpha(pixels):
        first = [encoders.lossy_webp(method=1, start=92)]
    else:
        first = [encoders.jpeg(subsampling="4:2:0", progressive=False, start=54)]
    return [first, [encoders.lossless_webp(method=0, effort=25)], [encoders.lossless_png(compress_level=2)]]
