"""The address guard, as a pure function: nothing here opens a socket."""

from ipaddress import IPv4Address, IPv6Address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cutline.base.errors import InvalidInput
from cutline.fetching.guard import AllowList, is_public

NOT_PUBLIC = """
    0.0.0.0 0.1.2.3 10.1.2.3 100.64.0.1 127.0.0.1 127.9.9.9 168.63.129.16 169.254.10.10 172.16.0.1 192.0.0.192
    192.0.2.1 192.88.99.1 192.168.1.1 198.18.0.1 224.0.0.1 239.1.1.1 240.0.0.1 255.255.255.255
    :: ::1 ::7f00:1 ::ffff:127.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:7f00:1:: 2002::1
    2001::1 2001:db8::1 3fff::1 fc00::1 fd12::1 fe80::1 fe80::1%eth0 fec0::1 ff0e::1
"""
PUBLIC = "93.184.216.34 172.32.0.1 2606:2800:220:1::1 ::ffff:93.184.216.34 64:ff9b::93.184.216.34"


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_refuses_what_is_not_globally_routable(address):
    """Private, local, reserved and multicast addresses are refused, in every spelling."""
    assert not AllowList().permits("shop.example", address)


@pytest.mark.parametrize("address", PUBLIC.split())
def test_permits_public_addresses(address):
    """The public internet needs no entry, through NAT64 either."""
    assert AllowList().permits("shop.example", address)


@given(st.ip_addresses(v=4))
def test_wrapping_changes_no_verdict(address: IPv4Address):
    """The mapped, NAT64 and 6to4 forms of an address are judged as the address is."""
    forms = (f"::ffff:{address}", f"64:ff9b::{address}", (0x2002 << 112) | (int(address) << 80))
    assert {is_public(IPv6Address(form)) for form in forms} == {is_public(address)}


@pytest.mark.parametrize(
    ("host", "address", "permitted"),
    [
        ("nas.lan", "192.168.1.5", True),
        ("NAS.lan.", "192.168.1.5", True),
        ("other.nas.lan", "192.168.1.5", False),
        ("any.example", "10.2.3.4", True),
        ("any.example", "::ffff:10.2.3.4", True),
        ("any.example", "127.0.0.1", True),
        ("any.example", "127.0.0.2", False),
        ("any.example", "::1", True),
    ],
)
def test_entries_admit_only_what_they_name(host, address, permitted):
    """A name admits that host, and an address or network admits whatever resolves into it."""
    allow = AllowList.parse([" Nas.LAN", "10.0.0.1/8", "127.0.0.1 ", "[::1]", ""])
    assert allow.permits(host, address) is permitted


@pytest.mark.parametrize("entry", ["http://nas.lan", "nas.lan:8080", "*.lan", "10.0.0.0/33", "10.0.0.256"])
def test_malformed_entry_is_named(entry):
    """An entry that could never match is an error, not a silent no-op."""
    with pytest.raises(InvalidInput) as caught:
        AllowList.parse([entry])
    assert entry in caught.value.message
