import pytest

from cutline.base.errors import InvalidInput
from cutline.core.settings import load_settings
from cutline.features.images.settings import DeliverySettings
from cutline.features.images.variants.choosing import MAX_VARIANT_PIXELS, Widths


def widths_of(width, height, **settings):
    return Widths.of(width, height, DeliverySettings(**settings), copy_width=None)


def test_usual_widths_stop_at_the_picture():
    """A picture's own width stands in for the configured ones above it."""
    assert widths_of(1000, 800).usual == (320, 640, 960, 1000)
    assert widths_of(1, 1).usual == (1,)


def test_limits_of_width_and_pixels():
    """No request reaches past `max_width`, nor a tall picture past the limit of pixels."""
    assert widths_of(8000, 6000).limited(9999) == 2560
    assert widths_of(8000, 6000, max_width=700).usual == (320, 640, 700)
    widest = widths_of(1500, 60_000).widest
    assert widest * widest * 40 <= MAX_VARIANT_PIXELS < (widest + 1) ** 2 * 40


def test_every_width_asked_for_yields_a_bounded_set():
    """Past the allowance, a request gets the next wider size on offer, never a narrower one."""
    widths, made = widths_of(3000, 2000, max_rare_widths=3), set()
    for asked in range(1, 4000, 7):
        width = widths.settle(widths.limited(asked), made)
        assert width >= min(asked, 2560)
        made.add(width)
    assert made == {1, 8, 15, *widths.usual, 2560}


@pytest.mark.parametrize("typed", ["640,320", "320 640", "[320, 640, 320]"])
def test_widths_as_typed_in_the_environment(monkeypatch, typed):
    """A list may have commas, blanks or brackets."""
    monkeypatch.setenv("CUTLINE_DELIVERY__WIDTHS", typed)
    assert load_settings().delivery.widths == (320, 640)


def test_width_above_the_limit_is_refused():
    """A configured width that could never be made is an error, not a surprise."""
    with pytest.raises(InvalidInput, match="widths has 3840, but max_width is 2560"):
        load_settings(delivery={"widths": [3840]})
