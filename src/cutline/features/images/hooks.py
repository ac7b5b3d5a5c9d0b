"""Ties uploads to their jobs, and purges and prunes stored images."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.core.chores.retention import Expiry
from cutline.core.chores.schedule import Chore
from cutline.core.hooks import Hooks
from cutline.core.registry import later
from cutline.features.images.chores.purge import purge_images
from cutline.features.images.store.assets import any_old_assets
from cutline.features.images.store.images import link_uploads, replaceable_files, stored_uploads

if TYPE_CHECKING:
    from cutline.features.images.chores import retention
else:
    (retention,) = later(__package__, "chores.retention")

HOOKS = Hooks(
    job_created=link_uploads,
    chores=[Chore(run=purge_images, every_seconds=2, before_commands=purge_images)],
    prune=retention.prune_images,
    expiries=[Expiry("cached_assets", "sources_days", retention.expire_assets, any_old_assets)],
    storage_areas=["cache", "images"],
    irreplaceable_files=stored_uploads,
    replaceable_files=replaceable_files,
)
