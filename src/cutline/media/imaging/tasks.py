"""The image stages of a promo job: normalize a listing's photos, then compress them against the gate."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from cutline.base.checkpoint import Checkpoint
from cutline.base.fit import Fit
from cutline.media.imaging.classify import classify
from cutline.media.imaging.normalize import inspect, normalize
from cutline.media.imaging.pixels import Pixels, has_alpha
from cutline.media.imaging.policy import ContentClass, ImagePolicy
from cutline.media.imaging.pool import spread
from cutline.media.imaging.records import CompressItem, Normalized, NormalizeItem, Selection
from cutline.media.imaging.search import Search


def normalize_all(
    items: Sequence[NormalizeItem], fit: Fit, policy: ImagePolicy, *, checkpoint: Checkpoint
) -> list[Normalized]:
    """Write each source's pixels to its destination, and describe them in the order of *items*.

    Items whose fits cut and scale one source alike share the first one's file.

    Raises:
        InvalidInput: A source cannot be read. Every header is checked before anything is decoded.
    """
    headers = [inspect(item.source, name=item.name) for item in items]
    groups = _alike(
        (item.source, item.name, (item.fit or fit).plan(header.width, header.height))
        for item, header in zip(items, headers, strict=True)
    )
    works = [partial(_normalize, items[first], fit, policy) for first, *_ in groups]
    pictures: dict[int, Normalized] = {}
    for number, (pixels, content_class) in spread(works, checkpoint=checkpoint):
        item = items[first := groups[number][0]]
        item.destination.write_bytes(pixels.data)
        picture = Normalized(
            path=item.destination,
            name=item.name,
            width=pixels.shape[1],
            height=pixels.shape[0],
            has_alpha=has_alpha(pixels),
            content_class=content_class,
            source=headers[first],
        )
        pictures |= dict.fromkeys(groups[number], picture)
    return [pictures[index] for index in range(len(items))]


def compress_all(
    items: Sequence[CompressItem], policy: ImagePolicy, *, checkpoint: Checkpoint
) -> Iterator[tuple[int, Selection]]:
    """Write each picture's smallest passing file, and yield its index as soon as that file is complete.

    Raises:
        NothingPasses: No encoding of a picture meets the policy.
    """
    groups = _alike(item.picture.path for item in items)
    works = [partial(_compress, items[first].picture, policy) for first, *_ in groups]
    for number, (data, selection) in spread(works, checkpoint=checkpoint, alike=True):
        for index in groups[number]:
            items[index].destination.write_bytes(data)
            yield index, selection


def _alike(keys: Iterable[Hashable]) -> list[list[int]]:
    """The positions of equal keys."""
    groups: dict[Hashable, list[int]] = {}
    for index, key in enumerate(keys):
        groups.setdefault(key, []).append(index)
    return list(groups.values())


def _normalize(
    item: NormalizeItem, fit: Fit, policy: ImagePolicy, checkpoint: Checkpoint
) -> tuple[Pixels, ContentClass]:
    pixels = normalize(item.source, name=item.name, fit=item.fit or fit, checkpoint=checkpoint)
    return pixels, policy.content_class or classify(pixels)


def _compress(picture: Normalized, policy: ImagePolicy, checkpoint: Checkpoint) -> tuple[bytes, Selection]:
    pixels = np.fromfile(picture.path, np.uint8).reshape(picture.height, picture.width, -1)
    search = Search(
        pixels, picture.content_class, policy, name=picture.name, source=picture.source, checkpoint=checkpoint
    )
    return search.smallest(policy.formats)
