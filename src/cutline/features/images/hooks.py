"""Its part in the core's work."""

from __future__ import annotations

from cutline.core.chores.retention import Expiry
from cutline.core.chores.schedule import Chore
from cutline.core.hooks import Hooks
from cutline.features.images.chores.purge import purge_images
from cutline.features.images.chores.retention import expire_assets, prune_images
from cutline.features.images.store import inventory
from cutline.features.images.store.assets import any_old_assets
from cutline.features.images.store.images import link_uploads

HOOKS = Hooks(
    job_created=link_uploads,
    chores=[Chore(run=purge_images, every_seconds=2, before_commands=purge_images)],
    prune=prune_images,
    expiries=[Expiry("cached_assets", "sources_days", expire_assets, any_old_assets)],
    storage_areas=["cache", "images"],
    irreplaceable_files=inventory.uploads,
    replaceable_files=inventory.replaceable_files,
)
