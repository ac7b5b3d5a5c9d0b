import csv
import hashlib
import signal
import threading

import pytest
from PIL import Image

from tests.support.batches import Shop, feed_text
from tests.support.factories import draw_photos
from tests.support.installation import TINY, TINY_FLAGS
from tests.support.web import Reply, WebServer


def states(report):
    return [item["state"] for item in report["items"]]


def test_a_catalogue_through_the_week(embedded, tmp_path, photos):
    """Try one, run the rest, then change a price and a picture; only those are rendered again."""
    feed, out = tmp_path / "shop.csv", tmp_path / "out"
    rows = "sku;title;price;image\na;Mug;9,50;photos/1.jpg\nb;Cap;7;photos/2.jpg\nc;Bad;1.299;photos/1.jpg\n"
    feed.write_text(rows + "d/1;Tee;5;photos/1.jpg\n")
    command = ("batch", "run", feed, "--currency", "EUR", "-o", out, *TINY_FLAGS)

    assert states(embedded.json(*command, "--limit", "1")) == ["succeeded"]
    assert "Would make 2 videos" in embedded.run(*command, "--dry-run").stdout
    monday = embedded.json(*command)
    assert states(monday) == ["unchanged", "succeeded", "invalid", "succeeded"]

    feed.write_text(feed.read_text().replace("9,50", "8,50"))
    (draw_photos(tmp_path / "new", seed=1) / "2.jpg").replace(photos / "2.jpg")
    wednesday = embedded.json(*command)
    assert states(wednesday) == ["succeeded", "succeeded", "invalid", "unchanged"]
    assert wednesday["items"][0]["price"] == "8.50"

    embedded.run("batch", "results", monday["id"], "-o", tmp_path / "old")
    assert len(list((tmp_path / "old").glob("*.mp4"))) == 1
    results = list(csv.DictReader((out / "results.csv").read_text("utf-8-sig").splitlines()))
    saved = {row["file"]: row["sha256"] for row in results if row["file"]}
    assert saved == {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in out.glob("*.mp4")}
    assert len(saved) == 3

    feed.write_text(feed.read_text().replace("8,50", "ask us"))
    assert "Moved 1 outdated video" in embedded.run(*command).stderr
    assert [path.relative_to(out).as_posix() for path in out.rglob("a.mp4")] == ["outdated/a.mp4"]


@pytest.mark.parametrize(("ending", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_an_interrupted_batch_resumes(embedded, tmp_path, photos, ending, code):
    """Each listing still gets exactly one job."""
    release = threading.Event()
    with WebServer() as web:
        url = web.serve("/a.jpg", Reply(body=(photos / "1.jpg").read_bytes(), hold=release))
        (tmp_path / "shop.csv").write_text(feed_text({"a": 5, "b": 6}, url))
        process = embedded.start("batch", "run", "shop.csv", "--slots", "1", *TINY_FLAGS)
        web.wait_for("/a.jpg")
        process.send_signal(ending)
        assert process.wait(120) == code
        release.set()
        (batch,) = embedded.json("batch", "list")["items"]
        assert states(embedded.json("batch", "resume", batch["id"])) == ["succeeded"] * 2
    assert len(embedded.json("jobs", "list")["items"]) == 2


def test_another_terminal_cancels_a_batch(embedded, tmp_path):
    """The running command stops its download and exits with the code for cancelled."""
    with WebServer() as web:
        (tmp_path / "shop.csv").write_text(
            feed_text(dict.fromkeys("abc", 5), web.serve("/a", Reply(stall=True)))
        )
        process = embedded.start("batch", "run", "shop.csv", "--slots", "1", *TINY_FLAGS, fetch_seconds=600)
        web.wait_for("/a")
        (batch,) = embedded.json("batch", "list")["items"]
        embedded.run("batch", "cancel", batch["id"], "--reason", "wrong_logo")
        assert process.wait(120) == 3
    assert Shop(embedded.backend).counts(batch["id"]) == {"cancelled": 3}


def test_failures_are_retried(embedded, tmp_path, photos):
    """The first run, from Python, reports the dead image and goes on."""
    with WebServer() as web, embedded.client() as cutline:
        url = web.serve("/a.jpg", Reply(status=404), (photos / "1.jpg").read_bytes())
        (tmp_path / "shop.csv").write_text(f"title,price,image\nMug,5,{url}\nCap,6,photos/1.jpg\n")
        report = cutline.batch(tmp_path / "shop.csv", currency="EUR", **TINY)
        assert [item.state for item in report.items] == ["failed", "succeeded"]
        assert "404" in embedded.run("batch", "results", report.id, "--state", "failed").stdout
        assert states(embedded.json("batch", "retry", report.id)) == ["succeeded"] * 2


def test_a_price_change_during_an_outage(installation, tmp_path, photos):
    """The old video loses its name, the other listing keeps its own, and retrying the job mends the batch."""
    feed, out, picture = tmp_path / "shop.csv", tmp_path / "out", (photos / "1.jpg").read_bytes()
    command = ("batch", "run", feed, "-o", out, "--max-attempts", "1", *TINY_FLAGS)
    with WebServer() as web:
        url = web.serve("/a.jpg", picture)
        feed.write_text(feed_text({"a": 10, "b": 6}, url))
        installation.run(*command)
        web.serve("/a.jpg", Reply(status=503))
        feed.write_text(feed_text({"a": 8, "b": 6}, url))
        report = installation.json(*command, expect=1)
        assert states(report) == ["failed", "unchanged"]
        assert sorted(path.relative_to(out).as_posix() for path in out.rglob("*.mp4")) == [
            "b.mp4",
            "outdated/a.mp4",
        ]
        web.serve("/a.jpg", picture)
        installation.run("jobs", "retry", report["items"][0]["job_id"])
    assert states(installation.json("batch", "results", report["id"], "-o", out)) == [
        "succeeded",
        "unchanged",
    ]
    assert (out / "a.mp4").read_bytes() != (out / "outdated/a.mp4").read_bytes()


def test_a_dry_run_tells_what_is_wrong(embedded, tmp_path):
    """Warnings are summed up by kind, and a feed without one good row is a failure."""
    feed, command = tmp_path / "shop.csv", ("batch", "run", "shop.csv", "--dry-run", "--max-images", "1")
    feed.write_text(feed_text(dict.fromkeys("abc", 5), "http://127.0.0.1:9/1.jpg http://127.0.0.1:9/2.jpg"))
    told = embedded.run(*command).stderr
    assert told.count("Only the first 1 of 2 pictures") == 1
    assert "2 other listings (pictures_left_out)" in told
    feed.write_text(feed_text(dict.fromkeys("abc", 5), "missing.jpg"))
    embedded.run(*command, expect=1)


def test_a_preview_makes_sheets_and_no_jobs(embedded, tmp_path, photos):
    """A listing that cannot be drawn is named, and the others are saved."""
    (photos / "2.jpg").write_text("not a picture")
    (tmp_path / "shop.csv").write_text("sku,title,image\na,Mug,photos/1.jpg\nb,Cap,photos/2.jpg\n")
    report = embedded.json("batch", "run", "shop.csv", "--preview", *TINY_FLAGS, expect=1)
    assert states(report) == ["pending", "failed"]
    with Image.open(tmp_path / "previews" / "a.preview.jpg") as sheet:
        assert len(sheet.getcolors(1 << 24)) > 1000
    assert embedded.json("jobs", "list")["items"] == []
