import pytest

from tests.support.providers import KEY, KEY_VARIABLE


@pytest.fixture(autouse=True)
def provider_key(monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
