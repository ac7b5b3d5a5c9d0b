"""Contact sheets of a feed's first listings, without making a batch or a job."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel

from cutline.backend import Backend
from cutline.blobs.keys import brand_file_key
from cutline.checkpoint import unchecked
from cutline.errors import CutlineError
from cutline.imaging.records import Normalized, NormalizeItem
from cutline.jobs.batches import Item, ItemState
from cutline.media.pool import PROMO_MODULES, MediaPool
from cutline.media.process import Supervision
from cutline.media.tasks import TaskModule
from cutline.pipelines.pictures.records import Source
from cutline.pipelines.promo.spec import PromoSpec
from cutline.rendering.layout import picture_fit
from cutline.service.batches.planning import Plan
from cutline.service.batches.request import BatchRequest, FeedFile
from cutline.service.batches.saving import FileNames, prepare_folder
from cutline.service.batches.views import BatchItem, FeedFacts, view_item
from cutline.service.caller import Caller
from cutline.service.outputs import replace_file
from cutline.worker.executor import default_slots

if TYPE_CHECKING:
    from cutline.imaging import tasks as imaging
    from cutline.rendering import tasks as rendering
else:
    imaging = TaskModule("cutline.imaging.tasks")
    rendering = TaskModule("cutline.rendering.tasks")

DEFAULT_PREVIEWS = 20


class PreviewedItem(BatchItem):
    preview: Path | None = None


class Previews(BaseModel):
    id: None = None
    feed: FeedFacts
    items: list[PreviewedItem]


def preview_feed(
    backend: Backend, caller: Caller, file: FeedFile, request: BatchRequest, folder: Path
) -> Previews:
    """Write a sheet for each listing into *folder*. One that cannot be drawn is `failed`, with the cause."""
    request = request.model_copy(update={"limit": request.limit or DEFAULT_PREVIEWS, "force": True})
    slots = default_slots()
    with closing(MediaPool(slots, preload=PROMO_MODULES)) as media, tempfile.TemporaryDirectory() as scratch:
        media.warm(slots)
        plan = Plan(backend, caller, file, request)
        prepare_folder(folder)
        files = {}
        for file_id in plan.look.brand.file_ids().values() if plan.look.brand else ():
            files[file_id] = Path(scratch, file_id)
            backend.storage.download(brand_file_key(caller.tenant, file_id), files[file_id])
        most_bytes = request.budget.over(backend.settings.budget).max_source_bytes
        draw = partial(_draw, backend, media, files, most_bytes)
        items, names = [item for step in plan.steps() for item in step], FileNames()
        paths = [folder / f"{names.stem(item.reference or '')}.preview.jpg" for item in items]
        with ThreadPoolExecutor(slots + 1) as threads:
            previewed = list(threads.map(partial(_preview, plan, draw), items, paths))
    return Previews(feed=plan.facts, items=previewed)


def _preview(plan: Plan, draw: Callable[[PromoSpec, Path], bytes], item: Item, path: Path) -> PreviewedItem:
    view = PreviewedItem(**dict(view_item(item)))
    if item.state is not ItemState.PENDING:
        return view
    try:
        with tempfile.TemporaryDirectory() as scratch:
            sheet = draw(PromoSpec.model_validate(item.job_spec(plan.spec)), Path(scratch))
    except CutlineError as error:
        return view.model_copy(
            update={"state": ItemState.FAILED, "reason": error.code, "message": error.message}
        )
    replace_file(path, [sheet])
    return view.model_copy(update={"preview": path})


def _draw(
    backend: Backend,
    media: MediaPool,
    files: Mapping[str, Path],
    most_bytes: int,
    spec: PromoSpec,
    scratch: Path,
) -> bytes:
    originals = []
    for position, source in enumerate(spec.sources):
        path = _fetch(backend, source, scratch / f"source-{position}", most_bytes)
        most_bytes -= path.stat().st_size
        originals.append(
            NormalizeItem(source=path, name=source.name, destination=scratch / f"pixels-{position}")
        )
    fit, policy = picture_fit(spec.promo, spec.preset), backend.settings.images.for_rendering()
    normalized = media.call(
        Supervision(), imaging.normalize_all, originals, fit, policy, checkpoint=unchecked
    )
    pictures, sheet = [_as_png(picture) for picture in normalized], scratch / "sheet.jpg"
    media.call(
        Supervision(),
        rendering.contact_sheet,
        spec.promo,
        spec.preset,
        pictures,
        sheet,
        files=files,
        checkpoint=unchecked,
    )
    return sheet.read_bytes()


def _fetch(backend: Backend, source: Source, destination: Path, most_bytes: int) -> Path:
    if source.kind == "path":
        return Path(source.location)

    from cutline.fetching.download import download

    allow, seconds = backend.settings.allow_list, backend.settings.fetch_seconds
    download(
        source.location,
        destination,
        allow=allow,
        seconds=seconds,
        on_bytes=lambda _: None,
        max_bytes=most_bytes,
    )
    return destination


def _as_png(picture: Normalized) -> Path:
    """A preview skips the quality gate, which would take most of its time."""
    from PIL import Image

    path = picture.path.with_suffix(".png")
    mode, size = "RGBA" if picture.has_alpha else "RGB", (picture.width, picture.height)
    Image.frombytes(mode, size, picture.path.read_bytes()).save(path, compress_level=0)
    return path
