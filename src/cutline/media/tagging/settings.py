"""The `[tagging]` table. Importing this loads no model and no media library."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from cutline.base.validation import worded
from cutline.media.tagging.records import ANALYSES, Analysis

DEFAULT_LABEL_MODEL = "google/siglip-base-patch16-224"
BUNDLED_TEXT_MODEL = "rapidocr"
DEFAULT_SPEECH_MODEL = "openai/whisper-base"
DEFAULT_MIN_LABEL_CONFIDENCE = 0.1
DEFAULT_MIN_MEANING_SCORE = -10.0
MAX_TAGGED_SECONDS = 30 * 60

_PACKAGES: dict[Analysis, tuple[str, ...]] = {
    "label": ("torch", "transformers", "sentencepiece"),
    "text": ("rapidocr", "onnxruntime"),
    "speech": ("torch", "transformers", "silero_vad", "onnxruntime"),
}


class TaggingSettings(BaseModel):
    """Which analyses run, and with which models.

    A label or speech model is a folder, or a name on the model hub with an optional `@revision`. A text
    model is `rapidocr`, for the pair in that package, or a folder holding `det.onnx` and `rec.onnx`.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    analyses: tuple[Analysis, ...] = Field(
        default=ANALYSES, description="Which analyses run; `[]` turns tagging off."
    )
    label_model: str = Field(
        default=DEFAULT_LABEL_MODEL, min_length=1, description="A hub name, `name@revision` or folder."
    )
    text_model: str = Field(
        default=BUNDLED_TEXT_MODEL,
        min_length=1,
        description="`rapidocr`, or a folder with `det.onnx` and `rec.onnx`.",
    )
    speech_model: str = Field(
        default=DEFAULT_SPEECH_MODEL,
        min_length=1,
        description="A hub name, `name@revision` or folder; safetensors weights only.",
    )
    vocabulary: Path | None = Field(
        default=None, description="A file with one label a line, in place of the shipped ones."
    )
    min_label_confidence: float = Field(
        default=DEFAULT_MIN_LABEL_CONFIDENCE, gt=0, le=1, description="Less certain labels are dropped."
    )
    min_meaning_score: float = Field(
        default=DEFAULT_MIN_MEANING_SCORE,
        ge=-100,
        le=100,
        description="A search by meaning leaves out scenes with lower log-odds.",
    )
    language: str | None = Field(
        default=None,
        pattern=worded(r"^[a-z]{2,3}$", "a language's code of two or three small letters, such as en"),
        description="The language of speech, such as `en`; detected if unset.",
    )
    threads: int = Field(
        default=1, ge=1, le=256, description="Threads for the models. One leaves the other cores to renders."
    )
    cache: Path | None = Field(
        default=None,
        description="Where the vocabulary's embeddings are kept; the user's cache folder if unset.",
    )
    max_seconds: float | None = Field(
        default=None,
        gt=0,
        le=86_400,
        description="A tag job's running time; if unset, 1,200 plus 20 times the clip's length.",
    )
    on_other_machines: bool = Field(
        default=False, description="Queue tag jobs even where the `tagging` extra is not installed."
    )


def installed(analysis: Analysis) -> bool:
    """Whether the packages of the `tagging` extra that *analysis* needs are there."""
    return all(find_spec(package) for package in _PACKAGES[analysis])
