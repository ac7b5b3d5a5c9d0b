"""Uploaded images as callers see them: signed URLs, markup, and the record of each variant."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from html import escape
from typing import Any, Literal

from pydantic import BaseModel, Field

from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.core.service.pages import Items, Page, page_of
from cutline.features.images.service.making import widths_of
from cutline.features.images.settings import DELIVERY, IMAGES
from cutline.features.images.store import images, variants
from cutline.features.images.store.images import Image
from cutline.features.images.store.variants import Variant
from cutline.features.images.variants.records import VariantSearch
from cutline.features.images.variants.signing import Link, expiry
from cutline.media.imaging.records import Failure

DEFAULT_SIZES = "100vw"


@dataclass(frozen=True, kw_only=True)
class Presentation:
    """*base_url* is the server's own, for want of a `public_url`. No *widths* means the configured ones."""

    base_url: str
    widths: tuple[int, ...] = ()
    alt: str = ""
    sizes: str = DEFAULT_SIZES


class ImageUrl(BaseModel):
    width: int
    url: str


class ImageView(BaseModel):
    """An upload. Its size is the upright picture's."""

    id: str
    tenant: str
    name: str
    sha256: str
    bytes: int
    format: str
    width: int
    height: int
    created_at: datetime
    original_kept: bool = Field(description="False once a working copy has taken the original's place.")
    preparing: bool = Field(description="Whether variants are being made ahead. The URLs work meanwhile.")
    policy_version: str = Field(description="The policy that the URLs deliver by.")
    url: str = Field(description="The widest of `urls`.")
    urls: list[ImageUrl] = Field(description="Signed, so they need no key.")
    urls_expire_at: datetime | None
    srcset: str = Field(description="The value of an `<img>`'s `srcset`, not yet escaped for HTML.")
    html: str = Field(description="A whole `<img>` element, escaped.")


class VariantView(BaseModel):
    """One width of an image, under one policy."""

    width: int
    policy_version: str
    state: Literal["pending", "ready", "blocked", "failed"] = Field(
        description="`blocked`: nothing meets the policy. `failed`: the last attempt did not finish."
    )
    attempts: int
    made_at: datetime | None
    error: str | None
    refusals: dict[str, Failure] = Field(description="Why a format has no file.")
    search: VariantSearch | None


def show_image(backend: Backend, caller: Caller, image_id: str, presentation: Presentation) -> ImageView:
    with backend.database.read() as tx:
        image, now = images.get_image(tx, image_id, tenant=caller.scope), tx.now
    return view_image(backend, image, presentation, now)


def list_images(
    backend: Backend, caller: Caller, presentation: Presentation, *, cursor: str | None, limit: int
) -> Page[ImageView]:
    """Newest first."""
    with backend.database.read() as tx:
        found, now = images.list_images(tx, tenant=caller.scope, before=cursor, limit=limit + 1), tx.now
    return page_of(
        [view_image(backend, image, presentation, now) for image in found], limit, lambda view: view.id
    )


def list_variants(backend: Backend, caller: Caller, image_id: str) -> Items[VariantView]:
    with backend.database.read() as tx:
        found = variants.variants_of_image(tx, images.get_image(tx, image_id, tenant=caller.scope).id)
    return Items(items=[_view_variant(variant, search) for variant, search in found])


def view_image(backend: Backend, image: Image, presentation: Presentation, now: datetime) -> ImageView:
    settings, policy_version = DELIVERY.of(backend.settings), IMAGES.of(backend.settings).version
    expires = expiry(now.timestamp(), settings)
    widths = widths_of(backend, image)
    urls = []
    for width in sorted(set(map(widths.limited, presentation.widths))) or widths.usual:
        link = Link(image_id=image.id, width=width, policy_version=policy_version, expires=expires)
        urls.append(ImageUrl(width=width, url=link.url(presentation.base_url, image.url_secret, settings)))
    srcset = ", ".join(f"{signed.url} {signed.width}w" for signed in urls)
    attributes = {
        "src": urls[-1].url,
        "srcset": srcset,
        "sizes": presentation.sizes,
        "width": urls[-1].width,
        "height": max(1, round(image.height * urls[-1].width / image.width)),
        "alt": presentation.alt,
    }
    markup = " ".join(f'{name}="{escape(str(value))}"' for name, value in attributes.items())
    return ImageView(
        **vars(image),
        original_kept=image.copy_width is None,
        preparing=image.prepare_at is not None,
        policy_version=policy_version,
        url=urls[-1].url,
        urls=urls,
        urls_expire_at=None if expires is None else datetime.fromtimestamp(expires, UTC),
        srcset=srcset,
        html=f"<img {markup}>",
    )


def _view_variant(variant: Variant, search: Mapping[str, Any] | None) -> VariantView:
    state: Literal["pending", "ready", "blocked", "failed"]
    if variant.made_at:
        state = "ready" if variant.files else "blocked"
    else:
        state = "failed" if variant.error else "pending"
    return VariantView.model_validate(
        vars(variant) | {"state": state, "refusals": variant.refusals or {}, "search": search or None}
    )
