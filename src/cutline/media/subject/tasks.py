"""What a media child is asked to do about the products in a listing's pictures."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Callable, Sequence
from functools import partial

from cutline.base.checkpoint import Checkpoint
from cutline.base.fit import Fit
from cutline.media.imaging.normalize import inspect, normalize
from cutline.media.imaging.pixels import Pixels
from cutline.media.imaging.policy import ImagePolicy
from cutline.media.imaging.pool import spread
from cutline.media.imaging.records import Normalized, NormalizeItem
from cutline.media.imaging.tasks import normalize_all
from cutline.media.subject.dinov2 import Dinov2
from cutline.media.subject.finding import GLIMPSE_SIDE, find_subject
from cutline.media.subject.loading import NoModel, load_model
from cutline.media.subject.records import Finding, Region, Search, Subject
from cutline.media.subject.salience import salient_box
from cutline.media.subject.settings import FramingSettings

_GLIMPSE = Fit(width=GLIMPSE_SIDE, height=GLIMPSE_SIDE)
_MOST_REMEMBERED = 1000

_remembered: dict[tuple[str, bytes], Finding] = {}  # For previews, by tenant and the picture's hash.


class _Model:
    """Loaded by the first picture that needs it, and dropped with the task: rendering needs the memory."""

    def __init__(self, framing: FramingSettings) -> None:
        self.name = framing.usable_model
        self.fault: str | None = None
        self._seconds = framing.download_seconds
        self._loaded: Dinov2 | None = None
        self._lock = threading.Lock()

    def box(self, pixels: Pixels, pause: Callable[[], None]) -> Region | None:
        with self._lock:
            if self.name and not self._loaded:
                try:
                    self._loaded = load_model(self.name, seconds=self._seconds, pause=pause)
                except NoModel as error:
                    self.name, self.fault = None, str(error)
        return salient_box(self._loaded, pixels, pause) if self._loaded else None


def find_all(
    searches: Sequence[Search], framing: FramingSettings, *, checkpoint: Checkpoint
) -> tuple[list[Finding], str | None]:
    """What each picture holds, and why the model could not be used, if it was needed and could not.

    Raises:
        InvalidInput: A source cannot be read. Every header is checked before anything is decoded.
    """
    for search in searches:
        inspect(search.source, name=search.name)
    model = _Model(framing)
    found = dict(spread([partial(_find, search, model) for search in searches], checkpoint=checkpoint))
    return [found[index] for index in range(len(searches))], model.fault


def _find(search: Search, model: _Model, checkpoint: Checkpoint) -> Finding:
    pixels = normalize(search.source, name=search.name, fit=_GLIMPSE, checkpoint=checkpoint)
    if search.has_focus:
        return Finding(subject=find_subject(pixels))
    subject = find_subject(pixels, partial(model.box, pause=partial(checkpoint, "find_product")))
    return Finding(subject=subject, model=None if subject.is_evident else model.name)


def frame_all(
    items: Sequence[NormalizeItem],
    fit: Fit,
    policy: ImagePolicy,
    framing: FramingSettings,
    *,
    focus: Sequence[Region | None] = (),
    tenant: str = "",
    checkpoint: Checkpoint,
) -> list[tuple[Normalized, Subject]]:
    """Normalize *items* around their products as a job would, and give each product in its new pixels."""
    focus, keys = focus or [None] * len(items), [(tenant, _digest(item)) for item in items]
    if len(_remembered) > _MOST_REMEMBERED:
        _remembered.clear()
    searches = {
        key: Search(source=item.source, name=item.name, has_focus=has_focus)
        for key, item in zip(keys, items, strict=True)
        for has_focus in [all(box for other, box in zip(keys, focus, strict=True) if other == key)]
        if not (key in _remembered and _remembered[key].holds_for(framing.usable_model, has_focus=has_focus))
    }
    findings, _ = find_all(list(searches.values()), framing, checkpoint=checkpoint)
    _remembered.update(zip(searches, findings, strict=True))
    subjects = [_remembered[key].subject.focused(box) for key, box in zip(keys, focus, strict=True)]
    fitted = [
        item.model_copy(update={"fit": subject.fitting(fit)})
        for item, subject in zip(items, subjects, strict=True)
    ]
    return [
        (picture, subject.fitted(fit, picture.source.width, picture.source.height))
        for picture, subject in zip(
            normalize_all(fitted, fit, policy, checkpoint=checkpoint), subjects, strict=True
        )
    ]


def _digest(item: NormalizeItem) -> bytes:
    inspect(item.source, name=item.name)  # Says what is wrong with a file that cannot be read.
    with item.source.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
