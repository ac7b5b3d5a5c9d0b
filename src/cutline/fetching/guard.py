"""Which addresses Cutline may connect to. Nothing here touches the network."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import TYPE_CHECKING

from cutline.base.errors import InvalidInput

if TYPE_CHECKING:
    from cutline.fetching.proxy import Proxy

Address = IPv4Address | IPv6Address

_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
# What `is_global` lets through, in some or all Python versions.
_NOT_PUBLIC = (
    IPv4Network("168.63.129.16/32"),  # Azure's host agent
    IPv4Network("192.0.0.0/24"),  # Protocol assignments
    IPv4Network("192.88.99.0/24"),  # 6to4 relays
    IPv4Network("224.0.0.0/4"),  # Multicast
    IPv6Network("2001::/23"),  # Protocol assignments, Teredo among them
    IPv6Network("3fff::/20"),  # Documentation
)
_HOST_NAME = re.compile(r"([a-z0-9_-]+\.)*[a-z0-9_-]*[a-z_][a-z0-9_-]*")
# It has a dot, and an ending that no reader of addresses takes for a number, as some take 0x7f.0x1.
_FULL_NAME = re.compile(r"([a-z0-9_-]+\.)+([a-z]{2,}|xn--[a-z0-9-]+)")
# Endings that the public DNS does not have, and that private networks use.
_PRIVATE_ENDINGS = frozenset(
    {"arpa", "consul", "corp", "home", "internal", "intranet", "lan", "local", "localdomain", "localhost"}
    | {"private", "svc"}
)


def is_public(address: Address) -> bool:
    """Whether *address* is globally routable. One that wraps an IPv4 address is judged by that."""
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return is_public(IPv4Address(address.packed[-4:]))
        if wrapped := address.ipv4_mapped or address.sixtofour:
            return is_public(wrapped)
        if address not in _GLOBAL_UNICAST:
            return False
    return address.is_global and not any(address in network for network in _NOT_PUBLIC)


@dataclass(frozen=True, kw_only=True)
class AllowList:
    """The private hosts and networks that may be reached besides the public internet, and any proxy."""

    hosts: frozenset[str] = frozenset()
    networks: tuple[IPv4Network | IPv6Network, ...] = ()
    proxy: Proxy | None = None

    @classmethod
    def parse(
        cls, entries: Iterable[str], *, proxy: Proxy | None = None, setting: str = "CUTLINE_FETCH_ALLOW"
    ) -> AllowList:
        """Read host names, addresses and networks such as `10.0.0.0/8`; blank entries are ignored.

        Raises:
            InvalidInput: An entry is none of these.
        """
        hosts, networks = set(), []
        for entry in filter(None, map(str.strip, entries)):
            try:
                networks.append(ip_network(entry.removeprefix("[").removesuffix("]"), strict=False))
            except ValueError:
                if not _HOST_NAME.fullmatch(canonical(entry)):
                    raise InvalidInput(
                        f"{setting} takes host names, addresses and networks (such as 10.0.0.0/8),"
                        f" with no scheme, port or wildcard; got {entry!r}."
                    ) from None
                hosts.add(canonical(entry))
        return cls(hosts=frozenset(hosts), networks=tuple(networks), proxy=proxy)

    def with_host(self, host: str) -> AllowList:
        """This list, and *host* too."""
        return replace(self, hosts=self.hosts | {canonical(host)})

    def permits(self, host: str, address: str) -> bool:
        """Whether a URL that names *host* may be fetched from *address*, to which that name resolved."""
        parsed = ip_address(address)
        if isinstance(parsed, IPv6Address) and parsed.ipv4_mapped:
            parsed = parsed.ipv4_mapped
        return (
            is_public(parsed)
            or canonical(host) in self.hosts
            or any(parsed in network for network in self.networks)
        )

    def permits_through_proxy(self, host: str, addresses: Collection[str]) -> bool:
        """Whether a proxy may be asked for *host*, which resolved here to *addresses*, or to none.

        The proxy may choose any of the addresses. Without them, only the name can be judged.
        """
        if addresses:
            return all(self.permits(host, address) for address in addresses)
        name = canonical(host)
        looks_public = _FULL_NAME.fullmatch(name) and name.rpartition(".")[2] not in _PRIVATE_ENDINGS
        return bool(looks_public) or name in self.hosts


def canonical(host: str) -> str:
    return host.lower().removesuffix(".")
