"""A server's chore: making the usual widths ahead of demand. Whatever it misses is made when asked for."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable
from datetime import timedelta

from cutline.base.errors import Unavailable
from cutline.core.backend import Backend
from cutline.core.storage.errors import StorageUnavailable
from cutline.features.images.chores.purge import purge_images
from cutline.features.images.chores.retention import claim_old_original, replace_original
from cutline.features.images.service.making import Interrupted, VariantMaker, widths_of
from cutline.features.images.settings import DELIVERY, IMAGES
from cutline.features.images.store import plans
from cutline.features.images.store.images import Image
from cutline.features.images.store.plans import Plan
from cutline.features.images.store.variants import VariantId
from cutline.features.quotas.service.admission import fold_totals
from cutline.media.processes.pool import MediaPool

POLL_SECONDS = 5  # For other servers' uploads. This server's own wake it at once.
ANNOUNCE_SECONDS = 20
VARIANT_SECONDS = 600
HOLD = timedelta(minutes=10)  # After a crash or a storage outage, an image is taken up again this much later.

log = logging.getLogger(__name__)


class Precomputer:
    """Works from its creation until `close`."""

    def __init__(self, backend: Backend, stopping: threading.Event) -> None:
        settings = DELIVERY.of(backend.settings)
        self._backend = backend
        self._stopping = stopping
        self._plan = Plan(
            policy_version=IMAGES.of(backend.settings).version,
            widths=f"{settings.widths} {settings.max_width}",
        )
        self._last_tenant = ""
        self._pool = MediaPool(settings.precompute_slots)
        self._maker = VariantMaker(
            backend, self._pool, stopping, niceness=settings.precompute_niceness, seconds=VARIANT_SECONDS
        )
        self._uploaded = threading.Event()
        with backend.database.write() as tx:
            plans.start_plan(tx, self._plan)
        loops = [(self._announce, stopping, ANNOUNCE_SECONDS), (self._tidy, stopping, ANNOUNCE_SECONDS)]
        loops += [(self._step, self._uploaded, POLL_SECONDS)] * settings.precompute_slots
        self._threads = [threading.Thread(target=self._repeat, args=loop, daemon=True) for loop in loops]
        for thread in self._threads:
            thread.start()

    def wake(self) -> None:
        self._uploaded.set()

    def close(self) -> None:
        self._stopping.set()
        self.wake()
        for thread in self._threads:
            thread.join()
        self._pool.close()

    def _repeat(self, step: Callable[[], bool], alarm: threading.Event, seconds: float) -> None:
        """A *step* says whether there may be more to do at once."""
        while not self._stopping.is_set():
            try:
                if step():
                    continue
            except Interrupted:
                return
            except Unavailable as error:
                log.warning("precompute.postponed", extra={"cause": error.message})
            except Exception:
                log.exception("precompute.failed")
            if not self._stopping.is_set():  # A step may have cleared the alarm that `close` rang.
                alarm.wait(seconds)

    def _announce(self) -> bool:
        with self._backend.database.write() as tx:
            plans.announce_plan(tx, self._plan)
        return False

    def _tidy(self) -> bool:
        """Workers purge too, but a server that only delivers images has none."""
        fold_totals(self._backend)
        return bool(purge_images(self._backend))

    def _step(self) -> bool:
        self._uploaded.clear()
        if old := claim_old_original(self._backend):
            replace_original(self._backend, self._pool, old, tick=self._end_if_stopping)
        with self._backend.database.read() as tx:
            image_id = plans.image_to_prepare(tx, self._plan, last_tenant=self._last_tenant)
        if image_id is None:
            return old is not None
        with self._backend.database.write() as tx:
            image = plans.begin_preparation(tx, image_id, hold=HOLD)
        if image:
            self._last_tenant = image.tenant
            is_done = self._prepare(image)
            with self._backend.database.write() as tx:
                plans.end_preparation(tx, image, is_done=is_done)
        return True

    def _prepare(self, image: Image) -> bool:
        """False if the server is stopping. A width that fails is made when a client asks for it."""
        version = self._plan.policy_version
        for width in widths_of(self._backend, image).usual:
            which = VariantId(tenant=image.tenant, image_id=image.id, policy_version=version, width=width)
            try:
                failure = self._maker.make(image, which)
            except Interrupted:
                return False
            if isinstance(failure, StorageUnavailable):
                raise failure  # Or an outage would use up every image that waits.
        return True

    def _end_if_stopping(self) -> None:
        if self._stopping.is_set():
            raise Interrupted
