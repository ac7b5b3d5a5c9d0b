"""The labelled pictures, and a cache that lets a long measurement resume."""

import csv
import json
import os
from dataclasses import dataclass
from pathlib import Path

from cutline.base.fit import Fit
from cutline.media.imaging.normalize import normalize
from cutline.media.imaging.policy import ContentClass, ImagePolicy

FIT = Fit(width=1280, height=1280)


@dataclass(frozen=True, kw_only=True)
class Picture:
    name: str
    path: Path
    label: ContentClass

    def pixels(self):
        return normalize(self.path, name=self.name, fit=FIT)


def labelled(under=""):
    """The pictures in labels.csv whose path starts with *under*."""
    folder = os.environ.get("CUTLINE_TEST_CORPUS")
    if not folder:
        raise SystemExit("Set CUTLINE_TEST_CORPUS to the folder that holds labels.csv")
    with Path(folder, "labels.csv").open(newline="", encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["file"].startswith(under)]
    return [
        Picture(name=row["file"], path=Path(folder, row["file"]), label=ContentClass(row["content_class"]))
        for row in rows
    ]


def remembered(cache, picture, measure, *keys):
    """What *measure* gives for *picture*, from the folder *cache* if this policy version has been there."""
    if cache is None:
        return measure(picture)
    path = (
        cache / ImagePolicy().version / "-".join([measure.__name__, *map(str, keys)]) / f"{picture.name}.json"
    )
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(measure(picture)))
    return json.loads(path.read_text())


def show(name, figure, target=""):
    print(f"{name:<62}{figure:>12}   {target}")
