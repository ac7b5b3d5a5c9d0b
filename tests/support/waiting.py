"""Waiting for a condition, never for a length of time."""

import time


def wait_for(condition, what="the condition", timeout=120):
    """Return the first true value of *condition*."""
    give_up = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < give_up, f"Gave up waiting for {what}"
        time.sleep(0.02)
    return value
