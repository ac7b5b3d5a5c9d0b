"""What of a request decides whether it is the same as an earlier one.

Idempotency keys and listings' fingerprints are stored as hashes, which no migration can work out again. So a
field is hashed only when it differs from its default, and adding one changes no hash. The exceptions are the
fields below, which stored hashes hold even at their defaults. Never add to them.
"""

from __future__ import annotations

from typing import Any

from pydantic import BaseModel

_ALWAYS_HASHED = {
    "BatchRequest": "feed locale preset template seconds brand max_images limit catalogue force trust_urls "
    "budget ceiling",
    "Brand": "name color background text_color call_to_action website end_card logo font music",
    "BudgetRequest": "max_source_bytes max_output_bytes max_seconds max_attempts",
    "Ceiling": "max_seconds max_bytes",
    "ClipRequest": "provider prompt model seconds aspect audio options deadline_seconds deadline_policy",
    "FeedOptions": "format columns currency decimal_mark date_order timezone encoding sheet prices "
    "include_unpublished in_stock_only",
    "JobOptions": "reference budget expires_at webhook_url retry_of",
    "Preset": "name width height fps min_seconds max_seconds max_bytes min_bitrate profile safe prices "
    "promotion audio blank_ends",
    "Promo": "title currency price was_price price_from locale features preset template seconds brand",
    "SafeZone": "top bottom left right",
}


def identity(model: BaseModel) -> dict[str, Any]:
    """The fields of *model* that are hashed, as JSON values."""
    return model.model_dump(mode="json", exclude=_unhashed(model))


def identity_json(model: BaseModel) -> str:
    """The same, as compact JSON in the order of the fields."""
    return model.model_dump_json(exclude=_unhashed(model))


def _unhashed(model: BaseModel) -> dict[str, Any]:
    always = _ALWAYS_HASHED.get(type(model).__name__, "").split()
    left_out: dict[str, Any] = {}
    for name, field in type(model).model_fields.items():
        value = getattr(model, name)
        if name not in always and value == field.get_default(call_default_factory=True):
            left_out[name] = True
        elif isinstance(value, BaseModel):
            left_out[name] = _unhashed(value)
    return left_out
