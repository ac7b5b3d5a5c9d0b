"""The colour code points of AVIF and PNG files, which Pillow does not report."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import dataclass

HEADER_BYTES = 1 << 20


@dataclass(frozen=True, kw_only=True)
class CodePoints:
    """Colour *primaries* and *transfer* curve, numbered as in ITU-T H.273."""

    primaries: int
    transfer: int


def avif_code_points(header: bytes) -> CodePoints | None:
    """Those of the primary image; a gain map or a thumbnail beside it may have others."""
    meta = dict(_boxes(dict(_boxes(header)).get(b"meta", b"")[4:]))
    item_properties = dict(_boxes(meta.get(b"iprp", b"")))
    if b"pitm" not in meta or not {b"ipco", b"ipma"} <= item_properties.keys():
        return None
    indexes = _property_indexes(item_properties[b"ipma"], int.from_bytes(meta[b"pitm"][4:]))
    for index, (kind, body) in enumerate(_boxes(item_properties[b"ipco"]), start=1):
        if index in indexes and kind == b"colr" and body.startswith(b"nclx"):
            primaries, transfer = struct.unpack_from(">HH", body, 4)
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


def _boxes(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    at = 0
    while at + 8 <= len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        if size < 8:  # Open-ended and 64-bit sizes are for the pixel data, after all that we want.
            return
        yield kind, data[at + 8 : at + size]
        at += size


def _property_indexes(associations: bytes, wanted_item: int) -> set[int]:
    id_size = 4 if associations[0] else 2
    index_size = 2 if associations[3] & 1 else 1
    without_essential_flag = (1 << (8 * index_size - 1)) - 1
    at = 8
    while at + id_size < len(associations):
        item, count = int.from_bytes(associations[at : at + id_size]), associations[at + id_size]
        start = at + id_size + 1
        at = start + count * index_size
        if item == wanted_item:
            entries = (associations[i : i + index_size] for i in range(start, at, index_size))
            return {int.from_bytes(entry) & without_essential_flag for entry in entries}
    return set()
