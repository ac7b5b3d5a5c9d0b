"""Searching, on each database."""

import random
from datetime import UTC, datetime

import pytest

from cutline.base.errors import InvalidInput
from cutline.base.words import contains
from cutline.core.access.caller import Caller
from cutline.features.generate import GENERATE
from cutline.features.library.store import search_index
from cutline.media.tagging.vocabulary import read_other_names, read_vocabulary
from tests.support.library import add_entry, clip_facts, find, names, record

ANALYSED = {"label": [], "text": [], "speech": []}


def test_any_query_is_text(backend):
    """No character is an operator, and scripts without spaces are searched inside their words."""
    titles = [
        "50% off",
        "AT&T deal",
        "12.5% APR",
        "Café NEAR you",
        "本金保证收益",
        "원금보장입니다",
        "ผลตอบแทนสูง",
        "🔥 sale",
    ]
    for title in [*titles, "at t", "50 off", "x" * 250]:
        add_entry(backend, title)
    expected = {
        '50% "off': ["50% off"],
        "at&t": ["AT&T deal"],
        "5%": [],
        "12,5%": ["12.5% APR"],
        "CAFE NEAR": ["Café NEAR you"],
        "保证": ["本金保证收益"],
        "证保": [],
        "보장": ["원금보장입니다"],
        "ตอบแทน": ["ผลตอบแทนสูง"],
        "🔥": ["🔥 sale"],
        "-sale": ["🔥 sale"],
        "x" * 250: ["x" * 250],
        "x" * 249: [],
        **{
            nothing: []
            for nothing in ["-", '"', "*", "sal*", "deal OR sale", "a:* | !b", "'; --", "\0", "\\", "z", "e"]
        },
    }

    assert {query: names(backend, query) for query in expected} == expected


def test_ranks_and_moments(backend):
    """What a clip is about beats a mention, which beats scattered words; matches say when."""
    add_entry(backend, "shown", label=["sofa", "credit card"])
    add_entry(backend, "said", speech=["Hello.", "Get a credit card."], text=["CREDIT CARD"])
    add_entry(backend, "perhaps", label=[("credit card", 0.2)])
    add_entry(backend, "apart", text=["no credit", "card games"])

    assert names(backend, "credit card") == ["shown", "said", "apart", "perhaps"]
    assert names(backend, '"credit card"') == ["shown", "said", "perhaps"]
    assert names(backend, "credit cards") == ["shown", "perhaps", "apart", "said"]
    [hit] = find(backend, '"credit card"', source=["speech", "text"]).items
    assert [(m.source, m.start, m.end, m.model) for m in hit.matches] == [
        ("text", 0, 1, "model@1"),
        ("speech", 1, 2, "model@1"),
    ]


def test_other_forms_come_after_the_word_as_typed(backend):
    """Quotes and `missing` stay exact, and a word is never found inside an unrelated one."""
    add_entry(backend, "typed", **ANALYSED | {"speech": ["We guarantee it."]})
    add_entry(backend, "other", **ANALYSED | {"text": ["Hello", "Guaranteed 20% returns"]})
    add_entry(
        backend, "unrelated", speech=["The news: caring, hopping, paid."], job={"reference": "guarantees"}
    )

    assert names(backend, "guarantee") == ["typed", "other"]
    assert names(backend, "guarantee", limit=1, cursor=find(backend, "guarantee", limit=1).next_cursor) == [
        "other"
    ]
    assert names(backend, '"guarantee"') == ["typed"]
    assert names(backend, missing=["guarantee"]) == ["other"]
    [hit] = find(backend, 'return "guaranteed"').items
    assert [(match.text, match.start) for match in hit.matches] == [("Guaranteed 20% returns", 1)]
    assert [word for word in ("new", "car", "hope", "care", "hop", "pays") if names(backend, word)] == [
        "care",
        "hop",
        "pays",
    ]


def test_a_label_is_found_by_what_people_call_it(backend):
    """Only a label or an added tag: speech that has the label's word says nothing of the other name."""
    for label in ("sneakers", "sofa", "bicycle", "high heels"):
        add_entry(backend, label, label=[label])
    add_entry(backend, "said", speech=["a sofa"])

    assert [names(backend, word) for word in ("shoes", "couch", "bikes", '"couch"')] == [
        ["high heels", "sneakers"],
        ["sofa"],
        ["bicycle"],
        [],
    ]
    assert find(backend, "couch").items[0].matches[0].text == "sofa"
    assert {label for _, label in read_other_names()} <= set(read_vocabulary(None))


def test_what_is_known_without_any_model(backend):
    """Title, overlay, prompt, reference and facts are found, and the search says what it could not see."""
    add_entry(backend, "Armchair", texts=["Armchair", "€49.90"], job={"reference": "SKU-123"})
    add_entry(
        backend,
        "bought",
        texts=["a calm sea"],
        job={"kind": GENERATE},
        facts=clip_facts((1280, 720), 5, False),
    )

    def sources(query):
        return [(hit.name, match.source) for hit in find(backend, query).items for match in hit.matches]

    assert sources("49.90 sku-123") == [("Armchair", "overlay"), ("Armchair", "reference")]
    assert sources("sea") == [("bought", "prompt")]
    assert names(backend, "16:9 silent 5s") == ["bought"]
    assert names(backend, "16") == []
    results = find(backend, "guaranteed")
    assert (results.not_analysed, results.not_analysed_by_source) == (2, {"label": 2, "text": 2, "speech": 1})
    assert find(backend, "guaranteed", source=["title"]).not_analysed == 0


def test_not_found_is_kept_apart_from_not_analysed(backend):
    """Only a clip that was both read and heard can lack a disclaimer; a prompt cannot supply one."""
    add_entry(backend, "shows it", **ANALYSED | {"text": ["Your capital at risk."]})
    add_entry(backend, "says it", **ANALYSED | {"speech": ["Capital at risk"]})
    add_entry(backend, "draws it", texts=["Capital at risk"], **ANALYSED)
    add_entry(backend, "pieces", **ANALYSED | {"text": ["capital at work", "never at risk"]})
    add_entry(backend, "only asked for", texts=["capital at risk"], job={"kind": GENERATE}, **ANALYSED)
    add_entry(backend, "mute", facts=clip_facts(has_audio=False), text=[])
    add_entry(backend, "unheard", text=[])

    results = find(backend, missing=["capital at risk"])

    assert [hit.name for hit in results.items] == ["mute", "only asked for", "pieces"]
    assert results.not_analysed == 1
    assert names(backend, missing=["capital at risk"], not_analysed=True) == ["unheard"]


def test_writing_that_a_model_cannot_read_was_not_searched(backend):
    """Its clips are counted and listed, but only for a search of text on screen that holds such writing."""
    add_entry(backend, "never analysed")
    record(backend, add_entry(backend, "latin", **ANALYSED), text=[], model="latin@1", alphabet="€")
    record(backend, add_entry(backend, "cyrillic", **ANALYSED), text=[], model="cyr@1", alphabet="€икрс")

    results = find(backend, 'no "Риск"')

    assert (results.not_analysed, results.unreadable) == (2, ["Риск"])
    assert results.not_analysed_by_source == {"label": 1, "text": 2, "speech": 1}
    assert names(backend, missing=["риск"], not_analysed=True) == ["latin", "never analysed"]
    assert find(backend, "риск", source=["speech"]).not_analysed == 1
    assert find(backend, "مضمون").not_analysed_by_source == {"label": 1, "text": 3, "speech": 1}
    assert len(names(backend, "مضمون", not_analysed=True)) == 3
    assert find(backend, "Größe 5 €").not_analysed == 1
    assert find(backend, "риск", caller=Caller.local("other")).unreadable == []


def test_filters(backend, clock):
    """A day includes all of itself, and a tag must match whole."""
    for day, name, facts in [(1, "first", clip_facts()), (2, "second", clip_facts((1920, 1080), 30))]:
        clock.now = datetime(2027, 3, day, 23, 59, 59, tzinfo=UTC)
        add_entry(backend, name, facts=facts, label=[f"{name} card"])

    assert (
        names(backend, until="2027-03-01") == names(backend, since="2027-03-01", max_seconds=12) == ["first"]
    )
    assert names(backend, "card", since="2027-03-02") == names(backend, aspect="1280x720") == ["second"]
    assert names(backend, tag=["Second Cards"]) == names(backend, min_seconds=13) == ["second"]
    assert names(backend, tag=["card"]) == names(backend, since="9999-12-31") == []
    assert find(backend, "card", aspect="9:16").not_analysed == 1


def test_tenants_are_apart(backend):
    """Not even the count of unanalysed clips crosses over."""
    add_entry(backend, "our sale", **ANALYSED)
    add_entry(backend, "their sale", job={"tenant": "other"})

    assert names(backend, "sale") == names(backend) == ["our sale"]
    assert find(backend, "sale").not_analysed == 0
    assert names(backend, "sale", caller=Caller.local("other")) == ["their sale"]
    assert len(names(backend, caller=Caller.local().model_copy(update={"all_tenants": True}))) == 2


def test_a_phrase_at_the_end_of_a_long_transcript(backend):
    """It is past the last position that PostgreSQL's own phrase search can tell apart."""
    add_entry(backend, "long", speech=["a b " * 9000 + "capital at risk"])

    assert names(backend, '"capital at risk"') == ["long"]
    assert names(backend, '"risk at capital"') == []


def test_pages_agree_with_reading_every_entry(backend, monkeypatch):
    """For seeded libraries and queries, the pages hold exactly the right clips, in rank order."""
    monkeypatch.setattr(search_index, "RECENT_ROWS", 7)
    draw = random.Random(6)

    def phrase(longest):
        return tuple(draw.choices(["aa", "bb", "cc", "dd"], k=draw.randint(1, longest)))

    clips = {}
    for _ in range(30):
        title, lines = phrase(2), [phrase(4) for _ in range(draw.randint(0, 3))]
        clips[add_entry(backend, " ".join(title), text=map(" ".join, lines), speech=[]).id] = title, lines

    for _ in range(25):
        wanted, absent = [phrase(3) for _ in range(draw.randint(1, 2))], phrase(4)
        whole = sum(wanted, ())
        ranked = [
            (0 if contains(title, whole) else 1 if any(contains(line, whole) for line in lines) else 2, clip)
            for clip, (title, lines) in reversed(clips.items())
            if all(any(contains(text, part) for text in [title, *lines]) for part in wanted)
            and not any(contains(line, absent) for line in lines)
        ]
        found, cursor = [], ""
        while cursor is not None:
            query = " ".join(f'"{" ".join(part)}"' for part in wanted)
            page = find(backend, query, missing=[" ".join(absent)], limit=4, cursor=cursor)
            found, cursor = found + [hit.id for hit in page.items], page.next_cursor

        assert found == [clip for _, clip in sorted(ranked, key=lambda pair: pair[0])]


def test_a_bad_cursor_is_refused(embedded):
    """It does not silently start again."""
    with pytest.raises(InvalidInput, match="next_cursor"):
        find(embedded.backend, cursor="1-x")
