"""Normalize the sources that the cache lacks, compress them against the gate, and record the result."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from cutline.core.execution.run import Run
from cutline.features.images.prefixes import cache_prefix
from cutline.features.images.records import Manifest, ManifestAsset
from cutline.features.images.stages.work import Asset, PictureWork
from cutline.features.images.store import assets
from cutline.media.imaging.records import CompressItem, NormalizeItem, Selection
from cutline.media.processes.tasks import TaskModule

if TYPE_CHECKING:
    from cutline.media.imaging import tasks as imaging
else:
    imaging = TaskModule("cutline.media.imaging.tasks")


def normalize(run: Run, work: PictureWork) -> None:
    for source_id in work.originals.keys() & work.assets.keys():
        if not work.assets[source_id].selection.source:  # Cached without the facts that warnings need.
            del work.assets[source_id]
    items = {
        source_id: NormalizeItem(source=path, name=name, destination=run.scratch / f"pixels-{source_id}")
        for source_id, (path, name) in work.originals.items()
        if source_id not in work.assets
    }
    if items:
        pictures = run.in_child(
            imaging.normalize_all, list(items.values()), work.fit, work.policy, checkpoint=run.checkpoint
        )
        work.normalized = dict(zip(items, pictures, strict=True))
    classes = [picture.content_class for picture in work.normalized.values()]
    classes += [asset.selection.content_class for asset in work.assets.values()]
    run.content_class = Counter(sorted(classes)).most_common(1)[0][0]


def compress(run: Run, work: PictureWork) -> dict[str, int]:
    source_ids = list(work.normalized)
    items = [
        CompressItem(picture=picture, destination=run.scratch / f"asset-{source_id}")
        for source_id, picture in work.normalized.items()
    ]

    def cache(finished: tuple[int, Selection]) -> None:
        index, selection = finished
        source_id, path = source_ids[index], items[index].destination
        key = f"{cache_prefix(run.job.tenant, source_id)}/{work.recipe}{selection.chosen.format.suffix}"
        cached = assets.CachedAsset(source_id=source_id, key=key, selection=selection.model_dump(mode="json"))
        # Indexed first, so that no crash leaves a file that retention and erasure cannot find.
        run.write(lambda tx, job: assets.add_asset(tx, job.tenant, work.recipe, cached))
        run.storage.put(key, path)
        run.meter.count(other=selection.chosen.bytes)
        work.assets[source_id] = Asset(path=path, selection=selection, cached=False)

    if items:
        run.each_in_child(cache, imaging.compress_all, items, work.policy, checkpoint=run.checkpoint)
    return {"asset_bytes": sum(asset.selection.chosen.bytes for asset in work.assets.values())}


def manifest(run: Run, work: PictureWork) -> None:
    selected = (
        ManifestAsset(
            source_id=work.fetched[position].source_id,
            name=work.sources[position].name,
            source_bytes=work.fetched[position].bytes,
            content_class=asset.selection.content_class,
            cached=asset.cached,
            candidates=asset.selection.candidates,
            **asset.selection.chosen.model_dump(exclude={"passed"}),
        )
        for position, asset in enumerate(work.selected)
    )
    for source, asset in zip(work.sources, work.selected, strict=True):
        run.warn(*(asset.selection.source.warnings(source.name) if asset.selection.source else ()))
    record = Manifest(policy_version=work.policy.version, assets=tuple(selected)).model_dump(mode="json")
    run.write(lambda tx, job: assets.record_manifest(tx, job, record))
