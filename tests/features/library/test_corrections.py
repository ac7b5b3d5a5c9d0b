"""People's changes to tags, and erasure, on each database."""

import pytest

from cutline.base.errors import Forbidden, InvalidInput, NotFound
from cutline.core.access.caller import Caller, Role
from cutline.features.erasure.service.jobs import erase_job
from cutline.features.library.service.entries import NewTag, TagName, add_tag, get_entry, judge_tag
from tests.support.library import add_entry, names, record


def test_corrections_are_audited_and_survive_a_new_model(installation):
    """The trail says who and when, and holds none of the words."""
    backend, caller = installation.backend, installation.caller
    entry = add_entry(backend, "clip", label=["credit card", "wallet"], text=["credit card"])

    for _ in range(2):
        add_tag(backend, caller, entry.id, NewTag(text="Loyalty card", start=2, end=3))
        judge_tag(backend, caller, entry.id, "reject", TagName(text="Credit Card", source="label"))
    record(backend, entry, model="model@2", label=["desk", "credit card"])

    view = get_entry(backend, caller, entry.job_id)
    assert [(tag.source, tag.text) for tag in view.tags] == [
        ("person", "Loyalty card"),
        ("label", "desk"),
        ("text", "credit card"),
    ]
    assert [(tag.text, tag.model) for tag in view.rejected] == [("credit card", "model@2")]
    assert names(backend, tag=["loyalty card"]) == ["clip"]
    assert names(backend, tag=["credit card"]) == names(backend, "wallet") == []
    changes = installation.events(entry.job_id)[1:]
    assert [(e.type, e.actor) for e in changes] == [
        ("tag.added", caller.actor),
        ("tag.rejected", caller.actor),
    ]
    assert "card" not in str(changes).lower()

    judge_tag(backend, caller, entry.id, "restore", TagName(text="credit card"))
    assert names(backend, tag=["credit card"]) == ["clip"]


def test_a_tag_added_again_has_only_its_new_span(embedded):
    """That is how a person corrects their own times."""
    backend, caller = embedded.backend, embedded.caller
    entry = add_entry(backend, "clip")

    add_tag(backend, caller, entry.id, NewTag(text="logo"))
    judge_tag(backend, caller, entry.id, "reject", TagName(text="logo"))
    view = add_tag(backend, caller, entry.id, NewTag(text="logo", start=4))

    assert [(tag.start, tag.end, tag.actor) for tag in view.tags] == [(4, 12, caller.actor)]


def test_refused_corrections(embedded):
    """They need the operator role, the clip's tenant, a tag that exists and a moment in the clip."""
    backend, caller = embedded.backend, embedded.caller
    entry = add_entry(backend, "clip")

    with pytest.raises(Forbidden):
        add_tag(backend, Caller(actor="key:a", role=Role.SUBMITTER), entry.id, NewTag(text="logo"))
    with pytest.raises(NotFound, match="no clip"):
        add_tag(backend, Caller.local("other"), entry.id, NewTag(text="logo"))
    with pytest.raises(NotFound, match="no tag"):
        judge_tag(backend, caller, entry.id, "reject", TagName(text="logo"))
    with pytest.raises(InvalidInput, match="12 s"):
        add_tag(backend, caller, entry.id, NewTag(text="logo", start=13))


def test_erasing_a_job_removes_its_entry_and_its_words(installation):
    """On SQLite, not even the file's bytes hold them afterwards."""
    backend, caller = installation.backend, installation.caller
    add_entry(backend, "kept", speech=["hello"])
    entry = add_entry(backend, "xylophone", speech=["hello quetzalcoatl"])
    add_tag(backend, caller, entry.id, NewTag(text="jabberwocky"))

    erase_job(backend, caller, entry.job_id)

    assert names(backend, "hello") == names(backend) == ["kept"]
    with pytest.raises(NotFound):
        get_entry(backend, caller, entry.id)
    stored = b"".join(path.read_bytes() for path in installation.home.glob("cutline.db*"))
    assert not [word for word in (b"ylophone", b"uetzalcoatl", b"abberwocky") if word in stored]
