"""How long a warm server takes over a preview, beside the whole video from the same request.

Needs the corpus. Run as `python -m benchmarks.previews`.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests.support.api import ended, new_job, served
from tests.support.installation import Installation

TARGET_SECONDS = 1
ROUNDS = 5
REQUEST = {
    "preset": "reels",
    "seconds": 12,
    "currency": "USD",
    "price": "49.90",
    "was_price": "69.90",
    "features": ["Machine washable", "Fits dogs up to 30 kg", "Two zipped pockets"],
    "brand": {"name": "Fjell", "call_to_action": "Shop now"},
}


def seconds_for(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def measure(client, listing, template):
    """Print one row, and return the slower median. Each round has another title, as while someone types."""
    photos = sorted(listing.glob("*.*"))[:8]
    images = [
        {"id": client.post("/v1/images", files={"file": one.read_bytes()}).json()["id"]} for one in photos
    ]
    request = REQUEST | {"images": images, "template": template}
    video = seconds_for(lambda: ended(client, new_job(client, **request)))

    def preview(title, query):
        body = request | {"title": title}
        return seconds_for(lambda: client.post(f"/v1/previews{query}", json=body).raise_for_status())

    first = preview("Trail pack", "")
    sheet, frame = (
        statistics.median(preview(f"Trail pack {turn}", query) for turn in range(ROUNDS))
        for query in ("", "?at=6")
    )
    figures = f"{first:>6.2f} {sheet:>6.2f} {frame:>6.2f} {video:>6.2f} {sheet / video:>12.2f}"
    print(f"{listing.name:<20} {len(photos):>6} {template:<9} {figures}", flush=True)
    return max(sheet, frame)


def main():
    listings = sorted(Path(os.environ["CUTLINE_TEST_CORPUS"], "listings").glob("*/"))
    with (
        tempfile.TemporaryDirectory() as folder,
        Installation(Path(folder), delivery={"precompute_slots": 0}) as installation,
        served(installation) as api,
    ):
        print(f"{'Listing':<20} Photos {'Template':<9}  First  Sheet  Frame  Video  Sheet/video")
        slowest = max(measure(api.admin, one, name) for one in listings for name in ("showcase", "story"))
    sys.exit(slowest > TARGET_SECONDS)


if __name__ == "__main__":
    main()
