"""Run with `python -m benchmarks.images [PART...] [--cache DIR]`. Times are CPU time on one core."""

import argparse
from pathlib import Path

import cv2

from benchmarks.images import exhaustive, sizes, speed

PARTS = {"sizes": sizes.report, "search": exhaustive.report, "speed": speed.report}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
parser.add_argument("--cache", type=Path, help="keep each picture's figures here, to resume a stopped run")
arguments = parser.parse_args()
if unknown := set(arguments.parts) - PARTS.keys():
    parser.error(f"no such part: {', '.join(unknown)}")
cv2.setNumThreads(1)
for part in arguments.parts or PARTS:
    PARTS[part](arguments.cache)
