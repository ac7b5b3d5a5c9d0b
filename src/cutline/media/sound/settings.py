"""The `[narration]` table, and which voice speaks a request. Importing this loads no model."""

from __future__ import annotations

import json
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from cutline.base.errors import InvalidInput
from cutline.base.validation import worded
from cutline.media.tagging.settings import DEFAULT_SPEECH_MODEL

DEFAULT_VOICES = ("en_US-ljspeech-medium", "en_GB-cori-high", "en_US-john-medium")
_SAME_LANGUAGE = {"nb": "no"}

_HubVoice = Annotated[
    str,
    Field(
        pattern=worded(
            r"^[a-z]{2,3}_[A-Z]{2}-\w+-(x_low|low|medium|high)$",
            "a Piper voice, such as en_GB-cori-high, that ends in x_low, low, medium or high",
        )
    ),
]


class NarrationSettings(BaseModel):
    """A request can choose only among these voices, so it can name no path and no other download."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    voices: tuple[_HubVoice, ...] = Field(
        DEFAULT_VOICES, description="Piper voices on the model hub. Each is downloaded when it is first used."
    )
    repository: str = Field(
        "rhasspy/piper-voices",
        pattern=worded(r"^[\w.-]+/[\w.-]+(@[\w.-]+)?$", "owner/name or owner/name@revision"),
        description="Where on the hub they are, as `name` or `name@revision`.",
    )
    folder: Path | None = Field(
        None, description="More voices, each as `NAME.onnx` and `NAME.onnx.json`. They come first."
    )
    speech_model: str = Field(
        DEFAULT_SPEECH_MODEL,
        min_length=1,
        description="Writes captions from speech: a hub name, `name@revision` or folder.",
    )
    on_other_machines: bool = Field(
        False,
        description="Accept narration and captions from speech even where their extra is not installed.",
    )

    def in_folder(self) -> dict[str, Path]:
        models = sorted(self.folder.expanduser().glob("*.onnx")) if self.folder else []
        return {model.stem: model for model in models}

    def locales(self) -> dict[str, str]:
        """Each voice's locale, by its name."""
        own = {name: _locale_of(model) for name, model in self.in_folder().items()}
        return own | {name: name.partition("-")[0] for name in self.voices if name not in own}

    def origin(self, name: str) -> str:
        """A text that changes when the voice is replaced."""
        if model := self.in_folder().get(name):
            files = (file.stat() for file in (model, Path(f"{model}.json")))
            return repr((name, [(file.st_size, file.st_mtime_ns) for file in files]))
        return f"{self.repository}/{name}"

    def choose(self, name: str | None, locale: str) -> str:
        """The voice *name*, or else the first of *locale*, or else the first of its language."""
        locales = self.locales()
        known = ", ".join(locales) or "none"
        if name and name not in locales:
            raise InvalidInput(
                f"Unknown voice {name!r}: this installation has {known}.", code="unknown_voice"
            )
        speakers = [voice for voice, own in locales.items() if same_language(own, locale)]
        if not (name or speakers):
            raise InvalidInput(
                f"No voice speaks the language of {locale}: this installation has {known}. "
                "Add one under [narration] in the settings, or name one of these as the voice.",
                code="no_voice",
            )
        return name or min(speakers, key=lambda voice: locales[voice] != locale)


def same_language(first: str, second: str) -> bool:
    languages = (locale.partition("_")[0] for locale in (first, second))
    return len({_SAME_LANGUAGE.get(language, language) for language in languages}) == 1


def voice_installed() -> bool:
    return all(map(find_spec, ("piper", "huggingface_hub")))


def _locale_of(model: Path) -> str:
    try:
        config = json.loads(Path(f"{model}.json").read_bytes())
        # A voice that its owner trained may name only the language of its phonemes, such as en-us.
        code = config.get("language", {}).get("code") or config["espeak"]["voice"]
        language, _, region = code.replace("-", "_").partition("_")
    except (OSError, ValueError, KeyError, AttributeError, TypeError) as error:
        raise InvalidInput(
            f"The voice {model.stem} needs a readable {model.name}.json that names its language.",
            code="bad_model",
        ) from error
    return f"{language}_{region.upper()}" if len(region) == 2 else str(language)
