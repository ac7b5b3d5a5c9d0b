"""The console in the system's Chromium."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 120_000
WIDE = {"width": 1280, "height": 860}
NARROW = {"width": 375, "height": 740}

expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def chromium():
    if not (executable := shutil.which("chromium")):
        pytest.skip("chromium is not on the path")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-gpu", "--disable-quic"])


@contextmanager
def console(browser, url, key=None, **context_options):
    """A page of the console, signed in with *key*. Script errors and foreign requests fail the test."""
    context = browser.new_context(base_url=url, **{"viewport": WIDE, **context_options})
    context.set_default_timeout(PATIENCE_MS)
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
    page.on(
        "console", lambda message: "Content Security Policy" in message.text and faults.append(message.text)
    )
    page.on(
        "request", lambda r: r.url.removeprefix("blob:").startswith((url, "data:")) or faults.append(r.url)
    )
    page.goto("/")
    if key:
        sign_in(page, key)
        expect(page.get_by_role("heading", name="Jobs")).to_be_visible()
    try:
        yield page
    finally:
        context.close()
    assert faults == []


def sign_in(page, key):
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")
