"""What is particular to S3: its settings, its errors and its slow days, against stand-ins on loopback."""

import base64
import logging
import os
import socket
import ssl
import sys
import threading
import time
from urllib.parse import urlsplit

import obstore
import pytest
import trustme
from obstore.store import S3Store

from cutline.base.errors import NotFound
from cutline.core.storage.errors import StorageUnavailable
from cutline.core.storage.storage import Storage
from cutline.fetching.proxy import Proxy
from tests.support.proxy import ProxyServer
from tests.support.web import Reply, WebServer, unused_url

URL, PATH = "s3://private-bucket/media", "/private-bucket/media/a"


@pytest.fixture
def store(s3_url, monkeypatch):
    """A scriptable server in place of S3."""
    with WebServer() as web:
        monkeypatch.setenv("AWS_ENDPOINT_URL", web.origin)
        yield web


def refusal(status, code, more="", **options):
    body = f"<Error><Code>{code}</Code><Message>arn:private-user</Message>{more}</Error>"
    return Reply(status=status, body=body.encode(), **options)


def message_of(call, *arguments):
    with pytest.raises(StorageUnavailable) as raised:
        call(*arguments)
    assert raised.value.retryable
    assert not any(secret in raised.value.message for secret in ("private", "127.0.0.1", "testing"))
    return raised.value.message


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (refusal(403, "AccessDenied"), "access is denied"),
        (refusal(403, "InvalidAccessKeyId"), "does not know the access key"),
        (refusal(403, "SignatureDoesNotMatch"), "secret key is wrong"),
        (refusal(403, "RequestTimeTooSkewed"), "clock"),
        (refusal(400, "ExpiredToken"), "expired"),
        (refusal(301, "PermanentRedirect"), "another region"),
        (refusal(400, "AuthorizationHeaderMalformed", "<Region>eu-west-1</Region>"), "another region"),
        (refusal(400, "KMS.DisabledException"), "HTTP 400 KMS.DisabledException"),
        (Reply(status=403), "access is denied"),
        (Reply(status=404, body=b"<html>private</html>"), "does not speak S3"),
        (refusal(503, "SlowDown"), "fewer requests"),
    ],
)
def test_a_refusal_names_its_cause_and_nothing_private(store, reply, cause):
    """For every operation; none of these reads as a missing file."""
    store.answer = lambda _: reply
    storage = Storage(URL, patient=False)
    for call in (storage.read, storage.keys, storage.delete, lambda key: storage.put(key, b"")):
        assert cause in message_of(call, "a")
    assert len(store.requests) <= 8


def test_a_missing_bucket_is_never_a_missing_file(s3_url, caplog):
    """Else a job would lose its upload, and an erasure would pass for complete. The log has S3's words."""
    caplog.set_level(logging.INFO, "cutline")
    storage = Storage(URL)
    for call in (storage.read, storage.delete_under, storage.delete, lambda key: storage.put(key, b"x")):
        assert "the bucket does not exist" in message_of(call, "a")
    assert "NoSuchBucket" in caplog.records[-1].said


def test_a_bucket_in_another_region_is_followed(store):
    """Where S3 says which."""
    store.serve(PATH, refusal(301, "PermanentRedirect", headers={"x-amz-bucket-region": "eu-west-2"}), b"x")
    assert b"".join(Storage(URL).read("a")) == b"x"
    assert "/eu-west-2/s3/" in store.requests[-1].headers["Authorization"]


def test_a_brief_fault_is_retried_with_the_whole_body(store):
    """And a download that is cut short is an error."""
    store.serve(PATH, refusal(500, "InternalError"), Reply(reset=True), b"", Reply(body=b"abc", cut_after=1))
    (storage := Storage(URL)).put("a", b"content")
    assert [request.body for request in store.requests] == [b"content"] * 3
    assert "connection was lost" in message_of(list, storage.read("a"))


def test_deleting_needs_only_a_plain_delete(store):
    """A store that answers 404 for a missing object has deleted it too."""
    store.serve(PATH, Reply(status=204), refusal(404, "NoSuchKey"))
    storage = Storage(URL)
    storage.delete("a")
    storage.delete("a")
    assert [(request.method, request.path) for request in store.requests] == [("DELETE", PATH)] * 2


@pytest.mark.parametrize("source", ["keys", "process"])
def test_a_profile_gives_credentials_region_and_endpoint(store, tmp_path, monkeypatch, source):
    """From AWS's two files, with no variable but its name."""
    printed = '{"Version": 1, "AccessKeyId": "STUDIO", "SecretAccessKey": "s"}'
    (tmp_path / "vault.py").write_text(f"print({printed!r})")
    lines = {
        "keys": "aws_access_key_id = STUDIO\naws_secret_access_key = s",
        "process": f"credential_process = {sys.executable} {tmp_path / 'vault.py'}",
    }
    (tmp_path / "credentials").write_text(f"[studio]\n{lines[source]}")
    (tmp_path / "config").write_text(f"[profile studio]\nregion = eu-north-1\nendpoint_url = {store.origin}")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION"):
        monkeypatch.delenv(name)
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_PROFILE", "studio")
    store.serve(PATH, b"")

    Storage(URL, proxy=Proxy.parse(unused_url())).put("a", b"x")  # Loopback is reached directly.

    signature = store.requests[0].headers["Authorization"]
    assert "Credential=STUDIO/" in signature
    assert "/eu-north-1/s3/" in signature


def test_the_endpoint_for_s3_wins_and_may_be_http(store, monkeypatch):
    """AWS_REGION wins over AWS_DEFAULT_REGION, as on AWS's command line."""
    monkeypatch.setenv("AWS_ENDPOINT_URL", unused_url())
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", store.origin)
    monkeypatch.setenv("AWS_DEFAULT_REGION", "eu-west-3")
    store.serve(PATH, b"x")
    assert b"".join(Storage(URL).read("a")) == b"x"
    assert "/us-east-1/s3/" in store.requests[0].headers["Authorization"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"AWS_PROFILE": "private"}, "AWS_PROFILE names"),
        ({"AWS_SECRET_ACCESS_KEY": ""}, "lack their access key or their secret key"),
        ({"AWS_ACCESS_KEY_ID": ""}, "no AWS credentials"),
        ({"AWS_ENDPOINT_URL": "127.0.0.1:1"}, "not an http(s) URL"),
        ({"AWS_REGION": "EU (private)"}, "region's name"),
    ],
)
def test_a_wrong_setting_is_named_and_can_be_mended(store, changes, cause):
    """The failure is not remembered."""
    store.serve(PATH, refusal(404, "NoSuchKey"))
    storage = Storage(URL)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in changes.items():
            patch.setenv(name, value)
        assert cause in message_of(storage.read, "a")
    with pytest.raises(NotFound):
        storage.read("a")


@pytest.mark.parametrize("stalls_after", [None, 100_000, 4_000_000])
def test_an_upload_ends_when_it_stalls_and_not_before(s3_url, monkeypatch, stalls_after):
    """The slow one takes well over the limit of silence. A stalled one is not sent a second time."""
    size, done = 4_000_000, threading.Event()
    monkeypatch.setattr("cutline.core.storage.storage.S3_SILENCE_SECONDS", 0.3 if stalls_after else 2)

    def take_slowly():
        with listener.accept()[0] as connection, connection.makefile("rb") as request:
            while request.readline().strip():
                pass
            connection.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
            for _ in range((stalls_after or size) // 50_000):
                request.read(50_000)
                time.sleep(0 if stalls_after else 0.04)
            if not stalls_after:
                connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
            done.wait()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65_536)
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{listener.getsockname()[1]}")
        threading.Thread(target=take_slowly, daemon=True).start()
        if stalls_after:
            assert "stopped answering" in message_of(Storage(URL).put, "a", bytes(size))
        else:
            Storage(URL).put("a", bytes(size))
        done.set()
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_s3_goes_through_the_proxy(store, monkeypatch):
    """With its login; a wrong one is named, for a tunnel too."""
    store.serve(PATH, b"x")
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://store.invalid")
    with ProxyServer(store.port, wants="Basic " + base64.b64encode(b"me:private/").decode()) as proxy:
        assert b"".join(Storage(URL, proxy=Proxy.parse(f"me:private%2F@{proxy.address}")).read("a")) == b"x"
        for scheme in ("http", "https"):
            monkeypatch.setenv("AWS_ENDPOINT_URL", f"{scheme}://store.invalid")
            storage = Storage(URL, patient=False, proxy=Proxy.parse(proxy.address))
            assert "user name and password" in message_of(storage.read, "a")
    assert proxy.asked == [f"GET http://store.invalid{PATH}"] * 2 + ["CONNECT store.invalid:443"]


def test_a_role_is_assumed_through_the_proxy(s3_url, tmp_path, monkeypatch):
    """While the bucket itself is reached directly."""
    (tmp_path / "config").write_text(
        "[profile me]\naws_access_key_id = a\naws_secret_access_key = b\n"
        "[profile studio]\nsource_profile = me\nrole_arn = arn:aws:iam::123456789012:role/studio"
    )
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_PROFILE", "studio")
    monkeypatch.setenv("AWS_ENDPOINT_URL_STS", "http://sts.invalid")
    with ProxyServer(urlsplit(os.environ["AWS_ENDPOINT_URL"]).port) as proxy:
        Storage(s3_url, proxy=Proxy.parse(proxy.address)).put("a", b"x")
    assert proxy.asked == ["POST http://sts.invalid/"]


@pytest.mark.parametrize("variable", ["AWS_CA_BUNDLE", "SSL_CERT_FILE"])
def test_a_private_authority_can_be_trusted(s3_url, tmp_path, monkeypatch, variable):
    """By AWS's variable, or by the one that Cutline's other requests follow."""
    authority = trustme.CA()
    authority.issue_cert("127.0.0.1").configure_cert(tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    with WebServer(tls=tls) as web:
        web.serve(PATH, b"x")
        monkeypatch.setenv("AWS_ENDPOINT_URL", web.origin)
        monkeypatch.delenv("REQUESTS_CA_BUNDLE", raising=False)
        assert "TLS failed" in message_of(Storage(URL, patient=False).read, "a")
        monkeypatch.setenv(variable, str(tmp_path / "authority.pem"))
        assert b"".join(Storage(URL).read("a")) == b"x"


@pytest.mark.parametrize("prefix", ["", "/", "/a/b/", "/my%20media", "/my media/é+1"])
def test_objects_that_obstore_wrote_are_found(s3_url, prefix):
    """Stored installations were written with it, so a URL and a key must mean the same object to both."""
    url = s3_url.removesuffix("/media") + prefix
    obstore.put(S3Store.from_url(url, client_options={"allow_http": True}), "acme/jobs/a b+é.mp4", b"x")
    storage = Storage(url)
    assert storage.sizes("") == storage.sizes("acme") == {"acme/jobs/a b+é.mp4": 1}
    assert b"".join(storage.read("acme/jobs/a b+é.mp4")) == b"x"
