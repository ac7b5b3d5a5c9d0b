import pytest

from tests.support.batches import Shop


@pytest.fixture
def shop(backend):
    return Shop(backend)
