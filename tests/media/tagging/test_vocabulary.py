"""Vocabulary files as people save them."""

import pytest

from cutline.base.errors import InvalidInput
from cutline.media.tagging.vocabulary import read_vocabulary


@pytest.mark.parametrize(
    "content",
    [
        "credit card\ncafé\n",
        "\ufeff# Ours, not theirs\r\n\r\n credit\u00a0 card \r\ncafé\r\nCredit Card",
        '"credit card", "café",,\n',
        "credit card\rcafé\r",
    ],
)
def test_forms_of_one_vocabulary(tmp_path, content):
    """Line ends, commas, quotes, comments and repeats make no difference."""
    (tmp_path / "ours.txt").write_bytes(content.encode())

    assert read_vocabulary(tmp_path / "ours.txt") == ("credit card", "café")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"# Nothing\n", "got 0"),
        ("café".encode("utf-16"), "UTF-8"),
        (b"x" * 81, "at most 80"),
        (None, "be read"),
    ],
)
def test_a_bad_vocabulary_is_refused_by_name(tmp_path, content, cause):
    """The message names the file and the cause."""
    if content is not None:
        (tmp_path / "ours.txt").write_bytes(content)

    with pytest.raises(InvalidInput, match=rf"^ours\.txt: .*{cause}"):
        read_vocabulary(tmp_path / "ours.txt")


def test_the_shipped_vocabulary_covers_finance_and_retail():
    """It is used when no file is named."""
    assert {"credit card", "sofa"} <= set(read_vocabulary(None))
