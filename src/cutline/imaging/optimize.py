"""From a source file to the smallest file for the web that meets a policy."""

from __future__ import annotations

from pathlib import Path

from cutline.checkpoint import Checkpoint, unchecked
from cutline.errors import InvalidInput
from cutline.fit import Fit
from cutline.imaging.classify import classify
from cutline.imaging.formats import ImageFormat
from cutline.imaging.normalize import find_conversion, fitted_size, inspect, normalize
from cutline.imaging.pixels import Pixels, has_alpha
from cutline.imaging.policy import ImagePolicy
from cutline.imaging.pool import memory_to_decode, memory_to_search
from cutline.imaging.reading import opened, orientation
from cutline.imaging.records import Selection
from cutline.imaging.search import Search
from cutline.imaging.stripping import strip

_WRITTEN_FORMATS = {known.name: known for known in ImageFormat} | {"MPO": ImageFormat.JPEG}


def optimize_file(
    source: Path, *, name: str, fit: Fit | None, policy: ImagePolicy, checkpoint: Checkpoint = unchecked
) -> tuple[bytes, Selection]:
    """The smallest file, in any allowed format, of *source* scaled down into *fit*.

    Raises:
        InvalidInput: The source, which the message calls *name*, cannot be read or is too large.
        NothingPasses: No encoding meets the policy.
    """
    return begin_search(source, name=name, fit=fit, policy=policy, checkpoint=checkpoint).smallest(
        policy.formats
    )


def begin_search(
    source: Path, *, name: str, fit: Fit | None, policy: ImagePolicy, checkpoint: Checkpoint = unchecked
) -> Search:
    """A search over *source*, in which the source itself competes, less its metadata."""
    pixels = normalize(source, name=name, fit=fit, checkpoint=checkpoint)
    search = Search(
        pixels, policy.content_class or classify(pixels), policy, name=name, checkpoint=checkpoint
    )
    image_format = _reusable_format(source, name, pixels)
    flattened = has_alpha(pixels) and not policy.keep_transparency
    if (
        image_format in policy.formats
        and not flattened
        and (data := strip(source.read_bytes(), image_format))
    ):
        search.offer(data, image_format, {"source": True})
    return search


def memory_to_optimize(source: Path, fit: Fit | None) -> int:
    """About the most that optimizing *source* takes; nothing if it is going to be refused."""
    try:
        info = inspect(source, name=source.name)
    except InvalidInput:
        return 0
    fitted = fitted_size(info.width, info.height, fit)
    return max(memory_to_decode(info.width, info.height), memory_to_search(*fitted))


def _reusable_format(source: Path, name: str, pixels: Pixels) -> ImageFormat | None:
    """The source's format, if it shows *pixels* even without its orientation tag and colour profile."""
    with opened(source, name=name) as image:
        same = image.size == pixels.shape[1::-1] and orientation(image) == 1
        return (
            _WRITTEN_FORMATS.get(str(image.format)) if same and not find_conversion(image, source) else None
        )
