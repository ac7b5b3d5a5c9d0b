"""The values that a request gives to a template's fields."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping

from cutline.base.errors import InvalidInput
from cutline.media.rendering.templates.schema import FieldSpec, Template

_TRUTH = {"true": "true", "yes": "true", "1": "true", "false": "", "no": "", "0": ""}


def read_fields(template: Template, values: Mapping[str, object]) -> dict[str, str]:
    """Every field's value as tidy text, which is empty where there is none. A blank takes the default."""
    if unknown := [name for name in values if name not in template.fields]:
        known = f"its fields are {', '.join(template.fields)}" if template.fields else "it has none"
        raise _invalid(f"The template {template.name} has no field {unknown[0][:40]!r}: {known}")
    read = {}
    for name, field in template.fields.items():
        given = "" if values.get(name) is None else str(values[name]).strip()
        if field.required and not (given or field.default):
            raise _invalid(f"The template {template.name} needs a value for its field {name}")
        try:
            read[name] = read_field(field, given or field.default)
        except ValueError as error:
            raise _invalid(f"The field {name}: {error}") from None
    return read


def read_field(field: FieldSpec, value: str | None) -> str:
    """Raises ValueError, saying what was wanted."""
    text = unicodedata.normalize("NFC", " ".join((value or "").split()))
    if not text:
        return ""
    got = f"got {text[:40]!r}"
    if field.type == "text":
        if any(unicodedata.category(one) in ("Cc", "Cs") or one in "\ufffe\uffff" for one in text):
            raise ValueError(f"wanted printable text, {got}")
        if len(text) > field.max:
            raise ValueError(f"wanted at most {field.max} characters, got {len(text)}")
        return text
    if field.type == "boolean":
        if text.lower() not in _TRUTH:
            raise ValueError(f"wanted true or false, {got}")
        return _TRUTH[text.lower()]
    if field.type == "color":
        if not re.fullmatch(r"#?([0-9a-fA-F]{3}|[0-9a-fA-F]{6})", text):
            raise ValueError(f"wanted a colour such as #00BDF2, {got}")
        return "#" + text.removeprefix("#").upper()
    number = text.removesuffix("%").strip() if field.type == "percent" else text
    # A comma before three digits may group thousands.
    if not re.fullmatch(r"-?[0-9]{1,12}(\.[0-9]{1,6}|,[0-9]{1,2})?", number):
        raise ValueError(f"wanted a number such as 4.25, without thousands separators, {got}")
    return number.replace(",", ".")


def _invalid(message: str) -> InvalidInput:
    return InvalidInput(f"{message}.", code="invalid_field")
