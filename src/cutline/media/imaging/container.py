"""The colour code points of AVIF and PNG files, which Pillow does not report."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import dataclass

from cutline.media.imaging.heif_file import HeifFile

HEADER_BYTES = 1 << 20


@dataclass(frozen=True, kw_only=True)
class CodePoints:
    """Colour *primaries* and *transfer* curve, numbered as in ITU-T H.273."""

    primaries: int
    transfer: int


def avif_code_points(header: bytes) -> CodePoints | None:
    """Those of the primary image; a gain map or a thumbnail beside it may have others."""
    file = HeifFile(header)
    for box in file.properties(file.primary):
        if box.kind == b"colr" and box.body.startswith(b"nclx"):
            primaries, transfer = struct.unpack_from(">HH", box.body, 4)
            return CodePoints(primaries=primaries, transfer=transfer)
    return None


def png_code_points(header: bytes) -> CodePoints | None:
    for kind, chunk in png_chunks(header):
        if kind == b"cICP":
            return CodePoints(primaries=chunk[8], transfer=chunk[9])
    return None


def png_chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each chunk's type, and the whole chunk."""
    at = 8
    while at + 12 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        yield kind, data[at : at + length + 12]
        if kind == b"IEND":
            return
        at += length + 12
