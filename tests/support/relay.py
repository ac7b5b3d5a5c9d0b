"""Passes TCP connections on to a port on loopback, and can be cut."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, target_port):
        super().__init__(("127.0.0.1", 0), None)
        self.port = self.server_address[1]
        self._target = ("127.0.0.1", target_port)
        self._is_cut = False

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._is_cut = True
        self.shutdown()
        self.server_close()

    @contextmanager
    def cut(self):
        """Open connections end, and so does each new one."""
        self._is_cut = True
        try:
            yield
        finally:
            self._is_cut = False

    def finish_request(self, near, address):
        with suppress(OSError), socket.create_connection(self._target) as far:
            while not self._is_cut:
                for ready in select.select([near, far], [], [], 0.2)[0]:
                    if not (data := ready.recv(1 << 16)):
                        return
                    (far if ready is near else near).sendall(data)
