"""One tenant's backlog on a server, and what it means for the others."""

import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from types import SimpleNamespace

import pytest

from cutline.base.turns import Turns
from tests.support.api import new_job, problem
from tests.support.clips import make_clip
from tests.support.delivery import content, decoded, delivering, photo, upload
from tests.support.waiting import wait_for


@contextmanager
def stalled(monkeypatch, storage, method, tenant):
    """Holds the calls of a storage's method for one tenant's files, and lists them."""
    held, released, real = [], threading.Event(), getattr(storage, method)

    def stall(key, *args, **kwargs):
        if key.startswith(f"{tenant}/"):
            held.append(key)
            assert released.wait(120)
        return real(key, *args, **kwargs)

    monkeypatch.setattr(storage, method, stall)
    try:
        yield held
    finally:
        released.set()


@contextmanager
def half_sent(client, length):
    """An upload that announces *length* bytes, and stops after a few."""
    head = (
        f"POST /v1/images HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {client.key.key}\r\n"
        f"Content-Type: multipart/form-data; boundary=b\r\nContent-Length: {length}\r\n\r\n--b\r\n"
    )
    with socket.create_connection(("127.0.0.1", client.base_url.port), timeout=120) as connection:
        connection.sendall(head.encode())
        yield


def test_free_slots_go_round_the_waiting_tenants():
    """A tenant with a backlog gets one turn in each round. A call that fails frees its slot."""
    order, gates = [], {tenant: threading.Event() for tenant in ("busy", "stuck")}
    with closing(Turns(1, "test")) as turns:
        for tenant, gate in gates.items():
            turns.submit(tenant, partial(gate.wait, 120))
        calls = [turns.submit(tenant, partial(order.append, tenant)) for tenant in "aaabbc"]
        failing = turns.submit("d", lambda: 1 / 0)
        gates["busy"].set()
        for call in calls:
            call.result(120)
        gates["stuck"].set()
    assert "".join(order) == "abcaba"
    assert isinstance(failing.exception(), ZeroDivisionError)


def test_a_full_variant_queue_is_only_its_own_tenants(installation, monkeypatch):
    """Another tenant's width is made while all the first one's slots are stuck."""
    limits = {"on_demand_slots": 1, "on_demand_queue": 1, "wait_seconds": 0.2}
    with delivering(installation, precompute_slots=0, **limits) as api:
        busy = api.client(tenant="busy")
        theirs, ours = upload(busy), upload(api.admin)
        with stalled(monkeypatch, installation.backend.storage, "read", "busy"):
            codes = [problem(content(busy, theirs, width), 503)["code"] for width in (30, 40, 50)]
            assert codes == ["variant_pending", "variant_pending", "too_many_variants"]
            wait_for(lambda: content(api.admin, ours, 48).status_code == 200, "the other tenant's width")
            assert decoded(content(api.admin, ours, 48)).width == 48


@pytest.mark.parametrize("route", ["images", "brand-files", "library"])
def test_uploads_do_not_wait_behind_another_tenants(installation, monkeypatch, tmp_path, route):
    """However many of those there are, and however long they take."""
    data = make_clip(tmp_path / "a.webm").read_bytes() if route == "library" else photo()
    with delivering(installation, precompute_slots=0) as api, ThreadPoolExecutor(9) as crowd:
        send = partial(api.client(tenant="busy").post, f"/v1/{route}", files={"file": data})
        with stalled(monkeypatch, installation.backend.storage, "put", "busy") as held:
            backlog = [crowd.submit(send) for _ in range(9)]
            wait_for(lambda: len(held) >= (1 if route == "library" else 2), "the slots to fill")
            assert api.admin.post(f"/v1/{route}", files={"file": data}).is_success
            assert not any(one.done() for one in backlog)
        assert all(one.result().is_success for one in backlog)


@pytest.mark.parametrize("quotas", [{"incoming_count": 1}, {"incoming_bytes": "1 MB"}])
def test_uploads_in_flight_are_bounded_for_each_tenant(embedded, quotas):
    """On every route, with or without an announced length. A dropped connection frees its share."""
    embedded.settings["quotas"] = quotas
    form = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\nlogo\r\n--b--\r\n'
    with delivering(embedded, precompute_slots=0) as api:
        client = api.admin

        def send(route="brand-files", sender=client):
            headers = {"Content-Type": "multipart/form-data; boundary=b"}
            return sender.post(f"/v1/{route}", content=iter([form]), headers=headers)

        def is_refused_beside_another():
            with half_sent(client, 5_000_000):
                if not any(send().status_code == 429 for _ in range(5)):
                    return False  # The probe came first, and the other was the one refused.
                for route in ("images", "library", "batches"):
                    problem(send(route), 429, "too_many_uploads")
                assert send(sender=api.client(tenant="other")).status_code == 201
                return new_job(client)

        wait_for(is_refused_beside_another, "a refusal")
        wait_for(lambda: send().status_code == 201, "the share to be freed")


def test_a_nearly_full_disk_takes_no_uploads(embedded, monkeypatch):
    """Other requests still work, deleting among them."""
    with delivering(embedded, precompute_slots=0) as api:
        image = upload(api.admin)
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=10**11, free=10**8))
        problem(api.admin.post("/v1/images", files={"file": photo()}), 503, "disk_full")
        assert api.admin.delete(f"/v1/images/{image['id']}").status_code == 204
