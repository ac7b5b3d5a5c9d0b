"""A tenant's required disclaimer and forbidden phrases."""

import pytest

from cutline import InvalidInput
from cutline.core.service.explain import explain_job
from cutline.core.service.jobs import job_events
from cutline.features.library.records import AnalysisState
from cutline.features.library.service.entries import TagName, judge_tag
from cutline.features.library.store import analyses
from cutline.features.review.phrases import Passage
from cutline.features.review.records import StoredRules
from cutline.features.review.service import queue
from cutline.features.review.service.requests import check_spec
from tests.support.api import cancel_job, new_job, post_job, problem
from tests.support.batches import Shop
from tests.support.factories import create_job
from tests.support.library import record
from tests.support.review import ADMIN, CHECKER, SECONDS, approve, entry_of, publish, set_rules

DISCLAIMER = "Capital at risk. Returns are not guaranteed."
CAPTIONS = "1\n00:00:01,000 --> 00:00:02,000\nIt is <i>risk</i>\n\n2\n00:00:02,000 --> 00:00:03,000\nfree\n"
TEMPLATE = """
name: own
fields: {word: {default: Great}}
scenes:
  - elements:
      - {type: media}
      - {type: text, text: "{word} returns"}
      - {type: text, text: Risk free, when: was_price}
"""


@pytest.mark.parametrize(
    ("text", "phrase", "is_hit"),
    [
        ("GUARANTEED 20% returns", "guaranteed", True),
        ("\uff27\uff55\uff41\uff52\uff41\uff4e\uff54\uff45\uff45\uff44", "guaranteed", True),
        ("Guar\u200ban\u00adte\u2060e\u3164d", "guaranteed", True),
        ("guaran-\r\nteed", "guaranteed", True),
        ("Gu\u0430r\u0430nt\u0435\u0435d", "guaranteed", True),
        ("G U A R A N T E E D", "guaranteed", True),
        ("Riskfree!", "risk-free", True),
        ("garanti\u0301", "GARANT\u00cd", True),
        ("20 per cent returns", "20% returns", True),
        ("\u5143\u672c\u4fdd\u8a3c\u3067\u3059", "\u5143\u672c\u4fdd\u8a3c", True),
        ("guarantees", "guarantee*", True),
        ("guarantees", "guarantee", False),
        ("brisk freedom", "risk free", False),
        ("12.5% returns", "5% returns", False),
    ],
)
def test_a_phrase_is_found_however_it_is_typed(text, phrase, is_hit):
    """Case, width, invisible characters, line breaks and lookalikes hide nothing. Half a word is no hit."""
    assert Passage([text]).has(phrase) is is_hit


def test_a_piece_of_the_disclaimer_that_drops_its_negation_is_a_hit():
    """Only the words on both sides excuse a phrase."""

    def hits(text):
        return list(Passage([text]).hits(["guarantee*"], unless_in="Returns are not guaranteed by the bank"))

    assert not hits("Note: returns are not guaranteed by the bank!")
    assert hits("Guaranteed by the bank")
    assert hits("Returns are not guaranteed elsewhere")


@pytest.mark.parametrize(
    ("spec", "field"),
    [
        ({"promo": {"features": ["Cheap", "Risk free"]}}, "feature"),
        ({"promo": {"scenes": [{"text": "Risk free"}]}}, "scene text"),
        ({"promo": {"fields": {"font": "Risk free"}}}, "field font"),
        ({"promo": {"fields": {"negative_rate": "Risk free"}}}, "field negative_rate"),
        ({"promo": {"brand": {"call_to_action": "Go risk free"}}}, "brand call_to_action"),
        ({"promo": {"narration": "It is risk free"}}, "narration"),
        ({"promo": {"captions": CAPTIONS}}, "caption text"),
        ({"promo": {"narration": "Risk {kind}", "fields": {"kind": "free"}}}, "narration"),
        ({"request": {"prompt": "A sign says RISK FREE"}}, "prompt"),
        ({"request": {"options": {"shots": [{"prompt": "risk free"}]}}}, "option shot prompt"),
        ({"request": {"prompt": "A beach"}, "finish": {"promo": {"title": "Risk free"}}}, "title"),
        (
            {"request": {"options": {"negative_prompt": "risk free", "image": "https://a.test/risk-free"}}},
            None,
        ),
        ({"promo": {"title": "Mug", "template": "risk-free"}, "sources": [{"location": "risk free"}]}, None),
    ],
)
def test_every_text_that_is_shown_or_spoken_is_checked(spec, field):
    """Names of files and templates are not, and nor is what a model is told to avoid."""
    rules = StoredRules(forbidden=["risk free"])
    if field is None:
        assert check_spec(rules, spec) is None
    else:
        with pytest.raises(InvalidInput, match=f"the {field} has it"):
            check_spec(rules, spec)


def test_a_request_that_breaks_the_rules_makes_no_job(api):
    """The disclaimer may hold a forbidden word, and may come from the brand. A retry obeys today's rules."""
    admin, submitter = api.admin, api.client("submitter")
    earlier = new_job(submitter, title="Mug")
    cancel_job(submitter, earlier)
    rules = {"disclaimer": DISCLAIMER, "forbidden": ["guaranteed", "risk free", "sure returns"]}
    problem(api.client("operator").put("/v1/rules", json=rules), 403)
    problem(admin.put("/v1/rules", json={"forbidden": ["?!"]}), 422)
    assert admin.put("/v1/rules", json=rules).json()["version"] == 1
    assert admin.put("/v1/rules", json=rules).json() == submitter.get("/v1/rules").json()

    def post(**fields):
        return post_job(submitter, preset="square", seconds=6, **{"disclaimer": DISCLAIMER} | fields)

    problem(post(title="Guaranteed 20% returns"), 422, "forbidden_phrase")
    problem(post(disclaimer=f"{DISCLAIMER} Guaranteed!"), 422, "forbidden_phrase")
    problem(post(template_yaml=TEMPLATE, fields={"word": "Sure"}), 422, "forbidden_phrase")
    problem(post(disclaimer="Capital at risk."), 422, "disclaimer_missing")
    problem(submitter.post(f"{earlier}/retry"), 422, "disclaimer_missing")
    assert len(submitter.get("/v1/jobs").json()["items"]) == 1
    assert post(template_yaml=TEMPLATE).status_code == 202
    assert post(disclaimer=None, brand={"disclaimer": DISCLAIMER.upper()}).status_code == 202
    assert post_job(api.client(tenant="other"), title="Guaranteed").status_code == 202


def test_a_batch_refuses_the_rows_that_break_the_rules(backend):
    """A fault of the whole batch refuses it instead, since invalid rows withdraw their listings."""
    shop, look = Shop(backend), {"preset": "square", "seconds": 6}
    set_rules(backend, disclaimer="Terms apply", forbidden=["risk free"])
    rows = [("a", "Mug", "Terms apply"), ("b", "Risk-free mug", "Terms apply"), ("c", "Cup", "")]
    feed = "sku,title,disclaimer,image\n" + "".join(
        f"{','.join(row)},http://127.0.0.1:9/a.jpg\n" for row in rows
    )

    with pytest.raises(InvalidInput, match="require this disclaimer"):
        shop.create(feed.replace("disclaimer", "remark"), **look)
    with pytest.raises(InvalidInput, match="brand name"):
        shop.create(feed, brand={"name": "Risk Free Ltd"}, **look)
    batch_id = shop.create(feed, **look)

    assert [item.reason for item in shop.items(batch_id).values()] == [
        None,
        "forbidden_phrase",
        "disclaimer_missing",
    ]


def test_a_job_that_waited_meets_the_rules_of_its_start(embedded):
    """It fails before its first stage."""
    job = create_job(embedded.backend, spec={"promo": {"title": "Risk free"}})
    set_rules(embedded.backend, forbidden=["risk free"])

    with embedded.client() as cutline:
        ended = cutline.wait(cutline.start(job.id))

    assert (ended.state, ended.error.code, ended.stage) == ("failed", "forbidden_phrase", None)


def concerns(backend, job):
    return [
        (one.code, one.source, one.start, one.end)
        for one in queue.get_review(backend, ADMIN, job.id).concerns
    ]


def test_hits_are_shown_with_their_moments(backend):
    """Also across lines and without spaces, and after their tag is rejected. The disclaimer is none."""
    job = publish(
        backend,
        drawn=[("Guaranteed", 2, 4), ("Guaranteed", 4, 6), (DISCLAIMER, 0, SECONDS)],
        captions=[("It is risk", 8, 9), ("free", 9, 10)],
        found={
            "text": ["Capita1 at risk. Returns", "are not guaranteed.", "GUARANTEED20%"],
            "speech": ["Hello.", "No risk.", "Free!"],
        },
    )
    assert concerns(backend, job) == []
    set_rules(backend, disclaimer=DISCLAIMER, forbidden=["guaranteed", "risk free"])
    judge_tag(backend, CHECKER, job.id, "reject", TagName(text="GUARANTEED20%"))

    hits = [("speech", 1, 3), ("drawn", 2, 6), ("text", 2, 3), ("drawn", 8, 10)]
    assert concerns(backend, job) == [("forbidden_phrase", *hit) for hit in hits]
    assert (
        'Concern at 1.0-3.0 s: The forbidden phrase "risk free" was heard'
        in explain_job(backend, ADMIN, job.id).text
    )
    assert len(approve(backend, job).concerns) == 4
    assert job_events(backend, ADMIN, job.id)[-1].detail["concerns"] == {"forbidden_phrase": 4}


@pytest.mark.parametrize("state", sorted(set(AnalysisState) - {"done", "no_audio"}))
def test_what_could_not_be_checked_is_a_concern(embedded, state):
    """So is a disclaimer that was neither drawn nor found, and a request that a later rule forbids."""
    backend = embedded.backend
    job = publish(backend, found={"text": []})
    entry = entry_of(backend, job)
    with backend.database.write() as tx:
        analyses.record_setback(tx, entry, "speech", state, None)
    set_rules(backend, disclaimer="Terms apply", forbidden=["savings"])

    expected = [("forbidden_phrase", "request"), ("not_analysed", "speech"), ("disclaimer_missing", "text")]
    assert concerns(backend, job) == [(*one, 0, SECONDS) for one in expected]


def test_a_phrase_that_the_text_model_cannot_read_is_a_concern(embedded):
    """Until a model that reads such writing has looked. Accents and known signs are no obstacle."""
    backend = embedded.backend
    job = publish(backend, found={"text": [], "speech": []})
    record(backend, entry_of(backend, job), text=[], model="latin@1", alphabet="€")
    set_rules(backend, forbidden=["garantié", "0 € fees", "Риск", "مضمون", "गारंटी"])

    assert concerns(backend, job) == [("not_analysed", "text", 0, SECONDS)]
    assert 'not been checked for "Риск" and 2 more' in explain_job(backend, ADMIN, job.id).text

    record(backend, entry_of(backend, job), text=[], model="all@1", alphabet="€рискمضمونगारंटी")
    assert concerns(backend, job) == []


def test_rules_are_changed_a_piece_at_a_time(embedded):
    """A file of phrases may have a byte-order mark, blank lines and Windows line ends."""
    (embedded.folder / "phrases.txt").write_bytes("\ufeffRisk free\r\n\r\nsure thing\r\n".encode())
    embedded.run("rules", "set", "--disclaimer", "Terms apply", "--forbid-file", "phrases.txt")

    rules = embedded.json("rules", "set", "--allow", "risk FREE", "--forbid", "guarantee*")

    assert (rules["disclaimer"], rules["forbidden"]) == ("Terms apply", ["sure thing", "guarantee*"])
    assert (rules["version"], rules["needs_approval"]) == (2, True)
