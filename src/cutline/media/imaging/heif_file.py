"""The boxes of an AVIF or HEIC file (ISO/IEC 23008-12): read them, and repack AVIF without metadata."""

from __future__ import annotations

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

_NEEDED_TO_DECODE = (b"ispe", b"pixi", b"av1C", b"auxC")
_ALPHA_NAMES = (b":alpha", b"hevc:2015:auxid:1")
_VERSION_0 = bytes(4)
_ESSENTIAL = 0x80


@dataclass(frozen=True, kw_only=True)
class Box:
    kind: bytes
    body: bytes


class HeifFile:
    """A file that a decoder has already accepted. What it lacks reads as empty."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._meta = _children(_children(data).get(b"meta", b"")[4:])
        self.primary = int.from_bytes(self._meta.get(b"pitm", b"")[4:])

    def properties(self, item: int) -> list[Box]:
        return self._properties.get(item, [])

    def find(self, item: int, kind: bytes) -> bytes:
        """The body of the property *kind* of *item*."""
        return next((box.body for box in self.properties(item) if box.kind == kind), b"")

    @cached_property
    def _properties(self) -> dict[int, list[Box]]:
        parts = _children(self._meta.get(b"iprp", b""))
        known = dict(enumerate(_boxes(parts.get(b"ipco", b"")), start=1))
        fields = _Fields(parts.get(b"ipma", b""))
        version, index_size = fields.read(1), 1 + (fields.read(3) & 1)
        properties: dict[int, list[Box]] = {}
        for _ in fields.entries(4):
            item = fields.read(4 if version else 2)
            indexes = [fields.read(index_size) % (1 << (8 * index_size - 1)) for _ in fields.entries(1)]
            properties.setdefault(item, [known[index] for index in indexes if index in known])
        return properties

    def item_type(self, item: int) -> bytes:
        listed = self._meta.get(b"iinf", b"")
        for entry in _boxes(listed[6 if listed.startswith(b"\0") else 8 :]):
            end = 8 if entry.body.startswith(b"\3") else 6
            if int.from_bytes(entry.body[4:end]) == item:
                return entry.body[end + 2 : end + 6]
        return b""

    def references(self, kind: bytes, item: int) -> list[int]:
        """The items that *item* refers to in this way, such as its tiles."""
        return next((targets for origin, targets in self._references(kind) if origin == item), [])

    def _references(self, kind: bytes) -> Iterator[tuple[int, list[int]]]:
        references = self._meta.get(b"iref", b"")
        size = 2 if references.startswith(b"\0") else 4
        for box in _boxes(references[4:]):
            if box.kind == kind:
                fields = _Fields(box.body)
                yield fields.read(size), [fields.read(size) for _ in fields.entries(2)]

    def repacked(self) -> bytes | None:
        """The primary image and its alpha, in a new file; None if it is not one plain AV1 image."""
        items = [self.primary, *self.alpha_items()[:1]]
        payloads = [self.payload(item) for item in items]
        properties = [[box for box in self.properties(item) if _is_needed(box)] for item in items]
        if not all(payloads) or not all(any(box.kind == b"av1C" for box in boxes) for boxes in properties):
            return None
        brands = _box(b"ftyp", b"avif" + bytes(4) + b"avifmif1miaf")
        start = len(brands) + len(_meta(properties, payloads, 0)) + 8
        return brands + _meta(properties, payloads, start) + _box(b"mdat", b"".join(payloads))

    def alpha_items(self) -> list[int]:
        attached = (item for item, targets in self._references(b"auxl") if self.primary in targets)
        return [item for item in attached if any(name in self.find(item, b"auxC") for name in _ALPHA_NAMES)]

    def promised_size(self) -> int:
        """How long the file must be to hold every item."""
        ends = (
            start + length
            for _, inline, extents in self._locations()
            if not inline
            for start, length in extents
        )
        return max(ends, default=0)

    def payload(self, item: int) -> bytes:
        inline, extents = self._extents.get(item, (False, []))
        holder = self._meta.get(b"idat", b"") if inline else self._data
        if sum(length for _, length in extents) > len(holder):
            return b""
        return b"".join(holder[start : start + length] for start, length in extents)

    @cached_property
    def _extents(self) -> dict[int, tuple[bool, list[tuple[int, int]]]]:
        return {item: (inline, extents) for item, inline, extents in self._locations()}

    def _locations(self) -> Iterator[tuple[int, bool, list[tuple[int, int]]]]:
        """Each item, whether its data lie inside the header, and their starts and lengths."""
        fields = _Fields(self._meta.get(b"iloc", b""))
        version = fields.read(4) >> 24
        offset_size, length_size = divmod(fields.read(1), 16)
        base_size, index_size = divmod(fields.read(1), 16)
        id_size = 4 if version == 2 else 2
        for _ in fields.entries(id_size if length_size else 0):
            item, inline = fields.read(id_size), bool(version and fields.read(2))
            fields.read(2)
            base, extents = fields.read(base_size), []
            for _ in fields.entries(2):
                fields.read(index_size if version else 0)
                extents.append((base + fields.read(offset_size), fields.read(length_size)))
            yield item, inline, extents


class _Fields:
    def __init__(self, body: bytes) -> None:
        self._stream, self._size = io.BytesIO(body), len(body)

    def read(self, size: int) -> int:
        return int.from_bytes(self._stream.read(size))

    def entries(self, size: int) -> range:
        """A count of *size* bytes, not believed beyond what the box can hold."""
        return range(min(self.read(size), self._size - self._stream.tell()))


def _is_needed(box: Box) -> bool:
    return box.kind in _NEEDED_TO_DECODE or (box.kind == b"colr" and box.body.startswith(b"nclx"))


def _boxes(data: bytes) -> Iterator[Box]:
    at = 0
    while at + 8 <= len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        if size < 8:  # Open-ended and 64-bit sizes are for the pixel data, after all that we want.
            return
        yield Box(kind=kind, body=data[at + 8 : at + size])
        at += size


def _children(data: bytes) -> dict[bytes, bytes]:
    return {box.kind: box.body for box in _boxes(data)}


def _box(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I4s", len(body) + 8, kind) + body


def _meta(properties: list[list[Box]], payloads: list[bytes], offset: int) -> bytes:
    """Describe item 1, the image, and item 2, its alpha, whose data lie in a row from *offset*."""
    count = len(payloads)
    locations, entries, associations, index = b"", b"", b"", 1
    for item, (boxes, payload) in enumerate(zip(properties, payloads, strict=True), start=1):
        locations += struct.pack(">HHHII", item, 0, 1, offset, len(payload))
        entries += _box(b"infe", struct.pack(">B3xHH4sx", 2, item, 0, b"av01"))
        indexes = (
            at | (_ESSENTIAL if box.kind == b"av1C" else 0) for at, box in enumerate(boxes, start=index)
        )
        associations += struct.pack(">HB", item, len(boxes)) + bytes(indexes)
        offset, index = offset + len(payload), index + len(boxes)
    listed = _box(b"ipco", b"".join(_box(box.kind, box.body) for boxes in properties for box in boxes))
    parts = [
        _box(b"hdlr", struct.pack(">8x4s13x", b"pict")),
        _box(b"pitm", struct.pack(">4xH", 1)),
        _box(b"iloc", struct.pack(">4xBxH", 0x44, count) + locations),
        _box(b"iinf", struct.pack(">4xH", count) + entries),
        _box(b"iref", _VERSION_0 + _box(b"auxl", struct.pack(">HHH", 2, 1, 1))) if count == 2 else b"",
        _box(b"iprp", listed + _box(b"ipma", struct.pack(">4xI", count) + associations)),
    ]
    return _box(b"meta", _VERSION_0 + b"".join(parts))
