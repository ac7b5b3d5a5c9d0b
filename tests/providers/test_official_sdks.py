"""The providers' own SDKs accept our loopback servers, and send what our adapters send."""

from contextlib import closing

import fal_client
import httpx
import pytest
import replicate
import runwayml

from cutline.fetching.guard import AllowList
from cutline.providers.adapters import open_provider
from cutline.providers.protocol import Call
from cutline.providers.request import ClipRequest
from tests.support.providers import KEY, FakeFal, FakeReplicate, FakeRunway


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.setenv(name, "*")


def assert_our_submit_is_the_same(server, *headers):
    provider = open_provider("studio", server.settings(), AllowList())
    order = provider.order(
        ClipRequest(provider="studio", prompt="dawn", seconds=5, aspect="16:9"), None, Call(seconds=60)
    )
    provider.submit(order, key="key", deadline_seconds=90, call=Call(seconds=60))
    theirs, ours = (server.calls["submit"][index][1] for index in (0, -1))
    assert (ours.path, ours.json) == (theirs.path, theirs.json)
    for header in ("Authorization", "Content-Type", *headers):
        assert ours.headers[header] == theirs.headers[header].removesuffix(".0")


def test_replicate():
    """Create, read in every state, list, cancel, and read the model's schema."""
    with FakeReplicate() as server, httpx.HTTPTransport() as transport:
        client = replicate.Client(api_token=KEY, base_url=server.origin, transport=transport)
        inputs = {"prompt": "dawn", "duration": 5, "aspect_ratio": "16:9"}
        prediction = client.models.predictions.create(model=server.model, input=inputs)
        assert prediction.output == server.clip_url(server.only_job)
        for state, said in {"failed": "failed", "queued": "starting", "processing": "processing"}.items():
            server.only_job.state = state
            assert client.predictions.get(prediction.id).status == said
        assert client.predictions.cancel(prediction.id).status == "canceled"
        assert [found.input for found in client.predictions.list().results] == [inputs]
        model = client.models.get(server.model)
        assert model.versions.get("abc123").openapi_schema == model.latest_version.openapi_schema
        assert_our_submit_is_the_same(server)


def test_fal(monkeypatch):
    """Submit, read in every state by id, fetch the result and cancel. The SDK has no call for the history."""
    with FakeFal() as server:
        # The SDK's own setting for this takes only https hosts.
        monkeypatch.setattr(fal_client.client, "QUEUE_URL_FORMAT", server.url("/"))
        client = fal_client.SyncClient(key=KEY)
        inputs = {"prompt": "dawn", "duration": 5, "aspect_ratio": "16:9"}
        submitted = client.submit(server.model, inputs, start_timeout=90)
        with closing(submitted.client):
            handle = client.get_handle(server.model, submitted.request_id)
            assert handle.status_url == submitted.status_url
            assert handle.get()["video"]["url"] == server.clip_url(server.only_job)
            server.only_job.state = "failed"
            assert handle.status().error == "the model broke"
            for state, said in {"queued": fal_client.Queued, "processing": fal_client.InProgress}.items():
                server.only_job.state = state
                assert isinstance(handle.status(), said)
            handle.cancel()
            assert handle.status().error_type == "client_cancelled"
        assert_our_submit_is_the_same(server, "X-Fal-Request-Timeout")


def test_runway():
    """Create, read in every state and delete, with the SDK validating each answer against its schema."""
    with (
        FakeRunway() as server,
        runwayml.RunwayML(api_key=KEY, base_url=server.origin, _strict_response_validation=True) as client,
    ):
        task = client.text_to_video.create(model="gen4.5", prompt_text="dawn", ratio="1280:720", duration=5)
        assert client.tasks.retrieve(task.id).output == [server.clip_url(server.only_job)]
        for state, said in {"failed": "FAILED", "queued": "PENDING", "processing": "RUNNING"}.items():
            server.only_job.state = state
            assert client.tasks.retrieve(task.id).status == said
        client.tasks.delete(task.id)
        with pytest.raises(runwayml.NotFoundError):
            client.tasks.retrieve(task.id)
        assert_our_submit_is_the_same(server, "X-Runway-Version")
