"""Contact sheets: a video's scenes in one picture, drawn without a job, a quality gate or an encoder."""

from __future__ import annotations

import hashlib
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from cutline.base.checkpoint import unchecked
from cutline.base.errors import InvalidInput
from cutline.base.warning import ResultWarning
from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.core.service.outputs import replace_file
from cutline.features.images.records import Source
from cutline.features.images.settings import IMAGES
from cutline.features.promo.records import PromoSpec, brand_file_key
from cutline.features.promo.warnings import drawing_warnings
from cutline.media.imaging.records import Normalized, NormalizeItem
from cutline.media.processes.pool import MediaPool
from cutline.media.processes.process import Supervision
from cutline.media.processes.tasks import TaskModule
from cutline.media.rendering.layout import picture_fit

if TYPE_CHECKING:
    from cutline.media.imaging import tasks as imaging
    from cutline.media.rendering import tasks as rendering
else:
    imaging = TaskModule("cutline.media.imaging.tasks")
    rendering = TaskModule("cutline.media.rendering.tasks")


def draw_preview(
    backend: Backend, caller: Caller, media: MediaPool, spec: PromoSpec, destination: Path, *, max_bytes: int
) -> list[ResultWarning]:
    """Write a PNG if *destination* is so named, otherwise a JPEG, and return the video's warnings.

    Downloads stop at *max_bytes* in all.
    """
    with tempfile.TemporaryDirectory() as folder:
        scratch, files, warnings = Path(folder), {}, list(spec.warnings)
        originals: dict[bytes, NormalizeItem] = {}
        for position, source in enumerate(spec.sources):
            path = _fetch(backend, source, scratch / f"source-{position}", max_bytes)
            max_bytes -= path.stat().st_size
            item = NormalizeItem(source=path, name=source.name, destination=scratch / str(position))
            if (first := originals.setdefault(_digest(item), item)) is not item:
                message = f"{item.name} is the same picture as {first.name}, so it is shown once."
                warnings.append(ResultWarning(code="picture_repeated", message=message))
        for file_id in spec.promo.brand.file_ids().values() if spec.promo.brand else ():
            files[file_id] = scratch / file_id
            backend.storage.download(brand_file_key(caller.tenant, file_id), files[file_id])
        fit, policy = picture_fit(spec.promo, spec.preset), IMAGES.of(backend.settings).for_rendering()
        normalized = media.call(
            Supervision(), imaging.normalize_all, list(originals.values()), fit, policy, checkpoint=unchecked
        )
        sheet = scratch / f"sheet{destination.suffix}"
        shown = media.call(
            Supervision(),
            rendering.contact_sheet,
            spec.promo,
            spec.preset,
            [_as_png(picture) for picture in normalized],
            sheet,
            files=files,
            checkpoint=unchecked,
        )
        replace_file(destination, [sheet.read_bytes()])
    warnings += [warning for picture in normalized for warning in picture.source.warnings(picture.name)]
    warnings += drawing_warnings(shown, [(picture.name, picture.source) for picture in normalized], fit)
    return warnings


def _digest(item: NormalizeItem) -> bytes:
    try:
        with item.source.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError as error:
        raise InvalidInput(f"{item.name}: cannot be read ({error.strerror}).") from None


def _fetch(backend: Backend, source: Source, destination: Path, max_bytes: int) -> Path:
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
        max_bytes=max_bytes,
        picture=True,
    )
    return destination


def _as_png(picture: Normalized) -> Path:
    from PIL import Image

    path = picture.path.with_suffix(".png")
    mode, size = "RGBA" if picture.has_alpha else "RGB", (picture.width, picture.height)
    Image.frombytes(mode, size, picture.path.read_bytes()).save(path, compress_level=0)
    return path
