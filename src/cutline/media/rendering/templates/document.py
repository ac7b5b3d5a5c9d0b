"""Reads YAML as text, lists and mappings, within limits, and remembers each value's line."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import yaml

MAX_DEPTH = 20
MAX_ALIASES = 100
MAX_VALUES = 10_000  # With every alias written out.

Location = tuple[str | int, ...]


class Mistake(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line, self.problem = line, problem


class Document:
    """Every scalar stays text, so `no` and `3.90` mean what the schema says, and no tag builds an object."""

    def __init__(self, text: str) -> None:
        self._lines: dict[Location, int] = {(): 1}
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = self._aliases = 0
        self.data: Any = None
        self._events: Iterator[Any] = yaml.parse(text, yaml.CSafeLoader)
        try:
            starts = (event for event in self._events if isinstance(event, yaml.DocumentStartEvent))
            for number, start in enumerate(starts):
                if number:
                    raise Mistake(_line(start), "wanted one document, but a second starts here")
                self.data = self._read(next(self._events), ())
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            began = f" {error.context} from line {error.context_mark.line + 1}" if error.context_mark else ""
            raise Mistake(line, f"wanted YAML, but {error.problem}{began}") from None
        except yaml.reader.ReaderError as error:
            line = text.encode()[: error.position].count(b"\n") + 1
            raise Mistake(line, "wanted printable text, got a control character") from None

    def find(self, location: Location) -> tuple[int, Location]:
        """The line and place of the value nearest to *location*, which may have steps of Pydantic's own."""
        found: Location = ()
        for step in location:
            if (*found, step) in self._lines:
                found = (*found, step)
        return self._lines[found], found

    def _read(self, event: Any, location: Location) -> Any:
        line, before = _line(event), self._values
        self._lines.setdefault(location, line)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        self._count(1, line)
        if event.tag:
            raise Mistake(line, f"wanted a plain value, got the tag {event.tag[:60]}")
        if len(location) > MAX_DEPTH:
            raise Mistake(line, f"wanted at most {MAX_DEPTH} levels of nesting")
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = None if not event.style and event.value in ("", "~", "null") else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._read(item, (*location, index)) for index, item in enumerate(self._children())]
        else:
            value = self._mapping(location)
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - before
        return value

    def _alias(self, event: Any) -> Any:
        self._aliases += 1
        if self._aliases > MAX_ALIASES:
            raise Mistake(_line(event), f"wanted at most {MAX_ALIASES} aliases")
        if event.anchor not in self._anchors:
            raise Mistake(_line(event), f"wanted &{event.anchor[:60]} to be complete before it is used")
        value, size = self._anchors[event.anchor]
        self._count(size, _line(event))
        return value

    def _mapping(self, location: Location) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key in self._children():
            if not isinstance(key, yaml.ScalarEvent):
                raise Mistake(_line(key), "wanted a name before the colon")
            if key.value in mapping:
                raise Mistake(_line(key), f"wanted {key.value[:60]} once, got it again")
            self._lines[*location, key.value] = _line(key)
            mapping[key.value] = self._read(next(self._events), (*location, key.value))
        if not isinstance(merged := mapping.pop("<<", {}), dict):
            raise Mistake(self._lines[*location, "<<"], "wanted one mapping after <<")
        return merged | mapping

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _count(self, values: int, line: int) -> None:
        self._values += values
        if self._values > MAX_VALUES:
            raise Mistake(line, f"wanted at most {MAX_VALUES:,} values, with every alias written out")


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
