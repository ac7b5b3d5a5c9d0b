"""The product's box through a whole job: found, cached, recorded and kept in frame."""

import av
import numpy as np
import pytest
import sqlalchemy as sa

from cutline.features.images.tables.assets import assets
from tests.support.installation import TINY
from tests.support.subject import grass, ground, needs_model, with_product
from tests.support.web import Reply, WebServer

SIZE = (640, 360)
ASIDE = (0.05, 0.2, 0.22, 0.8)  # A centre crop for a tall frame holds none of it.


@pytest.fixture
def studio(tmp_path):
    with_product(ground(SIZE, (255, 255, 255)), ASIDE).save(tmp_path / "studio.png")
    return tmp_path / "studio.png"


@pytest.fixture
def outdoors(tmp_path):
    with_product(grass(SIZE), ASIDE).save(tmp_path / "outdoors.jpg")
    return tmp_path / "outdoors.jpg"


def render(cutline, sources, folder, template="fullscreen", **fields):
    """The job, its assets, and the red pixels of each frame."""
    job = cutline.wait(cutline.submit(sources, template=template, **TINY | fields))
    cutline.download(job, folder / "video.mp4")
    with av.open(folder / "video.mp4") as video:
        frames = [frame.to_ndarray(format="rgb24").astype(int) for frame in video.decode(video=0)]
    return job, cutline.manifest(job).assets, [frame[..., 0] - frame[..., 1] > 100 for frame in frames]


def is_whole(red):
    return red.mean() > 0.05 and not (red[[0, -1]].any() or red[:, [0, -1]].any())


def test_fullscreen_keeps_a_product_that_stands_aside(installation, studio, tmp_path):
    """It is whole in every frame, and the manifest has its box in shares of the source, cached or not."""
    with installation.client() as cutline:
        job, (first,), reds = render(cutline, studio, tmp_path)
        _, (second,), _ = render(cutline, studio, tmp_path)

    assert all(map(is_whole, reds))
    assert first.subject.box.edges == pytest.approx(ASIDE, abs=0.015)
    assert (first.subject.origin, first.cached) == ("background", False)
    assert (second.subject, second.cached) == (first.subject, True)
    assert "picture_cropped" not in [warning.code for warning in job.warnings]


def test_an_asset_cached_without_a_box_is_used_and_gains_one(installation, studio, tmp_path):
    """The first release cached none."""
    with installation.client() as cutline:
        _, (first,), _ = render(cutline, studio, tmp_path, "showcase")
        with installation.backend.database.write() as tx:
            selection = tx.scalar(sa.select(assets.c.selection))
            finding = selection.pop("finding")
            tx.execute(sa.update(assets).values(selection=selection))
        _, (second,), _ = render(cutline, studio, tmp_path, "showcase")

    assert (second.subject, second.cached) == (first.subject, True)
    with installation.backend.database.read() as tx:
        assert tx.scalar(sa.select(assets.c.selection))["finding"] == finding


def test_a_repeated_picture_is_shown_again_with_each_scenes_focus(embedded, outdoors, tmp_path):
    """The first scene looks at the product, and the second at the grass."""
    scenes = [{"focus": ASIDE}, {"focus": (0.7, 0.2, 0.9, 0.8)}]
    with embedded.client() as cutline:
        job, shown, reds = render(cutline, [outdoors, outdoors], tmp_path, scenes=scenes, seconds=4)

    assert [(asset.subject.origin, asset.subject.box.edges) for asset in shown] == [
        ("focus", scene["focus"]) for scene in scenes
    ]
    assert is_whole(reds[0])
    assert not np.any(reds[-1])
    assert job.warnings == []


@needs_model
def test_the_models_box_is_cached_only_while_the_model_is_on(embedded, outdoors, tmp_path):
    """With it on, a second job does not ask it again."""
    seen, results = [], []
    for model in ("facebook/dinov2-small", "facebook/dinov2-small", "off"):
        embedded.settings["framing"] = {"model": model}
        seen.clear()
        with embedded.client(observer=lambda sighting: seen.append(sighting.checkpoint)) as cutline:
            _, (asset,), reds = render(cutline, outdoors, tmp_path)
        results.append((asset.subject.origin, all(map(is_whole, reds)), "find_product" in seen))

    assert results == [("model", True, True), ("model", True, False), ("unknown", False, False)]


@needs_model
@pytest.mark.parametrize(("template", "warns"), [("story", True), ("showcase", False)])
def test_a_job_goes_on_without_a_model_that_cannot_be_had(embedded, outdoors, tmp_path, template, warns):
    """It says so, unless its template has no use for one."""
    embedded.settings["framing"] = {"model": str(tmp_path)}
    with embedded.client() as cutline:
        job, (asset,), _ = render(cutline, outdoors, tmp_path, template, seconds=5)

    assert (job.state, asset.subject.origin) == ("succeeded", "unknown")
    assert ("framing_model_unavailable" in [warning.code for warning in job.warnings]) == warns


def test_a_scenes_choices_stay_with_its_picture_when_a_batch_drops_another(embedded, studio, outdoors):
    """The third picture keeps the third scene's words and focus."""
    scenes = [{"text": "First"}, {"text": "Second", "focus": (0, 0, 1, 1)}, {"text": "Third", "focus": ASIDE}]
    with WebServer() as web, embedded.client() as cutline:
        first, third = (web.serve(f"/{path.name}", path.read_bytes()) for path in (studio, outdoors))
        feed = embedded.folder / "feed.csv"
        feed.write_text(
            f'id,title,images\na,A,"{first},{web.serve("/gone.jpg", Reply(status=404))},{third}"\n'
        )

        (item,) = cutline.batch(feed, scenes=scenes, template="fullscreen", **TINY | {"seconds": 6}).items

        last, drawn = cutline.manifest(item.job_id).assets[-1], cutline.storyboard(item.job_id).scenes
    assert (last.name, last.subject.box.edges) == (third, ASIDE)
    assert [text.text for text in drawn[-1].texts if text.role == "feature"] == ["Third"]
