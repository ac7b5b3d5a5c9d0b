"""The proxy for outgoing requests, and the hosts that are reached without it."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import unquote_to_bytes, urlsplit

from cutline.base.errors import InvalidInput
from cutline.fetching.guard import AllowList, canonical

# To a proxy, these would mean its own machine.
ALWAYS_DIRECT = ("localhost", "127.0.0.0/8", "::1")


@dataclass(frozen=True, kw_only=True)
class Proxy:
    url: str = field(repr=False)  # With its credentials.
    host: str
    port: int
    headers: tuple[tuple[str, str], ...] = field(repr=False)
    direct: AllowList

    @classmethod
    def parse(cls, url: str, direct: Iterable[str] = ()) -> Proxy:
        """Read `http://user:password@host:port`, and *direct* as `NO_PROXY` is commonly written.

        Raises:
            InvalidInput: One is malformed. The message never quotes the URL.
        """
        url = url.strip() if "://" in url else f"http://{url.strip()}"
        try:
            parts = urlsplit(url)
            port = parts.port or 80
            if parts.scheme != "http" or not parts.hostname or not re.fullmatch(r"[^/]+//[^/?#\s]+/?", url):
                raise ValueError
        except ValueError:
            raise InvalidInput(
                "CUTLINE_PROXY takes http://host:port or http://user:password@host:port, which carries https"
                " requests too. In a password, write / as %2F, # as %23 and ? as %3F."
            ) from None
        pair = base64.b64encode(unquote_to_bytes(f"{parts.username}:{parts.password or ''}")).decode()
        entries = [entry.strip().removeprefix("*.").removeprefix(".") for entry in direct]
        return cls(
            url=url,
            host=parts.hostname,
            port=port,
            headers=(("Proxy-Authorization", f"Basic {pair}"),) if parts.username else (),
            direct=AllowList.parse([*entries, *ALWAYS_DIRECT], setting="CUTLINE_PROXY_DIRECT"),
        )

    def carries(self, host: str) -> bool:
        """Whether a URL that names *host* goes through the proxy. No name is looked up to decide."""
        try:
            address = ip_address(host)
        except ValueError:
            return not any(f".{canonical(host)}".endswith(f".{name}") for name in self.direct.hosts)
        return not any(address in network for network in self.direct.networks)
