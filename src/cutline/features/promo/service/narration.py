"""A request's narration and captions: reading their files, checking them, and having them spoken."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from cutline.base.checkpoint import Checkpoint
from cutline.base.encodings import ENCODINGS, OTHER_CODE_PAGE
from cutline.base.errors import InvalidInput, NotFound, TooLarge, Unavailable
from cutline.base.paths import user_path
from cutline.base.warning import ResultWarning
from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.core.jobs.record import Job
from cutline.core.service.local import path_or_url
from cutline.core.settings import Settings
from cutline.features.promo.records import PromoSpec, brand_file_key
from cutline.features.promo.service.brand_files import store_brand_file, unknown_brand_file
from cutline.features.promo.settings import NARRATION
from cutline.media.processes.pool import MediaPool
from cutline.media.processes.process import Supervision
from cutline.media.processes.tasks import TaskModule
from cutline.media.rendering.brand_kit import MAX_FILE_BYTES
from cutline.media.rendering.narration import (
    FROM_SPEECH,
    NO_CAPTIONS,
    caption_file,
    is_spoken,
    narrated_seconds,
    write_script,
)
from cutline.media.rendering.promo import Promo
from cutline.media.rendering.shots import Shot
from cutline.media.sound.records import Caption, Line, Piece, Sentence, Speech
from cutline.media.sound.settings import NarrationSettings, same_language, voice_installed
from cutline.media.sound.subtitles import read_captions
from cutline.media.tagging.settings import installed

if TYPE_CHECKING:
    from cutline.core.execution.run import Run
    from cutline.media.sound import speaking
else:
    speaking = TaskModule("cutline.media.sound.speaking")

MAX_CAPTION_FILE_BYTES = 200_000


def sound_files_read(
    backend: Backend, caller: Caller, given: Mapping[str, Any], *, check: bool
) -> dict[str, Any]:
    """The fields that name a file on this machine: the recording's id, and the captions' text.

    With *check*, a recording that cannot be decoded is refused here, and not by each job that uses it.
    """
    fields: dict[str, Any] = {}
    if recording := given.get("narration_file"):
        path = _file(recording, "narration file", MAX_FILE_BYTES["music"])
        if check:
            with closing(MediaPool(1)) as media:
                media.call(Supervision(), speaking.recording, path)
        fields["narration_file"] = store_brand_file(backend, caller, path)
    captions = given.get("captions")
    if captions and captions not in (FROM_SPEECH, NO_CAPTIONS) and "-->" not in str(captions):
        fields["captions"] = _caption_text(_file(captions, "caption file", MAX_CAPTION_FILE_BYTES))
    return fields


def _file(given: object, what: str, limit: int) -> Path:
    path = user_path(path_or_url(given, f"the {what}"))
    try:
        size = path.stat().st_size
        path.open("rb").close()
    except OSError as error:
        raise InvalidInput(f"Cannot read the {what} {given}: {error.strerror}.") from None
    if size > limit:
        raise TooLarge(f"The {what} {given} is over {limit:,} bytes.")
    if not size:
        raise InvalidInput(f"The {what} {given} is empty.")
    return path


def _caption_text(path: Path) -> str:
    import chardet

    content = path.read_bytes()
    encoding = chardet.detect(content, include_encodings=ENCODINGS, compat_names=False)["encoding"]
    text = content.decode(encoding or "utf-8", errors="replace")
    if "\ufffd" in text or (encoding == "cp1252" and OTHER_CODE_PAGE.search(text)):
        raise InvalidInput(f"The caption file {path} is not UTF-8 text: save it as UTF-8.")
    read_captions(text, f"The caption file {path}")
    return text


def check_narration(backend: Backend, caller: Caller, spec: PromoSpec) -> None:
    """Raise InvalidInput for whatever can be told without speaking or listening."""
    promo, settings = spec.promo, NARRATION.of(backend.settings)
    _check_one_narration(promo)
    if is_spoken(promo):
        _require_extra(voice_installed(), settings, "Narration from text", "voice")
        write_script(promo, spec.preset, spec.design, promo.locale)
    if is_spoken(promo) or promo.voice:
        settings.choose(promo.voice, promo.locale)
    if promo.captions == FROM_SPEECH:
        _require_extra(installed("speech"), settings, "Captions from speech", "tagging")
    if text := caption_file(promo):
        read_captions(text)
    if promo.narration_file:
        try:
            backend.storage.read(brand_file_key(caller.tenant, promo.narration_file), end=1)
        except NotFound:
            raise unknown_brand_file("narration_file", promo.narration_file) from None


def require_set_up(settings: Settings, job: Job) -> None:
    """Raise Unavailable if *job* must be left for a process that has its extra or its voice."""
    promo, table = (job.spec or {}).get("promo", {}), NARRATION.of(settings)
    speaks = any(part.get("narration") for part in (promo, *promo.get("scenes", ())))
    # A feed's narration column is accepted unchecked. If no worker is known to speak, its job had better end.
    may_wait = job.batch_id is None or table.on_other_machines
    for extra, is_lacking in {
        "voice": speaks and may_wait and not voice_installed(),
        "tagging": promo.get("captions") == FROM_SPEECH and not installed("speech"),
    }.items():
        if is_lacking:
            message = f"This process lacks the {extra} extra: pip install 'cutline[{extra}]'."
            raise Unavailable(message, code="extra_not_installed")
    if speaks and (job.batch_id is None or promo["voice"]):
        try:
            table.choose(promo["voice"], promo["locale"])
        except InvalidInput as error:
            raise Unavailable(error.message, code=error.code) from None


def _check_one_narration(promo: Promo) -> None:
    kinds = (promo.narration, promo.narration_file, any(scene.narration for scene in promo.scenes))
    if sum(map(bool, kinds)) > 1:
        raise InvalidInput(
            "Give only one of narration, narration_file and the scenes' own narration: "
            "they would be heard at the same time.",
            code="invalid_narration",
        )


def _require_extra(is_there: bool, settings: NarrationSettings, what: str, extra: str) -> None:
    if not (is_there or settings.on_other_machines):
        raise InvalidInput(
            f"{what} cannot be made without the {extra} extra: pip install 'cutline[{extra}]'.",
            code="extra_not_installed",
        )


@dataclass(frozen=True, kw_only=True)
class Narrated:
    """*spec* has the length that the narration needs."""

    spec: PromoSpec
    speech: Speech
    warnings: list[ResultWarning]


def has_speech(promo: Promo) -> bool:
    return bool(is_spoken(promo) or promo.narration_file or promo.captions == FROM_SPEECH)


@dataclass(frozen=True, kw_only=True)
class Narrator:
    """For a job or a preview. *in_child* runs a task in a media process; files are left in *scratch*."""

    settings: Settings
    download: Callable[[str, Path], object]
    tenant: str
    scratch: Path
    in_child: Callable[..., Any]
    checkpoint: Checkpoint

    @classmethod
    def of(cls, run: Run, /, **more: Any) -> Self:
        return cls(
            settings=run.settings,
            download=run.storage.download,
            tenant=run.job.tenant,
            scratch=run.scratch,
            in_child=run.in_child,
            checkpoint=run.checkpoint,
            **more,
        )

    def narrate(
        self, spec: PromoSpec, positions: Sequence[int], shots: Sequence[Shot], files: Sequence[Path]
    ) -> Narrated:
        """The *shots* and their *files* are the sources at these *positions* in the request."""
        promo = spec.promo
        _check_one_narration(promo)
        speech, warnings = self._spoken(spec, positions) if is_spoken(promo) else (Speech(), [])
        if promo.narration_file:
            speech = Speech(whole=self._recording(promo.narration_file))
        seconds = narrated_seconds(promo, spec.preset, shots, spec.design, speech, is_open=spec.open_length)
        if promo.captions == FROM_SPEECH:
            speech = self._written_down(speech, shots, files, seconds)
        longer = spec.model_copy(update={"promo": promo.model_copy(update={"seconds": seconds})})
        return Narrated(spec=longer, speech=speech, warnings=warnings)

    def speak(self, texts: Sequence[Sequence[Sentence]], voice: str) -> list[Line]:
        settings = NARRATION.of(self.settings)
        lines: list[Line] = self.in_child(
            speaking.speak, texts, self.scratch, voice=voice, settings=settings, checkpoint=self.checkpoint
        )
        return lines

    def transcribe(self, piece: Piece) -> tuple[Caption, ...]:
        model = NARRATION.of(self.settings).speech_model
        return tuple(self.in_child(speaking.transcribe, piece, model=model, checkpoint=self.checkpoint))

    def _spoken(self, spec: PromoSpec, positions: Sequence[int]) -> tuple[Speech, list[ResultWarning]]:
        promo, settings = spec.promo, NARRATION.of(self.settings)
        voice = settings.choose(promo.voice, promo.locale)
        own = settings.locales()[voice]
        is_native = same_language(own, promo.locale)
        script = write_script(promo, spec.preset, spec.design, promo.locale if is_native else own)
        warnings = script.left_out
        if not is_native:
            message = f"The voice {voice} does not speak the language of {promo.locale}, and reads as {own}."
            warnings.append(ResultWarning(code="voice_language_differs", message=message))
        numbers = [number for number, position in enumerate(positions) if position in script.scenes]
        texts = [script.whole] if script.whole else [script.scenes[positions[number]] for number in numbers]
        if not texts:
            return Speech(), warnings
        lines = self.speak(texts, voice)
        speech = (
            Speech(whole=lines[0]) if script.whole else Speech(scenes=dict(zip(numbers, lines, strict=True)))
        )
        return speech, warnings

    def _recording(self, file_id: str) -> Line:
        self.checkpoint("before_download")
        file = self.scratch / "narration"
        try:
            self.download(brand_file_key(self.tenant, file_id), file)
        except NotFound:
            raise InvalidInput(
                f"The narration file ({file_id}) is not stored.", code="missing_source"
            ) from None
        line: Line = self.in_child(speaking.recording, file, checkpoint=self.checkpoint)
        return line

    def _written_down(
        self, speech: Speech, shots: Sequence[Shot], files: Sequence[Path], seconds: float
    ) -> Speech:
        if (line := speech.whole) and line.is_recording:
            whole = Piece(path=line.path, name="the narration file", end=line.seconds)
            speech = replace(speech, whole=replace(line, captions=self.transcribe(whole)))
        pieces = {
            number: clip.piece(files[number], end=min(clip.seconds, seconds), skip=clip.start)
            for number, shot in enumerate(shots)
            if (clip := shot.clip) and clip.sound
        }
        return replace(speech, heard={number: self.transcribe(piece) for number, piece in pieces.items()})
