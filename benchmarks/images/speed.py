"""The metric beside the reference package, and the image stages of a cold render."""

import tempfile
import time
from pathlib import Path

from benchmarks.images.corpus import labelled, show
from cutline.base.checkpoint import unchecked
from cutline.base.fit import Fit
from cutline.media.imaging.metric import Reference
from cutline.media.imaging.pixels import decode_output
from cutline.media.imaging.policy import ImagePolicy
from cutline.media.imaging.records import CompressItem, NormalizeItem
from cutline.media.imaging.tasks import compress_all, normalize_all
from tests.support.imaging import encode, oracle_score


def timed(function, *arguments):
    started = time.process_time()
    function(*arguments)
    return time.process_time() - started


def gate_listing(pictures, folder):
    policy, fit = ImagePolicy().for_rendering(), Fit(width=1242, height=2208, crop=True)
    items = [
        NormalizeItem(source=one.path, name=one.name, destination=folder / one.path.name) for one in pictures
    ]
    normalized = normalize_all(items, fit, policy, checkpoint=unchecked)
    wanted = [CompressItem(picture=one, destination=one.path.with_suffix(".asset")) for one in normalized]
    list(compress_all(wanted, policy, checkpoint=unchecked))


def report(cache):
    listing = labelled("listings/dog-backpack")
    first = later = oracle = megapixels = 0
    for picture in listing[:3]:
        pixels = picture.pixels()
        decoded, reference = decode_output(encode(pixels, "JPEG", quality=85)), Reference(pixels)
        first += timed(reference.score, decoded)
        later += timed(reference.score, decoded)
        oracle += timed(oracle_score, pixels, decoded)
        megapixels += pixels.shape[0] * pixels.shape[1] / 1e6
    show("Oracle, a megapixel", f"{1000 * oracle / megapixels:.0f} ms")
    show("Metric, first score of a picture: times faster", f"{oracle / first:.1f}", "at least 25")
    show("Metric, each later score: times faster", f"{oracle / later:.1f}", "at least 25")
    with tempfile.TemporaryDirectory() as folder:
        show(
            "Normalize and gate five photos for a video",
            f"{timed(gate_listing, listing, Path(folder)):.2f} s",
        )
