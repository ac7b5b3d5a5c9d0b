"""Whether a disclaimer can be drawn, where the brand has a font of its own."""

from __future__ import annotations

import threading
import time
from concurrent.futures import Future
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from cutline.base.errors import InvalidInput, Unavailable
from cutline.base.turns import Turns
from cutline.core.backend import Backend
from cutline.features.promo.records import PromoSpec, brand_file_key
from cutline.media.processes.pool import MediaPool
from cutline.media.processes.process import Supervision
from cutline.media.processes.tasks import TaskModule

if TYPE_CHECKING:
    from cutline.features.promo import tasks
    from cutline.media.rendering.fonts import Font
else:
    tasks = TaskModule("cutline.features.promo.tasks")

SLOTS = 1  # `Turns` adds one for a tenant that has none.
MAX_SECONDS = 30

_turns = Turns(SLOTS, "brand-font")
_lock = threading.Lock()
# By storage key. Requests that come together share one reading, so a burst does not queue up.
_readings: dict[str, Future[Font]] = {}


class BrandFont:
    """It is untrusted, so a media process reads it: once, and only for a character that others lack."""

    def __init__(self, backend: Backend, tenant: str, spec: PromoSpec) -> None:
        self._backend, self._tenant, self._spec = backend, tenant, spec
        self._passed: set[str] = set()  # A feed repeats its few disclaimers many times.
        self._file_id = (spec.promo.brand and spec.promo.brand.font) or ""
        self._font: Font | None = None

    def check_disclaimer(self, text: str | None) -> None:
        """Raise InvalidInput if no font has one of its characters. `timed` does so for other brands."""
        if not self._file_id or not text or text.isascii() or text in self._passed:
            return
        from cutline.media.rendering.fonts import require_disclaimer_fonts

        try:
            require_disclaimer_fonts(text, self._spec.promo.locale, self._spec.preset)
        except InvalidInput:
            # Not `cached_property`, whose lock in Python 3.11 would make every tenant wait for this one.
            self._font = self._font or self._read_in_turn()
            require_disclaimer_fonts(text, self._spec.promo.locale, self._spec.preset, self._font)
        self._passed.add(text)

    def _read_in_turn(self) -> Font:
        key = brand_file_key(self._tenant, self._file_id)
        with _lock:
            if (reading := _readings.get(key)) is None:
                reading = _readings[key] = _turns.submit(self._tenant, partial(_read, self._backend, key))
        return reading.result()


def _read(backend: Backend, key: str) -> Font:
    try:
        with TemporaryDirectory() as folder, closing(MediaPool(1)) as media:
            backend.storage.download(key, path := Path(folder, "font"))
            watch = Supervision(tick=partial(_require_time, time.monotonic() + MAX_SECONDS))
            return media.call(watch, tasks.read_brand_font, path)
    finally:
        with _lock:
            del _readings[key]


def _require_time(ends: float) -> None:
    """A font that is never read to its end must not keep its slot."""
    if time.monotonic() > ends:
        raise Unavailable(f"The brand's font was not read within {MAX_SECONDS} s. Try again, or use another.")
