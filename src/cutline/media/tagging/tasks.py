"""The analyses, as a media child runs them. A model is loaded once, and stays while the child lives."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path

from av.stream import Disposition
from platformdirs import user_cache_path

from cutline.base.checkpoint import Checkpoint, unchecked
from cutline.base.errors import TooLarge
from cutline.media.tagging import speech
from cutline.media.tagging.labels import find_labels
from cutline.media.tagging.ocr import Ocr
from cutline.media.tagging.records import Analysis, Description, Finding, Findings
from cutline.media.tagging.screen_text import find_text
from cutline.media.tagging.settings import MAX_TAGGED_SECONDS, TaggingSettings
from cutline.media.tagging.siglip import Siglip
from cutline.media.tagging.sources import keep_private
from cutline.media.tagging.vocabulary import read_vocabulary
from cutline.media.tagging.whisper import Whisper
from cutline.media.video.frames import Frame, frames
from cutline.media.video.opening import BrokenClip, decodable_tracks, open_clip
from cutline.media.video.probe import probe
from cutline.media.video.sound import SAMPLE_RATE, Samples, sound

MAX_HEARD_TRACKS = 8
OVERHANG_SECONDS = 1  # An encoder pads sound a little past the picture.

_siglip = lru_cache(maxsize=1)(Siglip)
_ocr = lru_cache(maxsize=1)(Ocr)
_whisper = lru_cache(maxsize=1)(Whisper)


def analyse(
    source: Analysis,
    path: Path,
    settings: TaggingSettings,
    *,
    name: str,
    labels: Sequence[str] = (),
    checkpoint: Checkpoint = unchecked,
) -> Findings:
    """Run one analysis over the clip at *path*. *labels*, if any, replace the vocabulary.

    Raises:
        InvalidInput: The clip is broken or too long, or the settings name a bad model or vocabulary.
        Unavailable: A model could not be downloaded.
    """
    keep_private()
    seconds = probe(path, name=name).seconds
    if seconds > MAX_TAGGED_SECONDS:
        raise TooLarge(f"{name}: wanted at most {MAX_TAGGED_SECONDS:,} s to analyse, got {seconds:,.0f} s")
    checkpoint("load_model")
    if source == "speech":
        return _speech(path, name, settings, checkpoint)
    watched = _watched(path, name, seconds, checkpoint)
    if source == "label":
        return _labels(watched, labels, settings, checkpoint)
    ocr = _ocr(settings.text_model, settings.threads)
    found = tuple(find_text(watched, ocr.lines))
    return Findings(source="text", model=ocr.version, found=found, alphabet=ocr.alphabet)


def describe(text: str, settings: TaggingSettings) -> Description:
    """Embed *text* for a search by meaning. It is a tenant's own, so nothing of it is cached."""
    keep_private()
    model = _siglip(settings.label_model)
    _use_threads(settings.threads)
    return model.describe(text)


def _watched(path: Path, name: str, seconds: float, checkpoint: Checkpoint) -> Iterator[Frame]:
    for frame in frames(path, name=name):
        checkpoint("tag_frames", progress=min(1, frame.start / seconds) if seconds else None)
        yield frame


def _labels(
    watched: Iterator[Frame], labels: Sequence[str], settings: TaggingSettings, checkpoint: Checkpoint
) -> Findings:
    # The disk cache is the installation's, so the labels of one tenant's request stay out of it.
    cache = None if labels else (settings.cache or user_cache_path("cutline")).expanduser() / "labels"
    labels = labels or read_vocabulary(settings.vocabulary)
    model = _siglip(settings.label_model)
    _use_threads(settings.threads)
    look = partial(model.look, labels=model.embed(labels, cache=cache, checkpoint=checkpoint))
    found, embeddings = find_labels(watched, labels, look, min_confidence=settings.min_label_confidence)
    return Findings(source="label", model=model.version, found=tuple(found), embeddings=embeddings)


def _speech(path: Path, name: str, settings: TaggingSettings, checkpoint: Checkpoint) -> Findings:
    """Every track by itself, since a viewer may choose any, and to its own end, which a player waits for."""
    with open_clip(path, name=name) as (container, _):
        tracks = [
            (number, track.codec_context is not None)
            for number, track in enumerate(container.streams.audio)
            # A phone's spatial track cannot be decoded. It is turned off, and only repeats the stereo one.
            if track.codec_context is not None
            or track.disposition & Disposition.default
            or not decodable_tracks(container)
        ]
    model, found, gaps = speech.detector_version(), list[Finding](), []
    for number, is_decodable in tracks[:MAX_HEARD_TRACKS]:
        if not is_decodable:
            gaps.append(f"sound track {number + 1} is in a codec that cannot be decoded")
            continue
        try:
            runs = sound(path, name=name, number=number, checkpoint=checkpoint)
            track = speech.gather(runs, MAX_TAGGED_SECONDS + OVERHANG_SECONDS)
        except BrokenClip:
            gaps.append(f"sound track {number + 1} is damaged")
            continue
        if len(track) == (MAX_TAGGED_SECONDS + OVERHANG_SECONDS) * SAMPLE_RATE:
            gaps.append(f"sound track {number + 1} lasts over {MAX_TAGGED_SECONDS:,} s")
        heard = hear(track, settings, checkpoint)
        found += speech.unless_repeated(heard.found, found)
        model = heard.model if heard.model != speech.detector_version() else model
    if len(tracks) > MAX_HEARD_TRACKS:
        gaps.append(f"only {MAX_HEARD_TRACKS} of its {len(tracks)} sound tracks were heard")
    found.sort(key=lambda one: one.start)
    return Findings(source="speech", model=model, found=tuple(found), left_out="; ".join(gaps) or None)


def hear(track: Samples, settings: TaggingSettings, checkpoint: Checkpoint) -> Findings:
    """What is said in *track*."""
    keep_private()
    spans = speech.detect_speech(track) if track.any() else []
    if not spans:
        return Findings(source="speech", model=speech.detector_version(), found=())
    checkpoint("load_model")
    model = _whisper(settings.speech_model)
    _use_threads(settings.threads)
    transcribe = partial(model.transcribe, language=settings.language, checkpoint=checkpoint)
    return Findings(
        source="speech", model=model.version, found=tuple(speech.find_speech(track, spans, transcribe))
    )


def _use_threads(threads: int) -> None:
    import torch

    torch.set_num_threads(threads)
