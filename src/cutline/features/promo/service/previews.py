"""A video's scenes on one sheet, or one of its frames, drawn without a job, a quality gate or an encoder."""

from __future__ import annotations

import hashlib
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cutline.base.errors import InvalidInput, NotFound, TooLarge
from cutline.base.warning import ResultWarning
from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.core.execution.scratch import Scratch
from cutline.core.jobs.names import new_id
from cutline.core.service.outputs import replace_file
from cutline.features.images.records import Source
from cutline.features.images.stages.hosts import DOWNLOADS_PER_HOST, HOSTS, host_of
from cutline.features.promo.records import PromoSpec, Storyboard, brand_file_key
from cutline.features.promo.service.narration import Narrator, has_speech
from cutline.features.promo.service.sources import readable
from cutline.features.promo.settings import FRAMING
from cutline.features.promo.warnings import drawing_warnings
from cutline.media.imaging.policy import ContentClass, ImagePolicy
from cutline.media.imaging.records import Normalized, NormalizeItem
from cutline.media.processes.pool import MediaPool
from cutline.media.processes.process import Supervision
from cutline.media.processes.tasks import TaskModule
from cutline.media.rendering.layout import picture_fit
from cutline.media.subject.records import Subject

if TYPE_CHECKING:
    from cutline.features.promo import tasks
    from cutline.media.subject import tasks as subject
    from cutline.media.video import tasks as video
else:
    tasks = TaskModule("cutline.features.promo.tasks")
    subject = TaskModule("cutline.media.subject.tasks")
    video = TaskModule("cutline.media.video.tasks")

RECENT_SECONDS = 60
RECENT_TENANTS = 8
RECENT_PICTURES = 12
# Only the quality gate needs a picture's true class.
_UNCLASSIFIED = ImagePolicy(content_class=ContentClass.PHOTO)


@dataclass(frozen=True, kw_only=True)
class Drawn:
    image: bytes
    warnings: list[ResultWarning]
    storyboard: Storyboard


def preview_scratch(backend: Backend) -> Scratch:
    """If this process is killed, the next one removes the folder, with the users' pictures in it."""
    return Scratch.create(backend.scratch_root / new_id("preview"))


class _Framed:
    """Pictures as the renderer takes them. Their files last for as long as anything refers to this."""

    def __init__(self, made_from: object, scratch: Scratch) -> None:
        self.made_from = made_from
        self.folder = scratch.path
        self.pictures: list[tuple[Normalized, Subject]] = []
        weakref.finalize(self, scratch.remove)


class Recent:
    """Each tenant's last pictures, for a minute. Most previews only change the words of the one before."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: dict[str, tuple[_Framed, threading.Timer]] = {}

    def find(self, tenant: str, made_from: object) -> _Framed | None:
        framed, _ = self._kept.get(tenant, (None, None))
        return framed if framed and framed.made_from == made_from else None

    def keep(self, tenant: str, framed: _Framed) -> None:
        self.forget(tenant)
        with self._lock:
            if len(self._kept) < RECENT_TENANTS and len(framed.pictures) <= RECENT_PICTURES:
                timer = threading.Timer(RECENT_SECONDS, self.forget, [tenant])
                timer.daemon = True
                self._kept[tenant] = framed, timer
                timer.start()

    def forget(self, tenant: str) -> None:
        with self._lock:
            if kept := self._kept.pop(tenant, None):
                kept[1].cancel()

    def close(self) -> None:
        for tenant in list(self._kept):
            self.forget(tenant)


class Preview:
    """`gather` waits for files, and `draw` then takes a media process. Either stops when *tick* raises."""

    def __init__(
        self,
        backend: Backend,
        caller: Caller,
        spec: PromoSpec,
        scratch: Path,
        *,
        at: float | None,
        tick: Callable[[], None] = lambda: None,
    ) -> None:
        self._backend, self._tenant, self._spec = backend, caller.tenant, spec
        self._scratch, self._at, self._tick = scratch, at, tick
        self._warnings = list(spec.warnings)
        self._pictures: dict[int, NormalizeItem] = {}  # By their positions in the request.
        self._clips: dict[int, Path] = {}
        self._contents: list[tuple[bytes, str]] = []
        self._brand_files: dict[str, Path] = {}
        self._lock = threading.Lock()
        self._read = 0
        self._failure: Exception | None = None

    def gather(self, max_bytes: int) -> None:
        """Fetch the pictures side by side, to at most *max_bytes* in all, and then the brand's files."""
        with self._backend.database.read() as tx:
            sources = {one.location: readable(tx, self._tenant, one) for one in self._spec.sources}
        paths = {location: self._scratch / f"source-{number}" for number, location in enumerate(sources)}
        with ThreadPoolExecutor(DOWNLOADS_PER_HOST) as threads:
            for location, source in sources.items():
                threads.submit(self._fetch, source, paths[location], max_bytes)
        if self._failure:
            raise self._failure
        firsts: dict[bytes, NormalizeItem] = {}
        for position, source in enumerate(self._spec.sources):
            path = Path(source.location) if source.kind == "path" else paths[source.location]
            item = NormalizeItem(source=path, name=source.name, destination=self._scratch / str(position))
            first = firsts.setdefault(digest := _digest(item), item)
            is_clip = source.is_clip_in(path)
            if not (first is item or self._spec.promo.scenes or source.overlay):
                what = "clip" if is_clip else "picture"
                message = f"{item.name} is the same {what} as {first.name}, so it is shown once."
                self._warnings.append(ResultWarning(code="picture_repeated", message=message))
            elif is_clip:
                self._clips[position] = path
            else:
                self._pictures[position] = item
                self._contents.append((digest, item.name))
        brand = self._spec.promo.brand
        for use, file_id in brand.file_ids().items() if brand else ():
            self._brand_files[file_id] = self._scratch / f"brand-{use}"
            self._backend.storage.download(brand_file_key(self._tenant, file_id), self._brand_files[file_id])

    def draw(self, media: MediaPool, suffix: str, recent: Recent | None = None) -> Drawn:
        """A PNG if *suffix* says so, otherwise a JPEG."""
        self._tick()
        spec, settings, positions = self._spec, self._backend.settings, list(self._pictures)
        watch, fit = Supervision(tick=self._tick), picture_fit(spec.promo, spec.preset, spec.design)
        framing, focus = spec.framing(FRAMING.of(settings)), spec.focus(positions)
        made_from = (self._contents, fit, framing, focus)
        footage = {
            at: media.call(watch, video.inspect_clip, path, name=spec.sources[at].name)
            for at, path in self._clips.items()
        }
        spec = spec.settled(order := sorted([*positions, *footage]), footage)
        kept = recent and recent.find(self._tenant, made_from)
        framed = kept or _Framed(made_from, preview_scratch(self._backend))
        if positions and not framed.pictures:
            framed.pictures = media.call(
                watch,
                subject.frame_all,
                [
                    item.model_copy(update={"destination": framed.folder / item.destination.name})
                    for item in self._pictures.values()
                ],
                fit,
                _UNCLASSIFIED,
                framing,
                focus=focus,
                tenant=self._tenant,
                checkpoint=lambda *_, **__: self._tick(),
            )
        if recent:
            recent.keep(self._tenant, framed)
        pictures = {at: picture for at, (picture, _) in zip(positions, framed.pictures, strict=True)}
        subjects = [found for _, found in framed.pictures]
        headers = [(spec.sources[at].name, footage.get(at) or pictures[at].source) for at in order]
        shots, speech = spec.shots(order, subjects, footage), None
        if has_speech(spec.promo):  # It decides the times and the captions.
            narrator = Narrator(
                settings=settings,
                download=self._backend.storage.download,
                tenant=self._tenant,
                scratch=self._scratch,
                in_child=partial(media.call, watch),
                checkpoint=lambda *_, **__: self._tick(),
            )
            narrated = narrator.narrate(spec, order, shots, [self._clips.get(at, Path()) for at in order])
            spec, speech = narrated.spec, narrated.speech
            self._warnings += narrated.warnings
        sheet = self._scratch / f"sheet{suffix}"
        shown = media.call(
            watch,
            tasks.contact_sheet,
            spec.promo,
            spec.preset,
            [self._clips.get(at) or pictures[at] for at in order],
            sheet,
            template=spec.design,
            shots=shots,
            speech=speech,
            files=self._brand_files,
            at=self._at,
            checkpoint=lambda *_, **__: self._tick(),
        )
        warnings = [
            *self._warnings,
            *(warning for picture in pictures.values() for warning in picture.source.warnings(picture.name)),
            *drawing_warnings(shown, headers, subjects, fit),
        ]
        storyboard = Storyboard.of(shown.storyboard, [name for name, _ in headers])
        return Drawn(image=sheet.read_bytes(), warnings=list(dict.fromkeys(warnings)), storyboard=storyboard)

    def draw_source(self, media: MediaPool, suffix: str) -> bytes:
        """The first source by itself, as a scene's `focus` is measured on it."""
        if (item := self._pictures.get(0)) is None:
            raise InvalidInput(f"{self._spec.sources[0].name} is a clip, not a picture.", code="is_a_clip")
        picture = self._scratch / f"picture{suffix}"
        media.call(Supervision(tick=self._tick), tasks.source_picture, item.source, picture, name=item.name)
        return picture.read_bytes()

    def _fetch(self, source: Source, destination: Path, max_bytes: int) -> None:
        """The first failure ends the other downloads."""

        def count(size: int = 0) -> None:
            self._tick()
            with self._lock:
                self._read += size
            if self._failure or self._read > max_bytes:
                raise TooLarge(f"The sources are over the budget of {max_bytes:,} source bytes.")

        try:
            if source.kind == "url":
                self._download(source.location, destination, count)
            elif source.kind == "stored":
                with destination.open("wb") as file:
                    for chunk in self._backend.storage.read(source.location):
                        count(file.write(chunk))
        except Exception as error:
            gone = InvalidInput(f"{source.name}: the file is no longer stored.", code="missing_source")
            with self._lock:
                self._failure = self._failure or (gone if isinstance(error, NotFound) else error)

    def _download(self, url: str, destination: Path, count: Callable[..., None]) -> None:
        from cutline.fetching.download import download  # Most command-line runs need no HTTP client.

        settings = self._backend.settings
        with HOSTS.turn(host_of(url), count):
            download(
                url,
                destination,
                allow=settings.allow_list,
                seconds=settings.fetch_seconds,
                on_bytes=count,
                tick=count,
                picture=True,
            )


def draw_preview(
    backend: Backend,
    caller: Caller,
    media: MediaPool,
    spec: PromoSpec,
    destination: Path,
    *,
    max_bytes: int,
    at: float | None = None,
) -> list[ResultWarning]:
    """Write the preview to *destination*, and return the video's warnings."""
    with preview_scratch(backend) as folder:
        preview = Preview(backend, caller, spec, folder, at=at)
        preview.gather(max_bytes)
        drawn = preview.draw(media, destination.suffix)
    replace_file(destination, [drawn.image])
    return drawn.warnings


def _digest(item: NormalizeItem) -> bytes:
    try:
        with item.source.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError as error:
        raise InvalidInput(f"{item.name}: cannot be read ({error.strerror}).") from None
