"""Makes the usual widths ahead of demand. What is left to do is in the database, for any server to take."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable
from datetime import datetime, timedelta

from cutline.backend import Backend
from cutline.errors import Unavailable
from cutline.maintenance.delivery.image_purge import purge_images
from cutline.maintenance.delivery.image_retention import claim_old_original, replace_original
from cutline.media.pool import MediaPool
from cutline.service.delivery.making import Interrupted, VariantMaker, widths_of
from cutline.store.database import Transaction
from cutline.store.delivery import delivery_plans, variants
from cutline.store.delivery.delivery_plans import Plan
from cutline.store.delivery.images import Image
from cutline.store.delivery.variants import VariantId

POLL_SECONDS = 2
ANNOUNCE_SECONDS = 20
VARIANT_SECONDS = 600
MAX_ATTEMPTS = 5  # Then the width is left to be made on demand.

log = logging.getLogger(__name__)


class Precomputer:
    """Works from its creation until `close`."""

    def __init__(self, backend: Backend, stopping: threading.Event) -> None:
        settings = backend.settings.delivery
        self._backend = backend
        self._stopping = stopping
        self._plan = Plan(
            policy_version=backend.settings.images.version, widths=f"{settings.widths} {settings.max_width}"
        )
        self._lease = timedelta(seconds=backend.settings.lease_seconds)
        self._pool = MediaPool(settings.precompute_slots)
        self._maker = VariantMaker(backend, self._pool, stopping, urgent=False, seconds=VARIANT_SECONDS)
        self._uploaded = threading.Event()
        self._announce()
        loops = [(self._announce, stopping, ANNOUNCE_SECONDS), (self._purge, stopping, ANNOUNCE_SECONDS)]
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
            delivery_plans.announce_plan(tx, self._plan)
        return False

    def _purge(self) -> bool:
        """Workers do this too, but a server that only delivers images has none."""
        return bool(purge_images(self._backend))

    def _step(self) -> bool:
        self._uploaded.clear()
        if image := claim_old_original(self._backend):
            replace_original(self._backend, self._pool, image, tick=self._end_if_stopping)
        with self._backend.database.read() as tx:
            if not delivery_plans.has_images_to_prepare(tx, self._plan):
                return image is not None
        with self._backend.database.write() as tx:
            image = delivery_plans.take_image_to_prepare(tx, self._plan, self._lease)
        if image:
            self._prepare(image)
        return True

    def _prepare(self, image: Image) -> None:
        usual = [
            VariantId(
                tenant=image.tenant, image_id=image.id, policy_version=self._plan.policy_version, width=width
            )
            for width in widths_of(self._backend, image).usual
        ]
        for which in usual:
            with self._backend.database.read() as tx:
                is_due = _next_try(tx, which) == tx.now
            if is_due:
                self._maker.make(image, which)
        with self._backend.database.write() as tx:
            tries = filter(None, (_next_try(tx, which) for which in usual))
            delivery_plans.schedule_preparation(tx, image.id, min(tries, default=None))

    def _end_if_stopping(self) -> None:
        if self._stopping.is_set():
            raise Interrupted


def _next_try(tx: Transaction, which: VariantId) -> datetime | None:
    """When to look at a variant again; None if it is made, or given up."""
    found = variants.find_variant(tx, which)
    if found is None:
        return tx.now
    if found.made_at or found.attempts >= MAX_ATTEMPTS:
        return None
    if not found.is_busy(tx.now):
        return tx.now
    return tx.now + timedelta(seconds=POLL_SECONDS) if found.claim else found.busy_until
