"""Small real clips for tests."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np

AUDIO_RATE = 48_000


def make_clip(
    path,
    *,
    seconds=1.0,
    size=(96, 64),
    fps=10,
    audio=False,
    rotation=0,
    mirrored=False,
    black=False,
    truncated=False,
    seed=0,
    picture=None,
    pixel_aspect=None,
    crf=23,
    muxer_options=None,
):
    """Write a clip in the container that the suffix names (.mp4, .mov or .webm), and return its path.

    Args:
        size: The stored width and height, before *rotation* (degrees clockwise) turns it for display.
        audio: True for a tone, or mono float samples at `AUDIO_RATE`.
        truncated: Keep the header and the first 60% of the media, as an interrupted download does.
        seed: Clips with different seeds have different content.
        picture: A function from seconds to rows of RGB pixels of that *size*. By default the picture
            is moving noise with a red top left quarter.
    """
    path = Path(path)
    webm = path.suffix == ".webm"
    options = muxer_options if muxer_options is not None else {} if webm else {"movflags": "+faststart"}
    with av.open(str(path), "w", options=options) as container:
        speed = {"deadline": "realtime", "cpu-used": "8"} if webm else {"preset": "ultrafast"}
        video = container.add_stream("libvpx-vp9" if webm else "libx264", fps, {"crf": str(crf), **speed})
        video.width, video.height = size
        video.pix_fmt = "yuv420p"
        video.codec_context.thread_count = 1
        if pixel_aspect:
            video.codec_context.sample_aspect_ratio = Fraction(pixel_aspect)
        if rotation or mirrored:
            video.set_display_rotation(-rotation, hflip=mirrored)
        if audio is not False:
            track = container.add_stream("libopus" if webm else "aac", AUDIO_RATE, layout="mono")
            _write_sound(container, track, tone(seconds) if audio is True else audio)
        picture = picture or _default_picture(size, seed, black)
        for index in range(round(seconds * fps)):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture(index / fps)), format="rgb24")
            container.mux(video.encode(frame))
        container.mux(video.encode())
    if truncated:
        whole = path.read_bytes()
        media = max(whole.find(b"mdat"), 0)
        path.write_bytes(whole[: media + (len(whole) - media) * 6 // 10])
    return path


def tone(seconds, *, hertz=440, level=0.3):
    """Samples of a steady tone."""
    return level * np.sin(2 * np.pi * hertz * np.arange(round(seconds * AUDIO_RATE)) / AUDIO_RATE)


def _default_picture(size, seed, black):
    width, height = size
    blocks = np.random.default_rng(seed).integers(60, 200, (height // 8 + 1, width // 8 + 1, 3), np.uint8)
    blocks[..., 0] //= 2
    noise = blocks.repeat(8, 0).repeat(8, 1)[:height, :width]

    def picture(second):
        pixels = np.roll(noise, round(second * 70), axis=1)
        pixels[: height // 2, : width // 2] = (255, 0, 0)
        return pixels * 0 if black else pixels

    return picture


def _write_sound(container, track, samples):
    frame = av.AudioFrame.from_ndarray(np.asarray(samples, np.float32)[None], format="flt", layout="mono")
    frame.sample_rate, frame.pts, frame.time_base = AUDIO_RATE, 0, Fraction(1, AUDIO_RATE)
    container.mux(track.encode(frame))
    container.mux(track.encode())
