"""The HTTP API of a test installation: in this process, or as a real `cutline serve`."""

import json
from contextlib import ExitStack, contextmanager
from functools import cached_property

import httpx
import pytest

from cutline.core.access.caller import Caller
from cutline.core.access.service import KeyRequest, create_key
from cutline.server.asgi import create_app
from cutline.server.serving import Server, listen
from tests.support.installation import TINY
from tests.support.waiting import wait_for

# Only a test that runs a worker fetches anything, and it gives URLs of its own.
PROMO = {"kind": "promo", "images": [{"url": "http://127.0.0.1/1.jpg"}], **TINY}


class Api:
    """Makes keys, and clients that send them to the server at *url*."""

    def __init__(self, installation, url, cleanup, *, app=None, process=None):
        self.installation = installation
        self.url = url
        self.app = app
        self.process = process
        self._cleanup = cleanup

    def key(self, role="admin", tenant="default", name="test"):
        """A new key; with *tenant* None, for the whole installation."""
        request = KeyRequest(name=name, role=role, tenant=tenant)
        return create_key(self.installation.backend, Caller.local(None), request)

    def client(self, role="admin", tenant="default", name="test"):
        """An `httpx.Client` with a new key, which it has as `client.key`."""
        client = self.anonymous()
        client.key = self.key(role, tenant, name)
        client.headers["Authorization"] = f"Bearer {client.key.key}"
        return client

    def anonymous(self):
        # Plain HTTP needs no certificates, and loading them is most of a client's cost.
        client = httpx.Client(base_url=self.url, timeout=120, trust_env=False, verify=False)
        return self._cleanup.enter_context(client)

    @cached_property
    def admin(self):
        """A client for the admin of tenant `default`."""
        return self.client()


@contextmanager
def in_process(installation):
    """The app on a loopback port, served by a thread over `installation.backend`. No worker runs."""
    with ExitStack() as cleanup:
        app = create_app(installation.backend)
        server = cleanup.enter_context(Server(app, cleanup.enter_context(listen("127.0.0.1", 0))))
        yield Api(installation, server.url, cleanup, app=app)


@contextmanager
def served(installation, workers=1, **settings):
    """A real `cutline serve`, as `api.process`; the installation ends it."""
    process = installation.start("serve", "--port", 0, "--workers", workers, "--json", **settings)
    with ExitStack() as cleanup:
        yield Api(installation, announcement(process)["url"], cleanup, process=process)


def announcement(process):
    """What `cutline serve --json` prints once it is listening."""

    def printed():
        assert process.poll() is None, process.stderr_path.read_text()
        text = process.stdout_path.read_text()
        return text.endswith("}\n") and json.loads(text)

    return wait_for(printed, "the server to listen")


def problem(response, status, code=None):
    """Check that *response* is a problem document with this status and code, and return it."""
    assert response.status_code == status, response.text
    assert response.headers["Content-Type"] == "application/problem+json"
    document = response.json()
    assert document["status"] == status
    assert code in (None, document["code"]), document
    return document


def post_job(client, *, key=None, **fields):
    """The answer to a small promo request with these *fields* changed."""
    return client.post("/v1/jobs", json=PROMO | fields, headers={"Idempotency-Key": key} if key else {})


def new_job(client, **fields):
    """The path of a job that *client* has queued."""
    response = post_job(client, **fields)
    assert response.status_code == 202, response.text
    return response.headers["Location"]


def cancel_job(client, path, reason="wrong_price", **more):
    return client.post(f"{path}/cancel", json={"reason": reason, **more})


@contextmanager
def following(client, path, **parameters):
    """An iterator over the jobs that the server-sent events of the job at *path* carry."""
    with client.stream("GET", f"{path}/stream", params=parameters) as response:
        assert response.headers["Content-Type"].startswith("text/event-stream"), response.read()
        lines = response.iter_lines()
        yield (json.loads(line.removeprefix("data:")) for line in lines if line.startswith("data:"))


def ended(client, path):
    """The job at *path*, once it has ended."""
    with following(client, path) as jobs:
        return list(jobs)[-1]


@pytest.fixture
def api(installation):
    """The app in this process, on each database in turn."""
    with in_process(installation) as running:
        yield running


@pytest.fixture
def embedded_api(embedded):
    """The app in this process, on SQLite."""
    with in_process(embedded) as running:
        yield running
