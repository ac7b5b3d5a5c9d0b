"""The sandbox, through the generic adapter."""

import threading

import pytest

from cutline.base.errors import InvalidInput
from cutline.fetching.guard import AllowList
from cutline.media.video.checks import check_clip
from cutline.providers.adapters import open_provider
from cutline.providers.protocol import Call, ProviderError
from cutline.providers.request import ClipRequest
from cutline.providers.sandbox import Sandbox
from cutline.providers.settings import ProviderSettings

CALL = Call(seconds=60)


@pytest.fixture
def sandbox():
    with Sandbox(port=0, delay=0) as sandbox:
        threading.Thread(target=sandbox.serve_forever, args=(0.02,), daemon=True).start()
        yield sandbox
        sandbox.shutdown()


@pytest.fixture
def provider(sandbox):
    return open_provider("sandbox", ProviderSettings(base_url=sandbox.url), AllowList())


def buy(provider, key="key", **fields):
    order = provider.order(ClipRequest(provider="sandbox", prompt="dawn", **fields))
    return provider.submit(order, key=key, deadline_seconds=60, call=CALL)


def test_its_clip_passes_every_check(provider, tmp_path):
    """The clip has the length, shape and sound that were asked for."""
    asked = {"seconds": 1, "aspect": "16:9", "audio": True}
    provider.download(provider.status(buy(provider, **asked), CALL).video_url, tmp_path / "clip", int, CALL)
    _, checks = check_clip(tmp_path / "clip", name="clip", **asked)
    assert [check.passed for check in checks] == [True] * 6


@pytest.mark.parametrize(
    ("options", "before", "after"),
    [
        ({}, "succeeded", "succeeded"),
        ({"sandbox": "fail"}, "failed", "failed"),
        ({"sandbox": "stall"}, "processing", "cancelled"),
        ({"sandbox": "ignore-cancel", "sandbox_delay": 3600}, "processing", "processing"),
    ],
)
def test_behaviours(provider, options, before, after):
    """A job's options choose what it does before and after a cancel."""
    handle = buy(provider, options=options)
    assert (provider.status(handle, CALL).state, provider.cancel(handle, CALL)) == (before, after)


def test_hang_answers_only_the_cancel(provider):
    """Status calls get nothing until then."""
    handle = buy(provider, options={"sandbox": "hang"})
    with pytest.raises(ProviderError, match="timed out"):
        provider.status(handle, Call(seconds=0.2))
    assert provider.cancel(handle, CALL) == "cancelled"


def test_lost_answer_is_recovered_by_its_key(provider):
    """The same key gives the same job, and another key another."""
    with pytest.raises(ProviderError):
        buy(provider, options={"sandbox": "lose-answer"})
    assert buy(provider, options={"sandbox": "lose-answer"}) == buy(provider) != buy(provider, key="other")


def test_mistakes_are_explained(provider, sandbox):
    """A bad option is refused with the choices, and a busy port is named."""
    with pytest.raises(ProviderError, match=r"422: sandbox: .*'stall'"):
        buy(provider, options={"sandbox": "stal"})
    with pytest.raises(InvalidInput, match=f"port {sandbox.server_port}"):
        Sandbox(port=sandbox.server_port)
