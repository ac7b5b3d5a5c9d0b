"""Keys that expire, each key's rate, other origins' pages, and requests' ids."""

import json
import logging
from datetime import timedelta

import pytest

from cutline.base.errors import InvalidInput, QuotaExceeded
from cutline.base.logs import JsonLines
from cutline.core.settings import load_settings
from cutline.features.restore.service import hold_after_restore
from cutline.server.routes import jobs
from cutline.web.rate_limit import RateLimit
from tests.support.api import cancel_job, following, in_process, new_job, post_job, problem
from tests.support.batches import Shop, mugs

SHOP = "https://shop.example"


def test_a_key_stops_working_when_it_expires(installation, clock):
    """So do its session, its stream and the keys that it made."""
    installation.backend = installation.open_backend(clock=clock)
    end = clock.now + timedelta(days=1)

    def make(client, expires_at):
        asked = {"name": "agency", "role": "admin", "expires_at": expires_at and expires_at.isoformat()}
        return client.post("/v1/keys", json=asked)

    with in_process(installation) as api:
        made, client, browser = make(api.admin, end).json(), api.anonymous(), api.anonymous()
        client.headers["Authorization"] = f"Bearer {made['key']}"
        browser.post("/console/session", json={"key": made["key"]}, headers={"Cutline-Console": "1"})
        assert browser.get("/v1/me").json()["expires_at"] == made["expires_at"]
        assert make(client, None).json()["expires_at"] == made["expires_at"]
        problem(make(client, end + timedelta(seconds=1)), 403)
        problem(make(api.admin, clock.now), 422)
        problem(make(api.admin, end.replace(tzinfo=None)), 422)

        with following(client, new_job(client)) as stream:
            next(stream)
            clock.advance(days=1)
            assert list(stream) == []

        assert "expired" in problem(client.get("/v1/me"), 401, "unauthenticated")["detail"]
        problem(browser.get("/v1/me"), 401)
    restored = hold_after_restore(installation.backend, installation.caller, dry_run=True)
    assert {key.expires_at for key in restored.keys} == {None}


def test_a_key_over_its_rate_is_told_how_long_to_wait_and_can_still_cancel(embedded):
    """Other keys are not held up, and a refused request makes nothing."""
    embedded.settings["http"] = {"requests_per_minute": 1}
    with in_process(embedded) as api:
        client, batch = api.client(), Shop(embedded.backend).create(mugs(1))
        path = new_job(client)

        for refusal in (post_job(client), client.get(path)):
            problem(refusal, 429, "rate_limited")
            assert 1 <= int(refusal.headers["Retry-After"]) <= 60
        assert cancel_job(client, path).json()["state"] == "cancelled"
        assert cancel_job(client, f"/v1/batches/{batch}").json()["state"] == "cancelled"
        assert len(api.client().get("/v1/jobs").json()["items"]) == 1
        assert client.post(f"/v1/keys/{client.key.id}/revoke").status_code == 200


def test_a_key_over_its_rate_can_still_stop_and_take_down_everything(embedded):
    """Of all the routes that change something, these and no others get past the limit."""
    embedded.settings["http"] = {"requests_per_minute": 1}
    with in_process(embedded) as api:
        client, paths = api.admin, api.admin.get("/openapi.json").json()["paths"]
        client.get("/v1/me")
        answered = {
            f"{method} {path}"
            for path, methods in paths.items()
            for method in methods.keys() - {"get", "head"}
            if client.request(method, path, json={}).status_code != 429
        }

    assert answered == {
        *(f"post /v1/jobs/{{job_id}}/{verb}" for verb in ("cancel", "reject", "withdraw", "erase")),
        *(
            f"post /v1/batches/{{batch_id}}/{verb}"
            for verb in ("cancel", "pause", "reject", "withdraw", "erase")
        ),
        "post /v1/tenants/{tenant}/erase",
        "post /v1/keys/{key_id}/revoke",
        "post /v1/links/{link_id}/revoke",
        "post /v1/webhooks/secret/rotate",
        *(f"delete {path}" for path, methods in paths.items() if "delete" in methods),
    }


def test_waiting_as_told_is_enough_and_idling_saves_up_only_a_minute():
    """Refusals do not lengthen the wait."""
    now, request = [0.0], {"method": "GET", "path": "/v1/jobs"}
    limit = RateLimit(30, lambda: now[0])

    def allowed():
        for count in range(100):
            try:
                limit.count("key", request)
            except QuotaExceeded as refusal:
                return count, refusal.retry_after
        return None

    assert [allowed(), allowed()] == [(30, 2), (0, 2)]
    now[0] += 2
    assert allowed() == (1, 2)
    now[0] += 3600
    assert allowed() == (30, 2)


def preflight(client, path, origin=SHOP, headers="authorization,content-type,idempotency-key"):
    asked = {"Origin": origin, "Access-Control-Request-Method": "GET"}
    return client.options(path, headers=asked | {"Access-Control-Request-Headers": headers})


def allowed_origin(response):
    return response.headers.get("Access-Control-Allow-Origin")


def test_only_listed_origins_may_read_answers(embedded, monkeypatch):
    """Errors too. None may use the console's session, and public links stay open to all."""
    with in_process(embedded) as api:
        assert allowed_origin(preflight(api.anonymous(), "/v1/jobs")) is None
    monkeypatch.setenv("CUTLINE_HTTP__CORS_ORIGINS", "HTTPS://Shop.example:443/, http://localhost:3000")
    monkeypatch.setattr(jobs.explain, "explain_job", lambda *_: 1 / 0)
    embedded.backend = embedded.open_backend()
    with in_process(embedded) as api:
        client, stranger = api.admin, api.anonymous()
        client.headers["Origin"] = stranger.headers["Origin"] = SHOP
        answers = [
            preflight(stranger, "/v1/jobs"),
            post_job(client),
            stranger.get("/v1/jobs"),
            post_job(client, title="a" * 1_000_000),
            client.get("/v1/jobs/any/explain"),
        ]

        assert [one.status_code for one in answers] == [200, 202, 401, 413, 500]
        assert {allowed_origin(one) for one in answers} == {SHOP}
        assert not any("Access-Control-Allow-Credentials" in one.headers for one in answers)
        assert "Retry-After" in answers[1].headers["Access-Control-Expose-Headers"]
        assert allowed_origin(preflight(stranger, "/v1/jobs", f"{SHOP}.other.example")) is None
        assert preflight(stranger, "/v1/jobs", headers="cutline-console").status_code == 400
        assert allowed_origin(preflight(stranger, "/console/session")) is None
        assert allowed_origin(preflight(stranger, "/v/any/video.mp4", "https://other.example")) == "*"


@pytest.mark.parametrize("origin", ["shop.example", f"{SHOP}/admin", "https://*.example", "null"])
def test_an_origin_that_could_never_match_is_refused(origin):
    """The message shows the form."""
    with pytest.raises(InvalidInput, match="such as https://shop"):
        load_settings(http={"cors_origins": [origin]})


def test_a_requests_id_is_echoed_and_in_each_of_its_log_lines(embedded_api, caplog, monkeypatch):
    """Also after a crash. A request with none, or with an unusable one, is given one."""
    caplog.set_level(logging.INFO, "cutline")
    caplog.handler.setFormatter(JsonLines())
    monkeypatch.setattr(jobs.explain, "explain_job", lambda *_: 1 / 0)
    client = embedded_api.admin
    made = [client.get("/v1/me", headers=given) for given in ({}, {"X-Request-Id": "a" * 201})]
    client.headers["X-Request-Id"] = 'order "7"'
    answers = [client.get("/v1/jobs/any/explain"), post_job(client)]

    assert [one.headers["X-Request-Id"] for one in answers] == ['order "7"'] * 2
    assert len({one.headers["X-Request-Id"] for one in made}) == 2
    assert all(one.headers["X-Request-Id"].startswith("req_") for one in made)
    lines = [
        line for line in map(json.loads, caplog.text.splitlines()) if line.get("request_id") == 'order "7"'
    ]
    assert [line["action"] for line in lines] == [
        "http.request",
        "http.crashed",
        "job.accepted",
        "http.request",
    ]
    assert lines[2]["job_id"] == answers[1].json()["id"]
