"""Loopback ports for servers that tests start."""

import random
import socket

# Below the range that the system hands out, so that no other test's connection takes the port meanwhile.
PORTS = range(15_000, 32_000)


def free_port():
    while True:
        port = random.SystemRandom().choice(PORTS)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        return port


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
