"""Run a folder of pictures through a policy."""

from __future__ import annotations

import time
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cutline.base.checkpoint import Checkpoint
from cutline.base.errors import InvalidInput
from cutline.base.fit import Fit
from cutline.media.imaging.encoders import lossless_webp
from cutline.media.imaging.evaluation.results import Evaluation, Result
from cutline.media.imaging.formats import IMAGE_SUFFIXES
from cutline.media.imaging.optimize import begin_search, room_for
from cutline.media.imaging.pixels import decode_output
from cutline.media.imaging.policy import ImagePolicy
from cutline.media.imaging.pool import spread
from cutline.media.imaging.reading import source_id
from cutline.media.imaging.records import Candidate, Failure
from cutline.media.imaging.search import NothingPasses, Search

CROPS_PER_CLASS = 8
_SWEEP = (-0.6, 0.8)  # Falls in the logarithm of the distortion: from a score of 80 to about 64 and 91.


@dataclass(frozen=True, kw_only=True)
class Source:
    path: Path
    id: str


@dataclass(frozen=True, kw_only=True)
class Crops:
    """The worst tile of the original and of the chosen file, as lossless WebP."""

    before: bytes
    after: bytes


@dataclass(frozen=True, kw_only=True)
class Illustrations:
    """What only the report needs, by picture: candidates over a wide range of quality, and crops."""

    sweeps: dict[str, list[Candidate]]
    crops: dict[str, Crops]


def find_sources(folder: Path) -> dict[str, Source]:
    """The images in *folder* and below it, by their relative names. Hidden ones are passed over."""
    if not folder.is_dir():
        raise InvalidInput(f"{folder} is not a folder.")
    sources = {}
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        hidden = any(part.startswith(".") for part in relative.parts)
        if path.suffix.lower() in IMAGE_SUFFIXES and path.is_file() and not hidden:
            name = unicodedata.normalize(
                "NFC", relative.as_posix().encode(errors="backslashreplace").decode()
            )
            sources[name] = Source(path=path, id=source_id(path, name=name))
    if not sources:
        raise InvalidInput(f"{folder} holds no images.", code="empty_folder")
    return sources


def evaluate(
    sources: Mapping[str, Source],
    policy: ImagePolicy,
    *,
    max_side: int,
    illustrate: bool,
    checkpoint: Checkpoint,
) -> tuple[Evaluation, Illustrations]:
    fit = Fit(width=max_side, height=max_side)
    works = [partial(_evaluate, name, source, policy, fit, illustrate) for name, source in sources.items()]
    results: dict[str, Result] = {}
    illustrations = Illustrations(sweeps={}, crops={})
    for _, (result, sweep, crops) in spread(works, checkpoint=checkpoint, bulk=True):
        results[result.name] = result
        illustrations.sweeps[result.name] = sweep
        if crops:
            illustrations.crops[result.name] = crops
            rivals = [
                results[name]
                for name in illustrations.crops
                if results[name].content_class is result.content_class
            ]
            if len(rivals) > CROPS_PER_CLASS:
                del illustrations.crops[max(rivals, key=worst_first).name]
    ordered = tuple(results[name] for name in sources)
    return Evaluation(
        policy=policy, policy_version=policy.version, max_side=max_side, results=ordered
    ), illustrations


def worst_first(result: Result) -> tuple[float, str]:
    return result.chosen.worst_tile if result.chosen else float("-inf"), result.name


def _evaluate(
    name: str, source: Source, policy: ImagePolicy, fit: Fit, illustrate: bool, checkpoint: Checkpoint
) -> tuple[Result, list[Candidate], Crops | None]:
    result = partial(Result, name=name, source_id=source.id, source_bytes=source.path.stat().st_size)
    try:
        with room_for(source.path, name, fit, policy, checkpoint):
            started = time.thread_time()
            search = begin_search(source.path, name=name, fit=fit, policy=policy, checkpoint=checkpoint)
            data = chosen = failure = None
            try:
                data, selection = search.smallest(policy.formats)
                chosen = selection.chosen
            except NothingPasses as refusal:
                failure = Failure.of(refusal)
            found = result(
                content_class=search.content_class,
                chosen=chosen,
                failure=failure,
                candidates=tuple(search.candidates),
                seconds=round(time.thread_time() - started, 3),
            )
            if not illustrate:
                return found, [], None
            return found, _sweep(search, policy), _crops(search, data) if data else None
    except InvalidInput as error:
        return result(failure=Failure.of(error)), [], None


def _sweep(search: Search, policy: ImagePolicy) -> list[Candidate]:
    """The search stays near the gate, so try each format's likeliest encoder further from it too."""
    likeliest = {encoder.format: encoder for encoder in reversed(search.plan[0]) if not encoder.lossless}
    for encoder in likeliest.values():
        if encoder.format in policy.formats:
            for change in _SWEEP:
                search.probe(
                    encoder, min(max(round(encoder.start + change / encoder.gain), 0), encoder.levels - 1)
                )
    return search.candidates


def _crops(search: Search, data: bytes) -> Crops:
    decoded = decode_output(data)
    left, top, right, bottom = search.reference.score(decoded).worst_box
    encode = lossless_webp(method=2, effort=50).encode
    before, after = (encode(pixels[top:bottom, left:right], 0)[0] for pixels in (search.pixels, decoded))
    return Crops(before=before, after=after)
