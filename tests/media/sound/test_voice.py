"""The real voice, and the real speech model listening to it."""

import re

import pytest

from cutline.base.checkpoint import unchecked
from cutline.features.erasure.service.jobs import erase_job
from cutline.media.sound import speaking, voice
from cutline.media.sound.records import Sentence
from cutline.media.sound.settings import NarrationSettings, voice_installed
from cutline.media.tagging.settings import installed
from tests.support.installation import TINY
from tests.support.sound import heard, loudness, wav
from tests.support.tagging import music

pytestmark = [
    pytest.mark.skipif(not (voice_installed() and installed("speech")), reason="an extra is not installed"),
    pytest.mark.xdist_group("models"),
    pytest.mark.timeout(900),  # The first run downloads the models.
]
NAME = "en_US-ljspeech-medium"


def said(*texts):
    return [Sentence(written=text, spoken=text) for text in texts]


def test_whisper_hears_the_narrated_price_over_music(embedded, photos, tmp_path):
    """The captions hold it as it is written. Framed as a clip, the video gets captions from speech.

    They are written down once, whatever the price, and erased with the job.
    """
    passed = []
    wav(tmp_path / "tune.wav", music(3))
    (tmp_path / "kit.toml").write_text('music = "tune.wav"')
    words = {"title": "mug", "price": "24.90", "currency": "EUR", "preset": TINY["preset"]}
    with embedded.client(observer=lambda sighting: passed.append(sighting.checkpoint)) as client:
        spoken = {"narration": "This {title} costs {price}.", "brand": tmp_path / "kit.toml", "seconds": 5}
        first = client.wait(client.submit(photos / "1.jpg", **spoken, **words))
        client.download(first, tmp_path / "a.mp4")
        assert client.captions(first).endswith("\nThis mug costs €24.90.\n")
        level, peak = loudness(tmp_path / "a.mp4")
        assert (level, peak < -1) == (pytest.approx(-16, abs=0.5), True)

        job = client.wait(client.submit(first, template="frame", captions="speech", preset=TINY["preset"]))
        cues = client.storyboard(job).captions
        assert "transcribe" in passed
        passed.clear()
        again = client.wait(client.submit(first, template="frame", captions="speech", **words))
        assert (client.captions(again), "transcribe" in passed) == (client.captions(job), False)
        assert any("transcript" in key for key in embedded.stored_keys("default/cache"))
        erase_job(client.backend, client.caller, again.id)
        assert not any("transcript" in key for key in embedded.stored_keys("default/cache"))
    assert re.search(r"costs €?24( euros? |\.)90", " ".join(cue.text for cue in cues), re.IGNORECASE)
    assert "captions_from_speech" in [warning.code for warning in job.warnings]


def test_spoken_lines_are_cached_until_their_job_is_erased(embedded, photos, tmp_path):
    """Only the line that changed is spoken again, and a damaged one."""
    passed = []

    def render(client, second):
        passed.clear()
        scenes = [{"image": photos / "1.jpg", "narration": line} for line in ("Hello.", second)]
        job = client.wait(client.submit(scenes=scenes, preset="tiny", seconds=5))
        return job, passed.count("speak"), heard(client.download(job, tmp_path / "a.mp4"))

    def cached():
        return [key for key in embedded.stored_keys("default/cache") if key.endswith(".wav")]

    with embedded.client(observer=lambda sighting: passed.append(sighting.checkpoint)) as client:
        (first, cold, sound), (again, warm, same) = render(client, "Shop now."), render(client, "Shop now.")
        assert (cold, warm, (sound == same).all()) == (3, 0, True)
        assert client.captions(again) == client.captions(first)
        client.backend.storage.put(cached()[0], b"damaged")
        assert [render(client, line)[1] for line in ("Shop now.", "Buy it.")] == [2, 2]
        assert len(cached()) == 3
        erase_job(client.backend, client.caller, again.id)
    assert not cached()


def test_a_voice_from_a_folder_repeats_itself_and_stops_at_a_cancel(tmp_path):
    """The same line gives the same samples, and nothing is said after the checkpoint that raised."""
    for file in voice._from_hub(NAME, NarrationSettings().repository):
        (tmp_path / file.name.replace(NAME, "ours")).symlink_to(file)
    how = {"voice": "ours", "settings": NarrationSettings(voices=(), folder=tmp_path)}
    first = speaking.speak([said("Hello."), said("Shop now.")], tmp_path, checkpoint=unchecked, **how)
    samples, names = first[0].path.read_bytes(), []

    def checkpoint(name):
        names.append(name)
        if len(names) == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        speaking.speak(
            [said("Hello."), said("Shop now.", "Never said.")], tmp_path, checkpoint=checkpoint, **how
        )
    assert first[0].path.read_bytes() == samples
    assert speaking.recording(first[1].path).seconds <= first[1].seconds + 0.21
    assert names == ["speak"] * 4
