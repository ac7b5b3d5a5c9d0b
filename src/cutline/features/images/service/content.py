"""Finding the file that answers a request for an image."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

from cutline.base.errors import Forbidden, InvalidInput, NotFound, Unavailable
from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.core.store.database import Transaction
from cutline.features.images.service.making import OnDemand, has_room_for_variants, widths_of
from cutline.features.images.settings import DELIVERY, IMAGES
from cutline.features.images.store import images, variants
from cutline.features.images.store.images import Image, get_image
from cutline.features.images.store.variants import Variant, VariantId
from cutline.features.images.variants.choosing import acceptable_formats, choose_format
from cutline.features.images.variants.records import StoredFile
from cutline.features.images.variants.signing import Link
from cutline.features.quotas.records import StorageFull
from cutline.media.imaging.formats import ImageFormat

# Such a URL is in a page from before a change of policy, or comes from a server that is ahead of this one.
OTHER_POLICY_CACHE_SECONDS = 300
STAND_IN_CACHE_SECONDS = 300

IMAGES_IN_MEMORY = 100_000


class NoVariant(InvalidInput):
    """No format has a file that meets the policy. *rule* is the part of the policy in the way."""

    code = "nothing_passes"

    def __init__(self, message: str, *, rule: str = "quality") -> None:
        super().__init__(message)
        self.rule = rule


class NotAcceptable(NoVariant):
    """There are files, but in no format that the client takes."""

    code = "not_acceptable"


@dataclass(frozen=True, kw_only=True)
class Signature:
    value: str


@dataclass(frozen=True, kw_only=True)
class Content:
    """A stored file, which shared caches may keep for *public_seconds*; None is not at all."""

    which: VariantId
    format: ImageFormat
    file: StoredFile
    public_seconds: int | None


@dataclass(frozen=True, kw_only=True)
class Pending:
    """Ask again when *making* ends, or at once if there is none."""

    making: Future[None] | None = None


class Contents:
    def __init__(self, backend: Backend, on_demand: OnDemand) -> None:
        self._backend = backend
        self._on_demand = on_demand
        self.note_served = served_recorder(backend)
        self._settings = DELIVERY.of(backend.settings)
        self._policy_version = IMAGES.of(backend.settings).version

    def find(self, link: Link, admission: Caller | Signature, accept: str) -> Content | Pending:
        """The file to send. If there is none yet, this starts to make it.

        Raises:
            Forbidden: The signature is wrong or has expired.
            NoVariant: The policy leaves nothing that this client can be sent.
            StorageFull: The tenant has no room for it, and no other width can stand in.
            Unavailable: The variant cannot be made just now.
        """
        with self._backend.database.read() as tx:
            if isinstance(admission, Caller):
                image, public_seconds = get_image(tx, link.image_id, tenant=admission.scope), None
            else:
                image = get_image(tx, link.image_id, tenant=None)
                public_seconds = self._admit(tx, image, link, admission)
            which, variant = self._locate(tx, image, link.width)
            is_made = variant is not None and variant.files is not None
            if not is_made and not has_room_for_variants(self._backend, tx, image.tenant):
                variant = _stand_in(tx, which)
                which = replace(which, width=variant.width)
                public_seconds = public_seconds and min(public_seconds, STAND_IN_CACHE_SECONDS)
            if variant and variant.files is not None:
                chosen = self._negotiate(image, variant, accept)
                return Content(
                    which=which, format=chosen, file=variant.files[chosen], public_seconds=public_seconds
                )
            if variant and variant.is_resting(tx.now):
                message = f"Width {which.width} of image {image.id} could not be made. {variant.error}"
                raise Unavailable(message, code="variant_failed")
        return Pending(making=self._on_demand.ask(image, which))

    def read(self, content: Content) -> bytes | None:
        """None if the storage has lost the file, as after a partial restore; `find` then makes it again."""
        try:
            return b"".join(self._backend.storage.read(content.file["key"]))
        except NotFound:
            with self._backend.database.write() as tx:
                variants.reopen_variant(tx, content.which, content.file["key"])
            return None

    def _admit(self, tx: Transaction, image: Image, link: Link, signature: Signature) -> int:
        """Returns how long the answer may be cached."""
        if not link.is_signed_by(signature.value, image.url_secret, self._settings):
            raise Forbidden(
                "The signature is not this URL's. Use it exactly as it was given.", code="bad_signature"
            )
        seconds = self._settings.cache_seconds
        if link.policy_version != self._policy_version:
            seconds = min(seconds, OTHER_POLICY_CACHE_SECONDS)
        if link.expires is None:
            return seconds
        if (left := link.expires - tx.now.timestamp()) <= 0:
            raise Forbidden("This URL has expired. The image's record has new ones.", code="expired_url")
        return min(seconds, int(left))

    def _locate(self, tx: Transaction, image: Image, asked: int | None) -> tuple[VariantId, Variant | None]:
        widths = widths_of(self._backend, image)
        width = widths.limited(asked)
        which = self._variant_id(image, width)
        if found := variants.find_variant(tx, which):
            return which, found
        existing = variants.existing_widths(tx, image.id, self._policy_version)
        which = self._variant_id(
            image, widths.settle(width, self._on_demand.pending_widths(image).union(existing))
        )
        return which, variants.find_variant(tx, which)

    def _variant_id(self, image: Image, width: int) -> VariantId:
        return VariantId(
            tenant=image.tenant, image_id=image.id, policy_version=self._policy_version, width=width
        )

    def _negotiate(self, image: Image, variant: Variant, accept: str) -> ImageFormat:
        weights = acceptable_formats(accept)
        sizes = {ImageFormat(name): file["bytes"] for name, file in (variant.files or {}).items()}
        if chosen := choose_format(weights, sizes):
            return chosen
        raise _refusal(image, variant, weights, sizes)


def _stand_in(tx: Transaction, which: VariantId) -> Variant:
    if nearest := variants.nearest_variant(tx, which):
        return nearest
    raise StorageFull(  # Anyone may hold the URL, so this gives no figures.
        f"There is no room for a size of image {which.image_id}: its tenant's quota for uploads is used up. "
        "GET /v1/storage shows what there is to delete."
    )


def _refusal(
    image: Image, variant: Variant, weights: Mapping[ImageFormat, float], sizes: Mapping[ImageFormat, int]
) -> NoVariant:
    refusals = [refusal for name, refusal in (variant.refusals or {}).items() if name in weights or not sizes]
    # That JPEG holds no transparency says less than why the format that does hold it was refused.
    blocking = min(refusals, key=lambda refusal: refusal["rule"] == "transparency", default=None)
    subject = f"Image {image.id} at width {variant.width}"
    if blocking:
        rule, cause = blocking["rule"], blocking["message"].removeprefix(f"{image.id}: ")
    else:
        rule, cause = "formats", "no format that this request accepts is made of it"
    if not sizes:
        return NoVariant(f"{subject} is blocked by the rule {rule}: {cause}.", rule=rule)
    available = " or ".join(known.media_type for known in sizes)
    return NotAcceptable(f"{subject} is only {available}, by the rule {rule}: {cause}.", rule=rule)


def served_recorder(backend: Backend) -> Callable[[str], None]:
    """Notes the uploads that pages show, so that erasing a job asks before it removes one.

    Call the result, outside any transaction, with the id of an image that was fetched by a signed URL.
    """

    @lru_cache(IMAGES_IN_MEMORY)
    def record(image_id: str) -> None:
        with backend.database.read() as tx:
            if images.is_served(tx, image_id):
                return
        with backend.database.write() as tx:
            images.note_served(tx, image_id)

    def try_to_record(image_id: str) -> None:
        # A full disk must not take pictures off pages. The next request tries again.
        with suppress(Unavailable):
            record(image_id)

    return try_to_record
