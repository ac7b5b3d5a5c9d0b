"""How well and how fast the models tag clips made from the corpus, whose labels are model-labelled.

    python -m benchmarks.tagging accuracy [--results FILE] [--stop-after SECONDS]
    python -m benchmarks.tagging speed

`--results` keeps each clip's findings, so that a run that was stopped goes on where it was.
"""

import argparse
import csv
import json
import os
import re
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from cutline.media.tagging.records import ANALYSES
from cutline.media.tagging.settings import TaggingSettings
from cutline.media.tagging.tasks import analyse
from cutline.media.video.frames import frames
from tests.support.clips import AUDIO_RATE, make_clip
from tests.support.tagging import captioned, spoken

CRFS = (23, 38, 48)
TOP_THREE_TARGET, WORDS_TARGET = 0.90, 0.95

# They name no object, so that the label model cannot read the answer.
HEADLINES = (
    "Guaranteed delivery\nbefore Friday",
    "Now only $68.95",
    "Save 25% this weekend",
    "Members earn\ndouble points",
    "Limited edition",
    "Pay in three\neasy instalments",
    "New season arrivals",
)
SMALL_PRINT = (
    "Capital at risk. Terms and conditions apply.",
    "Representative 19.9% APR variable",
    "Offer ends 31 January, while stocks last",
    "Subject to status and credit approval",
    "Returns accepted within 30 days",
)

# The shipped labels that are right for each of the corpus's objects, where that is not its own name.
SHIPPED_NAMES = {
    "armchair": ("armchair", "chair"),
    "bag": ("handbag", "tote bag", "duffel bag"),
    "bell pepper": ("vegetables",),
    "boot": ("boots",),
    "boxing gloves": ("gloves",),
    "hard drive": ("storage drive", "computer component"),
    "shoe": ("sneakers",),
    "shoes": ("sneakers",),
    "strap": ("belt", "fitness equipment"),
    "stuffed toy": ("stuffed toy", "toy"),
    "tulips": ("flowers", "potted plant"),
    "water bottle": ("bottle",),
}
SAME_OBJECT = ({"shoe", "shoes", "sneakers"},)


def photos():
    corpus = Path(os.environ["CUTLINE_TEST_CORPUS"])
    with (corpus / "labels.csv").open() as file:
        return [(corpus / row["file"], row["object"]) for row in csv.DictReader(file) if row["object"]]


def slide(photo, index, size):
    """A function from seconds to the slowly zooming photo, under a headline and above small print."""
    source = ImageOps.exif_transpose(Image.open(photo)).convert("RGBA")
    flat = Image.alpha_composite(Image.new("RGBA", source.size, "white"), source).convert("RGB")
    still = np.asarray(ImageOps.pad(flat, size, color=(70, 80, 96)))
    headline, small = HEADLINES[index % len(HEADLINES)], SMALL_PRINT[index % len(SMALL_PRINT)]

    def picture(second):
        zoom = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), 0, 1 + 0.04 * second)
        pixels = captioned(cv2.warpAffine(still, zoom, size), headline, at=(0.5, 0.2), size=size[0] // 14)
        return captioned(pixels, small, at=(0.5, 0.72), size=size[0] // 36)

    return picture, headline, small


def words(text):
    return re.findall(r"\w+(?:\.\d+)?", text.lower())


def tag_one(photo, index, crf, objects, folder):
    picture, headline, small = slide(photo, index, (720, 1280))
    clip = make_clip(folder / "clip.mp4", seconds=0.75, fps=12, size=(720, 1280), picture=picture, crf=crf)

    def found(source, vocabulary=None):
        findings = analyse(source, clip, TaggingSettings(vocabulary=vocabulary), name=photo.name).found
        return [finding.text for finding in sorted(findings, key=lambda finding: -finding.confidence)]

    return {
        "shipped": found("label"),
        "own": found("label", objects),
        "read": words(" ".join(found("text"))),
        "headline": words(headline),
        "small": words(small),
    }


def accuracy(results_path, stop_after, folder):
    cases = photos()
    objects = folder / "objects.txt"
    objects.write_text("\n".join(sorted({name for _, name in cases})))
    results = json.loads(results_path.read_text()) if results_path.exists() else {}
    deadline = time.monotonic() + stop_after
    for crf in CRFS:
        for index, (photo, _) in enumerate(cases):
            if f"{crf} {index}" not in results:
                if time.monotonic() > deadline:
                    print(f"Stopped after {len(results)} of {len(CRFS) * len(cases)} clips; run it again.")
                    return
                results[f"{crf} {index}"] = tag_one(photo, index, crf, objects, folder)
                results_path.write_text(json.dumps(results))
    for crf in CRFS:
        report(crf, [(name, results[f"{crf} {index}"]) for index, (_, name) in enumerate(cases)])


def report(crf, rows):
    print(f"CRF {crf}, {len(rows)} clips")
    right_names = {
        "shipped": lambda name: set(SHIPPED_NAMES.get(name, (name,))),
        "own": lambda name: next((same for same in SAME_OBJECT if name in same), {name}),
    }
    for vocabulary, right in right_names.items():
        top = np.mean([bool(right(name) & set(row[vocabulary][:3])) for name, row in rows])
        precision = np.mean([label in right(name) for name, row in rows for label in row[vocabulary]])
        print(
            f"  {vocabulary:>8} vocabulary: in the top three {top:.1%} (target {TOP_THREE_TARGET:.0%}),"
            f" precision {precision:.1%}"
        )
    seen = {
        kind: [word in row["read"] for _, row in rows for word in row[kind]] for kind in ("headline", "small")
    }
    print(
        f"  words found: {np.mean(seen['headline'] + seen['small']):.1%} (target {WORDS_TARGET:.0%});"
        f" headlines {np.mean(seen['headline']):.1%}, small print {np.mean(seen['small']):.1%}"
    )


def speed(folder):
    """CPU seconds on one thread, for a new zooming photo every 3 s and constant talk."""
    size = (1080, 1920)
    slides = [slide(photo, index, size)[0] for index, (photo, _) in enumerate(photos()[:6])]
    voice = spoken(
        "Open your account today. Your capital is at risk, and terms and conditions apply.", folder
    )
    for seconds in (2, 6, 18):
        clip = make_clip(
            folder / "clip.mp4",
            seconds=seconds,
            size=size,
            picture=lambda second: slides[int(second // 3)](second % 3),
            audio=np.resize(voice, seconds * AUDIO_RATE),
        )
        spent = {source: cpu(analyse, source, clip, TaggingSettings(), name="clip") for source in ANALYSES}
        decoding = cpu(list, (frame.start for frame in frames(clip, name="clip")))
        parts = ", ".join(f"{source} {value:.1f} s" for source, value in spent.items())
        total = sum(spent.values())
        ratio = "with loading the models" if seconds == 2 else f"{total / seconds:.1f}x its length"
        print(f"{seconds:>3} s clip: {total:.1f} s, {ratio} ({parts}; decoding alone {decoding:.1f} s)")


def cpu(function, *arguments, **options):
    started = time.process_time()
    function(*arguments, **options)
    return time.process_time() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=("accuracy", "speed"))
    parser.add_argument("--results", type=Path)
    parser.add_argument("--stop-after", type=float, default=float("inf"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if options.measure == "speed":
            speed(folder)
        else:
            accuracy(options.results or folder / "results.json", options.stop_after, folder)


if __name__ == "__main__":
    main()
