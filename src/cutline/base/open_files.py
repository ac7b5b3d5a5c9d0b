"""How many files and sockets this process may have open."""

from __future__ import annotations

import resource
from contextlib import suppress

WANTED_FILES = 16_384


def file_limit() -> int:
    return _at_most_wanted(resource.getrlimit(resource.RLIMIT_NOFILE)[0])


def raise_file_limit() -> None:
    """A process commonly starts with 1,024, and is allowed to ask for far more."""
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if file_limit() < _at_most_wanted(hard):
        with suppress(ValueError, OSError):  # macOS allows fewer than it says.
            resource.setrlimit(resource.RLIMIT_NOFILE, (_at_most_wanted(hard), hard))


def _at_most_wanted(limit: int) -> int:
    return WANTED_FILES if limit == resource.RLIM_INFINITY else min(limit, WANTED_FILES)
