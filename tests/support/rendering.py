"""Small pictures, sounds and videos for the rendering tests."""

import wave

import av
import numpy as np
from PIL import Image

from cutline.base.checkpoint import unchecked
from cutline.media.rendering import tasks
from cutline.media.rendering.geometry import Box
from cutline.media.rendering.painter import Painter
from cutline.media.rendering.presets import resolve_preset
from cutline.media.rendering.resolving import resolve
from cutline.media.rendering.sheets import draw_still
from cutline.media.rendering.templates.reading import parse_template

RED, GREEN, BLUE = (220, 30, 30), (30, 200, 60), (30, 60, 220)


def small(name="vertical", **changes):
    """The preset *name* at a quarter of its size and 10 frames a second."""
    full = resolve_preset(name, {})
    size = {"width": full.width // 4, "height": full.height // 4, "fps": 10}
    return resolve_preset(name, {name: size | changes})


def picture(path, colour=RED, size=(200, 200)):
    Image.new("RGBA" if len(colour) == 4 else "RGB", size, colour).save(path)
    return path


def noise(path, size=(300, 300), seed=0):
    Image.fromarray(np.random.default_rng(seed).integers(0, 256, (*size[::-1], 3), np.uint8)).save(path)
    return path


def tone(path, seconds, *, level=0.1, rate=44_100, channels=1):
    """A WAV file of a 1 kHz sine."""
    samples = level * 32767 * np.sin(2 * np.pi * 1000 * np.arange(round(seconds * rate)) / rate)
    with wave.open(str(path), "wb") as file:
        file.setparams((channels, 2, rate, 0, "NONE", ""))
        file.writeframes(np.repeat(samples, channels).astype("<i2").tobytes())
    return path


def resolved(promo, preset, pictures, files=None, template=None, shots=()):
    """*template* is YAML."""
    template = template and parse_template(template, name="test.yaml")
    return resolve(promo, preset, pictures, files or {}, template, shots)


def drawn(promo, preset, pictures, times, files=None, **more):
    """RGB frames as they are drawn, before encoding."""
    design, board, _ = resolved(promo, preset, pictures, files, **more)
    painter = Painter(board, design)
    return [np.asarray(draw_still(painter, time)).astype(int) for time in times]


def texts(shown, role=None):
    """Each text of the storyboard once, in order."""
    found = [text for scene in shown.storyboard["scenes"] for text in scene["texts"]]
    once = {(text["text"], text["start"], text["role"]): text for text in found}
    return [text for text in once.values() if role in (None, text["role"])]


def codes(shown):
    return [warning.code for warning in shown.warnings]


def extent(mask):
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return Box(columns[0], rows[0], np.ptp(columns) + 1, np.ptp(rows) + 1)


def render(folder, promo, preset, pictures, files=None, checkpoint=unchecked, **more):
    video = folder / "video.mp4"
    tasks.render(promo, preset, pictures, video, files=files or {}, checkpoint=checkpoint, **more)
    return video


def decoded(video):
    """RGB frames, converted as the file's own colour tags say."""
    with av.open(str(video)) as container:
        return [
            frame.to_ndarray(format="rgb24", interpolation="BILINEAR").astype(int)
            for frame in container.decode(video=0)
        ]


def near(frame, colour, levels=30):
    """Where *frame* has *colour*."""
    return np.abs(frame - colour).max(axis=2) <= levels
