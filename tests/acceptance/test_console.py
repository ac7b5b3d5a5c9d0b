"""The console, in a real browser against a real server."""

import re

import pytest
from playwright.sync_api import expect

from cutline.core.access.service import revoke_key
from cutline.features.library.records import NewEntry
from cutline.features.library.store import entries
from tests.support.api import new_job, problem, served
from tests.support.batches import Shop, feed_text
from tests.support.browser import NARROW, chromium, console, sign_in
from tests.support.clips import make_clip
from tests.support.installation import TINY
from tests.support.library import clip_facts
from tests.support.web import WebServer

MARKUP = '<img src=x onerror="alert(1)"><script>alert(2)</script> Mug'
OWN_PAGE = {"Cutline-Console": "1"}


@pytest.fixture
def browser():
    # For one test only: Playwright keeps an event loop running in this thread.
    with chromium() as launched:
        yield launched


def fill_in_a_job(page, photos, **fields):
    page.get_by_role("navigation", name="Sections").get_by_role("link", name="New job").click()
    page.get_by_label("Photos", exact=True).set_input_files(sorted(photos.iterdir()))
    for label, value in fields.items():
        control = page.get_by_label(label, exact=True)
        control.select_option(value) if label == "Format" else control.fill(value)
    page.get_by_role("button", name="Make the video").click()


def test_upload_watch_cancel_and_explain(embedded, photos, browser):
    """Support finds the job by its reference, and stops it with the keyboard alone."""
    with served(embedded) as api, console(browser, api.url, api.key("operator", name="desk").key) as page:
        expect(page.get_by_text("No jobs yet.")).to_be_visible()
        fill_in_a_job(page, photos, Title="Mug", Price="24.90", Seconds="600", Reference="listing-7")
        expect(page.get_by_role("progressbar", name="Progress")).to_have_attribute(
            "value", re.compile(r"0\.[2-9]")
        )

        page.get_by_role("link", name="Jobs", exact=True).click()
        page.get_by_label("Reference or job id").fill("listing-7")
        page.keyboard.press("Enter")
        expect(page.get_by_role("cell", name="Running")).to_be_visible()
        page.get_by_role("link", name="listing-7").press("Enter")
        page.get_by_role("button", name="Cancel job").press("Enter")
        page.get_by_label("Reason").select_option("wrong_photos")
        page.get_by_label("Note").fill(MARKUP)
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")

        expect(page.get_by_role("status").filter(has_text="Cancelled")).to_be_visible()
        story = page.locator(".sentences")
        expect(story).to_contain_text(re.compile("key:desk.* asked to cancel it .* wrong_photos"))
        expect(story).to_contain_text(MARKUP)
        expect(story).to_contain_text("Nothing was published.")
        expect(page.get_by_role("heading", name="Attempt 1: stopped")).to_be_visible()
        expect(page.locator("video")).to_have_count(0)


def test_a_title_with_markup_stays_text_on_every_page(embedded, photos, browser):
    """The video plays, search finds it, and no page is wider than a phone."""
    (photos / "2.jpg").rename(photos / "<b>2.jpg")
    with served(embedded) as api, console(browser, api.url, api.key().key, viewport=NARROW) as page:
        fill_in_a_job(page, photos, Title=MARKUP, Format="tiny", Seconds="1", Reference=MARKUP)

        expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
        page.wait_for_function("() => document.querySelector('video')?.videoWidth === 180")
        expect(page.get_by_role("cell", name="<b>2.jpg")).to_be_visible()
        job_page = page.url
        for address, text in (
            ("/#/jobs", MARKUP),
            ("/#/library?q=mug", MARKUP),
            ("/#/health", "No open alerts."),
            ("/#/replay?source_mb=0.001", MARKUP),
            (job_page, "What happened"),
        ):
            page.goto("/#/nowhere")
            expect(page.get_by_text("There is no such page.")).to_be_visible()
            page.goto(address)
            expect(page.get_by_text(text).first).to_be_visible()
            assert page.locator("main script, main img, main b").count() == 0
            assert page.evaluate("document.documentElement.scrollWidth") <= NARROW["width"], address


def test_search_jumps_to_the_matching_moment(embedded_api, browser, tmp_path):
    """And says how many clips it could not look into."""
    with embedded_api.installation.client() as cutline:
        (entry,) = cutline.add_clips([make_clip(tmp_path / "advert.mp4", seconds=8)])
    tag = {"text": "credit card", "start": 6, "end": 7}
    embedded_api.admin.post(f"/v1/library/{entry.id}/tags", json=tag).raise_for_status()

    with console(browser, embedded_api.url, embedded_api.key("viewer").key) as page:
        page.get_by_role("link", name="Library").click()
        page.get_by_role("searchbox").fill('"credit card"')
        page.keyboard.press("Enter")
        page.get_by_role("button", name="0:06").click()

        page.wait_for_function("() => document.querySelector('video').played.length")
        assert page.evaluate("document.querySelector('video').played.start(0)") == pytest.approx(6, abs=0.2)
        expect(page.get_by_text("1 clip could not be fully searched")).to_be_visible()


def test_a_batch_from_a_feed(embedded, photos, browser, tmp_path):
    """A bad row is shown beside the good one."""
    with WebServer() as web, served(embedded) as api, console(browser, api.url, api.key().key) as page:
        image = web.serve("/1.jpg", (photos / "1.jpg").read_bytes())
        feed = tmp_path / "shop.csv"
        feed.write_text(f"id,title,price,image\nA1,Mug,9.50 EUR,{image}\nA2,Cup,cheap,{image}\n")
        page.get_by_role("link", name="Batches").click()
        page.get_by_role("button", name="Run a feed").click()
        page.get_by_label("Feed", exact=True).set_input_files(feed)
        page.get_by_label("Format").select_option(TINY["preset"])
        page.get_by_role("button", name="Start").click()

        expect(page.get_by_role("row", name="A1")).to_contain_text("Succeeded")
        expect(page.get_by_role("row", name="A2")).to_contain_text("cheap")


def test_roles_tenants_and_errors(embedded_api, browser):
    """A viewer gets no buttons, another tenant's job is not found, and revoking the key ends the session."""
    api = embedded_api
    own, foreign = (new_job(api.client(tenant=name)).removeprefix("/v1") for name in ("acme", "globex"))
    key = api.key("viewer", "acme")

    with console(browser, api.url) as page:
        sign_in(page, "cutline_wrong")
        expect(page.get_by_role("alert")).to_contain_text("unknown or revoked")
        sign_in(page, key.key)
        expect(page.get_by_role("row")).to_have_count(2)
        expect(page.get_by_role("link", name="New job")).to_have_count(0)
        assert key.key not in str(page.context.storage_state())

        page.goto(f"/#{foreign}")
        expect(page.get_by_role("alert")).to_contain_text("There is no job")
        page.goto(f"/#{own}")
        expect(page.get_by_text("It waits for a worker.")).to_be_visible()
        expect(page.get_by_role("button", name="Cancel job")).to_have_count(0)

        page.route("**/v1/**", lambda route: route.abort())
        expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
        page.unroute("**/v1/**")
        revoke_key(api.installation.backend, api.installation.caller.local(None), key.id)
        expect(page.get_by_text("Your session has ended")).to_be_visible()


def test_a_session_cannot_be_used_by_another_site(api):
    """Nor after signing out, even by someone who kept the cookie."""
    job, client, secret = new_job(api.admin), api.anonymous(), {"key": api.admin.key.key}
    problem(client.post("/console/session", json=secret), 403, "csrf")
    cookie = client.post("/console/session", json=secret, headers=OWN_PAGE).headers["Set-Cookie"]
    assert all(flag in cookie.lower() for flag in ("httponly", "samesite=strict"))

    problem(client.post(f"{job}/cancel", json={"reason": "forged"}), 403, "csrf")
    problem(client.get(job, headers={"Sec-Fetch-Site": "same-site"}), 401)
    assert client.post(f"{job}/cancel", json={"reason": "mine"}, headers=OWN_PAGE).json()["reason"] == "mine"
    assert "default-src 'none'" in client.get("/").headers["Content-Security-Policy"]
    problem(client.get("/console/%2e%2e/app.py"), 404)

    client.delete("/console/session", headers=OWN_PAGE).raise_for_status()
    problem(client.get(job, headers={"Cookie": cookie.partition(";")[0]}), 401)


def test_the_library_marks_an_outdated_video(embedded_api, browser):
    """With the cause."""
    shop = Shop(embedded_api.installation.backend)
    (job,) = shop.complete(shop.create(feed_text({"a": 5})))
    with shop.backend.database.write() as tx:
        entries.add_published(tx, job, NewEntry(name="Mug", sha256="a" * 64, facts=clip_facts(), texts=()))
    shop.create(feed_text({"a": 4}))

    with console(browser, embedded_api.url, embedded_api.key("viewer").key) as page:
        page.get_by_role("link", name="Library").click()
        expect(page.get_by_text("Outdated: changed")).to_be_visible()
