"""Searching by meaning, with embeddings of three numbers and a description that names a direction."""

import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from pydantic import ValidationError

from cutline.base.errors import CutlineError, Unavailable
from cutline.core.access.caller import Caller
from cutline.features.library.query import Query
from cutline.features.library.service import by_meaning, meaning
from cutline.features.library.service.meaning import Meaning
from cutline.features.library.store import analyses, embeddings, entries
from cutline.features.library.tables import NO_MODEL
from cutline.media.tagging.records import Description
from tests.support.library import add_entry, clip_facts, embed, endless_description, find, names, record
from tests.support.review import CHECKER, LISTED, approve, entry_of, person, publish
from tests.support.waiting import wait_for

RED, ORANGE, GREEN = (1, 0, 0), (0.8, 0.6, 0), (0, 1, 0)


@pytest.fixture
def described(monkeypatch):
    """Every description is red: red scores 0, orange -4 and green -20."""
    red = Description(model="model@1", weights=(20, 0, 0), bias=-20)
    monkeypatch.setattr(Meaning, "describe", lambda self, text: red)


def test_the_best_scene_ranks_a_clip_and_gives_its_moment(backend, described):
    """A clip that shows nothing like it is no hit, and neither is one that only says the word."""
    embed(backend, add_entry(backend, "late"), GREEN, ORANGE, RED)
    embed(backend, add_entry(backend, "near"), ORANGE)
    embed(backend, add_entry(backend, "red"), GREEN)
    embed(backend, add_entry(backend, "black"))

    results = find(backend, "red", meaning=True)

    assert [hit.name for hit in results.items] == ["late", "near"]
    assert [(m.source, m.start, m.end, round(m.score)) for m in results.items[0].matches] == [
        ("meaning", 2, 3, 0),
        ("meaning", 1, 2, -4),
    ]
    assert results.not_analysed == 0


def test_embeddings_belong_to_their_tenant_and_model(backend, described):
    """What this model has not seen is counted and listed, and `--unfinished` finds what none has."""
    embed(backend, add_entry(backend, "theirs", job={"tenant": "other"}), RED)
    embed(backend, add_entry(backend, "older model"), RED, model="model@0")
    earlier = embed(backend, add_entry(backend, "labelled before embeddings were kept"), model=NO_MODEL)
    add_entry(backend, "never analysed")
    embed(backend, add_entry(backend, "ours"), RED)

    results = find(backend, "red", meaning=True)

    assert [hit.name for hit in results.items] == ["ours"]
    assert (results.not_analysed, results.not_analysed_by_source) == (3, {"label": 3})
    assert names(backend, "red", meaning=True, not_analysed=True) == [
        "never analysed",
        "labelled before embeddings were kept",
        "older model",
    ]
    assert names(backend, "red", meaning=True, caller=Caller.local("other")) == ["theirs"]
    with backend.database.read() as tx:
        assert earlier.id in analyses.entry_ids(tx, "default", unfinished_of=["label"])


@pytest.mark.parametrize("room", [meaning.MAX_HELD_BYTES, 0])
def test_a_search_sees_every_change_since_the_last(backend, described, monkeypatch, room):
    """Whether or not there is room to keep embeddings in memory, none outlives its entry."""
    monkeypatch.setattr(meaning, "MAX_HELD_BYTES", room)
    erased, retagged = (embed(backend, add_entry(backend, name), RED) for name in ("erased", "retagged"))
    assert names(backend, "red", meaning=True) == ["retagged", "erased"]

    embed(backend, add_entry(backend, "new"), ORANGE)
    embed(backend, retagged, GREEN)
    with backend.database.write() as tx:
        entries.remove_entry(tx, erased.job_id)

    assert names(backend, "red", meaning=True) == ["new"]
    assert sum(len(held.scenes) for held in backend.resource(Meaning)._held.values()) == (2 if room else 0)


def test_a_pending_video_is_found_only_by_those_who_may_see_it(installation, described):
    """Though an operator's search has left its embeddings in memory. Its approval shows at once."""
    installation.settings["review"] = LISTED
    backend = installation.backend
    job, viewer = publish(backend), person("viewer", "viewer")
    embed(backend, entry_of(backend, job), RED)

    def reviews(caller):
        return [hit.review for hit in find(backend, "red", meaning=True, caller=caller).items]

    assert (reviews(CHECKER), reviews(viewer)) == (["pending"], [])
    approve(backend, job)
    assert reviews(viewer) == ["approved"]


def held(backend):
    return sorted(shard.tenant for shard in list(backend.resource(Meaning)._held))


def test_an_erased_embedding_leaves_memory_though_its_tenant_never_searches_again(
    backend, described, monkeypatch
):
    """Another process may have erased it, and other tenants' searches keep this one from falling idle."""
    monkeypatch.setattr(meaning, "RECHECK_SECONDS", 0.02)
    for tenant in ("default", "gone"):
        embed(backend, add_entry(backend, "red", job={"tenant": tenant}), RED)
        find(backend, "red", meaning=True, caller=Caller.local(tenant))
    assert held(backend) == ["default", "gone"]

    with backend.database.write() as tx:
        entries.forget_tenant(tx, "gone")

    wait_for(lambda: held(backend) == ["default"], "the erased copy to go")
    backend.resource(Meaning)._busy_until = 0
    wait_for(lambda: not held(backend), "an idle process to let go of the rest")
    assert names(backend, "red", meaning=True) == ["red"]


def test_memory_goes_to_the_tenants_that_searched_last(embedded, described, monkeypatch):
    """There is room for two scenes."""
    monkeypatch.setattr(meaning, "MAX_HELD_BYTES", 2 * (meaning.SCENE.itemsize + 3 + 4))
    backend = embedded.backend
    for tenant in "abc":
        embed(backend, add_entry(backend, tenant, job={"tenant": tenant}), RED)

    for tenant in "abac":
        assert names(backend, "red", meaning=True, caller=Caller.local(tenant)) == [tenant]

    assert held(backend) == ["a", "c"]


def test_reading_one_tenants_embeddings_holds_up_no_other(embedded, described, monkeypatch):
    """A large library takes seconds to read."""
    backend, read, others = embedded.backend, embeddings.read, []
    for tenant in ("default", "other"):
        embed(backend, add_entry(backend, tenant, job={"tenant": tenant}), RED)

    def slowly(tx, wanted):
        monkeypatch.setattr(embeddings, "read", read)
        search = pool.submit(names, backend, "red", meaning=True, caller=Caller.local("other"))
        others.extend(search.result(timeout=30))
        return read(tx, wanted)

    monkeypatch.setattr(embeddings, "read", slowly)
    with ThreadPoolExecutor(1) as pool:
        assert (names(backend, "red", meaning=True), others) == (["default"], ["other"])


def test_a_model_that_never_answers_is_given_up(embedded, monkeypatch):
    """Or it would keep every later search by meaning waiting."""
    monkeypatch.setattr(meaning, "installed", lambda _: True)
    monkeypatch.setattr(meaning, "MAX_DESCRIBING_SECONDS", 0)
    monkeypatch.setattr(meaning, "tagging", SimpleNamespace(describe=endless_description))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[3]))

    with pytest.raises(Unavailable, match="gave no answer"):
        embedded.backend.resource(Meaning).describe("red")


def test_filters_and_pages_agree_with_a_search_by_word(backend, described, monkeypatch):
    """Also where the best candidates do not fill a page."""
    monkeypatch.setattr(by_meaning, "CANDIDATES_AT_ONCE", 2)
    draw, closeness = random.Random(1), {}
    for number in range(24):
        found = {
            "label": draw.sample(["sofa", "lamp", "rug"], 1),
            "text": draw.choice([[], ["terms do apply"]]),
        }
        facts = clip_facts(draw.choice([(1080, 1920), (1920, 1080)]), draw.choice([5, 12]))
        entry = add_entry(backend, f"clip {number}", facts=facts, speech=[])
        closeness[entry.name] = draw.randrange(4)
        embed(backend, entry, (1, closeness[entry.name] / 4, 0))
        record(backend, entry, **found)

    for filters in [
        {},
        {"tag": ["sofa"]},
        {"tag": ["rug"], "aspect": "16:9"},
        {"missing": ["terms do apply"], "aspect": "9:16"},
        {"max_seconds": 6},
    ]:
        paged, cursor = [], None
        while cursor or not paged:
            page = find(backend, "red", meaning=True, limit=2, cursor=cursor, **filters)
            paged, cursor = [*paged, *(hit.name for hit in page.items)], page.next_cursor
            assert page.items
        assert paged == sorted(names(backend, **filters), key=closeness.get)


def test_what_cannot_be_searched_is_refused(backend, monkeypatch):
    """No description, a source that would be ignored, labels turned off, and no model on the machine."""
    for wrong in ({"q": " - "}, {"q": "red", "source": ["speech"]}):
        with pytest.raises(ValidationError, match="a search by meaning"):
            Query(meaning=True, **wrong)
    with pytest.raises(CutlineError, match="needs the `label` analysis"):
        find(backend, "red", meaning=True)
    embed(backend, add_entry(backend, "from before labels were turned off"), RED)
    monkeypatch.setattr(meaning, "installed", lambda _: False)

    with pytest.raises(CutlineError, match="`tagging` extra"):
        find(backend, "red", meaning=True)
