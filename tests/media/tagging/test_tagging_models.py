"""The real models on a few small clips. They are all in this file, so that each loads once."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageDraw

from cutline.base.errors import InvalidInput
from cutline.media.tagging.records import ANALYSES
from cutline.media.tagging.settings import TaggingSettings, installed
from cutline.media.tagging.tasks import analyse, describe
from tests.support.clips import AUDIO_RATE, make_clip
from tests.support.tagging import captioned, music, spoken

pytestmark = [
    pytest.mark.skipif(not all(map(installed, ANALYSES)), reason="the tagging extra is not installed"),
    pytest.mark.xdist_group("models"),
    pytest.mark.timeout(900),  # The first run downloads a gigabyte.
]
needs_voice = pytest.mark.skipif(not shutil.which("espeak-ng"), reason="espeak-ng is not installed")

LABELS = ("pie chart", "chessboard", "dog")


def pie_chart():
    image = Image.new("RGB", (320, 320), "white")
    for start, end, colour in [(0, 140, "royalblue"), (140, 250, "orange"), (250, 360, "seagreen")]:
        ImageDraw.Draw(image).pieslice((30, 30, 290, 290), start, end, colour, "white", 3)
    return np.asarray(image)


def chessboard():
    squares = np.indices((8, 8)).sum(axis=0) % 2
    return np.array([(240, 217, 181), (140, 90, 50)], np.uint8)[squares].repeat(40, 0).repeat(40, 1)


def run(source, clip, labels=(), **settings):
    return analyse(source, clip, TaggingSettings(**settings), name=clip.name, labels=labels)


def test_labels_come_from_a_replaced_vocabulary(tmp_path):
    """Each scene gets its label and span, the absent label none, and the embeddings are kept."""
    (tmp_path / "ours.txt").write_text("\n".join(LABELS))
    pictures = [pie_chart(), chessboard()]
    clip = make_clip(tmp_path / "a.mp4", seconds=4, size=(320, 320), picture=lambda t: pictures[t >= 2])

    findings = run("label", clip, vocabulary=tmp_path / "ours.txt", cache=tmp_path)

    assert [(f.text, f.start, f.end) for f in findings.found] == [("pie chart", 0, 2), ("chessboard", 2, 4)]
    assert findings.model.startswith("google/siglip-base-patch16-224@")
    assert len(list(tmp_path.glob("labels/*.npy"))) == len(LABELS)
    assert not run("label", clip, labels=["credit card"]).found


def test_a_description_fits_its_scene_and_no_other(tmp_path):
    """The embeddings that labelling keeps, in bytes, score against words that are no label."""
    pictures = [pie_chart(), chessboard()]
    clip = make_clip(tmp_path / "a.mp4", seconds=2, size=(320, 320), picture=lambda t: pictures[t >= 1])
    settings = TaggingSettings()
    scenes = (
        np.frombuffer(run("label", clip, ["dog"]).embeddings.vectors, np.int8).reshape(2, -1).astype(float)
    )

    def fitting(text):
        described = describe(text, settings)
        scores = scenes @ described.weights / np.linalg.norm(scenes, axis=1) + described.bias
        return (scores >= settings.min_meaning_score).tolist()

    assert fitting("a round diagram of market shares") == [True, False]
    assert fitting("a horse on a beach") == [False, False]
    with pytest.raises(InvalidInput, match="longer than the model can read"):
        describe("zq " * 60, settings)


def test_text_is_read_upright_and_across_lines(tmp_path):
    """A clip that is stored sideways gives its caption as one passage. The model says what it can read."""
    blank = np.full((320, 240, 3), 90, np.uint8)
    pictures = [np.rot90(blank), np.rot90(captioned(blank, "Capital at\nrisk $68.95"))]
    clip = make_clip(
        tmp_path / "a.mov", seconds=3, size=(320, 240), rotation=90, picture=lambda t: pictures[t >= 1]
    )

    findings = run("text", clip)

    assert [(f.text, f.start, f.end) for f in findings.found] == [("Capital at risk $68.95", 1, 3)]
    assert [letter for letter in "a€λ保のжضक보กש" if letter in findings.alphabet] == list("a€λ保の")


@needs_voice
def test_speech_has_its_moment(tmp_path):
    """Words after three seconds of music are found after those three seconds."""
    voice = np.concatenate([music(3), spoken("Your money is guaranteed by the government.", tmp_path)])
    clip = make_clip(tmp_path / "a.webm", seconds=len(voice) / AUDIO_RATE + 0.5, audio=voice)

    [sentence] = run("speech", clip).found

    assert "guaranteed" in sentence.text
    assert sentence.start == pytest.approx(3, abs=0.5)


@pytest.mark.parametrize(
    "audio",
    [np.zeros(4 * AUDIO_RATE), music(4), np.random.default_rng(0).normal(0, 0.1, 4 * AUDIO_RATE)],
    ids=["silence", "music", "noise"],
)
def test_no_speech_gives_no_words(tmp_path, audio):
    """Whisper is not asked, so it invents nothing."""
    assert not run("speech", make_clip(tmp_path / "a.mp4", seconds=4, audio=audio)).found


@pytest.mark.parametrize("source", ["label", "text"])
def test_a_folder_without_a_model_is_refused(tmp_path, source):
    """The error is permanent and names the folder."""
    clip = make_clip(tmp_path / "a.mp4")

    with pytest.raises(InvalidInput, match=tmp_path.name):
        run(source, clip, labels=LABELS, **{f"{source}_model": str(tmp_path)})


def test_no_library_reports_home(tmp_path):
    """Reporting is off before any model library loads, and reading text opens no connection."""
    script = """
import os, sys
from pathlib import Path

def watch(event, arguments):
    if event == "import" and arguments[0] in ("onnxruntime", "huggingface_hub"):
        assert os.environ["ORT_DISABLE_TELEMETRY"] == os.environ["HF_HUB_DISABLE_TELEMETRY"] == "1"
    if event in ("socket.connect", "socket.getaddrinfo"):
        os._exit(9)

sys.addaudithook(watch)
from cutline.media.tagging.tasks import TaggingSettings, analyse
analyse("text", Path(sys.argv[1]), TaggingSettings(), name="a")
"""
    plain = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    clip = make_clip(
        tmp_path / "a.mp4", size=(240, 96), picture=lambda _: captioned(pie_chart()[:96, :240], "Hi")
    )

    assert subprocess.run([sys.executable, "-c", script, clip], env=plain, check=False).returncode == 0


@needs_voice
def test_a_clip_is_added_tagged_and_found_from_the_command_line(embedded, tmp_path):
    """All three models run in the job's media process, and a search gives their moments."""
    embedded.settings["tagging"] = {"analyses": list(ANALYSES)}
    voice = spoken("Your money is guaranteed by the government.", tmp_path)
    picture = captioned(pie_chart(), "Guaranteed", at=(0.5, 0.9))
    clip = make_clip(tmp_path / "a.mp4", seconds=3, size=(320, 320), picture=lambda _: picture, audio=voice)

    [entry] = embedded.json("library", "add", clip, "--labels", ", ".join(LABELS), "--wait")["items"]
    results = embedded.json("search", "guaranteed", "--tag", "pie charts", "--missing", "capital at risk")

    assert entry["tags"][0]["text"] == "pie chart"
    assert {match["source"] for match in results["items"][0]["matches"]} == set(ANALYSES)
    assert results["not_analysed"] == 0
