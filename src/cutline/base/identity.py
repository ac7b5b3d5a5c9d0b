"""What of a request decides whether it is the same as an earlier one.

Idempotency keys and listings' fingerprints are stored as hashes, which no migration can work out again. So a
field is hashed only when it differs from its default, and adding one changes no hash. The exceptions are the
fields in a model's `always_hashed`, which stored hashes hold even at their defaults. Never change that list.
"""

from __future__ import annotations

from typing import Any

from pydantic import BaseModel
from pydantic_core import to_json


def identity(model: BaseModel) -> dict[str, Any]:
    """The fields of *model* that are hashed, as JSON values."""
    return model.model_dump(mode="json", exclude=_unhashed(model))


def identity_json(model: BaseModel) -> str:
    """The same, as compact JSON in the order of `always_hashed` and then of the other fields."""
    return to_json(dict.fromkeys(_always_hashed(model)) | identity(model)).decode()


def _always_hashed(model: BaseModel) -> list[str]:
    return getattr(model, "always_hashed", "").split()


def _unhashed(model: BaseModel) -> dict[str, Any]:
    always = _always_hashed(model)
    left_out: dict[str, Any] = {}
    for name, field in type(model).model_fields.items():
        value = getattr(model, name)
        if name not in always and value == field.get_default(call_default_factory=True):
            left_out[name] = True
        elif isinstance(value, BaseModel):
            left_out[name] = _unhashed(value)
        elif isinstance(value, tuple) and value and isinstance(value[0], BaseModel):
            left_out[name] = dict(enumerate(map(_unhashed, value)))
    return left_out
