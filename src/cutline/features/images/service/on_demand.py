"""The variants that this server's clients are waiting for."""

from __future__ import annotations

import logging
import threading
from concurrent.futures import Future

from cutline.base.errors import Unavailable
from cutline.base.turns import Turns
from cutline.core.backend import Backend
from cutline.features.images.service.making import Interrupted, VariantMaker
from cutline.features.images.settings import DELIVERY
from cutline.features.images.store.images import Image
from cutline.features.images.store.variants import VariantId
from cutline.media.processes.pool import MediaPool

log = logging.getLogger(__name__)


class OnDemand:
    """Makes a few variants at a time, each once. Tenants take turns, and each may have so many waiting."""

    def __init__(self, backend: Backend, stopping: threading.Event) -> None:
        settings = DELIVERY.of(backend.settings)
        self._room = settings.on_demand_slots + settings.on_demand_queue
        self._stopping = stopping
        self._turns = Turns(settings.on_demand_slots, "variant")
        self._pool = MediaPool(self._turns.threads)
        self._maker = VariantMaker(
            backend, self._pool, stopping, niceness=0, seconds=settings.on_demand_seconds
        )
        self._lock = threading.Lock()
        self._pending: dict[VariantId, Future[None]] = {}

    def ask(self, image: Image, which: VariantId) -> Future[None]:
        """A future that ends, never with an error, when the variant's row is worth another look.

        Raises:
            Unavailable: The tenant has too many waiting, or the server is stopping.
        """
        with self._lock:
            if self._stopping.is_set():
                raise Unavailable("The server is stopping.")
            if which not in self._pending:
                if sum(other.tenant == which.tenant for other in self._pending) >= self._room:
                    message = f"This server is making {self._room} sizes of this tenant's images, its limit."
                    raise Unavailable(message, code="too_many_variants")
                self._pending[which] = self._turns.submit(which.tenant, lambda: self._make(image, which))
            return self._pending[which]

    def pending_widths(self, image: Image) -> set[int]:
        with self._lock:
            return {which.width for which in self._pending if which.image_id == image.id}

    def close(self) -> None:
        with self._lock:
            self._stopping.set()
        self._turns.close()
        self._pool.close()

    def _make(self, image: Image, which: VariantId) -> None:
        try:
            self._maker.make(image, which)
        except Interrupted:
            pass
        except Exception:
            log.exception("variant.not_recorded", extra={"image_id": image.id})
        finally:
            with self._lock:
                del self._pending[which]
