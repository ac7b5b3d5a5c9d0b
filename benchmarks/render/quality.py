"""How faithful and how steady a video of the workload is. Nothing here uses Cutline's own drawing."""

from __future__ import annotations

import gc
import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image, ImageOps

from benchmarks.render.workload import FADE_SECONDS, FPS, HEIGHT, SECONDS, WIDTH, ZOOM, scene_step

_TRACKER = {
    "winSize": (41, 41),
    "maxLevel": 1,
    "criteria": (cv2.TERM_CRITERIA_COUNT + cv2.TERM_CRITERIA_EPS, 40, 1e-3),
}


def reference_frames(photos: Sequence[Path]) -> Iterator[np.ndarray]:
    """The timeline's BT.709 luma, which is all that VMAF reads, resampled from the originals by Lanczos."""
    step, lumas = scene_step(len(photos)), [_luma(path) for path in photos]
    for number in range(SECONDS * FPS):
        time, frame = number / FPS, None
        for scene, luma in enumerate(lumas):
            elapsed = time - scene * step
            if 0 <= elapsed < step + FADE_SECONDS:
                scale = min(luma.width / WIDTH, luma.height / HEIGHT) / (
                    1 + ZOOM * elapsed / (step + FADE_SECONDS)
                )
                left, top = (luma.width - WIDTH * scale) / 2, (luma.height - HEIGHT * scale) / 2
                box = (max(left, 0), max(top, 0), luma.width - max(left, 0), luma.height - max(top, 0))
                drawn = np.asarray(luma.resize((WIDTH, HEIGHT), Image.Resampling.LANCZOS, box))
                frame = drawn if frame is None else frame + (drawn - frame) * min(elapsed / FADE_SECONDS, 1)
        yield frame.round().clip(0, 255).astype(np.uint8)


def _luma(path: Path) -> Image.Image:
    with Image.open(path) as photo:
        rgb = np.asarray(ImageOps.exif_transpose(photo).convert("RGB"))
    return Image.fromarray((16 + rgb @ [0.2126, 0.7152, 0.0722] * (219 / 255)).astype(np.float32))


def decoded_frames(video: Path) -> Iterator[np.ndarray]:
    """The luma of each frame."""
    with av.open(str(video)) as container:
        for frame in container.decode(video=0):
            yield frame.to_ndarray()[: frame.height]


def vmaf(frames: Iterator[np.ndarray], references: Iterator[np.ndarray], *, every: int = 1) -> float:
    """The mean VMAF of one frame in *every*."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "vmaf.json"
        graph = av.filter.Graph()
        shape = {"width": WIDTH, "height": HEIGHT, "format": "yuv420p", "time_base": Fraction(1, FPS)}
        sources = [graph.add_buffer(**shape), graph.add_buffer(**shape)]
        scorer = graph.add(
            "libvmaf",
            log_path=str(log),
            log_fmt="json",
            n_subsample=str(every),
            n_threads=str(os.cpu_count()),
        )
        for pad, source in enumerate(sources):
            source.link_to(scorer, 0, pad)
        scorer.link_to(graph.add("buffersink"))
        graph.configure()
        grey = np.full((HEIGHT // 2, WIDTH), 128, np.uint8)
        for number, pair in enumerate(zip(frames, references, strict=True)):
            for source, luma in zip(sources, pair, strict=True):
                frame = av.VideoFrame.from_ndarray(np.vstack([luma, grey]), format="yuv420p")
                frame.pts = number
                source.push(frame)
            graph.pull()
        del graph, scorer, sources, source  # The filter writes its log as it is freed.
        gc.collect()
        return json.loads(log.read_text())["pooled_metrics"]["vmaf"]["mean"]


def jitter(frames: Iterator[np.ndarray], scenes: int) -> tuple[float, float]:
    """The RMS change, from frame to frame, in the velocity of points tracked between the fades, in pixels.

    The first figure is the part that the points share, as a shift and a zoom of the whole picture: the shake
    that one sees. The second takes each point alone, and so adds the codec's rounding of each block's motion.
    """
    step, shared, single, position = scene_step(scenes), [], [], 0
    for scene in range(scenes):
        first, last = round((scene * step + FADE_SECONDS) * FPS) + 2, round((scene + 1) * step * FPS) - 2
        tracks = _track(islice(frames, first - position, last - position))
        position = last
        changes = np.diff(tracks, 2, axis=0)
        spread = tracks[0] - tracks[0].mean(axis=0)
        zoom = (changes * spread).sum(axis=(1, 2), keepdims=True) / (spread**2).sum()
        shared.append(changes.mean(axis=1, keepdims=True) + zoom * spread)
        single.append(changes)
    return _rms(shared), _rms(single)


def _rms(vectors: list[np.ndarray]) -> float:
    return float(np.sqrt(np.concatenate([(part**2).sum(axis=2).ravel() for part in vectors]).mean()))


def _track(frames: Iterator[np.ndarray]) -> np.ndarray:
    """Positions by frame and point."""
    # On fine texture the tracker wanders by itself, even over the reference; a slight blur steadies it.
    frames = (cv2.GaussianBlur(frame, (0, 0), 1.5) for frame in frames)
    previous = next(frames)
    inner = np.zeros_like(previous)
    inner[HEIGHT // 8 : -HEIGHT // 8, WIDTH // 8 : -WIDTH // 8] = 1
    track = [cv2.goodFeaturesToTrack(previous, 60, 0.05, 60, mask=inner, blockSize=15)]
    followed = np.ones(len(track[0]), bool)
    for frame in frames:
        points, found, _ = cv2.calcOpticalFlowPyrLK(previous, frame, track[-1], None, **_TRACKER)
        followed &= found[:, 0] == 1
        track.append(points)
        previous = frame
    return np.array(track)[:, followed, 0]
