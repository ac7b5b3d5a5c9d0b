"""Stored brand kits."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from PIL import Image

from cutline import InvalidInput
from cutline.base.errors import Unavailable
from cutline.features.erasure.service.jobs import erase_tenant
from cutline.features.promo.records import brand_file_key
from cutline.features.promo.service import brand_fonts, brand_kits
from cutline.features.promo.service.brand_files import delete_brand_file, store_brand_file
from cutline.features.promo.service.submitting import fix_look
from cutline.features.promo.service.templates import add_template, delete_template
from cutline.features.restore.service import hold_after_restore
from cutline.media.processes.pool import MediaPool
from cutline.media.rendering.brand_kit import MAX_FILE_BYTES
from cutline.media.rendering.promo import Brand, Promo
from tests.support.api import cancel_job, post_job, problem
from tests.support.batches import Shop, mugs
from tests.support.factories import StubClock
from tests.support.fonts import block_font, endless_reading
from tests.support.installation import TINY, TINY_FLAGS
from tests.support.waiting import wait_for


def test_a_request_names_a_kit_and_may_add_to_it(api):
    """It cannot take the kit's disclaimer away. A job keeps the kit as it was."""
    client, kit = api.client("submitter"), {"name": "Kiln", "color": "#123456", "disclaimer": "Terms apply."}
    assert client.put("/v1/brands/kiln", json=kit).json()["brand"]["name"] == "Kiln"

    named = post_job(client, brand="kiln").json()
    changed = post_job(client, brand={"kit": "kiln", "color": "#fff", "name": None, "disclaimer": "18+."})
    client.put("/v1/brands/kiln", json={"name": "Other"}).raise_for_status()

    assert kit.items() <= client.get(f"/v1/jobs/{named['id']}").json()["request"]["brand"].items()
    brand = changed.json()["request"]["brand"]
    assert [brand[name] for name in kit] == ["Kiln", "#FFFFFF", "18+. Terms apply."]
    assert [one["name"] for one in client.get("/v1/brands").json()["items"]] == ["kiln"]
    problem(post_job(api.client(tenant="other"), brand="kiln"), 422, "unknown_brand")
    problem(api.client("viewer").put("/v1/brands/kiln", json={}), 403)


def test_a_jobs_brand_can_be_sent_back_as_it_is(api):
    """The kit's disclaimer, which it already ends with, is not said again."""
    api.admin.put("/v1/brands/kiln", json={"disclaimer": "Terms apply."}).raise_for_status()
    for own in ("18+.", None):
        brand = post_job(api.admin, brand={"kit": "kiln", "disclaimer": own}).json()["request"]["brand"]
        assert post_job(api.admin, brand=brand).json()["request"]["brand"] == brand


def test_a_disclaimer_that_not_even_the_brands_font_has_is_refused(api, tmp_path):
    """No job is made. A sign that only the brand's font has is accepted."""
    font = block_font(tmp_path / "own.ttf", "Own", 700, "\U0010fffd").read_bytes()
    brand = {"font": api.admin.post("/v1/brand-files", files={"file": font}).json()["id"]}
    problem(post_job(api.admin, brand=brand, disclaimer="Terms \U0010fffc"), 422, "disclaimer_does_not_fit")
    assert api.admin.get("/v1/jobs").json()["items"] == []
    post_job(api.admin, brand=brand, disclaimer="Terms \U0010fffd").raise_for_status()


def test_a_burst_of_disclaimers_starts_few_processes(embedded, tmp_path, monkeypatch):
    """One at a time for a tenant and a spare for the others, and one for all who wait for the same font."""
    font, backend = block_font(tmp_path / "own.ttf", "Own", 700, "\U0010fffd"), embedded.backend
    tenants, gate, started, asked = "aaaabc", threading.Event(), [], []
    callers = {tenant: embedded.caller.model_copy(update={"tenant": tenant}) for tenant in tenants}
    (file_id,) = {store_brand_file(backend, caller, font) for caller in callers.values()}
    promo = Promo(brand=Brand(font=file_id), disclaimer="Terms \U0010fffd")
    start, result = MediaPool._start, Future.result

    def held_start(pool):
        started.append(pool)
        gate.wait(120)
        return start(pool)

    monkeypatch.setattr(MediaPool, "_start", held_start)
    monkeypatch.setattr(Future, "result", lambda future, *how: asked.append(future) or result(future, *how))
    with ThreadPoolExecutor(len(tenants)) as crowd:
        looks = [crowd.submit(fix_look, backend, callers[tenant], promo) for tenant in tenants]
        try:
            wait_for(lambda: len(asked) == len(tenants) and len(started) >= 2, "every request to wait")
            assert sum(reading.running() for reading in set(asked)) == len(started) == 2
        finally:
            gate.set()
    assert ([look.exception() for look in looks], len(started)) == ([None] * len(tenants), 3)

    monkeypatch.setattr(brand_fonts, "MAX_SECONDS", 0)
    monkeypatch.setattr(brand_fonts, "tasks", SimpleNamespace(read_brand_font=endless_reading))
    with pytest.raises(Unavailable, match="font was not read within"):
        fix_look(backend, callers["a"], promo)


def test_a_kit_keeps_its_files_from_being_deleted(api):
    """And so does a job that named it, after the kit has gone."""
    client = api.admin
    logo = client.post("/v1/brand-files", files={"file": b"a logo"}).json()["id"]
    problem(client.put("/v1/brands/kiln", json={"logo": "0" * 64}), 422, "unknown_brand_file")
    client.put("/v1/brands/kiln", json={"logo": logo}).raise_for_status()

    for path in (f"/v1/brand-files/{logo}", f"/v1/storage/brand-files/{logo}"):
        assert "kiln" in problem(client.delete(path), 409, "in_use")["detail"]
    job = post_job(client, brand="kiln").headers["Location"]
    assert client.delete("/v1/brands/kiln").status_code == 204
    problem(client.delete(f"/v1/brand-files/{logo}"), 409, "in_use")
    cancel_job(client, job)
    assert client.delete(f"/v1/brand-files/{logo}").status_code == 204


def test_kits_are_limited_and_erased_with_their_tenant(api, monkeypatch):
    """One that exists can still be changed at the limit."""
    monkeypatch.setattr(brand_kits, "MAX_KITS", 1)
    for _ in range(2):
        api.admin.put("/v1/brands/kiln", json={}).raise_for_status()
    problem(api.admin.put("/v1/brands/second", json={}), 429, "too_many_brands")

    erase_tenant(api.installation.backend, api.installation.caller, "default")

    assert api.admin.get("/v1/brands").json()["items"] == []


def test_a_kit_from_a_file_is_stored_with_its_logo(embedded, photos, tmp_path):
    """Neither file is needed afterwards. A logo that is no picture is refused at once."""
    kit, logo = tmp_path / "kiln.toml", tmp_path / "logo.png"
    kit.write_text('logo = "logo.png"\ndisclaimer = "Terms apply."\n')
    logo.write_text("no picture")
    assert "logo.png" in embedded.run("brands", "add", kit, expect=2).stderr
    Image.new("RGB", (200, 100), "navy").save(logo)
    embedded.run("brands", "add", kit)
    kit.unlink()
    logo.unlink()

    job = embedded.json("render", photos, *TINY_FLAGS, "--brand", "kiln")

    with embedded.client() as cutline:
        assert "Terms apply." in cutline.storyboard(job["id"]).texts()
        assert [kit.brand.logo for kit in cutline.brands()] == [job["request"]["brand"]["logo"]]
        cutline.delete_brand("kiln")
        with pytest.raises(InvalidInput, match="no stored brand kit 'kiln'"):
            cutline.submit(photos, **TINY, brand="kiln")


def test_a_batchs_key_finds_it_after_its_kit_and_template_have_gone(backend, badge):
    """And its document under another name is the same design."""
    shop = Shop(backend)
    shop.call(brand_kits.put_kit, "kiln", Brand(name="Kiln"))
    for name in ("badge", "copy"):
        shop.call(add_template, badge.read_text(), name=name)
    look = {"brand": "kiln", "template": "badge"}
    first = shop.create(mugs(1), key="monday", **look)
    shop.succeed(*shop.advance(first))
    shop.advance(first)
    assert not shop.advance(shop.create(mugs(1), brand="kiln", template="copy"))

    shop.call(brand_kits.delete_kit, "kiln")
    shop.call(delete_template, "badge")

    assert shop.create(mugs(1), key="monday", **look) == first


def test_a_deletion_cannot_take_a_file_that_is_being_stored_again(installation, badge, monkeypatch):
    """The upload is told to try again. A deletion that never ended stands in its way for only a while."""
    backend, caller = installation.open_backend(clock=(clock := StubClock())), installation.caller
    file_id = store_brand_file(backend, caller, badge)

    def stall(key):
        with pytest.raises(Unavailable, match="being deleted"):
            store_brand_file(backend, caller, badge)
        raise KeyboardInterrupt

    monkeypatch.setattr(backend.storage, "delete", stall)
    with pytest.raises(KeyboardInterrupt):
        delete_brand_file(backend, caller, file_id)
    clock.advance(minutes=10)
    assert store_brand_file(backend, caller, badge) == file_id


def test_a_restore_names_lost_brand_files_and_counts_later_ones(api):
    """One that was stored after the backup can be used, and deleted."""
    backend, client, later = api.installation.backend, api.admin, "f" * 64
    lost = client.post("/v1/brand-files", files={"file": ("logo.png", b"a logo")}).json()["id"]
    backend.storage.delete(brand_file_key("default", lost))
    backend.storage.put(brand_file_key("default", later), b"music")

    missing = hold_after_restore(backend, api.installation.caller).storage.missing

    assert [(file.owner, file.purpose) for file in missing] == [(lost, "brand file")]
    listed = client.get("/v1/brand-files").json()["items"]
    assert {file["id"]: file["name"] for file in listed} == {lost: "logo.png", later: None}
    assert client.delete(f"/v1/brand-files/{later}").status_code == 204


def test_a_kit_under_the_home_folder_is_found(embedded, tmp_path, monkeypatch):
    """No shell expands `~` in Python."""
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "kiln.toml").write_text('name = "Kiln"')
    with embedded.client() as cutline:
        assert cutline.add_brand("~/kiln.toml").brand.name == "Kiln"


def test_an_upload_is_held_to_the_limit_of_its_use(embedded_api, monkeypatch):
    """As the same file is in a kit."""
    monkeypatch.setitem(MAX_FILE_BYTES, "logo", 5)
    problem(embedded_api.admin.post("/v1/brand-files?use=logo", files={"file": b"a logo"}), 413)
