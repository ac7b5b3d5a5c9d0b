"""Decode AVIF and HEIC a row of tiles at a time, at their full depth.

Pillow holds several copies of the whole picture, and cuts HDR to eight bits, which tints its greys.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from cutline.media.imaging.heif_file import HeifFile
from cutline.media.imaging.pixels import DeepPixels, stored_view

_DECODERS = {b"av1C": "libdav1d", b"hvcC": "hevc"}
# Frames' worth of memory that each decoder takes, beside a byte a pixel for its tables.
_FRAMES_HELD = {b"av1C": 1, b"hvcC": 1.4}
_SAMPLES_PER_PIXEL = (1, 1.5, 2, 3)  # Grey, 4:2:0, 4:2:2 and 4:4:4.
# The shares of red and blue in brightness, by the matrix's number in ITU-T H.273.
_BT601 = (0.299, 0.114)
_WEIGHTS = {1: (0.2126, 0.0722), 2: _BT601, 5: _BT601, 6: _BT601, 9: (0.2627, 0.0593)}
_IDENTITY, _FULL_RANGE = 0, 2
_DEEPEST = 65_535


@dataclass(frozen=True, kw_only=True)
class _Grid:
    """One image of a file, as rows of coded tiles. A plain image is a grid of one."""

    file: HeifFile
    rows: list[list[int]]
    tile_size: tuple[int, int]
    codec: bytes
    config: bytes
    colour: tuple[int, bool] | None  # The matrix and whether the range is full, if the container says.

    @property
    def memory(self) -> int:
        if self.codec == b"av1C":
            flags = self.config[2]
            deep, chroma = flags & 0x40, 0 if flags & 0x10 else 3 - (flags >> 2 & 3).bit_count()
        else:
            deep, chroma = self.config[17] & 7, self.config[16] & 3
        frame = _SAMPLES_PER_PIXEL[chroma] * (2 if deep else 1)
        frames = len(self.rows[0]) - 1 + _FRAMES_HELD[self.codec]
        return int(self.tile_size[0] * self.tile_size[1] * (frame * frames + 1))

    def strips(self, height: int) -> Iterator[DeepPixels]:
        """RGB, at most *height* rows at a time."""
        for row in self.rows:
            frames = [self._decode(tile) for tile in row]
            for top in range(0, self.tile_size[1], height):
                yield np.hstack([self._to_rgb(frame, top, top + height) for frame in frames])
            del frames

    def _decode(self, tile: int) -> av.VideoFrame:
        width, height = self.tile_size
        decoder = cast(av.VideoCodecContext, av.CodecContext.create(_DECODERS[self.codec], "r"))
        # The limit keeps a frame from being larger than its header says; decoders pad their rows.
        decoder.options = {"max_pixels": str((width + 128) * (height + 128)), "max_frame_delay": "1"}
        decoder.thread_count = 1
        if self.codec == b"hvcC":
            decoder.extradata = self.file.find(tile, b"hvcC")
        frame = (decoder.decode(av.Packet(self.file.payload(tile))) + decoder.decode(None))[0]
        if frame.is_corrupt or frame.width < width or frame.height < height:
            raise ValueError("a tile does not decode")
        return frame

    def _to_rgb(self, frame: av.VideoFrame, top: int, bottom: int) -> DeepPixels:
        bits, bottom = frame.format.components[0].bits, min(bottom, self.tile_size[1])
        planes = []
        for plane in frame.planes:
            samples = np.frombuffer(memoryview(plane), np.uint16 if bits > 8 else np.uint8)
            across, down = 1 + (plane.width < frame.width), 1 + (plane.height < frame.height)
            part = samples.reshape(plane.height, -1)[top // down : -(-bottom // down), : plane.width]
            enlarged = cv2.resize(part.astype(np.uint16), None, fx=across, fy=down)
            planes.append(enlarged[: bottom - top, : self.tile_size[0]])
        matrix, full = self.colour or (frame.colorspace, frame.color_range == _FULL_RANGE)
        if len(planes) == 1:
            planes, matrix = planes * 3, _IDENTITY
        return cast(DeepPixels, cv2.transform(cv2.merge(planes), _rgb_matrix(matrix, bits, full=full)))


@dataclass(frozen=True, kw_only=True)
class HeifPicture:
    """The primary image. Of its tiles, the *width* and *height* from *corner* count."""

    grids: list[_Grid]  # The colours, then any alpha.
    corner: tuple[int, int]
    width: int
    height: int

    @property
    def memory(self) -> int:
        return sum(grid.memory for grid in self.grids)

    def strips(self, pixels: int) -> Iterator[DeepPixels]:
        """RGB or RGBA from top to bottom, about so many *pixels* at a time."""
        left, top = self.corner
        rows = 2 * (pixels // (2 * self.grids[0].tile_size[0] * len(self.grids[0].rows[0])) + 1)
        for colours, *alpha in zip(*(grid.strips(rows) for grid in self.grids), strict=True):
            strip = np.dstack([colours, alpha[0][..., 0]]) if alpha else colours
            kept = strip[max(top, 0) : max(top + self.height, 0), left : left + self.width]
            top -= len(strip)
            if len(kept):
                yield kept


def heif_picture(file: HeifFile, size: tuple[int, int]) -> HeifPicture | None:
    """The primary image, stored at *size*; None if it is built in a rare way that only Pillow reads."""
    found = [_grid(file, item) for item in (file.primary, *file.alpha_items()[:1])]
    grids = [grid for grid in found if grid]
    shapes = {(grid.tile_size, len(grid.rows), len(grid.rows[0])) for grid in grids}
    if len(grids) < len(found) or len(shapes) > 1 or file.references(b"prem", file.primary):
        return None
    whole = struct.unpack_from(">4xII", file.find(file.primary, b"ispe"))
    left = top = 0
    if size != whole and (clap := file.find(file.primary, b"clap")):
        across, per_across, down, per_down = struct.unpack_from(">16xiIiI", clap)
        left = int((whole[0] - size[0]) / 2 + across / max(per_across, 1))
        top = int((whole[1] - size[1]) / 2 + down / max(per_down, 1))
    (tile_width, tile_height), rows, columns = shapes.pop()
    spare = tile_width * columns - left - size[0], tile_height * rows - top - size[1]
    # Tiles far outside the picture would be decoded for nothing.
    if min(left, top, *spare) < 0 or left + spare[0] >= tile_width or top + spare[1] >= tile_height:
        return None
    return HeifPicture(grids=grids, corner=(left, top), width=size[0], height=size[1])


def heif_turn(file: HeifFile) -> int:
    """The primary image's rotation and mirroring, as an EXIF orientation."""
    stored = upright = np.arange(6, dtype=np.uint8).reshape(2, 3, 1)
    for box in file.properties(file.primary):
        if box.kind == b"irot":
            upright = np.rot90(upright, box.body[0] & 3)
        elif box.kind == b"imir":
            upright = np.flip(upright, box.body[0] & 1)
    return next(turn for turn in range(1, 9) if np.array_equal(stored_view(upright, turn), stored))


def _grid(file: HeifFile, item: int) -> _Grid | None:
    tiles, columns = file.references(b"dimg", item), 1
    if tiles:
        layout = file.payload(item)
        if file.item_type(item) != b"grid" or len(tiles) != (layout[2] + 1) * (columns := layout[3] + 1):
            return None
    tiles = tiles or [item]
    codec = next((kind for kind in _DECODERS if file.find(tiles[0], kind)), None)
    tags = [box.body for one in (item, tiles[0]) for box in file.properties(one) if box.body[:4] == b"nclx"]
    colour = (int.from_bytes(tags[0][8:10]), bool(tags[0][10] & 0x80)) if tags else None
    if not codec or (colour and colour[0] not in (_IDENTITY, *_WEIGHTS)):
        return None
    return _Grid(
        file=file,
        rows=[tiles[start : start + columns] for start in range(0, len(tiles), columns)],
        tile_size=struct.unpack_from(">4xII", file.find(tiles[0], b"ispe")),
        codec=codec,
        config=file.find(tiles[0], codec),
        colour=colour,
    )


def _rgb_matrix(matrix: int, bits: int, *, full: bool) -> NDArray[np.float64]:
    """From a pixel's three samples and a constant to 16-bit red, green and blue."""
    step = 1 << (bits - 8)
    black, luma, chroma = (0, 2**bits - 1, 2**bits - 1) if full else (16 * step, 219 * step, 224 * step)
    if matrix == _IDENTITY:
        mixing, zero = np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]]) / luma, [black] * 3
    else:
        red, blue = _WEIGHTS.get(matrix, _BT601)
        weights = np.array([red, 1 - red - blue, blue])
        differences = ((0, 0, 1) - weights) / (2 - 2 * blue), ((1, 0, 0) - weights) / (2 - 2 * red)
        mixing = np.linalg.inv([weights * luma, *(row * chroma for row in differences)])
        zero = [black, 128 * step, 128 * step]
    return np.asarray(_DEEPEST * np.column_stack([mixing, -mixing @ zero]))
