"""A scriptable HTTP server on loopback.

    with WebServer() as web:
        photo = web.serve("/a.jpg", data)                       # returns the URL
        web.serve("/flaky", Reply(status=503), data)            # in turn; the last one repeats
        web.serve("/slow", Reply(body=data, drip=0.05))
        web.serve("/hook", lambda request: Reply(json={"got": request.json}))
        web.serve_folder("/photos", folder)
        web.wait_for("/hook", count=2)                          # the requests, once they have come

Cutline reaches it with CUTLINE_FETCH_ALLOW=127.0.0.1, or `allow=LOOPBACK`.
"""

import contextlib
import json
import mimetypes
import socket
import struct
import threading
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from cutline.fetching.guard import AllowList
from tests.support.ports import free_port

LOOPBACK = AllowList.parse(["127.0.0.1"])


@dataclass(frozen=True, kw_only=True)
class Request:
    method: str
    path: str
    query: dict
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@dataclass(frozen=True, kw_only=True)
class Reply:
    status: int = 200
    body: bytes = b""
    json: Any = None
    headers: dict = field(default_factory=dict)
    hold: threading.Event | None = None  # Answer only once this is set.
    stall: bool = False  # Never answer.
    stall_after: int | None = None  # Send this much of the body, then nothing.
    cut_after: int | None = None  # Send this much of the body, then hang up.
    reset: bool = False  # Reset the connection without an answer.
    drip: float = 0  # Seconds between the body's pieces.
    drip_bytes: int = 1
    drip_headers: bool = False  # Drip from the status line on.


def redirect(location, status=302):
    return Reply(status=status, headers={"Location": location})


def unused_url(path="/"):
    """A loopback URL at which nothing listens."""
    return f"http://127.0.0.1:{free_port()}{path}"


class WebServer:
    def __init__(self, *, host="127.0.0.1", tls=None):
        self.requests = []
        self._routes = {}
        self._changed = threading.Condition()
        self._closing = threading.Event()
        self._server = _Server((host, 0), _Handler)
        self._server.web = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.origin = f"{'https' if tls else 'http'}://{host}:{self.port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def url(self, path=""):
        return self.origin + path

    def serve(self, path, *replies):
        """Answer *path* with each reply in turn: bytes, a Reply, or a function from a Request to either."""
        self._routes[path] = list(replies)
        return self.url(path)

    def serve_folder(self, prefix, folder):
        """Serve the files under *folder*, and return the URL that their relative paths follow."""
        prefix = prefix.rstrip("/")
        for file in Path(folder).rglob("*"):
            if file.is_file():
                self.serve(f"{prefix}/{file.relative_to(folder)}", lambda _, file=file: file.read_bytes())
        return self.url(prefix)

    def received(self, path):
        return [request for request in self.requests if request.path == path]

    def wait_for(self, path, count=1, timeout=60):
        with self._changed:
            came = self._changed.wait_for(lambda: len(self.received(path)) >= count, timeout)
        assert came, f"{path} got {len(self.received(path))} of {count} requests"
        return self.received(path)

    def answer(self, request):
        """The reply to *request*; a subclass may route for itself."""
        with self._changed:
            replies = self._routes.get(request.path, [Reply(status=404)])
            reply = replies.pop(0) if len(replies) > 1 else replies[0]
        return reply(request) if callable(reply) else reply


class _Server(ThreadingHTTPServer):
    request_queue_size = 512

    def server_bind(self):
        # The base class looks the host's name up, which can be slow.
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(OSError):  # Clients are meant to walk away.
            super().handle()

    def respond(self):
        web = self.server.web
        url = urlsplit(self.path)
        request = Request(
            method=self.command,
            path=unquote(url.path),
            query=dict(parse_qsl(url.query)),
            headers=self.headers,
            body=self.rfile.read(int(self.headers.get("Content-Length", 0))),
        )
        with web._changed:
            web.requests.append(request)
            web._changed.notify_all()
        reply = web.answer(request)
        self.send(request, Reply(body=reply) if isinstance(reply, bytes) else reply, web._closing)

    do_GET = do_POST = do_PUT = do_DELETE = respond  # noqa: N815

    def send(self, request, reply, closing):
        while reply.hold and not reply.hold.wait(0.05) and not closing.is_set():
            pass
        if reply.stall:
            closing.wait()
            return
        if reply.reset:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
            return
        body, kind = reply.body, mimetypes.guess_type(request.path)[0] or "application/octet-stream"
        if reply.json is not None:
            body, kind = json.dumps(reply.json).encode(), "application/json"
        headers = {"Content-Type": kind, "Content-Length": len(body), "Connection": "close", **reply.headers}
        lines = [
            f"HTTP/1.1 {reply.status} Scripted",
            *(f"{name}: {value}" for name, value in headers.items()),
        ]
        head = "\r\n".join([*lines, "", ""]).encode()
        body = body[: reply.stall_after][: reply.cut_after]
        at_once, dripped = (b"", head + body) if reply.drip_headers else (head, body)
        self.wfile.write(at_once if reply.drip else head + body)
        for start in range(0, len(dripped) if reply.drip else 0, reply.drip_bytes):
            if closing.wait(reply.drip):
                return
            self.wfile.write(dripped[start : start + reply.drip_bytes])
        if reply.stall_after is not None:
            closing.wait()
