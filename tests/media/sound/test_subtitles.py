"""SRT and WebVTT, as people really save them."""

import pytest

from cutline.base.errors import InvalidInput
from cutline.media.sound.records import Caption
from cutline.media.sound.subtitles import as_webvtt, read_captions

SRT = "1\n00:00:01,000 --> 00:00:02,500\nSalt & pepper,\nfor <5 €\n\n2\n00:00:03,000 --> 00:01:04,250\n2024\n"
WANTED = [Caption(1, 2.5, "Salt & pepper, for <5 €"), Caption(3, 64.25, "2024")]
WEBVTT = """\
WEBVTT - made by hand
Kind: captions

STYLE
::cue { color: red }

NOTE check
the price

opening
00:01.000 --> 00:02.500 line:0 align:start
<v Ann>Salt &amp; <c.loud>pepper</c>,
<00:00:02.000>for &lt;5&nbsp;€

NOTE and this

00:03.000 --> 01:04.250
2024
"""
FORMS = {
    "plain": SRT,
    "Windows": "\ufeff" + SRT.replace("\n", "\r\n"),
    "line ends converted twice": SRT.replace("\n", "\r\r\n"),
    "classic Mac": SRT.replace("\n", "\r"),
    "no blank lines": SRT.replace("\n\n", "\n"),
    "double spaced": SRT.replace("\n", "\n\n"),
    "no counters": SRT[2:].replace("\n2\n", "\n"),
    "typed times": SRT.replace("00:00:01,000 --> 00:00:02,500", "0:00:01->0:00:02.5 "),
    "a word processor's arrow": SRT.replace("-->", "\u2014>"),
    "styled": SRT.replace("Salt", '{\\an8}<font color="#fff"><I>Salt</I></font>'),
    "terminal colours": SRT.replace("Salt", "\x1b[38;5;71mSalt\x1b[0m").replace(
        "00:00:01,", "\x1b[2K00:00:01,"
    ),
    "converted": SRT.replace("Salt ", "{y:i}{b}Salt{/b}\\h"),
    "out of order": "\n\n".join(SRT.split("\n\n")[::-1]),
    "an empty one": SRT.replace("\n2\n", "\n2\n00:00:02,600 --> 00:00:02,900\n\n3\n"),
    "WebVTT": WEBVTT,
    "our own": as_webvtt(WANTED),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_captions(form):
    """Counters, names, notes and markup are not words, and a caption may be a number."""
    assert read_captions(FORMS[form]) == WANTED


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SRT.replace("00:00:03,000", "00:00:3O,000"), "line 7: wanted times"),
        (SRT.replace("00:00:03,000 --> ", "00:00:03,000 "), "line 7: wanted times"),
        (SRT.replace("00:00:02,500", "00:00:00,500"), "line 2: wanted an end after the start"),
        ("Just a transcript.", "line 1: wanted times"),
        ("WEBVTT\n", "1 to 2,000 captions, got 0"),
        (SRT + "long " * 200, "line 7: wanted at most 500 characters"),
        (SRT + "&#" + "1" * 5000, "line 7: wanted at most 500 characters"),
    ],
)
def test_what_cannot_be_read_is_refused_by_its_line(text, cause):
    """No caption is skipped, or shown as part of the one before."""
    with pytest.raises(InvalidInput, match=cause):
        read_captions(text)


def test_text_stays_text_in_webvtt():
    """It can start no cue and no tag."""
    captions = [Caption(3599.9996, 3601, "<b>a</b> --> &amp;")]
    assert as_webvtt(captions) == (
        "WEBVTT\n\n01:00:00.000 --> 01:00:01.000\n&lt;b&gt;a&lt;/b&gt; --&gt; &amp;amp;\n"
    )
