"""From a source file to the smallest file for the web that meets a policy."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cutline.base.checkpoint import Checkpoint, unchecked
from cutline.base.fit import Fit
from cutline.base.memory import reserved
from cutline.base.warning import ResultWarning
from cutline.media.imaging.classify import classify
from cutline.media.imaging.decoding import find_conversion
from cutline.media.imaging.encoders import LEAST_MEMORY
from cutline.media.imaging.formats import ImageFormat
from cutline.media.imaging.normalize import fitted_size, inspect, memory_to_normalize, normalize
from cutline.media.imaging.pixels import Pixels, has_alpha
from cutline.media.imaging.plans import memory_to_search, most_pixels
from cutline.media.imaging.policy import ImagePolicy
from cutline.media.imaging.reading import opened, orientation
from cutline.media.imaging.records import ImageInfo, Selection
from cutline.media.imaging.search import Search
from cutline.media.imaging.stripping import strip

_MOST_TO_SCORE = 26  # Bytes a pixel, for AVIF, whose encoder takes more than its decoder.
_WRITTEN_FORMATS = {known.name: known for known in ImageFormat} | {"MPO": ImageFormat.JPEG}


def optimize_file(
    source: Path, *, name: str, fit: Fit | None, policy: ImagePolicy, checkpoint: Checkpoint = unchecked
) -> tuple[bytes, Selection]:
    """The smallest file, in any allowed format, of *source* scaled down into *fit*.

    Raises:
        InvalidInput: The source, which the message calls *name*, cannot be read or is too large.
        NothingPasses: No encoding meets the policy.
    """
    with room_for(source, name, fit, policy, checkpoint):
        search = begin_search(source, name=name, fit=fit, policy=policy, checkpoint=checkpoint)
        return search.smallest(policy.formats)


def begin_search(
    source: Path, *, name: str, fit: Fit | None, policy: ImagePolicy, checkpoint: Checkpoint = unchecked
) -> Search:
    """A search over *source*, in which the source itself competes, less its metadata.

    A picture too large for any allowed format to encode within a process's memory is scaled down.
    """
    with room_for(source, name, fit, policy, checkpoint) as (info, fit):
        pixels = normalize(source, name=name, fit=fit, checkpoint=checkpoint)
        content_class = policy.content_class or classify(pixels)
        search = Search(pixels, content_class, policy, name=name, source=info, checkpoint=checkpoint)
        image_format = _reusable_format(source, name, pixels)
        flattened = has_alpha(pixels) and not policy.keep_transparency
        if (
            image_format in policy.formats
            and not flattened
            and _can_be_scored(source, info, image_format)
            and (data := strip(source.read_bytes(), image_format))
        ):
            search.consider(data, image_format, {"source": True})
        return search


def optimizing_warnings(
    selection: Selection, *, name: str, fit: Fit | None, policy: ImagePolicy
) -> Iterator[ResultWarning]:
    """What `optimize_file` left out or changed on its way to *selection*."""
    if not (info := selection.source):
        return
    yield from info.warnings(name)
    width, height = selection.chosen.width, selection.chosen.height
    if (width, height) != (wanted := fitted_size(info.width, info.height, fit)):
        yield ResultWarning(
            code="picture_scaled_down",
            message=f"{name} was made {width}x{height}: "
            f"{wanted[0]}x{wanted[1]} takes too much memory to encode.",
        )
    if untried := [
        known
        for known in policy.formats
        if width * height > most_pixels(LEAST_MEMORY[known], alpha=info.has_alpha)
    ]:
        yield ResultWarning(
            code="formats_not_tried",
            message=f"{name} was not tried as {' or '.join(untried)}: "
            f"at {width}x{height} that takes too much memory.",
        )


@contextmanager
def room_for(
    source: Path, name: str, fit: Fit | None, policy: ImagePolicy, checkpoint: Checkpoint
) -> Iterator[tuple[ImageInfo, Fit | None]]:
    """Reserve the memory to decode and search *source*; give its header, and a fit that memory allows."""
    info = inspect(source, name=name)
    costs = [LEAST_MEMORY[known] for known in policy.formats]
    width, height = fitted_size(info.width, info.height, fit)
    if (share := math.sqrt(most_pixels(min(costs), alpha=info.has_alpha) / (width * height))) < 1:
        width, height = int(width * share), int(height * share)
        fit = Fit(width=width, height=height, crop=bool(fit and fit.crop))
    searching = memory_to_search(max(LEAST_MEMORY.values()), width * height, alpha=info.has_alpha)
    memory = max(memory_to_normalize(source, name=name, fit=fit), searching)
    with reserved(memory, name=name, pause=lambda: checkpoint("before_decode")):
        yield info, fit


def _can_be_scored(source: Path, info: ImageInfo, image_format: ImageFormat) -> bool:
    """Stripping a file takes three copies of it, and scoring it takes its pixels twice."""
    pixel_count = info.width * info.height
    per_pixel = min(LEAST_MEMORY[image_format], _MOST_TO_SCORE) + 3 * source.stat().st_size / pixel_count
    return pixel_count <= most_pixels(per_pixel + 1, alpha=info.has_alpha)


def _reusable_format(source: Path, name: str, pixels: Pixels) -> ImageFormat | None:
    """The source's format, if it shows *pixels* even without its orientation tag and colour profile."""
    with opened(source, name=name) as image:
        same = image.size == pixels.shape[1::-1] and orientation(image) == 1
        return (
            _WRITTEN_FORMATS.get(str(image.format)) if same and not find_conversion(image, source) else None
        )
