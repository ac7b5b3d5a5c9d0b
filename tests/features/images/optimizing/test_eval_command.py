import json
import re

import pytest

from tests.support.imaging import logo, photo, save, size_chart

EVAL = ("eval", "set", "--formats", "jpeg,webp", "--baseline", "baseline.json")


@pytest.fixture
def baseline(tmp_path, images):
    save(tmp_path / "set/photos/shoe.png", photo())
    save(tmp_path / "set/mark.png", logo())
    assert images(*EVAL, "--promote").code == 0
    return tmp_path / "baseline.json"


def test_the_same_policy_has_no_regression(images, baseline):
    """Encoding is repeatable."""
    done = images(*EVAL, "--json")
    assert (done.code, done.json["regressions"]) == (0, [])
    assert {name: summary["pass_rate"] for name, summary in done.json["classes"].items()} == {
        "photo": 1,
        "logo": 1,
    }


@pytest.mark.parametrize(
    ("setting", "rule"),
    [
        ("gates.photo.score = 88", "max_byte_growth"),
        ("gates.photo.score = 74", "max_score_drop"),
        ("max_bytes = 3000", "pass_rate"),
    ],
)
def test_a_worse_policy_is_not_promoted(tmp_path, images, baseline, setting, rule):
    """The broken rule is named, and the baseline stays."""
    before = baseline.read_bytes()
    (tmp_path / "cutline.toml").write_text(f"[images]\n{setting}\n")
    done = images(*EVAL, "--promote", "--json")
    assert (done.code, done.json["promoted"]) == (1, False)
    assert {regression["rule"] for regression in done.json["regressions"]} == {rule}
    assert baseline.read_bytes() == before


def test_one_pictures_worst_tile_is_held_to_the_baselines_floor(tmp_path, images, baseline):
    """A class's mean could hide it."""
    (tmp_path / "cutline.toml").write_text("[images]\ngates.photo = { score = 50, worst_tile = 50 }\n")
    assert "photos/shoe.png: its worst tile scores" in images(*EVAL).err


def test_the_baselines_own_rules_decide_and_are_handed_on(tmp_path, images, baseline):
    """The file may have been through a Windows editor."""
    stored = json.loads(baseline.read_text())
    stored["rules"]["max_byte_growth"] = 3
    baseline.write_text(json.dumps(stored, indent=1), "utf-8-sig", newline="\r\n")
    (tmp_path / "cutline.toml").write_text("[images]\ngates.photo.score = 84\n")
    done = images(*EVAL, "--promote", "--json")
    promoted = json.loads(baseline.read_text())
    assert (done.code, promoted["rules"]["max_byte_growth"]) == (0, 3)
    assert (
        promoted["evaluation"]["policy_version"]
        == done.json["policy_version"]
        != done.json["baseline_version"]
    )


def test_other_pictures_or_sizes_are_not_compared(tmp_path, images, baseline):
    """Each difference is named."""
    assert "--max-side 1280, not 99" in images(*EVAL, "--max-side", 99).err
    save(tmp_path / "set/photos/shoe.png", photo(seed=2))
    (tmp_path / "set/mark.png").rename(tmp_path / "set/other.png")
    done = images(*EVAL)
    assert done.code == 2
    assert "mark.png is missing, other.png is new, photos/shoe.png is changed" in done.err


def test_a_missing_or_broken_baseline_is_no_pass(tmp_path, images):
    """A mistyped name in CI must not wave a policy through."""
    save(tmp_path / "set/mark.png", logo())
    assert images(*EVAL).code == 2
    (tmp_path / "baseline.json").write_text("{")
    assert images(*EVAL, "--promote").code == 2
    assert (tmp_path / "baseline.json").read_text() == "{"


def test_report_stands_alone_and_keeps_names_as_text(tmp_path, images):
    """Each class has its plot and crops, and failures are shown."""
    save(tmp_path / "set/<img src=x onerror=alert(1)>.png", photo())
    save(tmp_path / "set/chart.png", size_chart())
    (tmp_path / "set/empty.jpg").touch()
    assert images("eval", "set", "--report", "report.html").code == 0
    page = (tmp_path / "report.html").read_text()
    assert "<img src=x" not in page
    assert "&lt;img src=x" in page
    assert "empty.jpg is empty" in page
    assert page.count("<svg") == 2
    assert len(re.findall(r'points="\d', page)) >= 6
    assert re.findall(r'(?:src|href)="([^#][^;]*)', page) == ["data:image/webp"] * 4
