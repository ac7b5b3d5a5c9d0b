"""What every adapter must do, against its loopback server."""

import logging
import traceback
from datetime import UTC, datetime, timedelta

import pytest

from cutline.base.errors import InvalidInput
from cutline.fetching.errors import FetchError
from cutline.fetching.guard import AllowList
from cutline.providers.adapters import open_provider
from cutline.providers.protocol import Call, Handle, ProviderError, RemoteState
from cutline.providers.request import ClipRequest
from tests.support.providers import DRIP, FAKES, KEY, KEY_VARIABLE, LOSE_ANSWER, NEVER_ANSWER, small_clip
from tests.support.web import Reply, WebServer, redirect, unused_url

CALL = Call(seconds=60)
IMAGE = "data:image/jpeg;base64,AAAA"


@pytest.fixture(params=FAKES)
def server(request):
    with FAKES[request.param]() as server:
        yield server


def only(*types):
    return pytest.mark.parametrize("server", types, indirect=True)


def adapter(server, **changes):
    return open_provider("studio", server.settings(**changes), AllowList())


def ask(**fields):
    return ClipRequest(**{"provider": "studio", "prompt": "a café at dawn"} | fields)


def buy(provider, image=None, call=CALL, **fields):
    return provider.submit(
        provider.order(ask(**fields), image, call), key="key-1", deadline_seconds=89.2, call=call
    )


def failure(call, *arguments, **options):
    with pytest.raises(ProviderError) as caught:
        call(*arguments, **options)
    return caught.value


def search(provider, order):
    now, minute = datetime.now(UTC), timedelta(minutes=1)
    return provider.find(order.model, order.fingerprint, now - minute, now + minute, CALL)


def test_a_clip_is_bought_and_downloaded(server, tmp_path):
    """The provider's own host needs no entry in the allow list."""
    provider, sizes = adapter(server), []
    handle = buy(provider)
    provider.download(provider.status(handle, CALL).video_url, tmp_path / "clip", sizes.append, CALL)
    assert handle.id == server.only_job.id
    assert (tmp_path / "clip").read_bytes() == small_clip()
    assert sum(sizes) == len(small_clip())


@pytest.mark.parametrize("state", [state for state in RemoteState if state is not RemoteState.GONE])
def test_states_are_translated(server, state):
    """Each provider's words become ours; only a success has a clip, and a failure has its cause."""
    server.start_as = state.value
    provider = adapter(server)
    status = provider.status(buy(provider), CALL)
    assert status.state is state
    assert bool(status.video_url) == (state is RemoteState.SUCCEEDED)
    assert ("the model broke" in (status.error or "")) == (state is RemoteState.FAILED)


def test_request_reaches_the_model_under_its_names(server):
    """Length, shape, sound, image and options arrive, with the provider's own deadline header."""
    provider = adapter(
        server, options={"seed": 1}, model="veo3.1" if server.type == "runway" else server.model
    )
    buy(provider, IMAGE, seconds=6, aspect="16x9", audio=True, options={"seed": 7})
    prompt, shape = "a café at dawn", {"duration": 6, "aspect_ratio": "16:9", "generate_audio": True}
    inputs, headers = {
        "generic": (
            {"prompt": prompt, "seconds": 6, "aspect": "16:9", "audio": True, "image": IMAGE},
            {"Idempotency-Key": "key-1"},
        ),
        "replicate": ({"prompt": prompt, "image": IMAGE, **shape}, {"Cancel-After": "90s"}),
        "fal": ({"prompt": prompt, "image_url": IMAGE, **shape}, {"X-Fal-Request-Timeout": "90"}),
        "runway": (
            {
                "model": "veo3.1",
                "promptText": prompt,
                "promptImage": IMAGE,
                "duration": 6,
                "ratio": "1280:720",
                "audio": True,
            },
            {},
        ),
    }[server.type]
    assert server.only_job.inputs == inputs | {"seed": 7}
    assert {name: server.requests[-1].headers[name] for name in headers} == headers


@pytest.mark.parametrize(
    ("fault", "maybe_sent", "retryable"),
    [
        (LOSE_ANSWER, True, True),
        (Reply(status=500), True, True),
        (Reply(status=502, body=b"nginx"), True, True),
        (Reply(body=b"<html>"), True, True),
        (Reply(json={"id": "..", "request_id": ".."}), True, True),
        (Reply(status=429), False, True),
        (Reply(status=422), False, False),
        (redirect("/elsewhere", 307), False, False),
    ],
)
def test_submit_is_sent_once_and_says_whether_it_may_have_bought(server, fault, maybe_sent, retryable):
    """No adapter resends on its own, whatever goes wrong."""
    server.faults["submit"] += [fault]
    error = failure(buy, adapter(server))
    assert (error.maybe_sent, error.retryable) == (maybe_sent, retryable)
    assert [request.method for request in server.requests].count("POST") == 1


def test_unsent_submit_bought_nothing(server, monkeypatch):
    """A refused connection may be retried; a missing key names its variable."""
    error = failure(buy, adapter(server, base_url=unused_url("")))
    assert (error.maybe_sent, error.retryable) == (False, True)
    monkeypatch.delenv(KEY_VARIABLE)
    error = failure(buy, adapter(server))
    assert KEY_VARIABLE in error.message
    assert (error.maybe_sent, server.requests) == (False, [])


@pytest.mark.parametrize(
    "fault",
    [
        NEVER_ANSWER,
        DRIP,
        Reply(status=404),
        Reply(status=503, json={"state": "failed", "status": "failed"}),
        Reply(body=b"[" * 100_000),
        Reply(json=["succeeded"]),
        Reply(json={"state": "exploded", "status": {"a": 1}}),
    ],
)
def test_a_bad_answer_is_not_a_state(server, fault):
    """Hangs, drips, HTTP errors and malformed bodies raise; the next reading is unharmed."""
    provider = adapter(server)
    handle = buy(provider)
    server.always["status"] = fault
    failure(provider.status, handle, Call(seconds=0.1 if callable(fault) else 60))
    server.always.clear()
    assert provider.status(handle, CALL).state is RemoteState.SUCCEEDED


def test_retry_after_is_passed_on(server):
    """The caller learns how long the provider wants to be left alone, from a header or the body."""
    throttled = {"detail": "Request was throttled.", "status": 429, "retry_after": 7}
    server.faults["submit"] += [
        Reply(status=429, headers={"Retry-After": "17"}),
        Reply(status=429, json=throttled),
    ]
    assert [failure(buy, adapter(server)).retry_after for _ in range(2)] == [17, 7]


@pytest.mark.parametrize("state", ["queued", "processing"])
@pytest.mark.parametrize("obeys", [True, False])
def test_cancel_claims_no_more_than_the_provider_said(server, state, obeys):
    """A cancel can be repeated, and reports `cancelled` only of a job that is."""
    server.start_as, server.obeys_cancel = state, obeys
    provider = adapter(server)
    handle = buy(provider)
    truth = RemoteState.CANCELLED if obeys else RemoteState(state)
    assert {provider.cancel(handle, CALL), provider.cancel(handle, CALL)} <= {truth, None}
    if server.type == "runway" and obeys:
        assert failure(provider.status, handle, CALL).status == 404
    else:
        assert provider.status(handle, CALL).state is truth


def test_cancel_of_an_unknown_job_confirms_nothing(server):
    """A 404 is neither an error to retry nor proof that work stopped."""
    assert adapter(server).cancel(Handle(id="unknown", model=server.model), CALL) is None


def test_destructive_cancel_is_declared(server):
    """The capability says whether cancelling a finished job loses its clip."""
    provider = adapter(server)
    provider.cancel(buy(provider), CALL)
    assert server.only_job.destroyed == provider.capabilities.cancel_destroys_result


def test_look_up_finds_exactly_the_same_input(server):
    """Across pages, where the provider can look up; elsewhere the search is never complete."""
    provider = adapter(server)
    wanted = buy(provider, seconds=5)
    for other in range(4):
        buy(provider, seconds=6 + other)
    matches = search(provider, provider.order(ask(seconds=5)))
    can = provider.capabilities.can_look_up
    assert (matches.ids, matches.complete) == ((wanted.id,) if can else (), can)


@only("replicate", "fal")
def test_look_up_names_a_job_whose_input_is_erased(server):
    """A job whose input the provider no longer shows could be ours."""
    provider = adapter(server)
    buy(provider)
    server.only_job.inputs = None
    assert search(provider, provider.order(ask())).unreadable == (server.only_job.id,)


def test_key_reaches_no_error_or_log(server, monkeypatch, caplog):
    """Not even when the provider echoes it."""
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv(KEY_VARIABLE, "wrong-but-secret\n")
    error = failure(buy, adapter(server))
    assert "HTTP 401: Invalid credentials" in error.message
    assert "wrong-but-secret" not in "".join(traceback.format_exception(error)) + caplog.text


def test_key_goes_to_no_other_origin_and_the_guard_holds(server, tmp_path):
    """A clip elsewhere is fetched without the key, and not at all from another private host."""
    provider = adapter(server)
    with WebServer() as cdn, WebServer(host="127.0.0.2") as private:
        provider.download(cdn.serve("/clip", b"clip"), tmp_path / "clip", int, CALL)
        with pytest.raises(FetchError, match="not a public address"):
            provider.download(private.serve("/clip", b"clip"), tmp_path / "clip", int, CALL)
    assert KEY not in str(cdn.requests[0].headers)
    assert private.requests == []


@only("generic", "runway")
def test_options_cannot_change_the_model(server):
    """Otherwise they would get around the `models` setting."""
    with pytest.raises(InvalidInput, match="'model' is not allowed"):
        adapter(server).order(ask(options={"model": "dearest"}))


def test_reported_cost_and_times_are_read(server):
    """Each provider reports its own share of them."""
    provider = adapter(server)
    status = provider.status(buy(provider), CALL)
    cost = status.cost and (status.cost.amount, status.cost.unit)
    assert (cost, status.queue_seconds, status.generation_seconds) == {
        "generic": ((0.25, "USD"), None, None),
        "replicate": (None, 2, 7),
        "fal": (None, None, 7),
        "runway": ((60, "credits"), None, None),
    }[server.type]


@only("replicate")
def test_replicate_takes_a_version_and_knows_aborted(server):
    """A pinned version has its own route, and an expiry before the start is a cancel."""
    server.start_as = "aborted"
    provider = adapter(server)
    handle = buy(provider, model="acme/mover:abc123")
    assert server.requests[-1].json["version"] == "abc123"
    assert provider.status(handle, CALL).state is RemoteState.CANCELLED


@only("fal")
def test_fal_failure_may_show_only_in_the_result(server):
    """A 422 there is the job's failure; a 503 is no state at all."""
    provider = adapter(server)
    handle = buy(provider)
    server.faults["result"] += [Reply(status=503), Reply(status=422, json={"detail": [{"msg": "too long"}]})]
    assert failure(provider.status, handle, CALL).retryable
    status = provider.status(handle, CALL)
    assert status.state is RemoteState.FAILED
    assert "too long" in status.error


def test_generic_names_come_from_the_settings(tmp_path):
    """Paths, inputs, nested answers and states can all be renamed, and a clip's URL may be relative."""
    with WebServer() as web:
        web.serve("/api/jobs", Reply(json={"data": {"task": 41}}))
        web.serve("/api/jobs/41", Reply(json={"data": {"phase": "DONE", "files": [{"href": "/out.mp4"}]}}))
        web.serve("/out.mp4", b"clip")
        with FAKES["generic"]() as server:
            provider = adapter(
                server,
                base_url=web.url("/api/"),
                deadline_header="X-Deadline",
                paths={"submit": "/jobs", "status": "/jobs/{id}"},
                inputs={"prompt": "text", "aspect": ""},
                answers={"id": "data.task", "state": "data.phase", "video_url": "data.files.0.href"},
                states={"succeeded": "done"},
            )
        status = provider.status(buy(provider, aspect="1:1"), CALL)
        provider.download(status.video_url, tmp_path / "clip", int, CALL)
    assert (web.requests[0].json, web.requests[0].headers["X-Deadline"]) == ({"text": "a café at dawn"}, "90")
    assert (status.state, (tmp_path / "clip").read_bytes()) == (RemoteState.SUCCEEDED, b"clip")
