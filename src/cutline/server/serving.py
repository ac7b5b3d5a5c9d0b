"""Serves the application on a socket, beside whatever else the process does."""

from __future__ import annotations

import errno
import os
import socket
import threading
import time
from functools import partial
from typing import Self

import uvicorn
from fastapi import FastAPI

from cutline.base.errors import Unavailable
from cutline.server.connections import KEEP_ALIVE_SECONDS, Connection, Connections

BACKLOG = 2048
DRAIN_SECONDS = 5
ACCEPT_AT_ONCE = 8
UNSENT_BYTES = 256 * 1024


def listen(host: str, port: int) -> socket.socket:
    """Raises `Unavailable`, with the cause, where the address cannot be used."""
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=BACKLOG
        )
    except OSError as error:
        number = error.errno or 0  # The resolver's numbers are not positive.
        if number == errno.EADDRINUSE:
            cause = "the port is in use. Stop what uses it, or choose another with --port"
        else:
            cause = os.strerror(number).lower() if number > 0 else "the host is unknown"
        raise Unavailable(f"Cannot listen on {host}:{port}: {cause}.", code="cannot_listen") from None
    # Connections inherit this. Without it, a body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # Without this, the system takes megabytes of an answer at once, and a slow reader looks stalled.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, UNSENT_BYTES)
    return listener


class Server:
    """Answers from entering its `with` block until `stop`; leaving the block waits for open requests."""

    def __init__(self, app: FastAPI, listener: socket.socket) -> None:
        host, port = listener.getsockname()[:2]
        self.url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        self._app = app
        self._listener = listener
        connections = Connections(app)
        config = uvicorn.Config(
            connections,
            http=partial(Connection, among=connections),  # type: ignore[arg-type]
            loop="asyncio",
            lifespan="on",
            ws="none",
            log_config=None,
            access_log=False,  # It would log signed URLs.
            server_header=False,
            backlog=ACCEPT_AT_ONCE,  # asyncio opens this many before any can be counted.
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=DRAIN_SECONDS,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=[[listener]], name="http", daemon=True)

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def stop(self) -> None:
        """Take no more connections, and return at once."""
        self._app.state.stopping.set()
        self._server.should_exit = True

    def __enter__(self) -> Self:
        self._thread.start()
        while not self._server.started:
            if not self.is_running:
                raise Unavailable("The HTTP server did not start; the log says why.")
            time.sleep(0.005)
        self._listener.listen(BACKLOG)  # Those that wait in the system's queue take no file.
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._thread.join(2 * DRAIN_SECONDS)
