"""A small template with fields."""

import pytest

BADGE = """\
name: badge
description: A picture with a badge.
fields:
  badge: {type: text, max: 12, default: New}
  rate: {type: percent}
scenes:
  - for_each: pictures
    elements:
      - {type: media, source: item, fit: whole}
      - type: stack
        place: bottom
        children:
          - {type: text, text: "{badge}", style: headline}
          - {type: text, text: "{rate}", when: rate}
          - {type: text, text: "{item.text}", when: item.text}
"""


@pytest.fixture
def badge(tmp_path):
    """Its file."""
    path = tmp_path / "badge.yaml"
    path.write_text(BADGE)
    return path
