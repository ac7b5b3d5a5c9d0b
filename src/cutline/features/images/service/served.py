"""Takes note of the uploads that pages show, so that erasing a job asks before it takes one."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

from cutline.base.errors import Unavailable
from cutline.core.backend import Backend
from cutline.features.images.store import sharing

IMAGES_IN_MEMORY = 100_000


def served_recorder(backend: Backend) -> Callable[[str], None]:
    """A function to call, outside any transaction, with the id of an image that a signed URL admitted to."""

    @lru_cache(IMAGES_IN_MEMORY)
    def record(image_id: str) -> None:
        with backend.database.read() as tx:
            if sharing.is_served(tx, image_id):
                return
        with backend.database.write() as tx:
            sharing.note_served(tx, image_id)

    def try_to_record(image_id: str) -> None:
        # A full disk must not take pictures off pages. The next request tries again.
        with suppress(Unavailable):
            record(image_id)

    return try_to_record
