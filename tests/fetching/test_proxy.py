"""Requests through a proxy, from a machine that can look up no outside name."""

import base64
import os
import socket
import ssl
import threading

import httpx
import pytest
import trustme

from cutline.base.errors import InvalidInput
from cutline.fetching import connecting, http
from cutline.fetching.errors import FetchError
from cutline.fetching.guard import AllowList
from cutline.fetching.proxy import Proxy
from tests.support.installation import TINY_FLAGS
from tests.support.proxy import ProxyServer
from tests.support.web import Reply, WebServer, redirect, unused_url

LOGIN = "Basic " + base64.b64encode(b"me:SECRET/@").decode()


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """The only names that resolve."""
    known = {"127.0.0.1": "127.0.0.1"}

    def look_up(host, port, *_, **__):
        if host not in known:
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (known[host], port or 0))]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    return known


@pytest.fixture(params=["http", "https"])
def web(request, monkeypatch):
    """The server of `web.shop`, as the proxy finds it."""
    tls = None
    if request.param == "https":
        authority, trusting = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        authority.issue_cert("shop.test").configure_cert(tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
        authority.configure_trust(trusting)
        monkeypatch.setattr(http, "tls_context", lambda: trusting)
    with WebServer(tls=tls) as server:
        server.shop = f"{request.param}://shop.test"
        yield server


def send(url, proxy, *, method="GET", allow=(), direct=(), seconds=60, **options):
    allow = AllowList.parse(allow, proxy=Proxy.parse(proxy, direct))
    return http.request(method, url, allow=allow, seconds=seconds, **options)


def failure(*arguments, **options):
    with pytest.raises(FetchError) as caught:
        send(*arguments, **options)
    return caught.value


def test_a_request_arrives_without_the_proxy_s_login(web):
    """The proxy gets the name and the login; the host gets the request and its own credentials."""
    web.serve("/a", lambda request: request.body)
    with ProxyServer(web.port, wants=LOGIN) as proxy:
        answer = send(
            f"{web.shop}/a?b=c",
            f"http://me:SECRET%2F%40@{proxy.address}",
            method="POST",
            content=b"x" * 1_000_000,
            headers={"Authorization": "Key 1"},
        )

    [got] = web.requests
    assert answer.body == b"x" * 1_000_000
    assert proxy.asked == ["CONNECT shop.test:443" if "https" in web.shop else "POST http://shop.test/a?b=c"]
    assert (got.headers["Host"], got.headers["Authorization"]) == ("shop.test", "Key 1")
    assert (got.query, got.headers["Proxy-Authorization"]) == ({"b": "c"}, None)


def test_a_command_fetches_and_stores_through_the_proxy(embedded, photos, s3_url, monkeypatch):
    """One setting serves the pictures and the storage."""
    s3_port = int(os.environ["AWS_ENDPOINT_URL"].rpartition(":")[2])
    picture = f"{os.environ['AWS_ENDPOINT_URL']}/{s3_url.split('/')[2]}/a.jpg"
    content = min(photos.iterdir()).read_bytes()
    httpx.put(picture, content=content, headers={"x-amz-acl": "public-read"}).raise_for_status()
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://store.invalid")
    url = f"http://store.invalid/{s3_url.split('/')[2]}/a.jpg"
    with ProxyServer(s3_port, wants=LOGIN) as proxy:
        login = f"http://me:SECRET%2F%40@{proxy.address}"
        job = embedded.json("render", url, *TINY_FLAGS, storage_url=s3_url, proxy=login)
    assert job["state"] == "succeeded"
    assert f"GET {url}" in proxy.asked
    assert any(asked.startswith("PUT http://store.invalid/") for asked in proxy.asked)


def test_a_redirect_to_a_private_name_is_refused(web, names):
    """Before the proxy hears of it, whether or not the name resolves here."""
    names["wiki.company.test"] = "127.0.0.2"
    with ProxyServer(web.port) as proxy:
        for name in ("wiki.company.test", "wiki"):
            web.serve("/a", redirect(f"http://{name}/"))
            assert failure(f"{web.shop}/a", proxy.address).code == "address_refused"
    assert ["wiki" in asked for asked in proxy.asked] == [False, False]


@pytest.mark.parametrize(
    ("status", "code", "retryable", "cause"),
    [
        (407, "proxy_refused", False, "user name and password"),
        (403, "proxy_refused", False, "does not allow"),
        (503, "fetch_failed", True, "could not reach"),
    ],
)
def test_a_refused_tunnel_sent_nothing(status, code, retryable, cause):
    """So a paid request may be sent again. The message gives away neither the proxy nor its login."""
    with ProxyServer(wants=LOGIN, refusal=status) as proxy:
        error = failure("https://shop.test/", f"me:SECRET%2F%40@{proxy.address}", method="POST")
    assert (error.code, error.retryable, error.maybe_sent) == (code, retryable, False)
    assert cause in error.message
    assert not any(secret in error.message for secret in ("SECRET", "127.0.0.1"))


def test_a_missing_login_is_named_for_plain_http_too():
    """It does not read as the host's answer."""
    with ProxyServer(wants=LOGIN) as proxy:
        assert failure("http://shop.test/", proxy.address).code == "proxy_refused"


def test_a_dead_or_silent_proxy_is_not_a_dead_address():
    """It is tried again, and nothing was sent."""
    with socket.create_server(("127.0.0.1", 0)) as silent:
        errors = [
            failure("https://shop.test/", unused_url()),
            failure("https://shop.test/", "gateway.test:3128"),
            failure("https://shop.test/", f"127.0.0.1:{silent.getsockname()[1]}", seconds=0.2),
        ]
    assert [error.code for error in errors] == ["proxy_unreachable", "proxy_unreachable", "fetch_timeout"]
    assert all(
        error.retryable and not error.maybe_sent and "gateway" not in error.message for error in errors
    )


def test_a_request_lost_behind_the_proxy_may_have_arrived(web):
    """Once it is written, nobody can tell."""
    web.serve("/a", Reply(reset=True))
    with ProxyServer(web.port) as proxy:
        assert failure(f"{web.shop}/a", proxy.address, method="POST").maybe_sent


def test_direct_hosts_skip_the_proxy_but_not_the_guard(web, names):
    """They need an entry in the allow list like any other private host."""
    names["shop.test"] = "127.0.0.1"
    web.serve("/a", b"ok")
    url = f"{web.shop}:{web.port}/a"
    with ProxyServer(refusal=403) as proxy:
        assert failure(url, proxy.address, direct=["shop.test"]).code == "address_refused"
        assert send(url, proxy.address, direct=["shop.test"], allow=["shop.test"]).body == b"ok"
    assert proxy.asked == []


def test_a_resolver_that_never_answers_does_not_stop_the_request(web, monkeypatch):
    """Closed networks may drop questions about outside names."""
    release, look_up = threading.Event(), socket.getaddrinfo
    monkeypatch.setattr(connecting, "PROXIED_LOOK_UP_SECONDS", 0.05)
    monkeypatch.setattr(
        socket,
        "getaddrinfo",
        lambda host, *more, **_: release.wait() and [] if host == "shop.test" else look_up(host, *more),
    )
    web.serve("/a", b"ok")
    with ProxyServer(web.port) as proxy:
        assert send(f"{web.shop}/a", proxy.address).body == b"ok"
    release.set()


@pytest.mark.parametrize(
    ("host", "addresses", "permitted"),
    [
        ("cdn.shop.com", [], True),
        ("CDN.shop.xn--p1ai.", [], True),
        ("cdn.shop.com", ["8.8.8.8"], True),
        ("cdn.shop.com", ["8.8.8.8", "10.0.0.1"], False),
        ("10.0.0.1", ["10.0.0.1"], False),
        ("photos.internal", [], True),
        *((host, [], False) for host in ("wiki", "db.internal.", "a.localhost", "nas.home.arpa", "a.local")),
        *(
            (host, [], False)
            for host in ("10.0.0.1.", "0xa.0x1", "012.1", "167772161", "%31%30.0.0.1", "a@b.c")
        ),
    ],
)
def test_what_a_proxy_may_be_asked_for(host, addresses, permitted):
    """Every address must pass. Without any, the name must be a public one or be listed."""
    assert AllowList.parse(["photos.internal"]).permits_through_proxy(host, addresses) is permitted


def test_which_hosts_are_direct():
    """A name covers the names under it, a network its addresses, and this machine needs no entry."""
    proxy = Proxy.parse("gateway:3128", ["company.test", " .lab.test", "*.dev.test", "10.0.0.0/8", ""])
    direct = ["company.test", "a.Company.test.", "lab.test", "a.dev.test", "10.1.1.1", "localhost", "::1"]
    assert not any(map(proxy.carries, direct))
    assert all(map(proxy.carries, ["mycompany.test", "company.test.shop.test", "11.0.0.1"]))


@pytest.mark.parametrize(
    "url", ["socks5://me:SECRET@a:1", "https://a", "http://me:SECRET/x@a:1", "http://a/wpad.dat", "http://:1"]
)
def test_an_unusable_proxy_is_refused_without_being_quoted(url):
    """It may hold a password."""
    with pytest.raises(InvalidInput, match="CUTLINE_PROXY") as caught:
        Proxy.parse(url)
    assert "SECRET" not in caught.value.message + repr(Proxy.parse("http://me:SECRET@a:1"))
