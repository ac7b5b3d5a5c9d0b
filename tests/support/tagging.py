"""Pictures with text, and sounds with and without speech, for the tagging models."""

import subprocess
import wave

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tests.support.clips import AUDIO_RATE


def captioned(background, text, *, at=(0.5, 0.5), size=32):
    """Rows of RGB pixels: *background*, with *text* in outlined white centred *at* those shares."""
    image = Image.fromarray(background)
    centre = (at[0] * image.width, at[1] * image.height)
    font = ImageFont.load_default(size)
    ImageDraw.Draw(image).multiline_text(
        centre, text, "white", font, anchor="mm", align="center", stroke_width=size // 16, stroke_fill="black"
    )
    return np.asarray(image)


def spoken(text, folder):
    """Samples of espeak-ng saying *text*."""
    path = folder / "speech.wav"
    subprocess.run(["espeak-ng", "-v", "en-us", "-s", "150", "-w", path, text], check=True)
    with wave.open(str(path)) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), np.int16) / 32768
        step = file.getframerate() / AUDIO_RATE
    return np.interp(np.arange(0, len(samples), step), np.arange(len(samples)), samples)


def music(seconds):
    """Samples of a plucked melody over chords and a drum."""
    random = np.random.default_rng(1)
    clock = np.arange(AUDIO_RATE // 4) / AUDIO_RATE
    beats = []
    for beat in range(round(seconds * 4)):
        root = (0, 7, 9, 5)[beat // 4 % 4]
        notes = 220 * 2 ** (np.array([root - 12, root, root + 7, random.choice([12, 14, 16, 19, 21])]) / 12)
        strings = sum(np.sin(2 * np.pi * note * n * clock) / n for note in notes for n in range(1, 6))
        drum = random.normal(size=len(clock)) * np.exp(-40 * clock) * (beat % 2)
        beats.append(0.08 * strings * np.exp(-5 * clock) + 0.1 * drum)
    return np.concatenate(beats)
