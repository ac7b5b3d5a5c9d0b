"""Remove a file's metadata without touching its pixels. Only parts known to be pixels are kept."""

from __future__ import annotations

import re
import struct

from cutline.media.imaging.container import png_chunks
from cutline.media.imaging.formats import ImageFormat
from cutline.media.imaging.heif_file import HeifFile

_PNG_PIXELS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")  # Not a stuffed byte, a restart or padding.
_JPEG_SCAN, _JPEG_END, _JPEG_APP0, _JPEG_ADOBE = 0xDA, 0xD9, 0xE0, 0xEE
_WEBP_HAS_ALPHA = 0x10


def strip(data: bytes, image_format: ImageFormat) -> bytes | None:
    """*data* with only its first image's pixels; None where they cannot be lifted out."""
    match image_format:
        case ImageFormat.JPEG:
            return _strip_jpeg(data)
        case ImageFormat.PNG:
            chunks = [chunk for kind, chunk in png_chunks(data) if kind in _PNG_PIXELS]
            return data[:8] + b"".join(chunks) if chunks[-1][4:8] == b"IEND" else None
        case ImageFormat.WEBP:
            return _strip_webp(data)
        case ImageFormat.AVIF:
            return HeifFile(data).repacked()


def _strip_jpeg(data: bytes) -> bytes | None:
    kept, at, in_scan = [data[:2]], 2, False
    while found := _JPEG_MARKER.search(data, at):
        start, marker = found.start(), found.group()[1]
        if in_scan:
            kept.append(data[at:start])
        if marker == _JPEG_END:  # Phones put gain maps and videos after it.
            return b"".join(kept) + found.group()
        at = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        in_scan = marker == _JPEG_SCAN
        is_colour_transform = marker == _JPEG_ADOBE and at - start == 16
        if marker < _JPEG_APP0 or is_colour_transform:
            kept.append(data[start:at])
    return None


def _strip_webp(data: bytes) -> bytes | None:
    chunks: dict[bytes, bytes] = {}
    at = 12
    while at + 8 <= len(data):
        kind, length = struct.unpack_from("<4sI", data, at)
        end = at + 8 + length + length % 2
        chunks.setdefault(kind, data[at:end])
        at = end
    body = chunks.get(b"VP8L") or chunks.get(b"VP8 ")
    if body is None:
        return None
    if b"ALPH" in chunks and (header := chunks.get(b"VP8X")):
        body = header[:8] + bytes([_WEBP_HAS_ALPHA]) + header[9:] + chunks[b"ALPH"] + body
    return struct.pack("<4sI4s", b"RIFF", len(body) + 4, b"WEBP") + body
