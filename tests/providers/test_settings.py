"""Provider tables and clip requests, as people mistype them."""

import pytest
from pydantic import ValidationError

from cutline.providers.request import ClipRequest
from cutline.providers.settings import ProviderSettings

URL = {"base_url": "http://127.0.0.1:9000"}


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ({}, "needs a base_url"),
        ({"base_url": "127.0.0.1:9000"}, "starts with http"),
        ({"base_url": "http://me:SECRET@127.0.0.1"}, "without credentials"),
        ({**URL, "api_key": "SECRET"}, "api_key"),
        ({**URL, "api_key_env": "sk-SECRET"}, "api_key_env"),
        ({**URL, "paths": {"status": "/status"}}, "paths.status"),
        ({**URL, "states": {"failed": "Succeeded"}}, "more than one state"),
        ({**URL, "deadline": {"floor_seconds": 90, "max_seconds": 30}}, "exceeds max_seconds"),
        ({"type": "runway", "idempotent_submit": True}, "only for a generic provider"),
    ],
)
def test_bad_table_is_explained_without_its_secrets(table, said):
    """Among them: no hosted provider may be declared to deduplicate, since that would buy twice."""
    with pytest.raises(ValidationError, match=said) as caught:
        ProviderSettings.model_validate(table)
    assert "SECRET" not in str(caught.value)


@pytest.mark.parametrize(
    "table", [{"type": "fal"}, {**URL, "canary": {"share": 0.1}, "idempotent_submit": True}]
)
def test_purchases_are_capped_by_default(table):
    """A table needs no more than a type or a URL."""
    assert ProviderSettings.model_validate(table).max_jobs_per_day == 100


@pytest.mark.parametrize(
    "fields",
    [
        {"prompt": " \n"},
        {"prompt": "a\0b"},
        {"prompt": "\ud800"},
        {"model": "acme/../../v1/files"},
        {"model": "acme/mover?x=1"},
        {"aspect": "wide"},
        {"aspect": "0:9"},
        {"seconds": float("nan")},
        {"options": {"a": "x" * 40_000}},
        {"options": {"a": float("inf")}},
        {"deadline_seconds": 0},
        {"deadline_seconds": 5, "deadline_policy": "batch"},
    ],
)
def test_bad_request_is_refused(fields):
    """Nothing is bought for a request that could not be stored, sent or checked."""
    with pytest.raises(ValidationError):
        ClipRequest(**{"provider": "studio", "prompt": "dawn"} | fields)


@pytest.mark.parametrize("typed", ["9:16", "9x16", " 9 / 16", "9X16"])
def test_aspect_is_read_as_typed(typed):
    """The usual spellings mean the same."""
    assert ClipRequest(provider="studio", prompt="dawn", aspect=typed).aspect == "9:16"
