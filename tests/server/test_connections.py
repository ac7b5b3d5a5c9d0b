"""Silent, slow and idle clients of a server on loopback."""

import asyncio
import errno
import os
import resource
import select
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress

import httpx
import pytest
from fastapi import FastAPI, Request
from fastapi.responses import StreamingResponse
from starlette.requests import ClientDisconnect

from cutline.base.errors import InvalidInput, presentable
from cutline.server import connections
from cutline.server.serving import Server, listen
from tests.support.waiting import wait_for

GET = b"GET /quick HTTP/1.1\r\nHost: a\r\n\r\n"
POST = b"POST /body HTTP/1.1\r\nHost: a\r\nContent-Length: 1000000\r\n\r\n"
ENDLESS = b"GET /endless HTTP/1.1\r\nHost: a\r\n\r\n"
HELD = b"GET /held HTTP/1.1\r\nHost: a\r\n\r\n"


class Site:
    """A small application behind the real server, with some of its limits changed."""

    def __init__(self, cleanup):
        self._cleanup = cleanup
        self.running, self.release = 0, threading.Event()
        app = FastAPI()
        app.state.stopping = self.release

        @app.get("/quick")
        async def quick():
            return "ok"

        @app.post("/body")
        async def body(request: Request):
            self.running += 1
            with suppress(ClientDisconnect):
                return len(await request.body())

        @app.get("/held")
        async def held():
            self.running += 1
            while not self.release.is_set():
                await asyncio.sleep(0.01)

        @app.get("/endless")
        async def endless():
            self.running += 1
            return StreamingResponse(iter(lambda: bytes(65_536), None))

        listener = cleanup.enter_context(listen("127.0.0.1", 0))
        self.address = listener.getsockname()
        self.server = cleanup.enter_context(Server(app, listener))
        self.open = self.server._server.server_state.connections

    def connect(self, sent=b""):
        sock = self._cleanup.enter_context(socket.create_connection(self.address, timeout=60))
        sock.sendall(sent)
        return sock

    def get(self):
        return httpx.get(f"{self.server.url}/quick", timeout=60, trust_env=False, verify=False)


@pytest.fixture
def start(monkeypatch):
    def start(**limits):
        for name, value in {"CHECK_SECONDS": 0.02, **limits}.items():
            monkeypatch.setattr(connections, name, value)
        return Site(cleanup)

    with ExitStack() as cleanup:
        yield start


@pytest.mark.parametrize(
    ("limit", "sent", "dripped"),
    [
        ("HEADER_SECONDS", b"", b""),
        ("HEADER_SECONDS", b"GET /", b"a"),
        ("HEADER_SECONDS", GET + b"GET /", b"a"),
        ("HEADER_SECONDS", POST.replace(b"/body", b"/none"), b"a"),
        ("KEEP_ALIVE_SECONDS", GET, b""),
        ("STALL_SECONDS", POST, b"a"),
        ("STALL_SECONDS", ENDLESS, b""),
    ],
    ids=["silent", "headers", "second headers", "refused body", "idle", "body", "unread answer"],
)
def test_a_client_that_keeps_the_server_waiting_is_dropped(start, limit, sent, dripped):
    """By the limit that applies to it, which dripping does not extend."""
    others = dict.fromkeys(("HEADER_SECONDS", "KEEP_ALIVE_SECONDS", "STALL_SECONDS"), 3600)
    site = start(**others | {limit: 0.2})
    sock = site.connect(sent)
    site.connect(GET.replace(b"Host", b"Connection: close\r\nHost")).recv(1)  # The first is accepted by now.

    def is_dropped():
        with suppress(OSError):
            sock.send(dripped)
        return not site.open

    wait_for(is_dropped, "the connection to be dropped")


def test_slow_work_and_steady_clients_are_not_dropped(start):
    """An answer that takes long, an upload and a download all outlast the limits."""
    site = start(HEADER_SECONDS=1.5, STALL_SECONDS=1.5)
    held, upload, download, resting = map(site.connect, (HELD, POST, ENDLESS, GET))
    for _ in range(40):
        upload.sendall(bytes(25_000))
        assert download.recv(200_000)
        time.sleep(0.05)
    site.release.set()

    assert len(site.open) == 4
    assert all(sock.recv(12) == b"HTTP/1.1 200" for sock in (held, upload, resting))


def test_a_newcomer_takes_the_place_of_the_longest_silent(start):
    """Requests that are under way are spared."""
    site = start(MAX_CONNECTIONS=8)
    held, upload = site.connect(HELD), site.connect(POST)
    wait_for(lambda: site.running == 2, "both requests")
    silent = [site.connect() for _ in range(30)]

    assert site.get().json() == "ok"
    assert [sock.recv(1) for sock in silent[:25]] == [b""] * 25
    assert select.select(silent[25:], [], [], 0)[0] == []
    site.release.set()
    upload.sendall(bytes(1_000_000))
    assert held.recv(12) == upload.recv(12) == b"HTTP/1.1 200"


@pytest.mark.parametrize("sent", [POST, ENDLESS], ids=["body", "answer"])
def test_a_stalled_request_gives_way_when_the_server_is_full(start, sent):
    """Long before its own limit."""
    site = start(MAX_CONNECTIONS=4, CROWDED_STALL_SECONDS=0.1, STALL_SECONDS=3600)
    for _ in range(3):
        site.connect(sent)
    wait_for(lambda: site.running == 3, "the requests")
    wait_for(lambda: site.get().status_code == 200, "a place")
    wait_for(lambda: len(site.open) == 2, "one stalled request to go")


def test_a_server_that_is_really_full_says_so(start):
    """With a problem document, and a time to come back."""
    site = start(MAX_CONNECTIONS=4, CROWDED_STALL_SECONDS=3600)
    for _ in range(3):
        site.connect(HELD)
    wait_for(lambda: site.running == 3, "the requests")

    answer = site.get()

    assert (answer.status_code, answer.json()["code"]) == (503, "server_busy")
    assert "Retry-After" in answer.headers


@pytest.mark.parametrize("hard", [256, 512])
def test_a_process_takes_the_files_that_it_is_allowed(hard):
    """The soft limit rises to the hard one."""
    script = (
        f"import resource; resource.setrlimit({resource.RLIMIT_NOFILE}, (256, {hard}));"
        "from cutline.base.open_files import *; raise_file_limit(); print(file_limit())"
    )
    assert int(subprocess.check_output([sys.executable, "-c", script])) == hard


def test_running_out_of_files_is_retryable_and_named():
    """Also where a reader blamed its input, or a native library said so only in words."""
    exhausted = OSError(errno.EMFILE, os.strerror(errno.EMFILE))
    blamed = InvalidInput("a.jpg cannot be read.")
    blamed.__context__ = exhausted
    for error in (exhausted, blamed, RuntimeError(f"unable to open: {exhausted.strerror}")):
        assert (presentable(error).code, presentable(error).retryable) == ("too_many_open_files", True)
    assert not presentable(InvalidInput(f"{exhausted.strerror}.jpg is empty.")).retryable
