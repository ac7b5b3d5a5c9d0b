"""Brand kits: reading one from a file, and storing one under a name that requests can give."""

from __future__ import annotations

from pathlib import Path

from cutline.base.errors import InvalidInput, NotFound, QuotaExceeded
from cutline.base.text import storable
from cutline.base.validation import validating
from cutline.core.access.caller import Caller, Role
from cutline.core.backend import Backend
from cutline.core.service.pages import Items
from cutline.features.promo.records import BrandKit
from cutline.features.promo.service.brand_files import (
    check_brand_files,
    count_earlier_brand_files,
    hold_brand_files,
    store_brand_file,
)
from cutline.features.promo.service.templates import require_name
from cutline.features.promo.store.brand_kits import read_kits, remove_kits, save_kit
from cutline.media.rendering.brand_kit import load_brand_kit
from cutline.media.rendering.promo import Brand, joined

MAX_KITS = 200


def list_kits(backend: Backend, caller: Caller) -> Items[BrandKit]:
    with backend.database.read() as tx:
        return Items(items=read_kits(tx, caller.tenant))


def get_kit(backend: Backend, caller: Caller, name: str) -> BrandKit:
    with backend.database.read() as tx:
        for kit in read_kits(tx, caller.tenant, name=storable(name)):
            return kit
    raise _unknown(name)


def put_kit(backend: Backend, caller: Caller, name: str, brand: Brand) -> BrandKit:
    """Store *brand* as *name*, in place of any kit so named. Accepted work keeps the brand that it had."""
    caller.require(Role.SUBMITTER)
    require_name(name)
    brand = over_its_kit(backend, caller, brand).model_copy(update={"kit": None})
    count_earlier_brand_files(backend, caller.tenant)
    with backend.database.write() as tx:
        tx.serialize(f"brand-kits:{caller.tenant}")
        if sum(kit.name != name for kit in read_kits(tx, caller.tenant)) >= MAX_KITS:
            raise QuotaExceeded(
                f"Tenant {caller.tenant} already has {MAX_KITS} brand kits, which is the limit.",
                code="too_many_brands",
            )
        hold_brand_files(backend, tx, caller, brand.file_ids())
        return save_kit(tx, caller.tenant, name, brand, caller.actor)


def delete_kit(backend: Backend, caller: Caller, name: str) -> None:
    """Its files stay."""
    caller.require(Role.SUBMITTER)
    with backend.database.write() as tx:
        if not remove_kits(tx, caller.tenant, name=storable(name)):
            raise _unknown(name)


def over_its_kit(backend: Backend, caller: Caller, brand: Brand) -> Brand:
    """What *brand* sets, and otherwise what the stored kit that it names does."""
    if brand.kit is None:
        return brand
    try:
        stored = get_kit(backend, caller, brand.kit).brand
    except NotFound as error:
        raise InvalidInput(error.message, code=error.code) from None
    # Clients often send null for what they leave out, and that must not take a kit's disclaimer away.
    own = brand.model_dump(exclude_unset=True, exclude_none=True)
    # A job's brand, sent back, already ends with the kit's.
    added = brand.disclaimer and brand.disclaimer.removesuffix(f" {stored.disclaimer or ''}")
    with validating("brand"):
        return Brand(**dict(stored) | own | {"disclaimer": joined(added, stored.disclaimer)})


def read_kit_file(backend: Backend, caller: Caller, kit: Path, *, check: bool = False) -> Brand:
    """Read a brand kit, and store its files where every worker finds them.

    With *check*, a file that cannot be decoded is refused here, and not by each job that uses it.
    """
    brand, files = load_brand_kit(kit)
    if check:
        check_brand_files({use: (path, path.name) for use, path in files.items()})
    return brand.model_copy(
        update={use: store_brand_file(backend, caller, path) for use, path in files.items()}
    )


def _unknown(name: str) -> NotFound:
    return NotFound(f"There is no stored brand kit {name[:60]!r}.", code="unknown_brand")
