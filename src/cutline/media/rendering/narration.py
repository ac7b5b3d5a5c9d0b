"""What a request's narration says, and how long a video it needs. Loads no media library."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from cutline.base.errors import InvalidInput
from cutline.base.warning import ResultWarning
from cutline.media.rendering.layout import natural_seconds, pacer
from cutline.media.rendering.presets import Preset
from cutline.media.rendering.promo import Promo
from cutline.media.rendering.shots import Shot
from cutline.media.rendering.shown import left_out, quoted
from cutline.media.rendering.templates.schema import Template
from cutline.media.rendering.templates.values import PLACEHOLDER, filled, placeholders
from cutline.media.rendering.wording import choose_wording
from cutline.media.sound.records import Line, Sentence, Speech

FROM_SPEECH, NO_CAPTIONS = "speech", "off"  # What `captions` may be, besides a file's text.
LEAD_SECONDS = 0.25  # Of quiet, before a spoken line and after it.
TAIL_SECONDS = 0.35
MAX_SPOKEN_CHARACTERS = 20_000  # With placeholders filled in: twice what the longest video has time for.
_SECOND_STOP = re.compile(r"(?<=[^.][.!?])\.(?!\.)")  # After a title that has its own.
_PRICES = ("price", "was_price", "discount", "saving")
_PLACEHOLDERS = ("title", *_PRICES, "features", "call_to_action", "website", "brand.name", "disclaimer")


@dataclass(frozen=True, kw_only=True)
class Script:
    """The sentences for the *whole* video, or for its *scenes* by their places in the request."""

    whole: list[Sentence]
    scenes: dict[int, list[Sentence]]
    left_out: list[ResultWarning]


def is_spoken(promo: Promo) -> bool:
    return bool(promo.narration or any(scene.narration for scene in promo.scenes))


def caption_file(promo: Promo) -> str | None:
    return None if promo.captions in (FROM_SPEECH, NO_CAPTIONS) else promo.captions


def write_script(promo: Promo, preset: Preset, template: Template, voice_locale: str) -> Script:
    """A sentence is left out, with a warning, if one of its placeholders has no value, or if the
    voice cannot read it.

    Raises:
        InvalidInput: There is no such placeholder, or no video is long enough for the words.
    """
    from cutline.media.sound.saying import as_spoken, is_foreign, sentences

    shown, warnings = choose_wording(promo, preset, template).values, []
    fields = [name for name, field in template.fields.items() if field.type not in ("color", "boolean")]
    values = {name: shown.get(name, "") for name in (*_PLACEHOLDERS, *fields)} | {
        "discount": shown["discount"].lstrip("\u2212"),
        "features": ". ".join(feature.rstrip(".") for feature in promo.features),
        "call_to_action": shown["ask"],
        "disclaimer": promo.shown_disclaimer or "",
    }
    texts = [promo.narration or "", *(scene.narration or "" for scene in promo.scenes)]
    length = sum(len(text) + sum(len(values.get(name, "")) for name in placeholders(text)) for text in texts)
    if length > MAX_SPOKEN_CHARACTERS:
        raise InvalidInput(
            f"With its placeholders filled in, the narration has {length:,} characters. "
            f"Wanted at most {MAX_SPOKEN_CHARACTERS:,}.",
            code="narration_too_long",
        )

    def line(text: str, values: Mapping[str, str]) -> list[Sentence]:
        written = []
        # A placeholder may start a sentence, though its name has no capital.
        masked = PLACEHOLDER.sub(lambda match: "X".ljust(len(match[0]), "x"), text)
        for sentence in (text[span].strip() for span in sentences(masked, promo.locale)):
            _check_placeholders(sentence, values)
            if missing := next((name for name in placeholders(sentence) if not values[name]), None):
                forbidden = missing in _PRICES and promo.price is not None and not preset.prices
                why = f"the {preset.name} preset allows no price" if forbidden else f"{{{missing}}} is empty"
                warnings.extend(left_out("sentence", sentence, why, "narration"))
            elif is_foreign(full := _SECOND_STOP.sub("", filled(sentence, values)), voice_locale):
                why = f"a voice for {voice_locale} cannot read its script"
                warnings.extend(left_out("sentence", full, why, "narration"))
            else:
                written += [full[span].strip() for span in sentences(full, promo.locale)]
        spoken = (
            as_spoken(one, currency=promo.currency, written=promo.locale, spoken=voice_locale)
            for one in written
        )
        return [
            Sentence(written=one, spoken=said)
            for one, said in zip(written, spoken, strict=True)
            if any(map(str.isalnum, said))
        ]

    whole = line(promo.narration or "", values)
    scenes = {
        position: line(scene.narration or "", values | {"item.text": scene.text or ""})
        for position, scene in enumerate(promo.scenes)
    }
    return Script(whole=whole, scenes={at: one for at, one in scenes.items() if one}, left_out=warnings)


def _check_placeholders(text: str, values: Mapping[str, str]) -> None:
    for name in placeholders(text):
        if name not in values:
            raise InvalidInput(
                f"The narration has the unknown placeholder {{{name[:40]}}}: wanted one of "
                f"{', '.join(values)}. Write {{{{ and }}}} for braces.",
                code="unknown_placeholder",
            )


def lead_of(line: Line) -> float:
    """A recording starts with the video, so that a caption file made for it stays in step."""
    return 0 if line.is_recording else LEAD_SECONDS


def _needs(line: Line | None) -> float:
    return (line.seconds + (LEAD_SECONDS + TAIL_SECONDS) * (not line.is_recording)) if line else 0


def with_lines(shots: Sequence[Shot], speech: Speech) -> list[Shot]:
    """Raises InvalidInput if a scene has a length of its own, and its line is longer."""
    shots = [replace(shot, speaks=_needs(speech.scenes.get(number))) for number, shot in enumerate(shots)]
    for number, shot in enumerate(shots):
        if shot.seconds and shot.speaks > shot.seconds + TAIL_SECONDS / 2:
            said = quoted(" ".join(caption.text for caption in speech.scenes[number].captions))
            raise InvalidInput(
                f"Scene {number + 1} needs {_rounded_up(shot.speaks):g} seconds to say {said}, "
                f"got {shot.seconds:g}: leave its length open, or shorten the line.",
                code="narration_too_long",
            )
    return shots


def narrated_seconds(
    promo: Promo, preset: Preset, shots: Sequence[Shot], template: Template, speech: Speech, *, is_open: bool
) -> float:
    """The video's length. One that *is_open* grows to fit the narration, unless scenes or clips set it.

    Raises:
        InvalidInput: The narration needs more time than the video has, or than the preset allows.
    """
    shots, seconds, whole = with_lines(shots, speech), promo.seconds, _needs(speech.whole)
    staged = [replace(shot, clip=None) for shot in shots if not shot.is_overlay]
    least, relaxed = pacer(promo, preset, staged, template).spoken_seconds()
    if is_open:
        wanted = natural_seconds(promo, preset, shots, template) or 0
        keeps_clips = template.length == "clips" and any(shot.clip for shot in shots)
        if not (keeps_clips or all(shot.seconds for shot in staged)):
            wanted = max(wanted, _rounded_up(max(whole, relaxed)))
        seconds = max(seconds, min(wanted, preset.max_seconds))
    if (needed := max(whole, least)) > seconds + 0.02:
        advice = f"ask for {_rounded_up(needed):g} seconds, or shorten it"
        if needed > preset.max_seconds:
            advice = f"shorten it, since the {preset.name} preset takes at most {preset.max_seconds:g}"
        raise InvalidInput(
            f"The narration needs a video of {_rounded_up(needed):g} seconds, got {seconds:g}: {advice}.",
            code="narration_too_long",
        )
    return seconds


def _rounded_up(seconds: float) -> float:
    return math.ceil(round(10 * seconds, 6)) / 10
