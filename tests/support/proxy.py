"""A forwarding and tunnelling proxy on loopback, which takes every host to be one port on loopback."""

import contextlib
import select
import socket
import threading
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from urllib.parse import urlsplit


class ProxyServer(ThreadingTCPServer):
    """Lists what it was *asked*. It answers 407 to any login but the one it *wants*, else any *refusal*."""

    daemon_threads = True

    def __init__(self, to_port=None, *, wants=None, refusal=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.to_port, self.wants, self.refusal = to_port, wants, refusal
        self.asked = []
        self.address = f"127.0.0.1:{self.server_address[1]}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    rbufsize = 0  # What follows the headers is relayed from the socket.

    def relay(self):
        proxy = self.server
        proxy.asked.append(f"{self.command} {self.path}")
        if status := 407 if self.headers["Proxy-Authorization"] != proxy.wants else proxy.refusal:
            self.wfile.write(f"HTTP/1.1 {status} No\r\nContent-Length: 0\r\n\r\n".encode())
            return
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", proxy.to_port)) as onward:
            if self.command == "CONNECT":
                self.wfile.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
            else:
                target = urlsplit(self.path)._replace(scheme="", netloc="").geturl()
                kept = [f"{n}: {v}" for n, v in self.headers.items() if n != "Proxy-Authorization"]
                onward.sendall("\r\n".join([f"{self.command} {target} HTTP/1.1", *kept, "", ""]).encode())
            other = {onward: self.connection, self.connection: onward}
            while data := (source := select.select(list(other), [], [])[0][0]).recv(65536):
                other[source].sendall(data)

    do_CONNECT = do_GET = do_POST = do_PUT = do_DELETE = relay  # noqa: N815
