"""Which sound the speech analysis listens to. A stand-in for the models names the pitch that it hears."""

import numpy as np
import pytest

from cutline.media.tagging import tasks
from cutline.media.tagging.records import Findings, finding
from cutline.media.tagging.settings import TaggingSettings
from cutline.media.video.probe import probe
from cutline.media.video.sound import SAMPLE_RATE
from tests.support.clips import make_clip, tone
from tests.support.sound import with_tracks


@pytest.fixture
def listen(monkeypatch):
    def hear(track, settings, checkpoint):
        hertz = np.abs(np.fft.rfft(track)).argmax() * SAMPLE_RATE / len(track)
        said = finding(f"{round(hertz, -2):.0f}", confidence=1, start=0, end=len(track) / SAMPLE_RATE)
        return Findings(source="speech", model="ear@1", found=[said])

    monkeypatch.setattr(tasks, "hear", hear)
    monkeypatch.setattr(tasks.speech, "detector_version", lambda: "detector@1")
    return lambda clip: tasks.analyse("speech", clip, TaggingSettings(), name=clip.name)


def texts(findings):
    return [one.text for one in findings.found]


@pytest.mark.parametrize("name", ["a.mov", "a.mkv"])
def test_every_track_is_heard(listen, tmp_path, name):
    """Whether a player mixes them or offers a choice. One that repeats another adds nothing."""
    findings = listen(with_tracks(tmp_path / name, 300, 1500, 300))

    assert (texts(findings), findings.model, findings.left_out) == (["300", "1500"], "ear@1", None)


def test_sound_that_outlasts_the_picture_is_heard(listen, tmp_path):
    """A player holds the last frame and plays on."""
    [said] = listen(make_clip(tmp_path / "a.mp4", seconds=1, audio=tone(3))).found

    assert said.end == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize(("pitches", "heard"), [((300,), []), ((300, 1500), ["1500"])])
def test_a_track_that_cannot_be_decoded_is_named(listen, tmp_path, pitches, heard):
    """Its clip does not pass for a silent one, and the other tracks are still heard."""
    clip = with_tracks(tmp_path / "a.mp4", *pitches)
    clip.write_bytes(clip.read_bytes().replace(b"mp4a", b"apac", 1).replace(b"esds", b"dapa", 1))

    findings = listen(clip)

    assert probe(clip, name=clip.name).has_audio
    assert texts(findings) == heard
    assert findings.left_out == "sound track 1 is in a codec that cannot be decoded"


def test_what_is_past_a_limit_is_named(listen, tmp_path, monkeypatch):
    """Too many tracks, and sound that is too long under a short picture."""
    monkeypatch.setattr(tasks, "MAX_HEARD_TRACKS", 1)
    assert (
        listen(with_tracks(tmp_path / "a.mov", 300, 1500)).left_out
        == "only 1 of its 2 sound tracks were heard"
    )

    monkeypatch.setattr(tasks, "MAX_TAGGED_SECONDS", 1)
    assert listen(make_clip(tmp_path / "a.mp4", audio=tone(3))).left_out == "sound track 1 lasts over 1 s"
