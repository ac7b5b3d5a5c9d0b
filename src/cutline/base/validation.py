"""The bases of Cutline's models, and turning Pydantic's reports into Cutline's errors."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from cutline.base.errors import InvalidInput

MAX_PROBLEMS_SHOWN = 5

_WANTED: dict[str, str] = {}


def worded(pattern: str, wanted: str) -> str:
    """*pattern*, for a field's schema. A person whose text does not match it is told what is *wanted*."""
    _WANTED[pattern] = wanted
    return pattern


# PostgreSQL cannot store NUL.
NO_NUL = worded(r"^[^\x00]*$", "text with no NUL character")


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Strict(BaseModel):
    """What a user writes. An unknown field is refused, since it is probably a mistyped one."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class View(Frozen):
    """An answer. Its schema says that a field with a default is always there."""

    model_config = ConfigDict(json_schema_serialization_defaults_required=True)


def blank_is_none(value: object) -> object:
    return None if isinstance(value, str) and not value.strip() else value


def message_of(problem: Mapping[str, Any]) -> str:
    """What is wrong with one field, in words."""
    if problem["type"] == "string_pattern_mismatch" and (wanted := _WANTED.get(problem["ctx"]["pattern"])):
        return f"wanted {wanted}"
    return str(problem["msg"]).removeprefix("Value error, ")


def describe_problems(problems: Iterable[Mapping[str, Any]]) -> str:
    """One line that names each field and what is wrong with it."""
    lines = []
    for problem in list(problems)[:MAX_PROBLEMS_SHOWN]:
        field = ".".join(str(part)[:60] for part in problem["loc"])
        message = message_of(problem).rstrip(".")
        lines.append(f"{field}: {message}" if field else message)
    return "; ".join(lines) + "."


@contextmanager
def validating(subject: str) -> Iterator[None]:
    """Raise `InvalidInput` about *subject* for a model that fails to validate in this block."""
    try:
        yield
    except ValidationError as error:
        raise InvalidInput(f"Invalid {subject}: {describe_problems(error.errors())}") from None
