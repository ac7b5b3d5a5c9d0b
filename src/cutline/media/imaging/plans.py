"""Which encoders are worth trying on a picture, likeliest winner first."""

from __future__ import annotations

from functools import partial

from cutline.base.memory import WORK_LIMIT
from cutline.media.imaging import encoders
from cutline.media.imaging.classify import is_drawn
from cutline.media.imaging.encoders import Encoder
from cutline.media.imaging.formats import ImageFormat
from cutline.media.imaging.metric import KEPT_REFERENCE_PIXELS
from cutline.media.imaging.pixels import Pixels, has_alpha

Plan = list[list[Encoder]]

MAX_SIDES = {ImageFormat.WEBP: 16_383, ImageFormat.AVIF: 16_384}
_ALPHA_MEMORY = 24  # Bytes a pixel: a transparent picture is judged on two backgrounds.
_KEPT_REFERENCE_MEMORY = 20
_SCORING_MEMORY = 10_000_000
_SMALL_PIXELS = 100_000  # Up to here every encoder is quick, and a format's overhead may decide.


def memory_to_search(per_pixel: float, pixel_count: int, *, alpha: bool) -> int:
    """What a search takes with an encoder whose `memory` is *per_pixel*."""
    kept = _KEPT_REFERENCE_MEMORY * min(pixel_count * (1 + alpha), KEPT_REFERENCE_PIXELS)
    return min(int(_per_pixel(per_pixel, alpha) * pixel_count) + kept + _SCORING_MEMORY, WORK_LIMIT)


def most_pixels(per_pixel: float, *, alpha: bool) -> int:
    """The largest picture that one process can search with such an encoder."""
    return int(WORK_LIMIT / _per_pixel(per_pixel, alpha))


def _per_pixel(opaque: float, alpha: bool) -> float:
    return max(opaque + 2, _ALPHA_MEMORY) if alpha else opaque


def _can_hold(encoder: Encoder, pixels: Pixels) -> bool:
    height, width = pixels.shape[:2]
    if width * height > most_pixels(encoder.memory, alpha=has_alpha(pixels)):
        return False
    if encoder.format is ImageFormat.JPEG:
        return not has_alpha(pixels)
    return encoder.format not in MAX_SIDES or max(width, height) <= MAX_SIDES[encoder.format]


def plan(pixels: Pixels, effort: str) -> Plan:
    """Rounds of encoders. A later round is tried only if nothing has met the policy yet."""
    drawn = is_drawn(pixels)
    rounds = _fast(drawn) if effort == "fast" else _thorough(drawn, pixels.shape[0] * pixels.shape[1])
    return [[encoder for encoder in tried if _can_hold(encoder, pixels)] for tried in rounds]


def _fast(drawn: bool) -> Plan:
    lossless = encoders.lossless_webp(method=0, effort=25)
    full_colour = encoders.jpeg(subsampling="4:4:4", progressive=False, start=36)
    half_colour = encoders.jpeg(subsampling="4:2:0", progressive=False, start=37)
    webp = encoders.lossy_webp(method=1, start=28)
    order = [lossless, full_colour] if drawn else [half_colour, full_colour, webp, lossless]
    order += [encoders.lossless_png(compress_level=2), encoders.avif(tune="iq", speed=9, start=42)]
    return [[encoder] for encoder in order]


def _thorough(drawn: bool, pixel_count: int) -> Plan:
    jpeg = partial(encoders.jpeg, progressive=True)
    webp = encoders.lossy_webp(method=4, start=27)
    webp_palette = encoders.palette(ImageFormat.WEBP)
    exact = [
        encoders.lossless_webp(method=4, effort=80),
        encoders.palette(ImageFormat.PNG),
        encoders.lossless_png(compress_level=9),
    ]
    if drawn:
        avif = encoders.avif(tune="ssim", speed=6, start=26)
        jpegs = [jpeg(subsampling="4:4:4", start=39), jpeg(subsampling="4:2:0", start=44)]
        return [[webp_palette, avif, *exact, webp, *jpegs]]
    avif = encoders.avif(tune="iq", speed=6, start=38, scout=encoders.avif(tune="iq", speed=9, start=38))
    # Full colour pays only where halving it forces very fine steps.
    jpegs = [jpeg(subsampling="4:2:0", start=31, unrivalled_below=38), jpeg(subsampling="4:4:4", start=33)]
    lossy, reserve = [avif, *jpegs, webp], [webp_palette, *exact]
    return [lossy + reserve] if pixel_count <= _SMALL_PIXELS else [lossy, reserve]
