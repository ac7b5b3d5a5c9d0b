"""The video that every method is asked for: photos that fill the frame, zoom in and crossfade."""

from __future__ import annotations

import os
from pathlib import Path

WIDTH, HEIGHT, FPS = 1080, 1920, 30
SECONDS = 15
ZOOM = 0.15
FADE_SECONDS = 0.5


def photos() -> list[Path]:
    corpus = os.environ.get("CUTLINE_TEST_CORPUS")
    if not corpus:
        raise SystemExit("Set CUTLINE_TEST_CORPUS to the folder that holds listings/dog-backpack.")
    return sorted((Path(corpus).resolve() / "listings" / "dog-backpack").glob("*.jpg"))


def scene_step(count: int) -> float:
    """Seconds from the start of one scene to the start of the next; each lasts one fade longer."""
    return (SECONDS - FADE_SECONDS) / count
