import pytest
from pydantic import ValidationError

from cutline.media.imaging.policy import ContentClass, Gate, ImagePolicy


def test_one_gate_figure_can_be_set_alone():
    """The rest keep their class's defaults."""
    policy = ImagePolicy.model_validate({"gates": {"photo": {"score": 85}}})
    assert policy.gate(ContentClass.PHOTO) == Gate(score=85, worst_tile=70)
    assert policy.gate(ContentClass.TEXT) == Gate(score=80, worst_tile=80, legibility=70)


def test_every_field_changes_the_version():
    """A cache keyed by the version never serves another policy's file."""
    changes = {
        "gates": {"text": {"worst_tile": 81}},
        "formats": "jpeg",
        "max_bytes": 1000,
        "keep_transparency": False,
        "content_class": "logo",
        "effort": "fast",
    }
    assert changes.keys() == ImagePolicy.model_fields.keys()
    versions = {ImagePolicy().replace(**{name: value}).version for name, value in changes.items()}
    assert len(versions | {ImagePolicy().version}) == len(changes) + 1


def test_the_same_policy_spelled_otherwise_has_the_same_version():
    """Order, case, `jpg` and whole numbers make no difference."""
    typed = ImagePolicy.model_validate({"formats": "PNG, jpg,webp avif", "gates": {"photo": {"score": 80.0}}})
    assert typed.version == ImagePolicy().version


@pytest.mark.parametrize(
    "table",
    [
        {"formats": []},
        {"formats": "gif"},
        {"max_bytes": 0},
        {"gates": {"photo": {"score": 101}}},
        {"fromats": "png"},
    ],
)
def test_nonsense_is_refused(table):
    """A misspelt key too."""
    with pytest.raises(ValidationError):
        ImagePolicy.model_validate(table)


def test_rendering_keeps_the_gates_and_drops_the_delivery_rules():
    """A byte cap for the web must not fail a video, nor invalidate its cache."""
    gates = {"photo": {"score": 90}}
    web = ImagePolicy().replace(gates=gates, formats="avif", max_bytes=10, keep_transparency=False)
    assert web.for_rendering() == ImagePolicy().replace(gates=gates).for_rendering()
    assert web.for_rendering().gates == web.gates
    assert "avif" not in web.for_rendering().formats
