"""Recorded narration and caption files, from the request to the library."""

import pytest

from cutline import InvalidInput
from cutline.core.chores.retention import prune
from cutline.core.service.jobs import Cancellation
from cutline.features.batches.service.control import cancel_batch
from cutline.features.batches.service.erasure import erase_batch
from cutline.features.erasure.service.jobs import erase_job
from cutline.features.promo.service import narration
from cutline.features.promo.service.brand_files import store_brand_file
from tests.support.api import in_process, post_job, problem
from tests.support.batches import Shop, mugs
from tests.support.factories import StubClock
from tests.support.sound import heard, onsets, sine, wav

SRT = "1\r\n00:00:00,500 --> 00:00:01,500\r\nCrème & <i>café</i>\r\n"
WEBVTT = "WEBVTT\n\n00:00:00.500 --> 00:00:01.500\nCrème &amp; café\n"


def test_a_recording_sets_the_length_and_its_captions_are_served_found_and_erased(api, photos, tmp_path):
    """Silence at its end needs no video. The file stays for as long as any job that names it."""
    recording = wav(tmp_path / "voice.wav", sine(20, 500, during=[(0.5, 1.5), (12, 12.8)]))
    (tmp_path / "a.srt").write_text(SRT, encoding="cp1252", newline="")
    fields = {"preset": "tiny", "narration_file": recording, "captions": tmp_path / "a.srt"}
    with api.installation.client() as client:
        job = client.wait(client.submit(photos / "1.jpg", **fields))
        short = client.wait(client.submit(photos / "1.jpg", seconds=5, **fields))
        assert onsets(heard(client.download(job, tmp_path / "a.mp4"))) == pytest.approx([0.5, 12], abs=0.005)
        assert client.storyboard(job).seconds == 13
        assert len(client.search("crème café").items) == 1
    assert short.error.code == "narration_too_long"
    assert "needs a video of 13 seconds, got 5" in short.error.message

    served = api.client("viewer").get(f"/v1/jobs/{job.id}/captions")
    assert (served.headers["Content-Type"], served.text) == ("text/vtt; charset=utf-8", WEBVTT)
    problem(api.client(tenant="other").get(f"/v1/jobs/{job.id}/captions"), 404)
    problem(api.admin.get(f"/v1/jobs/{short.id}/captions"), 404, "no_captions")

    for erased, left in ((job, 1), (short, 0)):
        erase_job(api.installation.backend, api.installation.caller, erased.id)
        assert len(api.installation.stored_keys("default/brand")) == left
    problem(api.admin.get(f"/v1/jobs/{job.id}/captions"), 404, "no_captions")


def test_a_recording_is_pruned_with_the_last_job_that_names_it(installation, photos, tmp_path):
    """Once that job is gone, no erasure of a job could reach it."""
    fields = {"preset": "tiny", "narration_file": wav(tmp_path / "a.wav", sine(1, 500)), "queue": True}
    installation.settings["retention"] = {"audit_days": 1}
    (clock := StubClock()).advance(days=2)
    with installation.client() as client:
        for job, left in zip([client.submit(photos, **fields) for _ in range(2)], (1, 0), strict=True):
            client.cancel(job, reason="not_needed")
            removed = prune(installation.open_backend(clock=clock))
            assert (removed["jobs"], len(installation.stored_keys("default/brand"))) == (1, left)
            assert removed["recordings"] == 1 - left


def test_a_recording_goes_with_the_last_batch_that_names_it(installation, tmp_path):
    """By erasure or retention, also if the batch made no job."""
    installation.settings["retention"] = {"audit_days": 1}
    shop = Shop(installation.backend)
    files = [shop.call(store_brand_file, wav(tmp_path / "a.wav", sine(1, pitch))) for pitch in (400, 500)]
    erased, pruned = (shop.create(mugs(1), narration_file=file_id) for file_id in files)

    shop.call(erase_batch, erased)
    assert installation.stored_keys("default/brand") == [f"default/brand/{files[1]}"]
    shop.call(cancel_batch, pruned, Cancellation(reason="not_needed"))
    (clock := StubClock()).advance(days=2)
    prune(installation.open_backend(clock=clock))
    assert not installation.stored_keys("default/brand")


def test_a_preview_has_the_narrated_length_and_the_captions(embedded_api, photos, tmp_path):
    """The recording is uploaded like a brand's music."""
    client, recording = embedded_api.admin, wav(tmp_path / "voice.wav", sine(14, 500))
    image = client.post("/v1/images", files={"file": (photos / "1.jpg").read_bytes()}).json()["id"]
    file_id = client.post("/v1/brand-files", files={"file": recording.read_bytes()}).json()["id"]
    request = {"images": [{"id": image}], "preset": "tiny", "narration_file": file_id, "captions": SRT}
    storyboard = client.post("/v1/previews?format=json", json=request).json()["storyboard"]
    assert (storyboard["seconds"], storyboard["captions"][0]["text"]) == (14, "Crème & café")


def test_captions_wait_for_the_video_s_approval(embedded, photos, tmp_path):
    """Its maker can print them meanwhile. The file is UTF-16, as Notepad's "Unicode" is."""
    embedded.settings["review"] = {"tenants": ["default"]}
    (tmp_path / "a.srt").write_text(SRT, encoding="utf-16", newline="")
    job = embedded.json("render", photos / "1.jpg", "--preset", "tiny", "--seconds", 2, "--captions", "a.srt")
    assert embedded.run("jobs", "captions", job["id"]).stdout == WEBVTT
    with in_process(embedded) as api:
        problem(api.client("viewer").get(f"/v1/jobs/{job['id']}/captions"), 404, "video_pending")


def test_what_can_never_be_spoken_or_shown_is_refused_at_once(embedded_api, monkeypatch):
    """Over HTTP, no field can name a file or a download."""
    client = embedded_api.admin
    monkeypatch.setattr(narration, "voice_installed", lambda: True)
    for fields, code in [
        ({"narration": "Hallo", "locale": "de_DE"}, "no_voice"),
        ({"narration": "Hi", "voice": "en_US-lessac-medium"}, "unknown_voice"),
        ({"narration": "Hi", "voice": "../voice"}, None),
        ({"narration": "Only {prize}"}, "unknown_placeholder"),
        ({"narration": "{title}. " * 100, "title": "Mug " * 100}, "narration_too_long"),
        ({"narration": "Hi", "scenes": [{"narration": "Look"}]}, "invalid_narration"),
        ({"narration_file": "0" * 64}, "unknown_brand_file"),
        ({"captions": "captions.srt"}, "invalid_captions"),
    ]:
        problem(post_job(client, **fields), 422, code)
    monkeypatch.setattr(narration, "voice_installed", lambda: False)
    refusal = problem(post_job(client, narration="Hi"), 422, "extra_not_installed")
    assert "cutline[voice]" in refusal["detail"]


def test_a_caption_file_in_another_code_page_is_refused(embedded, photos, tmp_path):
    """Read as Western European, it would be shown as nonsense."""
    (tmp_path / "a.srt").write_text(SRT.replace("Crème & <i>café</i>", "Только сегодня"), encoding="cp1251")
    with embedded.client() as client, pytest.raises(InvalidInput, match="save it as UTF-8"):
        client.submit(photos / "1.jpg", captions=tmp_path / "a.srt")
