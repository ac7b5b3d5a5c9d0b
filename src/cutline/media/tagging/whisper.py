"""Whisper, which writes down up to 30 seconds of speech."""

from __future__ import annotations

import math
from statistics import fmean
from typing import Any

from cutline.base.checkpoint import Checkpoint
from cutline.media.tagging.records import Finding, finding
from cutline.media.tagging.sources import BadModel, loading, locate
from cutline.media.video.sound import SAMPLE_RATE, Samples

SECONDS_PER_TIME_TOKEN = 0.02
# Fast speech is about 8 tokens a second in English and twice that elsewhere; far more is a loop.
MAX_TOKENS_PER_SECOND = 20
MAX_TOKENS = 440


class Whisper:
    """A loaded Whisper model."""

    def __init__(self, model: str) -> None:
        from transformers import WhisperForConditionalGeneration, WhisperProcessor

        folder, self.version = locate(model)
        with loading(model, "a Whisper model with safetensors weights"):
            self._model, report = WhisperForConditionalGeneration.from_pretrained(
                folder, use_safetensors=True, dtype="float32", output_loading_info=True
            )
            if report["missing_keys"]:  # Transformers would fill them with random numbers.
                raise ValueError("weights are missing")
            self._processor = WhisperProcessor.from_pretrained(folder)
            self._first_time_token = self._model.generation_config.no_timestamps_token_id + 1
        self._model.requires_grad_(False)

    def transcribe(self, samples: Samples, *, language: str | None, checkpoint: Checkpoint) -> list[Finding]:
        """The phrases in *samples*, decoded greedily, with times from their start."""
        seconds = len(samples) / SAMPLE_RATE
        choices: list[tuple[int, float]] = []

        def record(_: Any, scores: Any) -> Any:
            checkpoint("transcribe")
            log_probability, token = scores[0].log_softmax(-1).max(-1)
            choices.append((int(token), float(log_probability)))
            return scores

        features = self._processor(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features
        self._model.generate(
            # Encoded here, because detecting the language would otherwise encode it all again.
            encoder_outputs=self._model.get_encoder()(features),
            logits_processor=[record],
            max_new_tokens=min(MAX_TOKENS, round((seconds + 1) * MAX_TOKENS_PER_SECOND)),
            num_beams=1,
            return_timestamps=True,
            force_unique_generate_call=True,
            **self._language_options(language),
        )
        return self._phrases(choices, seconds)

    def _language_options(self, language: str | None) -> dict[str, str | None]:
        config = self._model.generation_config
        if not getattr(config, "is_multilingual", False):
            return {}
        if language is not None and f"<|{language}|>" not in config.lang_to_id:
            raise BadModel(f"wanted a language that {self.version} knows, such as 'en', got {language!r}")
        return {"task": "transcribe", "language": language}

    def _phrases(self, choices: list[tuple[int, float]], seconds: float) -> list[Finding]:
        phrases, start = [], 0.0
        words: list[tuple[int, float]] = []
        closing = self._first_time_token + math.ceil(seconds / SECONDS_PER_TIME_TOKEN)
        for token, log_probability in [*choices, (closing, 0.0)]:
            if token < self._processor.tokenizer.eos_token_id:
                words.append((token, log_probability))
            elif token >= self._first_time_token:
                moment = min(seconds, (token - self._first_time_token) * SECONDS_PER_TIME_TOKEN)
                if text := self._processor.decode([token for token, _ in words]).strip():
                    confidence = math.exp(fmean(chance for _, chance in words))
                    phrases.append(finding(text, confidence=confidence, start=start, end=moment))
                words, start = [], moment
        return phrases
