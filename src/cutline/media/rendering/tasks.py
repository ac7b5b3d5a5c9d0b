"""What a media child process is asked to do for a promo."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

import cv2

from cutline.base.checkpoint import Checkpoint, unchecked
from cutline.base.errors import InvalidInput
from cutline.base.warning import ResultWarning
from cutline.media.rendering import music
from cutline.media.rendering.checks import check_video
from cutline.media.rendering.encoder import SAMPLE_RATE, Encoder, frame_count, open_encoder
from cutline.media.rendering.frame_plan import plan_frames
from cutline.media.rendering.painter import Painter
from cutline.media.rendering.presets import Preset
from cutline.media.rendering.promo import Promo
from cutline.media.rendering.resolving import resolve
from cutline.media.rendering.sheets import MAX_TILES, draw_sheet, draw_still
from cutline.media.rendering.shots import Shot
from cutline.media.rendering.shown import Shown
from cutline.media.rendering.templates.schema import Template
from cutline.media.video import poster as clip_poster
from cutline.media.video.facts import ClipFacts

SHEET_QUALITY = 90


def render(
    promo: Promo,
    preset: Preset,
    pictures: Sequence[Path],
    destination: Path,
    *,
    files: Mapping[str, Path],
    checkpoint: Checkpoint,
    template: Template | None = None,
    shots: Sequence[Shot] = (),
) -> Shown:
    """Write the video to *destination* and say what it shows; *files* maps the brand's file ids to paths.

    The checkpoint `frame_batch` is passed after every frame and every slow step of setting up a scene.
    If anything raises, no file is left.

    Raises:
        InvalidInput: A picture or brand file is unreadable, no font has a letter of the text, or the price
            or disclaimer does not fit.
        Unavailable: The disk is full.
    """
    frames = frame_count(promo.seconds, preset)
    encoder: Encoder | None = None

    def pause() -> None:
        done, written = (encoder.frames, encoder.written) if encoder else (0, 0)
        checkpoint("frame_batch", progress=done / frames, written=written)

    design, board, shown = resolve(promo, preset, pictures, files, template, shots, pause)
    painter, plan = Painter(board, design), plan_frames(board.changes(), frames, preset)
    track = design.brand_file("music") if preset.audio else None
    with _one_drawing_thread(), ExitStack() as stack:
        encoder = stack.enter_context(open_encoder(destination, preset, plan, sound=bool(track)))
        sound = track and stack.enter_context(closing(music.soundtrack(track, frames / preset.fps, pause)))
        samples = 0
        for number in range(frames):
            painter.draw(encoder.canvas, number / preset.fps)
            encoder.add_frame()
            while (
                sound and samples * preset.fps < encoder.frames * SAMPLE_RATE and (block := next(sound, None))
            ):
                encoder.add_sound(block)
                samples += block.samples
            pause()
        for _ in encoder.finish():
            pause()
        checkpoint("frame_batch", progress=1, written=destination.stat().st_size)
    return shown


@contextmanager
def _one_drawing_thread() -> Iterator[None]:
    """The encoder keeps every core busy, so more threads for drawing would only wait and spin."""
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(threads)


def verify(
    path: Path, promo: Promo, preset: Preset, *, checkpoint: Checkpoint, shown: Shown | None = None
) -> ClipFacts:
    """Return the facts of the finished file. With *shown*, its words are checked too.

    Raises:
        UnfitVideo: It breaks a rule of *preset*, or is not the video that *promo* asks for.
        BrokenClip: It cannot be read.
    """
    return check_video(path, promo, preset, shown, checkpoint)


def poster(video: Path, destination: Path) -> None:
    """Write the first frame, which every template makes a finished poster, as a full-size JPEG."""
    destination.write_bytes(clip_poster.poster(video, name="the rendered video", at=0, max_side=4096))


def contact_sheet(
    promo: Promo,
    preset: Preset,
    pictures: Sequence[Path],
    destination: Path,
    *,
    files: Mapping[str, Path],
    checkpoint: Checkpoint,
    template: Template | None = None,
    shots: Sequence[Shot] = (),
    at: float | None = None,
) -> Shown:
    """Write a picture of the video's scenes, or its frame *at* so many seconds, and say what the video shows.

    It is a PNG or JPEG, by its name.
    """
    if at is not None and not 0 <= at <= promo.seconds:
        raise InvalidInput(f"Wanted a time from 0 to {promo.seconds:g} seconds, got {at:g}.")
    pause = partial(checkpoint, "frame_batch")
    design, board, shown = resolve(promo, preset, pictures, files, template, shots, pause)
    if at is not None:
        number = min(int(at * preset.fps + 1e-6), frame_count(promo.seconds, preset) - 1)
        sheet = draw_still(Painter(board, design), number / preset.fps)
    else:
        sheet = draw_sheet(board, design)
        if len(board.scenes) > MAX_TILES:
            message = f"The preview shows {MAX_TILES} of the video's {len(board.scenes)} scenes."
            shown.warnings.append(ResultWarning(code="scenes_not_previewed", message=message))
    if destination.suffix.lower() == ".png":
        sheet.save(destination, "PNG", compress_level=1)
    else:
        sheet.save(destination, "JPEG", quality=SHEET_QUALITY, subsampling=0)
    return shown


def storyboard(
    promo: Promo,
    preset: Preset,
    pictures: Sequence[Path],
    *,
    files: Mapping[str, Path],
    checkpoint: Checkpoint,
    template: Template | None = None,
    shots: Sequence[Shot] = (),
) -> Shown:
    """Say what the video would show, without drawing it."""
    return resolve(promo, preset, pictures, files, template, shots, partial(checkpoint, "frame_batch")).shown


def check_brand_file(field: str, path: Path, *, name: str) -> None:
    """Raise InvalidInput unless the file, which messages call *name*, can be the brand's *field*."""
    from cutline.media.rendering.fonts import read_font
    from cutline.media.rendering.logos import read_logo

    if field == "logo":
        read_logo(path, name=name)
    elif field == "font":
        read_font(path, name=name)
    else:
        music.measure(path, SAMPLE_RATE, partial(unchecked, "music"), name=name)
