import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import httpx

from cutline.core.storage.errors import StorageUnavailable
from cutline.features.images.chores.retention import prune_images
from cutline.features.images.service.making import VariantMaker
from cutline.features.images.service.precompute import HOLD
from cutline.features.images.store import plans
from cutline.features.images.store.images import get_image
from cutline.features.images.store.variants import VariantId
from cutline.media.processes.pool import MediaPool
from tests.support.api import in_process, problem
from tests.support.delivery import (
    CHROME,
    WIDTHS,
    configure,
    content,
    decoded,
    delivering,
    record,
    stored_names,
    upload,
    variants,
    wait_until_prepared,
)
from tests.support.installation import Installation
from tests.support.waiting import wait_for


class Pause:
    """Holds whoever calls one method of a storage, after the call has done its work."""

    def __init__(self, monkeypatch, storage, method):
        self.reached, self.released = threading.Event(), threading.Event()
        real = getattr(storage, method)

        def paused(*args, **kwargs):
            result = real(*args, **kwargs)
            self.reached.set()
            assert self.released.wait(120)
            return result

        monkeypatch.setattr(storage, method, paused)


def variant_id(api, image, width):
    version = api.installation.backend.settings.images.version
    return VariantId(tenant="default", image_id=image["id"], policy_version=version, width=width)


def make_in_background(backend, which):
    with backend.database.read() as tx:
        image = get_image(tx, which.image_id, tenant=None)
    with closing(MediaPool(1)) as pool:
        VariantMaker(backend, pool, threading.Event(), niceness=0, seconds=600).make(image, which)


def later_server(installation, clock):
    configure(installation)
    clock.now = datetime.now(UTC) + HOLD
    installation.backend = installation.open_backend(clock=clock)
    return in_process(installation)


def test_two_servers_that_share_no_disk(tmp_path, postgres, s3_url):
    """One's URLs work on the other, a crowd across both gets one file, and a deletion holds on both."""
    shared = {"database_url": postgres.create_database(), "storage_url": s3_url}
    with (
        Installation(tmp_path / "a", **shared) as first,
        Installation(tmp_path / "b", **shared) as second,
        delivering(first, precompute_slots=0) as one,
        delivering(second) as other,
    ):
        image = upload(one.admin)
        wait_until_prepared(one.admin, image)
        path = httpx.URL(record(one.admin, image, width=77)["url"]).raw_path.decode()
        visitors = [one.anonymous(), other.anonymous()] * 10
        with ThreadPoolExecutor(len(visitors)) as crowd:
            answers = list(crowd.map(lambda visitor: visitor.get(path, headers={"Accept": CHROME}), visitors))
        assert {decoded(answer).width for answer in answers} == {77}
        assert len({answer.headers["ETag"] for answer in answers}) == 1
        made = [(variant["width"], variant["attempts"]) for variant in variants(one.admin, image)]
        assert made == [(48, 1), (77, 1), (96, 1)]

        other.admin.delete(f"/v1/images/{image['id']}").raise_for_status()
        problem(one.anonymous().get(path), 404)
        assert first.stored_keys("default") == []


def test_precomputing_survives_a_crash(installation, clock):
    """A later server finishes the image that a dead one had begun, and tidies what that left."""
    with delivering(installation, precompute_slots=0) as api:
        image = upload(api.admin)
        with installation.backend.database.write() as tx:
            assert plans.begin_preparation(tx, image["id"], hold=HOLD)
        left = f"default/images/{image['id']}/{image['policy_version']}/48/try_0/left-behind"
        installation.backend.storage.put(left, b"half")
    with later_server(installation, clock) as api:
        wait_until_prepared(api.admin, image)
        assert [(found["width"], found["state"]) for found in variants(api.admin, image)] == [
            (width, "ready") for width in WIDTHS
        ]
        assert "left-behind" not in stored_names(installation, image)


def test_precomputing_survives_a_storage_outage(embedded, clock, monkeypatch):
    """The image stays waiting, and is taken up again."""

    def refuse(*_):
        raise StorageUnavailable("No answer.")

    with delivering(embedded) as api:
        monkeypatch.setattr(embedded.backend.storage, "read", refuse)
        image = upload(api.admin)
        wait_for(lambda: variants(api.admin, image), "the failure")
    with later_server(embedded, clock) as api:
        wait_until_prepared(api.admin, image)
        assert [found["state"] for found in variants(api.admin, image)] == ["ready", "ready"]


def test_tenants_take_turns_at_precomputing(installation):
    """An image each, however long their backlogs are."""
    with delivering(installation, precompute_slots=0, widths=[48]) as api:
        first, last = api.client(tenant="a"), api.client(tenant="z")
        images = [upload(client) for client in (last, last, last, api.admin, first, first, first)]
    with delivering(installation, widths=[48]) as api:
        client = api.client(tenant=None)
        for image in images:
            wait_until_prepared(client, image)
        images.sort(key=lambda image: datetime.fromisoformat(variants(client, image)[0]["made_at"]))
    assert [image["tenant"] for image in images] == ["z", "default", "a", "z", "a", "z", "a"]


def test_servers_of_an_older_policy_leave_the_backlog_alone(embedded):
    """They would find their own widths made, and strike the images off."""
    with delivering(embedded, precompute_slots=0) as api:
        image = upload(api.admin)
    old, new = (plans.Plan(policy_version=version, widths="48") for version in ("old", "new"))
    for plan in (old, new):
        with embedded.backend.database.write() as tx:
            plans.start_plan(tx, plan)
    with embedded.backend.database.write() as tx:
        plans.announce_plan(tx, old)
        offered = [plans.image_to_prepare(tx, plan, last_tenant="") for plan in (old, new)]
    assert offered == [None, image["id"]]


def test_client_does_not_wait_for_background_work(installation, monkeypatch):
    """Its request makes the variant too, and the overtaken maker's files do not stay."""
    with delivering(installation, precompute_slots=0) as api, ThreadPoolExecutor(1) as background:
        image, slow = upload(api.admin), installation.open_backend()
        pause = Pause(monkeypatch, slow.storage, "put")
        making = background.submit(make_in_background, slow, variant_id(api, image, 48))
        assert pause.reached.wait(120)
        served = content(api.admin, image, 48)
        assert decoded(served).width == 48
        pause.released.set()
        making.result()
        assert stored_names(installation, image) == ["image.avif", "image.jpg", "image.webp", "source"]
        assert content(api.admin, image, 48).content == served.content


def test_deletion_during_making_leaves_nothing(embedded, monkeypatch):
    """Files that are written after the purge are removed by their writer."""
    with delivering(embedded, precompute_slots=0) as api, ThreadPoolExecutor(1) as background:
        image, slow = upload(api.admin), embedded.open_backend()
        pause = Pause(monkeypatch, slow.storage, "put")
        making = background.submit(make_in_background, slow, variant_id(api, image, 48))
        assert pause.reached.wait(120)
        api.admin.delete(f"/v1/images/{image['id']}").raise_for_status()
        pause.released.set()
        making.result()
        assert embedded.stored_keys("default") == []


def test_waiting_and_queue_are_bounded(embedded, monkeypatch):
    """Both end in a 503 that says when to return, and the work that was started still serves the retry."""
    with delivering(
        embedded, precompute_slots=0, on_demand_slots=1, on_demand_queue=1, wait_seconds=0.2
    ) as api:
        image = upload(api.admin)
        pause = Pause(monkeypatch, embedded.backend.storage, "read")
        for width, code in [(30, "variant_pending"), (40, "variant_pending"), (50, "too_many_variants")]:
            response = content(api.admin, image, width)
            problem(response, 503, code)
            assert "Retry-After" in response.headers
        assert pause.reached.wait(120)
        assert variants(api.admin, image) == []
        pause.released.set()
        wait_for(lambda: content(api.admin, image, 40).status_code == 200)
        assert [variant["attempts"] for variant in variants(api.admin, image)] == [1, 1]


def test_making_is_stopped_at_its_time_limit(embedded, clock):
    """The width then rests, so that clients cannot keep a server busy with it, and is tried again later."""
    configure(embedded, precompute_slots=0, on_demand_seconds=1e-6)
    embedded.backend = embedded.open_backend(clock=clock)
    with in_process(embedded) as api:
        image = upload(api.admin)
        for _ in range(2):
            assert "over the limit" in problem(content(api.admin, image, 48), 503, "variant_failed")["detail"]
        assert [(found["state"], found["attempts"]) for found in variants(api.admin, image)] == [
            ("failed", 1)
        ]
        clock.advance(seconds=6)
        problem(content(api.admin, image, 48), 503, "variant_failed")
        assert variants(api.admin, image)[0]["attempts"] == 2


def test_change_of_policy(installation, clock):
    """URLs and ETags change, old URLs deliver by the new policy, and the old variants are pruned."""
    with delivering(installation) as api:
        image = upload(api.admin)
        wait_until_prepared(api.admin, image)
        before = api.anonymous().get(image["url"])
    with delivering(installation, images={"formats": ["png"]}) as api:
        now = record(api.admin, image)
        old_url = httpx.URL(image["url"]).raw_path.decode()
        assert httpx.URL(now["url"]).query != httpx.URL(image["url"]).query
        wait_for(
            lambda: [found["state"] for found in variants(api.admin, image)] == ["ready"] * 4, "the backlog"
        )
        after = api.anonymous().get(old_url, headers={"If-None-Match": before.headers["ETag"]})
        assert (decoded(before).format, decoded(after).format) == ("JPEG", "PNG")
        assert after.headers["Cache-Control"] == "public, max-age=300"

        del installation.settings["images"]  # A worker that lacks the policy.
        worker = installation.open_backend(clock=clock)
        assert prune_images(worker)["image_variants"] == 0  # Servers may still be running the old policy.
        clock.advance(days=365)
        assert prune_images(worker)["image_variants"] == 2
        assert {found["policy_version"] for found in variants(api.admin, image)} == {now["policy_version"]}
        assert stored_names(installation, image) == ["image.png", "image.png", "source"]
