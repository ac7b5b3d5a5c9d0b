"""Videos over HTTP, from a folder and from S3."""

import random

import pytest

from cutline.core.jobs.budget import Usage
from cutline.core.jobs.record import KeptObject, Output, Progress, Purpose
from cutline.core.store.objects import keep
from tests.support.api import in_process, problem
from tests.support.factories import claim, create_job

SIZE = 700_000  # Several of the storage's chunks.
VIDEO = random.Random(1).randbytes(SIZE)


@pytest.fixture(params=["folder", "s3"])
def published(request, embedded):
    """A client, and the path of a job whose video is VIDEO."""
    if request.param == "s3":
        embedded.settings["storage_url"] = request.getfixturevalue("s3_url")
    backend = embedded.backend
    job = create_job(backend)
    kept = KeptObject(key=f"default/jobs/{job.id}/exe/video.mp4", purpose=Purpose.VIDEO, bytes=SIZE)
    backend.storage.put(kept.key, VIDEO)
    output = Output(sha256="0" * 64, bytes=SIZE, width=2, height=2, seconds=1)
    backend.leases.publish(claim(backend, job), Progress(usage=Usage()), output, lambda *at: keep(*at, kept))
    with in_process(embedded) as api:
        yield api.admin, f"/v1/jobs/{job.id}"


def test_a_video_is_served_in_ranges(published):
    """A range that cannot be read is ignored, and one that holds nothing is a 416."""
    client, job = published

    def get(wanted):
        return client.get(f"{job}/video", headers={"Range": wanted})

    for wanted, first, last in [
        ("0-0", 0, 0),
        ("0-", 0, SIZE - 1),
        ("1000-600000", 1000, 600_000),
        ("699990-9999999999999999999999", 699_990, SIZE - 1),
        ("-100", SIZE - 100, SIZE - 1),
        ("-800000", 0, SIZE - 1),
    ]:
        part = get(f"bytes={wanted}")
        assert (part.status_code, part.headers["Content-Range"]) == (206, f"bytes {first}-{last}/{SIZE}")
        assert part.content == VIDEO[first : last + 1]
    for ignored in ("bytes=5-1", "bytes=0-1,5-6", "bytes=-", "frames=0-1"):
        whole = get(ignored)
        assert (whole.status_code, whole.content) == (200, VIDEO)
    for empty in (f"bytes={SIZE}-", f"bytes={SIZE}-{SIZE + 1}", "bytes=-0"):
        refused = get(empty)
        problem(refused, 416)
        assert refused.headers["Content-Range"] == f"bytes */{SIZE}"


def test_a_copy_is_revalidated_and_a_download_resumed(published):
    """After an erasure, not even a matching ETag is confirmed."""
    client, job = published
    video = f"{job}/video"
    head = client.head(video, headers={"Range": "bytes=0-1"})
    etag = head.headers["ETag"]
    described = [head.headers[name] for name in ("Content-Length", "Content-Type", "Accept-Ranges")]
    assert (head.status_code, described, head.content) == (200, [str(SIZE), "video/mp4", "bytes"], b"")

    assert client.get(video, headers={"If-None-Match": f'"other", W/{etag}'}).status_code == 304
    assert client.get(video, headers={"Range": "bytes=9-", "If-Range": etag}).content == VIDEO[9:]
    for stale in ('"other"', f"W/{etag}", "Wed, 21 Oct 2015 07:28:00 GMT"):
        assert client.get(video, headers={"Range": "bytes=9-", "If-Range": stale}).content == VIDEO
    client.post(f"{job}/erase")
    problem(client.get(video, headers={"If-None-Match": etag}), 404, "output_removed")
