"""Making one variant, under a claim that keeps other servers from making it too."""

from __future__ import annotations

import hashlib
import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from cutline.backend import Backend
from cutline.delivery.child import tasks
from cutline.delivery.keys import variant_prefix
from cutline.delivery.records import Encodings, StoredFile, VariantSearch
from cutline.delivery.widths import Widths
from cutline.errors import INTERNAL_ERROR, NotFound, Unavailable, presentable
from cutline.media.pool import MediaPool
from cutline.media.process import Supervision
from cutline.media.scratch import Scratch
from cutline.store.database import Transaction
from cutline.store.delivery import variants
from cutline.store.delivery.images import Image, get_image
from cutline.store.delivery.variants import VariantId
from cutline.units import format_seconds

RENEWAL_SECONDS = 1.0  # Or a third of the lease. This is also how soon a lost claim is noticed.
FIRST_REST_SECONDS = 5
LONGEST_REST_SECONDS = 3600

log = logging.getLogger(__name__)


class Interrupted(Exception):
    """The server is stopping, or the work is no longer this server's to do."""


def widths_of(backend: Backend, image: Image) -> Widths:
    return Widths.of(image.width, image.height, backend.settings.delivery, copy_width=image.copy_width)


@dataclass(frozen=True, kw_only=True)
class _Claim:
    which: VariantId
    token: str
    attempt: int
    follows_another: bool


class VariantMaker:
    """Makes variants in *pool*'s children, in at most *seconds* each, until *stopping* is set.

    An *urgent* maker has a client waiting. It takes a variant over from one that is not, whose children
    run at a low priority and may get no processor time while videos render.
    """

    def __init__(
        self, backend: Backend, pool: MediaPool, stopping: threading.Event, *, urgent: bool, seconds: float
    ) -> None:
        self._backend = backend
        self._pool = pool
        self._stopping = stopping
        self._urgent = urgent
        self._seconds = seconds
        self._policy = backend.settings.images
        self._niceness = 0 if urgent else backend.settings.delivery.precompute_niceness
        self._lease = timedelta(seconds=backend.settings.lease_seconds)

    def make(self, image: Image, which: VariantId) -> None:
        """Make the variant, unless it exists or is another's to make. Its row tells the outcome."""
        if self._stopping.is_set():
            return
        with self._backend.database.write() as tx:
            claim = self._claim(tx, which)
        if claim is None:
            return
        started = time.monotonic()
        fields = {"image_id": image.id, "width": which.width, "on_demand": self._urgent}
        try:
            watch = self._watch(claim)
            self._store(claim, self._encode(image, claim, watch), watch)
            log.info("variant.made", extra=fields | {"seconds": round(time.monotonic() - started, 2)})
        except Interrupted:
            with self._backend.database.write() as tx:
                variants.hand_back_claim(tx, which, claim.token)
        except Exception as error:
            failure = presentable(error)
            log.warning(
                "variant.failed",
                extra=fields | {"cause": failure.message},
                exc_info=failure.code == INTERNAL_ERROR,
            )
            rest = timedelta(seconds=min(FIRST_REST_SECONDS * 2 ** (claim.attempt - 1), LONGEST_REST_SECONDS))
            with self._backend.database.write() as tx:
                variants.fail_variant(tx, which, claim.token, error=failure.message, rest=rest)

    def _claim(self, tx: Transaction, which: VariantId) -> _Claim | None:
        try:
            image = get_image(tx, which.image_id, tenant=None, lock=True)
        except NotFound:
            return None
        found = variants.find_variant(tx, which)
        if found is None:
            existing = variants.existing_widths(tx, image.id, which.policy_version)
            if widths_of(self._backend, image).settle(which.width, existing) != which.width:
                return None
        elif found.made_at or (found.is_busy(tx.now) and not (self._urgent and found.can_be_hurried)):
            return None
        return _Claim(
            which=which,
            token=variants.claim_variant(tx, which, urgent=self._urgent, lease=self._lease),
            attempt=found.attempts + 1 if found else 1,
            follows_another=found is not None,
        )

    def _watch(self, claim: _Claim) -> Callable[..., None]:
        """What to call often during the work: it renews the claim, and raises when the work must end."""
        started = renewed = time.monotonic()
        renew_after = min(RENEWAL_SECONDS, self._lease.total_seconds() / 3)

        def watch(*_: object, **__: object) -> None:
            nonlocal renewed
            if self._stopping.is_set():
                raise Interrupted
            if (now := time.monotonic()) - started > self._seconds:
                raise Unavailable(f"It took over the limit of {format_seconds(self._seconds)}.")
            if now - renewed > renew_after:
                renewed = now
                with self._backend.database.write() as tx:
                    if not variants.renew_claim(tx, claim.which, claim.token, self._lease):
                        raise Interrupted

        return watch

    def _encode(self, image: Image, claim: _Claim, watch: Callable[..., None]) -> Encodings:
        scratch = Scratch.create(self._backend.scratch_root / claim.token)
        try:
            source = scratch.path / "source"
            self._download(image, source, watch)
            return self._pool.call(
                Supervision(tick=watch),
                tasks.encode_variant,
                source,
                name=image.id,  # Whoever holds a signed URL reads these errors; a file's name may be private.
                width=claim.which.width,
                policy=self._policy,
                niceness=self._niceness,
                checkpoint=watch,
            )
        finally:
            scratch.remove()

    def _download(self, image: Image, destination: Path, watch: Callable[[], None]) -> None:
        try:
            chunks = self._backend.storage.read(image.source_key)
        except NotFound:
            raise Unavailable("Its source is missing from the storage.") from None
        with destination.open("wb") as file:
            for chunk in chunks:
                watch()
                file.write(chunk)

    def _store(self, claim: _Claim, made: Encodings, watch: Callable[[], None]) -> None:
        """Each claim writes under a prefix of its own, so a stale one never changes what is being served."""
        storage, prefix = self._backend.storage, variant_prefix(**vars(claim.which))
        files: dict[str, StoredFile] = {}
        try:
            for image_format, (data, _) in made.files.items():
                watch()
                key = f"{prefix}/{claim.token}/image{image_format.suffix}"
                storage.put(key, data)
                files[image_format] = StoredFile(
                    key=key, bytes=len(data), sha256=hashlib.sha256(data).hexdigest()
                )
            if not self._finish(claim, made, files):
                raise Interrupted
        except Interrupted:
            storage.delete_under(f"{prefix}/{claim.token}")
            raise
        if claim.follows_another:
            storage.delete_under(prefix, keep=[file["key"] for file in files.values()])

    def _finish(self, claim: _Claim, made: Encodings, files: dict[str, StoredFile]) -> bool:
        search = VariantSearch(
            content_class=made.content_class,
            source_id=made.source_id,
            chosen=tuple(chosen for _, chosen in made.files.values()),
            candidates=made.candidates,
        )
        with self._backend.database.write() as tx:
            return variants.finish_variant(
                tx,
                claim.which,
                claim.token,
                files=files,
                refusals={refused: failure.model_dump() for refused, failure in made.refusals.items()},
                search=search.model_dump(mode="json"),
            )
