"""The real model, and what happens when it cannot be had."""

import socket
from contextlib import closing, contextmanager

import numpy as np
import pytest
from PIL import Image

from cutline.base.checkpoint import unchecked
from cutline.base.fit import Fit
from cutline.media.imaging.policy import ImagePolicy
from cutline.media.imaging.records import NormalizeItem
from cutline.media.processes.pool import MediaPool
from cutline.media.processes.process import Supervision
from cutline.media.subject.loading import WEIGHTS, find_weights, load_model
from cutline.media.subject.records import Finding, Region, Search, Subject
from cutline.media.subject.settings import DEFAULT_MODEL, FramingSettings
from cutline.media.subject.tasks import find_all, frame_all
from tests.support.subject import grass, ground, margins, needs_model, with_product

pytestmark = [needs_model, pytest.mark.xdist_group("models")]

BOX = (0.55, 0.2, 0.8, 0.75)
PATIENT = FramingSettings(download_seconds=280)


class Stopped(BaseException):
    pass


def stop_at_the_model(name, **_):
    if name == "find_product":
        raise Stopped


def search_of(path, picture, **options):
    picture.save(path)
    return Search(source=path, name=path.name, **options)


@pytest.fixture
def scene(tmp_path):
    return search_of(tmp_path / "scene.png", with_product(grass((384, 288)), BOX))


@contextmanager
def child_with_silent_hub(monkeypatch, folder):
    """A media child with an empty cache, whose hub takes connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as hub, closing(MediaPool(1)) as pool:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.getsockname()[1]}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "600")
        for name in ("HF_HUB_CACHE", "XDG_CACHE_HOME", "HOME"):
            monkeypatch.setenv(name, str(folder))
        yield pool


def test_the_model_agrees_with_transformers():
    """The same weights give the same attention and features as the reference does."""
    import torch
    from transformers import Dinov2Model

    pixels = np.asarray(with_product(grass((14 * 9, 14 * 7)), BOX))
    weights = find_weights(DEFAULT_MODEL, seconds=280, pause=lambda: None)
    sight = load_model(weights).look(pixels, 7, 9, lambda: None)

    reference = Dinov2Model.from_pretrained(DEFAULT_MODEL, attn_implementation="eager").requires_grad_(False)
    values = (pixels / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    wanted = reference(torch.tensor(values).float().permute(2, 0, 1)[None], output_attentions=True)
    features = torch.nn.functional.normalize(wanted.last_hidden_state[0, 1:]).numpy()
    assert (sight.features.reshape(63, -1) * features).sum(axis=1).min() > 0.999
    assert sight.attention.ravel() == pytest.approx(
        wanted.attentions[-1][0, :, 0, 1:].mean(0).numpy(), abs=1e-3
    )


def test_the_model_finds_a_product_on_grass_and_none_on_grass_alone(tmp_path, scene):
    """Its box is a little generous."""
    empty = search_of(tmp_path / "empty.png", grass((384, 288)))

    (found, nothing), fault = find_all([scene, empty], PATIENT, checkpoint=unchecked)

    assert (found.subject.origin, found.model, fault) == ("model", DEFAULT_MODEL, None)
    assert all(0 <= margin < 0.15 for margin in margins(found.subject.box.edges, BOX))
    assert nothing == Finding(subject=Subject(), model=DEFAULT_MODEL)


def test_the_model_keeps_the_head_of_someone_who_fills_the_height(tmp_path, corpus):
    """A head at the edge of a picture is not taken for its background."""
    with Image.open(corpus / "listings/white-jacket/01.jpg") as studio:
        person = studio.crop((200, 45, 1000, 1580)).resize((250, 480))
    with Image.open(corpus / "images/photo/sofa-room.jpg") as room:
        picture = room.resize((720, 480))
    picture.paste(person, (120, 0), person.convert("L").point(lambda level: 255 * (level < 251)))

    (found,), _ = find_all([search_of(tmp_path / "a.png", picture)], PATIENT, checkpoint=unchecked)

    assert min(margins(found.subject.box.edges, (120 / 720, 0, 370 / 720, 1))) > -0.02


def test_the_model_can_be_stopped(scene):
    """It passes a checkpoint before each of its twelve layers."""
    passed = []

    def stop_half_way(name, **_):
        passed.append(name)
        if passed.count("find_product") > 6:
            raise Stopped

    with pytest.raises(Stopped):
        find_all([scene], PATIENT, checkpoint=stop_half_way)


def test_the_model_is_not_loaded_unless_it_is_needed(tmp_path, scene):
    """A plain background or a focus is enough, so a wrong setting goes unnoticed."""
    plain = search_of(tmp_path / "plain.png", with_product(ground((384, 288), (255, 255, 255)), BOX))
    focused = Search(source=scene.source, name=scene.name, has_focus=True)

    assert find_all([plain, focused], FramingSettings(model=str(tmp_path)), checkpoint=unchecked)[1] is None


@pytest.mark.parametrize("weights", [None, b"", b"not weights", b"\x02\0\0\0\0\0\0\0{}", "no folder"])
def test_a_model_that_does_not_load_leaves_the_product_unknown(tmp_path, scene, weights):
    """The cause is given, and the finding does not hold once there is a model."""
    folder = tmp_path / "no" / "such" if weights == "no folder" else tmp_path
    if isinstance(weights, bytes):
        (folder / WEIGHTS).write_bytes(weights)

    (found,), fault = find_all([scene], FramingSettings(model=str(folder)), checkpoint=unchecked)

    assert ("neither a folder" if weights == "no folder" else "loads as DINOv2") in fault
    assert found.subject == Subject()
    assert not found.holds_for(str(folder))


def test_a_silent_hub_is_waited_for_only_once(monkeypatch, tmp_path, scene):
    """The next process does not wait at all."""
    faults = []
    for seconds in (0.2, 250):
        with child_with_silent_hub(monkeypatch, tmp_path) as pool:
            framing = FramingSettings(download_seconds=seconds)
            faults.append(pool.call(Supervision(), find_all, [scene], framing, checkpoint=unchecked)[1])

    assert faults[0] == "was not downloaded within 0.2 s"
    assert "is tried again within 10 minutes" in faults[1]


def test_the_wait_for_the_hub_can_be_stopped(monkeypatch, tmp_path, scene):
    """The child stops by itself: nothing here would kill it."""
    with child_with_silent_hub(monkeypatch, tmp_path) as pool, pytest.raises(Stopped):
        pool.call(Supervision(grace_seconds=None), find_all, [scene], PATIENT, checkpoint=stop_at_the_model)


def test_a_preview_remembers_a_picture_for_its_own_tenant(tmp_path, scene):
    """The second preview does not ask the model, and a focus wins over what was found."""
    item = NormalizeItem(source=scene.source, name=scene.name, destination=tmp_path / "pixels")
    arguments = ([item], Fit(width=90, height=160, crop=True), ImagePolicy(), PATIENT)
    first = frame_all(*arguments, tenant="a", checkpoint=unchecked)

    assert frame_all(*arguments, tenant="a", checkpoint=stop_at_the_model) == first
    ((_, focused),) = frame_all(*arguments, focus=[Region.of(0, 0, 0.2, 1)], checkpoint=stop_at_the_model)
    assert (focused.origin, focused.box.left) == ("focus", 0)
    with pytest.raises(Stopped):
        frame_all(*arguments, tenant="b", checkpoint=stop_at_the_model)
