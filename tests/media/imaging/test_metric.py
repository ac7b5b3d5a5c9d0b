import numpy as np
import pytest
from ssimulacra2.ssimulacra2 import weights

from cutline.media.imaging import metric
from cutline.media.imaging.metric import Reference
from cutline.media.imaging.pixels import decode_output
from cutline.media.imaging.weights import WEIGHTS
from tests.support.imaging import cut_out, encode, oracle_score, photo, size_chart


@pytest.mark.parametrize("quality", [20, 75, 96])
@pytest.mark.parametrize("size", [(451, 333), (225, 224), (130, 65), (31, 40), (8, 8), (7, 300), (1, 1)])
def test_agrees_with_the_oracle(size, quality):
    """Odd, small and tiny pictures, lightly or badly damaged, score as the reference package says."""
    original = photo(*size)
    decoded = decode_output(encode(original, "JPEG", quality=quality))
    assert Reference(original).score(decoded).overall == pytest.approx(
        oracle_score(original, decoded), abs=0.2
    )


@pytest.mark.parametrize(
    "original", [size_chart(), cut_out(photo()), photo() // 12], ids=["text", "alpha", "dark"]
)
def test_agrees_with_the_oracle_on_hard_content(original):
    """Flat white, transparency and deep shadow are where rounding would show."""
    decoded = decode_output(encode(original, "WEBP", quality=70))
    assert Reference(original).score(decoded).overall == pytest.approx(
        oracle_score(original, decoded), abs=0.2
    )


def test_weights_are_the_published_ones():
    """Six figures of each of the 108."""
    assert np.ravel(WEIGHTS) == pytest.approx(weights, rel=1e-5)


def test_identical_pictures_score_100():
    """In every tile too."""
    score = Reference(photo()).score(photo())
    assert (score.overall, score.worst_tile) == (100, 100)


def test_worst_tile_finds_damage_that_the_whole_hides():
    """The tile is a full one even at the picture's far corner."""
    original = photo(900, 700)
    damaged = original.copy()
    damaged[-100:, -100:] = decode_output(encode(original[-100:, -100:], "JPEG", quality=60))
    score = Reference(original).score(damaged)
    assert score.worst_tile < score.overall - 5
    assert score.worst_box == (672, 448, 900, 700)


def test_tile_floor_sees_damage_in_a_picture_too_small_to_score():
    """The published metric gives anything under 8 px a perfect score."""
    score = Reference(photo(6, 6)).score(255 - photo(6, 6, seed=2))
    assert score.overall == 100
    assert score.worst_tile < 50


def test_lost_transparency_is_seen_whatever_the_colour():
    """A shape that matches one background shows on the other."""
    for grey in metric.BACKGROUNDS:
        original = cut_out(np.full((240, 256, 3), grey, np.uint8))
        assert Reference(original).score(np.full((240, 256, 3), grey, np.uint8)).overall < 0


def test_large_reference_scores_the_same_without_being_kept(monkeypatch):
    """Memory is traded for time only."""
    original = photo()
    decoded = decode_output(encode(original, "JPEG"))
    kept = Reference(original).score(decoded)
    monkeypatch.setattr(metric, "KEPT_REFERENCE_PIXELS", 0)
    assert Reference(original).score(decoded) == kept
