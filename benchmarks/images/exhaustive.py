"""The search beside trying level after level, for each picture and format."""

import functools
import math
from statistics import fmean

from benchmarks.images.corpus import labelled, remembered, show
from cutline.media.imaging.formats import ImageFormat
from cutline.media.imaging.ladder import climb, climb_each
from cutline.media.imaging.policy import ImagePolicy
from cutline.media.imaging.search import TOLERANCE, Search

FAILURES_IN_A_ROW = {ImageFormat.AVIF: 3, ImageFormat.WEBP: 6, ImageFormat.JPEG: 6, ImageFormat.PNG: 6}
HOPELESS = 1.3


def walk_down(encoder, probe, best):
    """The least passing size from a passing level down, until failures run on; nothing is skipped."""
    probes = climb(encoder, probe, tolerance=TOLERANCE["thorough"], to_beat=best * HOPELESS)
    level = min((found.level for found in probes if found.passed), default=-1)
    failures = 0
    while level >= 0 and failures < FAILURES_IN_A_ROW[encoder.format]:
        found = probe(encoder, level)
        failures = 0 if found.passed else failures + 1
        best = min(best, found.bytes) if found.passed else best
        level -= 1
    return best


def compare(encoders, probe):
    """Bytes found over the least possible, and the number of scored probes; None if nothing passes."""
    seen = []

    def watched(encoder, level):
        seen.append((encoder, probe(encoder, level)))
        return seen[-1][1]

    climb_each(encoders, watched, tolerance=TOLERANCE["thorough"], to_beat=math.inf)
    least = found = min((tried.bytes for _, tried in seen if tried.passed), default=math.inf)
    for encoder in encoders:
        least = walk_down(encoder, probe, least)
    return (found / least, sum(not encoder.lossless for encoder, _ in seen)) if least < math.inf else None


def search_cases(picture):
    search = Search(picture.pixels(), picture.label, ImagePolicy(), name=picture.name)
    probe = functools.cache(search.probe)
    groups = ([encoder for encoder in search.plan[0] if encoder.format is known] for known in ImageFormat)
    return [case for encoders in groups if (case := compare(encoders, probe))]


def report(cache):
    cases = [case for picture in labelled() for case in remembered(cache, picture, search_cases)]
    close = fmean(ratio <= 1.03 for ratio, _ in cases)
    show(f"Within 3% of the exhaustive search, of {len(cases)} cases", f"{close:.1%}", "at least 95%")
    show("Probes a format", f"{fmean(probes for _, probes in cases):.2f}", "at most 3.5")
