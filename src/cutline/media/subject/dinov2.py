"""DINOv2, a vision transformer, run with NumPy: importing torch would take longer than a whole render."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from cutline.media.imaging.pixels import Pixels

Floats = NDArray[np.float32]

_HEAD_WIDTH = 64  # In every size of the model.
_MEAN, _SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@dataclass(frozen=True, kw_only=True)
class Sight:
    """For each patch, by row and column: the class token's last *attention*, and *features* of length 1."""

    attention: Floats
    features: Floats


class Dinov2:
    """The weights of a model in the layout of `facebook/dinov2-small`, with or without registers."""

    def __init__(self, weights: Path) -> None:
        from safetensors.numpy import load_file

        self._weights = {
            name: value.astype(np.float32, copy=False) for name, value in load_file(weights).items()
        }
        self._layers = sum(name.endswith("norm1.weight") for name in self._weights)

    def look(self, pixels: Pixels, rows: int, columns: int, pause: Callable[[], None]) -> Sight:
        """See RGB *pixels* as so many patches. *pause* is called before each layer."""
        tokens = self._embed(pixels, rows, columns)
        for number in range(self._layers):
            pause()
            tokens, attention = self._layer(tokens, f"encoder.layer.{number}")
        features = self._norm(tokens[-rows * columns :], "layernorm")
        features /= np.linalg.norm(features, axis=1, keepdims=True)
        return Sight(
            attention=attention[:, 0, -rows * columns :].mean(axis=0).reshape(rows, columns),
            features=features.reshape(rows, columns, -1),
        )

    def _embed(self, pixels: Pixels, rows: int, columns: int) -> Floats:
        kernel = self._weights["embeddings.patch_embeddings.projection.weight"]
        width, _, side, _ = kernel.shape
        small = cv2.resize(pixels, (columns * side, rows * side), interpolation=cv2.INTER_AREA)
        values = ((small / 255 - _MEAN) / _SPREAD).astype(np.float32)
        patches = (
            values.reshape(rows, side, columns, side, 3).transpose(0, 2, 4, 1, 3).reshape(rows * columns, -1)
        )
        tokens = self._linear(patches, "embeddings.patch_embeddings.projection")
        places = self._weights["embeddings.position_embeddings"][0]
        grid = places[1:].reshape(round((len(places) - 1) ** 0.5), -1, width)
        parts = np.split(grid, width // _HEAD_WIDTH, axis=2)  # OpenCV takes only so many channels.
        grid = np.dstack([cv2.resize(part, (columns, rows), interpolation=cv2.INTER_CUBIC) for part in parts])
        first = self._weights["embeddings.cls_token"][0] + places[:1]
        registers = self._weights.get("embeddings.register_tokens", np.empty((1, 0, width), np.float32))[0]
        return np.concatenate([first, registers, tokens + grid.reshape(-1, width)])

    def _layer(self, tokens: Floats, name: str) -> tuple[Floats, Floats]:
        normed = self._norm(tokens, f"{name}.norm1")
        query, key, value = (
            self._linear(normed, f"{name}.attention.attention.{part}")
            .reshape(len(tokens), -1, _HEAD_WIDTH)
            .swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        attention = (query * _HEAD_WIDTH**-0.5) @ key.swapaxes(1, 2)
        attention -= attention.max(axis=2, keepdims=True)
        attention = _exp(attention)
        attention /= attention.sum(axis=2, keepdims=True)
        mixed = (attention @ value).swapaxes(0, 1).reshape(tokens.shape)
        mixed = self._linear(mixed, f"{name}.attention.output.dense")
        tokens = tokens + mixed * self._weights[f"{name}.layer_scale1.lambda1"]
        hidden = self._linear(self._norm(tokens, f"{name}.norm2"), f"{name}.mlp.fc1")
        hidden /= 1 + _exp(np.minimum(hidden * (-1.5957691 - 0.0713548 * hidden * hidden), 80))  # GELU.
        hidden = self._linear(hidden, f"{name}.mlp.fc2")
        return tokens + hidden * self._weights[f"{name}.layer_scale2.lambda1"], attention

    def _linear(self, values: Floats, name: str) -> Floats:
        weight = self._weights[f"{name}.weight"]
        result: Floats = values @ weight.reshape(len(weight), -1).T
        result += self._weights[f"{name}.bias"]
        return result

    def _norm(self, values: Floats, name: str) -> Floats:
        centred = values - values.mean(axis=1, keepdims=True)
        centred /= np.sqrt((centred * centred).mean(axis=1, keepdims=True) + 1e-6)
        result: Floats = centred * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]
        return result


def _exp(values: Floats) -> Floats:
    """OpenCV's is several times as fast as NumPy's on Arm."""
    return np.asarray(cv2.exp(values.reshape(len(values), -1)), np.float32).reshape(values.shape)
