import math

from hypothesis import given
from hypothesis import strategies as st

from cutline.media.imaging.encoders import Encoder
from cutline.media.imaging.formats import ImageFormat
from cutline.media.imaging.ladder import Probe, climb

ENCODER = Encoder(
    memory=0, name="model", format=ImageFormat.JPEG, encode=None, levels=64, start=30, gain=0.04, cost=0.04
)


def climb_on(shortfall, to_beat=math.inf):
    def probe(encoder, level):
        return Probe(level=level, bytes=round(1000 * math.exp(0.04 * level)), shortfall=shortfall(level))

    return climb(ENCODER, probe, tolerance=0.02, to_beat=to_beat)


@given(st.floats(-20, 63), st.floats(0.015, 0.12))
def test_finds_the_lowest_passing_level_in_few_probes(crossing, gain):
    """Even where the encoder's stated gain is far off."""
    probes = climb_on(lambda level: gain * (crossing - level))
    assert min(probe.level for probe in probes if probe.shortfall <= 0) - max(math.ceil(crossing), 0) <= 1
    assert len(probes) <= 5


@given(st.lists(st.floats(-2, 2), min_size=64, max_size=64))
def test_ends_on_any_scores(shortfalls):
    """No level is tried twice or out of range, and it gives up only after trying the top."""
    levels = [probe.level for probe in climb_on(shortfalls.__getitem__)]
    assert len(set(levels)) == len(levels) <= 14
    assert set(levels) <= set(range(64))
    assert 63 in levels or any(shortfalls[level] <= 0 for level in levels)


def test_gives_up_on_an_encoder_that_cannot_win():
    """One failing probe that is already too large settles it."""
    assert len(climb_on(lambda level: 0.04 * (40 - level), to_beat=3000)) == 1
