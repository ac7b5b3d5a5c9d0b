"""Fixtures for the console's tests."""

import pytest

from tests.support.browser import chromium
from tests.support.remote import clip_checker, rehearse  # noqa: F401


@pytest.fixture(scope="module")
def browser():
    # Not for the session: Playwright keeps an event loop running in this thread.
    with chromium() as launched:
        yield launched
