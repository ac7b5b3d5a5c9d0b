"""The clip that the sandbox sells: a ball crossing a gradient, with a tone if sound was asked for."""

from __future__ import annotations

import io
import math

import av
import numpy as np

FPS = 24
SAMPLE_RATE = 48_000


def draw_clip(*, seconds: float, ratio: float, audio: bool, long_side: int = 640) -> bytes:
    """An H.264 MP4 whose width over height is *ratio*."""
    width = max(2, round(long_side * min(1, ratio) / 2) * 2)
    height = max(2, round(long_side * min(1, 1 / ratio) / 2) * 2)
    y, x = np.mgrid[:height, :width].astype(np.float32)
    backdrop = np.dstack([40 + 80 * x / width, 60 + 70 * y / height, np.full_like(x, 170)]).astype(np.uint8)
    file = io.BytesIO()
    with av.open(file, "w", format="mp4") as container:
        video = container.add_stream("libx264", rate=FPS, options={"preset": "veryfast"})
        video.width, video.height, video.pix_fmt = width, height, "yuv420p"
        sound = container.add_stream("aac", rate=SAMPLE_RATE, layout="mono") if audio else None
        for index in range(max(1, round(seconds * FPS))):
            centre = width * (0.5 + 0.3 * math.sin(2 * index / FPS))
            pixels = backdrop.copy()
            pixels[np.hypot(x - centre, y - height / 2) < min(width, height) / 7] = (255, 205, 80)
            container.mux(video.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        container.mux(video.encode(None))
        if sound:
            times = np.arange(max(1, round(seconds * SAMPLE_RATE))) / SAMPLE_RATE
            tone = (0.1 * np.sin(2 * np.pi * 330 * times)).astype(np.float32)
            frame = av.AudioFrame.from_ndarray(tone[np.newaxis], format="fltp", layout="mono")
            frame.sample_rate = SAMPLE_RATE
            container.mux(sound.encode(frame))
            container.mux(sound.encode(None))
    return file.getvalue()
