"""The workload as people write it for FFmpeg and for MoviePy, both with x264 veryfast at CRF 23."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from platformdirs import user_cache_path

from benchmarks.render.workload import FADE_SECONDS, FPS, HEIGHT, SECONDS, WIDTH, ZOOM, scene_step

MOVIEPY = "moviepy==2.2.1"

_MOVIEPY_SCRIPT = f"""
import sys
from moviepy import CompositeVideoClip, ImageClip, vfx

output, step, photos, scenes = sys.argv[1], float(sys.argv[2]), sys.argv[3:], []
length = step + {FADE_SECONDS}
for number, photo in enumerate(photos):
    clip = ImageClip(photo, duration=length)
    clip = clip.resized(max({WIDTH} / clip.w, {HEIGHT} / clip.h))
    clip = clip.cropped(x_center=clip.w / 2, y_center=clip.h / 2, width={WIDTH}, height={HEIGHT})
    clip = clip.resized(lambda time: 1 + {ZOOM} * time / length).with_position("center")
    clip = clip.with_start(number * step)
    scenes.append(clip.with_effects([vfx.CrossFadeIn({FADE_SECONDS})]) if number else clip)
video = CompositeVideoClip(scenes, size=({WIDTH}, {HEIGHT}), bg_color=(0, 0, 0)).with_duration({SECONDS})
video.write_videofile(output, fps={FPS}, preset="veryfast", ffmpeg_params=["-crf", "23"], logger=None)
"""


def zoompan(photos: Sequence[Path], output: Path) -> list[str]:
    step = scene_step(len(photos))
    frames = round((step + FADE_SECONDS) * FPS)
    scene = (
        f"scale={WIDTH}:{HEIGHT}:force_original_aspect_ratio=increase,crop={WIDTH}:{HEIGHT},"
        f"zoompan=z='1+{ZOOM}*on/{frames}':x='(iw-iw/zoom)/2':y='(ih-ih/zoom)/2'"
        f":d={frames}:s={WIDTH}x{HEIGHT}:fps={FPS},format=yuv420p"
    )
    graph = [f"[{n}]{scene}[{'scene' if n else 'joined'}{n}]" for n in range(len(photos))]
    graph += [
        f"[joined{n - 1}][scene{n}]xfade=duration={FADE_SECONDS}:offset={n * step:.3f}[joined{n}]"
        for n in range(1, len(photos))
    ]
    return [
        *("ffmpeg", "-v", "error", "-nostdin", "-y"),
        *(part for photo in photos for part in ("-i", str(photo))),
        *("-filter_complex", ";".join(graph), "-map", f"[joined{len(photos) - 1}]", "-t", str(SECONDS)),
        *("-c:v", "libx264", "-preset", "veryfast", "-crf", "23", "-pix_fmt", "yuv420p", str(output)),
    ]


def moviepy(photos: Sequence[Path], output: Path) -> list[str]:
    """MoviePy pins an old Pillow, so it gets an environment of its own in the user's cache folder."""
    environment = user_cache_path("cutline-benchmarks") / MOVIEPY.replace("==", "-")
    python, ready = environment / "bin" / "python", environment / "ready"
    if not ready.exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", environment], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", MOVIEPY], check=True)
        ready.touch()
    return [str(python), "-c", _MOVIEPY_SCRIPT, str(output), str(scene_step(len(photos))), *map(str, photos)]
