"""The part of delivery that decodes pictures, and so runs only in a media child."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from cutline.base.checkpoint import Checkpoint
from cutline.base.fit import Fit
from cutline.features.images.variants.records import Encodings
from cutline.media.imaging.classify import is_drawn
from cutline.media.imaging.formats import ImageFormat
from cutline.media.imaging.normalize import inspect, normalize
from cutline.media.imaging.optimize import begin_search, optimize_file
from cutline.media.imaging.policy import RENDERING_FORMATS, Gate, Gates, ImagePolicy
from cutline.media.imaging.reading import MAX_SIDE, source_id
from cutline.media.imaging.records import Candidate, Failure, ImageInfo
from cutline.media.imaging.search import NothingPasses, Search

_GLIMPSE = Fit(width=256, height=256)

# Well above the delivery gates, because variants and videos are compressed from the copy again.
_COPY_GATE = Gate(score=90, worst_tile=85)
_COPY_POLICY = ImagePolicy(
    gates=Gates(photo=_COPY_GATE, logo=_COPY_GATE, text=_COPY_GATE), formats=RENDERING_FORMATS, effort="fast"
)


def check_upload(source: Path, *, name: str) -> ImageInfo:
    """Decode all of *source*, since a file that was cut short has a sound header."""
    normalize(source, name=name, fit=_GLIMPSE)
    return inspect(source, name=name)


def encode_variant(
    source: Path, *, name: str, width: int, policy: ImagePolicy, niceness: int, checkpoint: Checkpoint
) -> Encodings:
    _lower_priority(niceness)
    fit = Fit(width=width, height=MAX_SIDE)
    search = begin_search(source, name=name, fit=fit, policy=policy, checkpoint=checkpoint)
    files: dict[ImageFormat, tuple[bytes, Candidate]] = {}
    refusals: dict[ImageFormat, Failure] = {}
    for image_format in policy.formats:
        if image_format is ImageFormat.PNG and _jpeg_is_enough(search, files.get(ImageFormat.JPEG)):
            continue
        try:
            data, selection = search.smallest([image_format])
            files[image_format] = data, selection.chosen
        except NothingPasses as refusal:
            refusals[image_format] = Failure.of(refusal)
    return Encodings(
        source_id=source_id(source, name=name),
        content_class=search.content_class,
        files=files,
        refusals=refusals,
        candidates=tuple(search.candidates),
    )


def _jpeg_is_enough(search: Search, jpeg: tuple[bytes, Candidate] | None) -> bool:
    """A photo's PNG is slow to make and several times larger, unless the source is already a small one."""
    if jpeg is None or is_drawn(search.pixels):
        return False
    sources = (one for one in search.candidates if one.format is ImageFormat.PNG and one.passed)
    return all(source.bytes >= jpeg[1].bytes for source in sources)


def encode_working_copy(
    source: Path, *, name: str, width: int, niceness: int, checkpoint: Checkpoint
) -> bytes:
    """A stand-in for the original, with no metadata."""
    _lower_priority(niceness)
    fit = Fit(width=width, height=MAX_SIDE)
    return optimize_file(source, name=name, fit=fit, policy=_COPY_POLICY, checkpoint=checkpoint)[0]


def _lower_priority(niceness: int) -> None:
    """Give way to renders and requests, for the rest of this process's life."""
    if niceness > os.getpriority(os.PRIO_PROCESS, 0):
        os.setpriority(os.PRIO_PROCESS, 0, niceness)
        # Linux may share the processor out by session first, and a media child leads its own (sched(7)).
        with suppress(OSError):
            Path("/proc/self/autogroup").write_text(str(niceness))
