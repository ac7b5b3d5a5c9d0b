"""The network under httpx: guarded addresses, one deadline for everything, and waits that can be left.

httpx's own timeouts start again with every read, so a server that drips can hold a request for ever, and
none of them covers name resolution. Here every wait is cut into short slices that share one deadline.
"""

from __future__ import annotations

import errno
import os
import select
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from ipaddress import ip_address
from typing import Any, TypeVar

import httpcore

from cutline.fetching.errors import FetchError
from cutline.fetching.guard import AllowList

TICK_SECONDS = 0.025
NEXT_ADDRESS_SECONDS = 0.25  # RFC 8305's head start for each address over the next

T = TypeVar("T")


class Network(httpcore.NetworkBackend):
    """Makes the connections of one request and its redirects. Errors state the cause alone."""

    def __init__(self, *, allow: AllowList, seconds: float, tick: Callable[[], None]) -> None:
        self.sent = False
        self._allow = allow
        self._seconds = seconds
        self._tick = tick
        self._ticked = float("-inf")
        self._deadline = time.monotonic() + seconds

    def check(self) -> float:
        """Tick if one is due, and return how long the next wait may last."""
        if time.monotonic() - self._ticked >= TICK_SECONDS / 2:
            self._tick()
            self._ticked = time.monotonic()
        left = self._deadline - time.monotonic()
        if left <= 0:
            cause = f"timed out after {max(self._seconds, 0):.3g} s"
            raise FetchError(cause, code="fetch_timeout", retryable=True)
        return min(left, TICK_SECONDS)

    def ready(self, sockets: Iterable[socket.socket], event: int) -> set[int]:
        """Wait one slice for *event*, and return the descriptors that have it."""
        poll = select.poll()
        for sock in sockets:
            poll.register(sock, event)
        return {descriptor for descriptor, _ in poll.poll(self.check() * 1000)}

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[httpcore.SOCKET_OPTION] | None = None,
    ) -> httpcore.NetworkStream:
        self.check()
        # The addresses that were judged are the ones connected to: the name is not looked up again.
        addresses = [address for address in self._resolve(host) if self._allow.permits(host, address)]
        if not addresses:
            raise FetchError(
                f"{host} is not a public address; add it to CUTLINE_FETCH_ALLOW if it is yours",
                code="address_refused",
            )
        return _Stream(self._connect(addresses, port), self)

    def _resolve(self, host: str) -> list[str]:
        try:
            return [str(ip_address(host))]
        except ValueError:
            pass
        unknown = FetchError(f"no such host as {host}", code="host_not_found")
        if host.removesuffix(".").endswith(".invalid"):  # RFC 6761: never ask the DNS about these.
            raise unknown
        answer: Future[list[str]] = Future()
        # getaddrinfo cannot be interrupted, so it gets a thread that can be left behind.
        threading.Thread(target=_look_up, args=(host, answer), name="resolve", daemon=True).start()
        while not answer.done():
            wait([answer], timeout=self.check())
        try:
            return answer.result()
        except (OSError, UnicodeError) as error:
            if isinstance(error, OSError) and error.errno in (socket.EAI_AGAIN, errno.EMFILE):
                raise FetchError(f"the name {host} cannot be looked up now", retryable=True) from None
            raise unknown from None

    def _connect(self, addresses: list[str], port: int) -> socket.socket:
        """Race the addresses, so that a dead IPv6 route does not use up the deadline."""
        pending: dict[int, socket.socket] = {}
        failures: list[int] = []
        next_start = 0.0
        try:
            while addresses or pending:
                if addresses and (not pending or time.monotonic() >= next_start):
                    next_start = time.monotonic() + NEXT_ADDRESS_SECONDS
                    try:
                        sock = _start_connecting(addresses.pop(0), port)
                    except OSError as error:
                        failures.append(error.errno or errno.EIO)
                        continue
                    pending[sock.fileno()] = sock
                for descriptor in self.ready(pending.values(), select.POLLOUT):
                    sock = pending.pop(descriptor)
                    if not (failure := sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)):
                        return sock
                    failures.append(failure)
                    sock.close()
        finally:
            for sock in pending.values():
                sock.close()
        if errno.ECONNREFUSED in failures:
            raise FetchError("connection refused", code="connection_refused")
        raise FetchError(f"cannot connect ({os.strerror(failures[-1])})", retryable=True)


def _look_up(host: str, answer: Future[list[str]]) -> None:
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
        answer.set_result(list(dict.fromkeys(str(entry[4][0]) for entry in found)))
    except (OSError, UnicodeError) as error:
        answer.set_exception(error)


def _start_connecting(address: str, port: int) -> socket.socket:
    sock = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
    try:
        sock.setblocking(False)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sock.connect((address, port))
    except BlockingIOError:
        pass
    except BaseException:
        sock.close()
        raise
    return sock


class _Stream(httpcore.NetworkStream):
    def __init__(self, sock: socket.socket, network: Network) -> None:
        self._socket = sock
        self._network = network

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        try:
            return self._when_ready(select.POLLIN, self._socket.recv, max_bytes)
        except OSError as error:
            raise httpcore.ReadError(error.strerror) from None

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        unsent = memoryview(buffer)
        try:
            while unsent:
                unsent = unsent[self._when_ready(select.POLLOUT, self._send, unsent) :]
        except OSError as error:
            # httpcore goes on to read: a server may answer, say, 413 and hang up before the body's end.
            raise httpcore.WriteError(error.strerror) from None

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore.NetworkStream:
        try:
            self._socket = secure = ssl_context.wrap_socket(
                self._socket, server_hostname=server_hostname, do_handshake_on_connect=False
            )
            self._when_ready(select.POLLIN, secure.do_handshake)
        except BaseException as error:
            self.close()
            if isinstance(error, ssl.SSLCertVerificationError):
                cause = f"the TLS certificate is not trusted ({error.verify_message})"
                raise FetchError(cause, code="tls_failed") from None
            if isinstance(error, ssl.SSLError) and error.errno == ssl.SSL_ERROR_SSL:
                raise FetchError(f"TLS failed ({error.reason})", code="tls_failed") from None
            if isinstance(error, OSError):
                raise FetchError("the connection was lost during the TLS handshake", retryable=True) from None
            raise
        return self

    def close(self) -> None:
        self._socket.close()

    def _send(self, data: memoryview) -> int:
        self._network.sent = True
        return self._socket.send(data)

    def _when_ready(self, event: int, operation: Callable[..., T], *arguments: Any) -> T:
        while True:
            self._network.check()
            try:
                return operation(*arguments)
            except ssl.SSLWantReadError:
                self._network.ready([self._socket], select.POLLIN)
            except ssl.SSLWantWriteError:
                self._network.ready([self._socket], select.POLLOUT)
            except BlockingIOError:
                self._network.ready([self._socket], event)
