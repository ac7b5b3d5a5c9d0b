import pytest

from tests.support.monitoring import Theatre
from tests.support.remote import clip_checker, rehearse  # noqa: F401


@pytest.fixture
def theatre(backend, clock):
    """On each database in turn."""
    return Theatre(backend, clock)


@pytest.fixture
def embedded_theatre(embedded, clock):
    embedded.backend = embedded.open_backend(clock=clock)
    return Theatre(embedded.backend, clock)
