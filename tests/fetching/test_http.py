"""The HTTP layer against real sockets on loopback."""

import gzip
import logging
import pickle
import select
import socket
import ssl
import subprocess
import sys
import threading
import traceback

import pytest
import trustme

from cutline.fetching import connecting, http
from cutline.fetching.download import download
from cutline.fetching.errors import FetchError
from cutline.fetching.guard import AllowList
from tests.support.web import LOOPBACK, Reply, WebServer, redirect, unused_url

BODY = bytes(range(256)) * 1000
ENDLESS = {
    "hangs": Reply(stall=True),
    "drips headers": Reply(drip=0.02, drip_headers=True, headers={"Padding": "x" * 50_000}),
    "drips body": Reply(body=BODY, drip=0.02),
    "stalls in body": Reply(body=BODY, stall_after=10),
}


class Stop(BaseException):
    pass


@pytest.fixture
def web():
    with WebServer() as server:
        yield server


@pytest.fixture
def fetch(tmp_path):
    """Download a URL and return its bytes; after a failure, check that no file is left."""

    def fetch(url, **options):
        file = tmp_path / "file"
        try:
            download(url, file, **{"allow": LOOPBACK, "seconds": 60, "on_bytes": lambda _: None, **options})
        except BaseException:
            assert not file.exists()
            raise
        return file.read_bytes()

    return fetch


@pytest.fixture
def resolve_to(monkeypatch):
    """Make every name resolve to the given loopback addresses."""
    return lambda *addresses: monkeypatch.setattr(
        socket, "getaddrinfo", lambda *_, **__: [(0, 0, 0, "", (address, 0)) for address in addresses]
    )


def failure(call, *arguments, **options):
    with pytest.raises(FetchError) as caught:
        call(*arguments, **options)
    return caught.value


@pytest.mark.parametrize(
    "reply",
    [BODY, Reply(body=gzip.compress(BODY), headers={"Content-Encoding": "gzip"})],
    ids=["plain", "gzip"],
)
def test_download_counts_what_it_writes(web, fetch, reply):
    """The file is the decompressed body, and on_bytes saw all of it."""
    sizes = []
    assert fetch(web.serve("/é a.jpg", reply), on_bytes=sizes.append) == BODY
    assert sum(sizes) == len(BODY)


def test_compression_bomb_is_stopped_within_a_chunk(web, fetch):
    """A small body that inflates hugely is met a chunk at a time."""
    sizes = []
    url = web.serve("/a", Reply(body=gzip.compress(bytes(20_000_000)), headers={"Content-Encoding": "gzip"}))
    assert failure(fetch, url, on_bytes=sizes.append, max_bytes=100_000).code == "too_large"
    assert sum(sizes) <= 100_000 + http.CHUNK_BYTES
    assert failure(http.request, "GET", url, allow=LOOPBACK, seconds=60).code == "too_large"


def test_on_bytes_can_stop_the_stream(web, fetch):
    """What on_bytes raises comes out unchanged."""

    def refuse(_):
        raise Stop

    with pytest.raises(Stop):
        fetch(web.serve("/a", BODY), on_bytes=refuse)


@pytest.mark.parametrize("reply", ENDLESS.values(), ids=ENDLESS)
def test_deadline_is_total(web, fetch, reply):
    """A server that never finishes cannot hold a request past its deadline."""
    error = failure(fetch, web.serve("/a", reply), seconds=0.3)
    assert (error.code, error.retryable) == ("fetch_timeout", True)


@pytest.mark.parametrize("reply", ENDLESS.values(), ids=ENDLESS)
def test_tick_abandons_a_request(web, fetch, reply):
    """Ticks keep coming while the server dawdles, and one that raises ends the wait."""
    ticks = []

    def tick():
        ticks.append(bool(web.requests))
        if sum(ticks) == 3:
            raise Stop

    with pytest.raises(Stop):
        fetch(web.serve("/a", reply), seconds=3600, tick=tick)


def test_deadline_covers_name_resolution(fetch, monkeypatch):
    """A resolver that hangs is left behind, and nothing was sent."""
    release = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: release.wait() and [])
    error = failure(fetch, "http://shop.test/a", seconds=0.1)
    release.set()
    assert (error.code, error.maybe_sent) == ("fetch_timeout", False)


def test_deadline_covers_the_tls_handshake(fetch):
    """A listener that never speaks TLS times out, and nothing was sent."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        error = failure(fetch, f"https://127.0.0.1:{listener.getsockname()[1]}/", seconds=0.3)
    assert (error.code, error.maybe_sent) == ("fetch_timeout", False)


@pytest.mark.parametrize(
    ("reply", "retryable", "cause"),
    [
        (Reply(status=404), False, "HTTP 404 Not Found"),
        (Reply(status=403), False, "HTTP 403"),
        (Reply(status=206, body=b"part"), False, "HTTP 206"),
        (Reply(status=429), True, "HTTP 429"),
        (Reply(status=503), True, "HTTP 503"),
        (Reply(reset=True), True, "reset|cut short"),
        (Reply(body=BODY, cut_after=10), True, "cut short"),
        (Reply(body=gzip.compress(BODY)[:99], headers={"Content-Encoding": "gzip"}), True, "cut short"),
        (Reply(body=b"plain", headers={"Content-Encoding": "gzip"}), False, "not valid gzip"),
        (redirect("/a.jpg?token=SECRET"), False, "more than 5 redirects"),
        (redirect("ftp://127.0.0.1/SECRET"), False, "not an http"),
    ],
)
def test_failure_names_url_and_cause_but_no_secret(web, fetch, caplog, reply, retryable, cause):
    """Errors say whether to retry, survive pickling, and leak nothing, nor does the debug log."""
    caplog.set_level(logging.DEBUG)
    url = web.serve("/a.jpg", reply)
    secret_url = url.replace("//", "//me:SECRET@") + "?token=SECRET"
    with pytest.raises(FetchError, match=cause) as caught:
        fetch(secret_url)
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.message.startswith(f"{url}: ")
    assert (error.retryable, error.maybe_sent) == (retryable, True)
    assert "SECRET" not in "".join(traceback.format_exception(caught.value)) + caplog.text


def test_dead_urls_are_permanent_and_never_sent(web, fetch, monkeypatch):
    """A refused connection, an unknown host, a bad URL and a bad header all fail before sending."""

    def unknown(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "unknown")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    errors = [
        failure(fetch, unused_url()),
        failure(fetch, "http://shop.test/a"),
        failure(fetch, "ftp://127.0.0.1/a"),
        failure(fetch, web.url("/a"), headers={"Authorization": "SECRET\nmore"}),
    ]
    codes = ["connection_refused", "host_not_found", "invalid_url", "fetch_failed"]
    assert [error.code for error in errors] == codes
    assert not any(error.retryable or error.maybe_sent or "SECRET" in error.message for error in errors)


def test_running_out_of_files_is_not_a_dead_url():
    """The system's resolver reports it as an unknown host."""
    script = f"""
import encodings.idna, resource
from cutline.fetching import errors, guard, http
resource.setrlimit(resource.RLIMIT_NOFILE, (3, 3))
for url in ({unused_url()!r}, {unused_url().replace("127.0.0.1", "localhost")!r}):
    try:
        http.request("GET", url, allow=guard.AllowList.parse(["127.0.0.1"]), seconds=60)
    except errors.FetchError as error:
        print(error.code, error.retryable, error.maybe_sent)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], stdin=subprocess.DEVNULL, text=True)
    assert printed.splitlines() == ["too_many_open_files True False"] * 2


def test_guard_judges_the_resolved_address(web, fetch, resolve_to):
    """Loopback is refused by default, under any name, before a connection is made."""
    resolve_to("127.0.0.1")
    for url in (web.serve("/a", BODY), f"http://shop.test:{web.port}/a"):
        assert failure(fetch, url, allow=AllowList()).code == "address_refused"
    assert web.requests == []
    assert fetch(url, allow=AllowList.parse(["shop.test"])) == BODY


def test_guard_judges_each_redirect(web, fetch):
    """An allowed host cannot send us on to one that is not."""
    with WebServer(host="127.0.0.2") as inner:
        assert failure(fetch, web.serve("/a", redirect(inner.serve("/b", BODY)))).code == "address_refused"
        assert inner.requests == []


def test_next_address_is_tried(web, fetch, resolve_to):
    """A host's dead address does not hide its live one."""
    resolve_to("127.0.0.2", "127.0.0.1")
    web.serve("/a", BODY)
    assert fetch(f"http://shop.test:{web.port}/a", allow=AllowList.parse(["127.0.0.0/8"])) == BODY


def test_a_silent_address_does_not_use_up_the_deadline(web, fetch, resolve_to, monkeypatch):
    """A listener whose queue is full answers no further connection."""
    monkeypatch.setattr(connecting, "NEXT_ADDRESS_SECONDS", 0.05)
    resolve_to("127.0.0.2", "127.0.0.1")
    web.serve("/a", BODY)
    with socket.create_server(("127.0.0.2", web.port), backlog=0) as silent, socket.socket() as filler:
        filler.connect(silent.getsockname())
        allow = AllowList.parse(["127.0.0.0/8"])
        assert fetch(f"http://shop.test:{web.port}/a", allow=allow, seconds=20) == BODY


def test_environment_proxy_is_not_used(web, fetch, monkeypatch):
    """A proxy would connect to addresses that the guard never saw. A failure says what to set instead."""
    with WebServer() as proxy:
        for name in ("http_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.origin)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.setenv(name, "")
        assert "CUTLINE_PROXY" in failure(fetch, "https://shop.invalid/a").message
        assert fetch(web.serve("/a", BODY)) == BODY
        assert proxy.requests == []


@pytest.mark.parametrize("in_url", [False, True])
def test_credentials_stay_with_their_origin(web, fetch, in_url):
    """They follow a redirect within the origin, and not one to another port."""
    with WebServer() as other:
        web.serve("/b", redirect(other.serve("/c", BODY)))
        url = web.serve("/a", redirect("/b"))
        if in_url:
            fetch(url.replace("//", "//me:pw@"))
        else:
            fetch(url, headers={"Authorization": "Basic bWU6cHc="})
    assert [request.headers["Authorization"] for request in web.requests] == ["Basic bWU6cHc="] * 2
    assert other.requests[0].headers["Authorization"] is None


def test_post_is_sent_once_and_not_redirected(web):
    """A body arrives whole, and any status is an answer."""
    url = web.serve("/hook", redirect("/elsewhere", 307))
    body = {"text": "é" * 500_000}
    assert http.request("POST", url, allow=LOOPBACK, seconds=60, json=body).status == 307
    assert [request.json for request in web.requests] == [body]


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("7", 7),
        ("0.5", 0.5),
        ("Thu, 01 Jan 2026 00:00:30 GMT", 30),
        ("soon", None),
        ("-1", None),
        ("nan", None),
    ],
)
def test_retry_after(value, seconds):
    """Both forms are read, a date against the server's own clock."""
    assert http.retry_after({"Retry-After": value, "Date": "Thu, 01 Jan 2026 00:00:00 GMT"}) == seconds


def test_tls_is_verified(fetch, monkeypatch):
    """An unknown authority is a permanent error; a trusted one carries the body."""
    authority = trustme.CA()
    server_side = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(server_side)
    with WebServer(tls=server_side) as web:
        error = failure(fetch, web.serve("/a", BODY))
        assert (error.code, error.retryable, error.maybe_sent) == ("tls_failed", False, False)
        trusting = ssl.create_default_context()
        authority.configure_trust(trusting)
        monkeypatch.setattr(http, "tls_context", lambda: trusting)
        assert fetch(web.url("/a")) == BODY


def test_a_stop_while_connecting_sends_nothing_and_closes(fetch):
    """The handshake that was left behind may finish, but no request follows it."""
    authority, trusting = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    authority.issue_cert("127.0.0.1").configure_cert(tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
    authority.configure_trust(trusting)
    tls.num_tickets = 0
    with socket.create_server(("127.0.0.1", 0)) as listener, pytest.MonkeyPatch.context() as patch:
        patch.setattr(http, "tls_context", lambda: trusting)

        def tick():
            if select.select([listener], [], [], 0)[0]:
                raise Stop

        with pytest.raises(Stop):
            fetch(f"https://127.0.0.1:{listener.getsockname()[1]}/", tick=tick)
        with tls.wrap_socket(listener.accept()[0], server_side=True) as connection:
            assert connection.recv(1) == b""


def test_a_body_that_nobody_reads_ends_at_the_deadline():
    """Part of it has left, so it may have arrived."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        error = failure(http.request, "POST", url, allow=LOOPBACK, seconds=1, content=bytes(20_000_000))
    assert (error.code, error.maybe_sent) == ("fetch_timeout", True)


@pytest.mark.parametrize(
    "reply",
    [
        Reply(body=b"<!DOCTYPE html><title>Sign in</title>", headers={"Content-Type": "text/html"}),
        Reply(body=b"\xef\xbb\xbf\n<!-- a\n> -->\n<HTML lang=en>", drip=0.001),
        Reply(body=b'<?xml version="1.0"?><html xmlns="x">'),
        Reply(body=gzip.compress(b"<script>go()</script>"), headers={"Content-Encoding": "gzip"}),
    ],
)
def test_a_web_page_in_place_of_a_picture_is_named(web, fetch, reply):
    """Whatever type it claims, and however it arrives."""
    error = failure(fetch, web.serve("/share.jpg", reply), picture=True)
    assert (error.code, error.retryable) == ("unreadable_image", False)
    assert "a web page came back" in error.message


@pytest.mark.parametrize("body", [b"\xff\xd8\xff\xfe<html>" + BODY, b"<?xml?><!DOCTYPE svg><svg><title>"])
def test_a_picture_that_claims_to_be_html_is_kept(web, fetch, body):
    """Its bytes decide."""
    url = web.serve("/a", Reply(body=body, headers={"Content-Type": "text/html"}))
    assert fetch(url, picture=True) == body
