"""Normalize the sources that the cache lacks, compress them against the gate, and record the result."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

from cutline.core.execution.run import Run
from cutline.features.images.records import Manifest, ManifestAsset, ManifestClip
from cutline.features.images.stages.cache import asset_path, store_asset
from cutline.features.images.stages.framing import find_products
from cutline.features.images.stages.work import Order, PictureWork
from cutline.features.images.store import assets
from cutline.media.imaging.records import CompressItem, NormalizeItem, Selection
from cutline.media.processes.tasks import TaskModule

if TYPE_CHECKING:
    from cutline.media.imaging import tasks as imaging
else:
    imaging = TaskModule("cutline.media.imaging.tasks")


def normalize(run: Run, work: PictureWork) -> None:
    find_products(run, work)
    items: dict[Order, NormalizeItem] = {}
    for order in (order for picture in work.source_ids.items() for order in work.orders_for(*picture)):
        if order not in work.assets and order not in items:
            path, name = work.originals[order.source_id]
            destination = run.scratch / f"pixels-{len(items)}"
            items[order] = NormalizeItem(source=path, name=name, destination=destination, fit=order.fit)
    if items:
        pictures = run.in_child(
            imaging.normalize_all, list(items.values()), work.fit, work.policy, checkpoint=run.checkpoint
        )
        work.normalized = dict(zip(items, pictures, strict=True))
    classes = [picture.content_class for picture in work.normalized.values()]
    classes += [asset.selection.content_class for asset in work.assets.values()]
    run.content_class = Counter(sorted(classes)).most_common(1)[0][0] if classes else None


def compress(run: Run, work: PictureWork, then: Callable[[Order], None] = lambda _: None) -> dict[str, int]:
    """*then* is told of each asset as soon as it is ready."""
    orders = list(work.normalized)
    items = [
        CompressItem(picture=picture, destination=asset_path(run, work, order))
        for order, picture in work.normalized.items()
    ]

    def cache(finished: tuple[int, Selection]) -> None:
        store_asset(run, work, orders[finished[0]], finished[1])
        then(orders[finished[0]])

    if items:
        run.each_in_child(cache, imaging.compress_all, items, work.policy, checkpoint=run.checkpoint)
    own = {asset.path: asset.selection.chosen.bytes for asset in work.selected}
    return {"asset_bytes": sum(own.values())}


def manifest(run: Run, work: PictureWork) -> None:
    shown = list(zip(work.positions, work.sources, work.fetched, strict=True))
    pictures = list(zip((one for one in shown if one[0] in work.source_ids), work.selected, strict=True))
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
        for (position, source, fetched), asset in pictures
    )
    clips = (
        ManifestClip(
            source_id=fetched.source_id,
            name=source.name,
            source_bytes=fetched.bytes,
            position=position,
            facts=clip.footage.facts,
        )
        for position, source, fetched in shown
        if (clip := work.clips.get(fetched.source_id))
    )
    for (_, source, _), asset in pictures:
        run.warn(*(asset.selection.source.warnings(source.name) if asset.selection.source else ()))
    record = Manifest(policy_version=work.policy.version, assets=tuple(selected), clips=tuple(clips))
    run.write(lambda tx, job: assets.record_manifest(tx, job, record.model_dump(mode="json")))
