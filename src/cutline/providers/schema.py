"""What a model takes as input, and reading that from the OpenAPI document that its provider publishes."""

from __future__ import annotations

import functools
import math
import threading
import time
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from cutline.providers.protocol import Call, ProviderError
from cutline.providers.wire import dig

REMEMBER_SECONDS = 600
MAX_REMEMBERED = 256
MAX_DEPTH = 5
TICK_SECONDS = 0.025

_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}


@dataclass(frozen=True, kw_only=True)
class Input:
    """It takes the *choices*, and any value of the JSON *types*. With neither, it takes anything."""

    choices: tuple[Any, ...] = ()
    types: tuple[str, ...] = ()
    minimum: float = -math.inf
    maximum: float = math.inf
    max_length: float = math.inf

    def takes(self, value: Any) -> bool:
        kind = _TYPES.get(type(value), "null")
        if any(
            value == choice and isinstance(choice, bool) == (kind == "boolean") for choice in self.choices
        ):
            return True
        if kind in ("integer", "number"):
            is_of_type = "number" in self.types or ("integer" in self.types and value == int(value))
            fits = self.minimum <= value <= self.maximum
        else:
            is_of_type, fits = kind in self.types, kind != "string" or len(value) <= self.max_length
        return fits and (is_of_type or not (self.choices or self.types))

    def __str__(self) -> str:
        bounds = {
            "at least {:g}": self.minimum,
            "at most {:g}": self.maximum,
            "up to {:g} characters": self.max_length,
        }
        limits = ", ".join(words.format(bound) for words, bound in bounds.items() if math.isfinite(bound))
        kinds = " or ".join(kind for kind in self.types if kind != "null")
        free = f"any {kinds or 'value'}" + f" ({limits})" * bool(limits)
        return ", ".join([*map(str, self.choices), *[free] * bool(kinds or not self.choices)])


@dataclass(frozen=True, kw_only=True)
class Schema:
    """*required* names the inputs without a default. Unless *complete*, the model has more options."""

    inputs: Mapping[str, Input]
    required: tuple[str, ...] = ()
    complete: bool = True


def read_schema(document: Any, node: Any) -> Schema | None:
    """The inputs that *node* of an OpenAPI *document* describes, or None if it names none."""
    node = next((branch for branch in _branches(document, node) if branch.get("properties")), {})
    if not isinstance(properties := node.get("properties"), dict):
        return None
    required = (
        name for name in _listed(node, "required") if dig(properties.get(str(name)), "default") is None
    )
    inputs = {name: _read_input(document, each) for name, each in properties.items()}
    return Schema(inputs=inputs, required=tuple(map(str, required)))


def _read_input(document: Any, node: Any) -> Input:
    choices, types, limits = [], [], {}
    for branch in _branches(document, node):
        if listed := [*_listed(branch, "enum"), *([branch["const"]] if "const" in branch else [])]:
            choices += listed
        elif "type" in branch and "allOf" not in branch:
            types += _listed(branch, "type") or [branch["type"]]
        for name, key in (("minimum", "minimum"), ("maximum", "maximum"), ("max_length", "maxLength")):
            if isinstance(branch.get(key), int | float):
                limits[name] = branch[key]
        if branch.get("nullable"):
            choices += [None] * bool(choices or types)
    return Input(choices=tuple(choices), types=tuple(map(str, types)), **limits)


def _branches(document: Any, node: Any, depth: int = 0) -> Iterator[dict[str, Any]]:
    """*node*, and all that it refers to or is made of."""
    if isinstance(node, dict) and depth < MAX_DEPTH:
        yield node
        target = dig(document, str(node.get("$ref")).removeprefix("#/").replace("/", "."))
        for part in (target, *_listed(node, "allOf"), *_listed(node, "anyOf"), *_listed(node, "oneOf")):
            yield from _branches(document, part, depth + 1)


def _listed(node: dict[str, Any], key: str) -> list[Any]:
    return node[key] if isinstance(node.get(key), list) else []


@dataclass
class _Remembered:
    lock: threading.Lock
    schema: Schema | None = None
    until: float = -math.inf


@functools.lru_cache(MAX_REMEMBERED)
def _remembered(key: Hashable) -> _Remembered:
    return _Remembered(threading.Lock())


def published(key: Hashable, fetch: Callable[[], Schema | None], call: Call) -> Schema | None:
    """What *fetch* returns, asked once for a whole burst of jobs. None if the provider publishes nothing.

    Raises:
        ProviderError: The provider is down, or refuses the key, so it is not known.
    """
    entry, give_up = _remembered(key), time.monotonic() + call.seconds
    while not entry.lock.acquire(timeout=TICK_SECONDS):
        call.tick()
        if time.monotonic() >= give_up:
            raise ProviderError(
                "The model's inputs could not be read in time.", code="provider_unreachable", retryable=True
            )
    try:
        if time.monotonic() >= entry.until:
            try:
                entry.schema = fetch()
            except ProviderError as error:
                if error.retryable or error.status in (None, 401):
                    raise
                entry.schema = None
            entry.until = time.monotonic() + REMEMBER_SECONDS
        return entry.schema
    finally:
        entry.lock.release()


forget_published = _remembered.cache_clear
