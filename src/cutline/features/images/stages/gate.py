"""Normalize the sources that the cache lacks, compress them against the gate, and record the result."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from cutline.core.execution.run import Run
from cutline.features.images.records import Manifest, ManifestAsset
from cutline.features.images.stages.cache import asset_path, store_asset
from cutline.features.images.stages.framing import find_products
from cutline.features.images.stages.work import PictureWork
from cutline.features.images.store import assets
from cutline.media.imaging.records import CompressItem, NormalizeItem, Selection
from cutline.media.processes.tasks import TaskModule

if TYPE_CHECKING:
    from cutline.media.imaging import tasks as imaging
else:
    imaging = TaskModule("cutline.media.imaging.tasks")


def normalize(run: Run, work: PictureWork) -> None:
    find_products(run, work)
    items = {}
    for position, source_id in work.source_ids.items():
        if (order := work.order_for(position, source_id)) not in work.assets:
            path, name = work.originals[source_id]
            destination = run.scratch / f"pixels-{position}"
            items[order] = NormalizeItem(source=path, name=name, destination=destination, fit=order.fit)
    if items:
        pictures = run.in_child(
            imaging.normalize_all, list(items.values()), work.fit, work.policy, checkpoint=run.checkpoint
        )
        work.normalized = dict(zip(items, pictures, strict=True))
    classes = [picture.content_class for picture in work.normalized.values()]
    classes += [asset.selection.content_class for asset in work.assets.values()]
    run.content_class = Counter(sorted(classes)).most_common(1)[0][0]


def compress(run: Run, work: PictureWork) -> dict[str, int]:
    orders = list(work.normalized)
    items = [
        CompressItem(picture=picture, destination=asset_path(run, work, order))
        for order, picture in work.normalized.items()
    ]

    def cache(finished: tuple[int, Selection]) -> None:
        store_asset(run, work, orders[finished[0]], finished[1])

    if items:
        run.each_in_child(cache, imaging.compress_all, items, work.policy, checkpoint=run.checkpoint)
    return {"asset_bytes": sum(asset.selection.chosen.bytes for asset in work.assets.values())}


def manifest(run: Run, work: PictureWork) -> None:
    selected = (
        ManifestAsset(
            source_id=fetched.source_id,
            name=source.name,
            source_bytes=fetched.bytes,
            subject=work.subject_of(position, fetched.source_id) if work.framing else None,
            content_class=asset.selection.content_class,
            cached=asset.cached,
            candidates=asset.selection.candidates,
            **asset.selection.chosen.model_dump(exclude={"passed"}),
        )
        for position, source, fetched, asset in zip(
            work.positions, work.sources, work.fetched, work.selected, strict=True
        )
    )
    for source, asset in zip(work.sources, work.selected, strict=True):
        run.warn(*(asset.selection.source.warnings(source.name) if asset.selection.source else ()))
    record = Manifest(policy_version=work.policy.version, assets=tuple(selected)).model_dump(mode="json")
    run.write(lambda tx, job: assets.record_manifest(tx, job, record))
