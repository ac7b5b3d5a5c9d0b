"""Walks every route and command, for each role and review state.

All that was made for a video carries a mark: its bytes, poster, drawn text, captions, tags and name. Its
request carries another. Every GET route is called, whenever it was added. Any other route, and every command,
fails a test here until it has been put into one of the lists below.
"""

import io
import os
import re
import shutil
import zipfile
from contextlib import contextmanager, suppress
from itertools import product

import pytest
from fastapi.routing import iter_route_contexts
from typer.main import get_command

from cutline import CutlineError, InvalidInput
from cutline.cli.building import every_command
from cutline.cli.main import app as commands
from cutline.core.store.trail import lock_job
from cutline.features.generate.store.finishes import finish_of
from cutline.features.library.service.meaning import Meaning
from cutline.features.links.records import Export
from cutline.features.quotas.records import StoredKind
from cutline.features.review.service import deciding
from cutline.features.review.store import reviews
from cutline.media.tagging.records import Description
from tests.support.api import in_process, problem
from tests.support.batches import Shop, feed_text
from tests.support.factories import cancel, create_job
from tests.support.installation import TINY, TINY_FLAGS
from tests.support.library import embed
from tests.support.review import CHECKER, LISTED, WHY, approve, entry_of, publish, set_rules

STATES = ("unreviewed", "pending", "approved", "rejected", "withdrawn")
EVERY, PUBLIC, NONE = set(STATES), {"unreviewed", "approved"}, set()
USABLE = PUBLIC | {"pending"}
MAY_SEE = {
    "nobody": NONE,
    "other tenant's admin": NONE,
    "viewer": PUBLIC,
    "submitter": PUBLIC,
    "maker": EVERY,
    "operator": EVERY,
    "admin": EVERY,
}
OPERATORS = ("operator", "admin")


def to_those_who_may_see(who):
    return MAY_SEE[who]


def to_operators(who):
    return EVERY if who in OPERATORS else NONE


# What each of these must show. Any other GET route must show nothing.
SHOWING = {
    "/v1/jobs/{job_id}/video": to_those_who_may_see,
    "/v1/jobs/{job_id}/poster": to_those_who_may_see,
    "/v1/jobs/{job_id}/storyboard": to_those_who_may_see,
    "/v1/jobs/{job_id}/captions": to_those_who_may_see,
    "/v1/jobs/{job_id}/review": to_those_who_may_see,
    "/v1/jobs/{job_id}/explain": to_those_who_may_see,
    "/v1/jobs/{job_id}/evidence": to_operators,
    "/v1/reviews": to_operators,
    "/v1/library/{clip_id}": to_those_who_may_see,
    "/v1/search": to_those_who_may_see,
    "/v1/storage/{kind}": to_those_who_may_see,
    "/v1/batches/{batch_id}/videos": lambda who: MAY_SEE[who] & USABLE,
    "/v/{secret}/{file}": lambda who: PUBLIC,
    "/v/{secret}/{version}/video.mp4": lambda who: PUBLIC,
}
# These show what was asked for, to those who may see the video. No route shows it to others.
QUOTING = (
    "/v1/jobs",
    "/v1/jobs/{job_id}",
    "/v1/jobs/{job_id}/stream",
    "/v1/jobs/{job_id}/explain",
    "/v1/batches/{batch_id}/items",
    "/v1/batches/{batch_id}/results",
    "/v1/batches/{batch_id}/videos",
)
OWN_QUERIES = ("/v1/jobs/{job_id}/video", "/v1/search", "/v1/storage/{kind}", "/v1/batches/{batch_id}/videos")
QUERIES = {
    "/v1/search": [{}, {"q": "savings"}, {"q": "red", "meaning": True}, {"not_analysed": True}],
    "/v1/reviews": [{"state": state} for state in STATES],
}

# Routes that change something and may answer with a video's words, with a body that they accept.
PROBED = {
    "POST /v1/library/{clip_id}/tags": {"text": "extra"},
    "POST /v1/library/{clip_id}/tags/reject": {"text": "extra"},
    "POST /v1/library/{clip_id}/tags/restore": {"text": "extra"},
    "POST /v1/library/{clip_id}/retag": {},
}
TESTED_BELOW = {"POST /v1/jobs", "POST /v1/previews", "POST /v1/jobs/{job_id}/retry", "POST /v1/library"}
# They answer with no more than a job's or a batch's record, or they need an operator.
BLIND_ROUTES = """
    /v1/keys /v1/keys/{key_id}/revoke /console/session /v1/rules /v1/alerts/{alert_id}/clear
    /v1/jobs/{job_id}/cancel /v1/jobs/{job_id}/resume /v1/jobs/{job_id}/attach /v1/jobs/{job_id}/erase
    /v1/jobs/{job_id}/approve /v1/jobs/{job_id}/reject /v1/jobs/{job_id}/withdraw /v1/jobs/{job_id}/hold
    /v1/jobs/{job_id}/release /v1/jobs/{job_id}/webhook/resend /v1/jobs/{job_id}/links
    /v1/batches /v1/batches/dry-run /v1/batches/{batch_id}/pause /v1/batches/{batch_id}/resume
    /v1/batches/{batch_id}/retry /v1/batches/{batch_id}/cancel /v1/batches/{batch_id}/erase
    /v1/batches/{batch_id}/approve /v1/batches/{batch_id}/reject /v1/batches/{batch_id}/withdraw
    /v1/batches/columns /v1/batches/{batch_id}/links /v1/links/{link_id}/revoke
    /v1/templates /v1/templates/check /v1/brand-files /v1/brands/{name} /v1/images
    /v1/webhooks/secret/rotate /v1/webhooks/url /v1/storage/cache/clear /v1/tenants/{tenant}/erase
    /v1/images/{image_id} /v1/brand-files/{file_id} /v1/templates/{name}
"""
DELETING = ("/v1/library/{clip_id}", "/v1/storage/{kind}/{thing_id}")

# Commands act as an admin, so they show every video of their tenant, unless they hand videos on.
SHOWING_COMMANDS = {
    "jobs download": ("{job_id} -o out/video.mp4", EVERY),
    "jobs storyboard": ("{job_id}", EVERY),
    "jobs captions": ("{job_id}", EVERY),
    "jobs explain": ("{job_id}", EVERY),
    "jobs evidence": ("{job_id} -o out/evidence.zip", EVERY),
    "review show": ("{job_id}", EVERY),
    "review list": ("--state {state}", EVERY),
    "library show": ("{clip_id}", EVERY),
    "library tag": ("{clip_id} extra", EVERY),
    "library reject": ("{clip_id} extra", EVERY),
    "library restore": ("{clip_id} extra", EVERY),
    "library retag": ("{clip_id}", EVERY),
    "search": ("savings", EVERY),
    "storage list": ("videos", EVERY),
    "batch results": ("{batch_id} -o out", USABLE),
    "batch videos": ("{batch_id} -o out/videos.zip", USABLE),
}
# These show no stored video, or only the one that they make, or save a batch as `batch results` does.
BLIND_COMMANDS = """
    doctor,
    render, generate, deadlines, sandbox, serve, worker, prune, import-home, library add,
    jobs list, jobs show, jobs events, jobs cancel, jobs resume, jobs retry, jobs template, jobs manifest,
    jobs approve, jobs reject, jobs withdraw, jobs hold, jobs release, jobs attach, jobs late-result,
    jobs diagnostic, jobs link, links list, links revoke, links reinstate,
    batch run, batch list, batch show, batch pause, batch cancel, batch resume, batch retry, batch review,
    batch approve, batch reject, batch withdraw, batch links,
    templates list, templates show, templates check, templates add, templates delete, templates schema,
    brands list, brands show, brands add, brands delete, images optimize, images eval,
    review holds, review reinstate, rules show, rules set, stats timings, stats usage, alerts clear,
    policy replay, webhooks secret, webhooks rotate, webhooks url, webhooks show, webhooks resend,
    storage delete, storage clear-cache, restored resume, keys create, keys list, keys revoke,
    audit verify, audit export, erase batch, erase job, erase tenant, settings forget
"""


def marks_in(content, mark="marked"):
    """The states of the videos that *content* gives away, also inside a ZIP file."""
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(content)) as archive:
        content += b"".join(map(archive.read, archive.namelist()))
    return {state for state in STATES if f"{mark}{state}".encode() in content}


class Bank:
    """One batch with a video in each state, a link to each, and a client for each kind of caller."""

    def __init__(self, api):
        self.api, self.backend = api, api.installation.backend
        self.clients = {"nobody": api.anonymous(), "other tenant's admin": api.client(tenant="other")}
        self.clients |= {role: api.client(role) for role in ("viewer", "submitter", *OPERATORS)}
        self.clients["maker"] = api.client("submitter")
        shop = Shop(self.backend)
        shop.caller = shop.caller.model_copy(update={"actor": self.clients["maker"].key.actor})
        batch_id = shop.create(feed_text(dict.fromkeys(STATES, 5)).replace("Mug ", "asked"))
        jobs = dict(zip(STATES, shop.advance(batch_id, ready=len(STATES)), strict=True))
        self.names = {state: self._publish(job, state) for state, job in jobs.items()}
        shop.advance(batch_id)
        set_rules(self.backend, forbidden=["marked*"])
        # The server itself lacks the setting. The videos were public at first, so each has a link.
        api.installation.settings["review"] = LISTED
        api.installation.open_backend()
        with self.backend.database.write() as tx:
            pending = lock_job(tx, jobs["pending"].id)
            reviews.await_approval(tx, pending, pending.output.sha256)
        approve(self.backend, shop.job(jobs["approved"].id))
        deciding.reject(self.backend, CHECKER, jobs["rejected"].id, WHY)
        deciding.withdraw(self.backend, CHECKER, jobs["withdrawn"].id, WHY)

    def _publish(self, job, state):
        """Returns the values that a path or a command may ask for."""
        mark = f"marked{state}"
        timed = [(mark, 0, 1)]
        job = publish(self.backend, job, mark=mark, drawn=timed, captions=timed, found={"text": [mark]})
        link = self.clients["maker"].post(f"/v1/jobs/{job.id}/links", json={}).raise_for_status().json()
        return {
            "state": state,
            "job_id": job.id,
            "thing_id": job.id,
            "clip_id": embed(self.backend, entry_of(self.backend, job), (1, 0, 0)).id,
            "batch_id": job.batch_id,
            "link_id": link["id"],
            "secret": link["url"].split("/")[-2],
            "version": job.output.sha256[:16],
        }

    def paths(self, pattern):
        """Every way to fill it in. A new parameter must be given values here."""
        wanted = re.findall(r"{(\w+)}", pattern)
        choices = {"image_id": ["none"], "name": ["showcase"]}
        choices |= {"kind": StoredKind, "form": Export, "file": ["video.mp4", "poster.jpg", "captions.vtt"]}
        return {
            pattern.format(**dict(zip(wanted, values, strict=True)))
            for names in self.names.values()
            for values in product(*([names[name]] if name in names else choices[name] for name in wanted))
        }


@pytest.fixture
def bank(embedded, monkeypatch):
    with opened(embedded, monkeypatch) as bank:
        yield bank


@contextmanager
def opened(installation, monkeypatch):
    red = Description(model="model@1", weights=(20, 0, 0), bias=-20)
    monkeypatch.setattr(Meaning, "describe", lambda self, text: red)
    del installation.settings["review"]
    with in_process(installation) as api:
        yield Bank(api)


def routes_of(api):
    """Also those that the OpenAPI document leaves out."""
    routes = iter_route_contexts(api.app.routes)
    return {(method, route.path_format) for route in routes for method in route.methods}


def test_no_route_shows_a_video_to_a_caller_who_may_not_see_it(installation, monkeypatch):
    """And those that show videos show each caller all that it may see. PostgreSQL gets one of each query."""
    with opened(installation, monkeypatch) as bank:
        patterns = {path for method, path in routes_of(bank.api) if method == "GET"}
        assert SHOWING.keys() <= patterns
        for pattern in OWN_QUERIES if installation.settings["database_url"] else sorted(patterns):
            requests = list(product(bank.paths(pattern), QUERIES.get(pattern, [{}])))
            for who, client in bank.clients.items():
                if pattern not in SHOWING and who not in ("viewer", "submitter"):
                    continue  # The rest are refused, or may see everything anyway.
                answers = [client.get(path, params=query) for path, query in requests]
                assert all(answer.status_code < 500 for answer in answers), pattern
                shown = set().union(*(marks_in(answer.content) for answer in answers))
                assert shown == SHOWING.get(pattern, lambda who: NONE)(who), f"{pattern}, to {who}"
                quoted = set().union(*(marks_in(answer.content, "asked") for answer in answers))
                assert quoted <= MAY_SEE[who] | shown, f"{pattern}, to {who}"
                assert quoted == MAY_SEE[who] or pattern not in QUOTING, f"{pattern}, to {who}"


def test_a_request_is_held_back_before_there_is_a_video(bank):
    """With all that quotes it. A retry would give it to whoever asks."""
    maker, other = bank.clients["maker"], bank.clients["submitter"]
    shop = Shop(bank.backend)
    shop.caller = shop.caller.model_copy(update={"actor": maker.key.actor})
    batch_id = shop.create(feed_text({"one": 5, "two": 5}).replace("Mug", "Secret"), catalogue="next")
    [job] = shop.advance(batch_id, ready=1)
    shop.fail(job)
    path = f"/v1/jobs/{job.id}"

    for route in (path, f"{path}/explain", f"{path}/template", f"/v1/batches/{batch_id}/items"):
        shows = [bool(re.search("Secret|HTTP 404|scenes:", one.get(route).text)) for one in (maker, other)]
        assert shows == [True, False], route
    for route in (path, f"/v1/jobs/{bank.names['pending']['job_id']}"):
        problem(other.post(f"{route}/retry"), 404, "request_withheld")


def test_every_other_route_and_every_command_has_been_considered(embedded_api):
    """Add a new one to a list above, once you know that it shows no video to the wrong caller."""
    writing = {
        (method, path)
        for method, path in routes_of(embedded_api)
        if method in ("POST", "PUT", "PATCH", "DELETE")
    }
    named = {route.partition(" ")[2] for route in (*PROBED, *TESTED_BELOW)} | {
        *BLIND_ROUTES.split(),
        *DELETING,
    }
    assert {path for _, path in writing} == named

    leaves = {
        " ".join(words) for words, command in every_command(commands) if not hasattr(command, "commands")
    }
    assert leaves == {*SHOWING_COMMANDS, *(name.strip() for name in BLIND_COMMANDS.split(","))}


def test_changing_a_video_or_making_another_from_it_reveals_no_more(bank):
    """A source must be visible and must stand, also in a preview or a retry. A duplicate names nothing."""
    for who in ("viewer", "submitter", "maker", "operator"):
        client = bank.clients[who]
        shown, used = set(), {"job": set(), "clip": set(), "retry": set()}
        for state, names in bank.names.items():
            for route, body in PROBED.items():
                shown |= marks_in(client.post(route.split()[1].format(**names), json=body).content)
            spec = {"sources": [{"kind": "job", "location": names["job_id"]}]}
            ended = cancel(bank.backend, create_job(bank.backend, spec=spec, actor=client.key.actor))
            by_job, by_id = (from_clip(job=names["job_id"]), from_clip(id=names["clip_id"]))
            answers = {
                "job": client.post("/v1/jobs", json=by_job),
                "clip": client.post("/v1/jobs", json=by_id),
                "retry": client.post(f"/v1/jobs/{ended.id}/retry"),
            }
            for way in (way for way, answer in answers.items() if answer.is_success):
                used[way].add(state)
            if state not in MAY_SEE[who] & USABLE:
                refusal = client.post("/v1/previews", json=by_job)
                assert refusal.json()["code"] == answers["job"].json()["code"], (who, state)
            if state not in MAY_SEE[who] and who == "submitter":
                same = {"file": ("same.mp4", f"marked{state} {names['job_id']}".encode())}
                shown |= marks_in(client.post("/v1/library", files=same).content)
        may_submit = MAY_SEE[who] & USABLE if who != "viewer" else NONE
        assert (shown, used["job"], used["clip"], used["retry"]) == (to_operators(who), *[may_submit] * 3), (
            who
        )


def test_only_an_operator_of_its_tenant_deletes_a_video(bank):
    """The others remove nothing, and their refusals give nothing away."""
    paths = [path for pattern in DELETING for path in bank.paths(pattern)]
    for who in bank.clients.keys() - set(OPERATORS):
        answers = [bank.clients[who].delete(path) for path in paths]
        assert all(answer.is_client_error and not marks_in(answer.content) for answer in answers), who

    for names in bank.names.values():
        assert bank.clients["operator"].delete(f"/v1/storage/videos/{names['job_id']}").status_code == 204


def from_clip(**clip):
    return {"kind": "promo", "scenes": [{"clip": clip}], **TINY}


def test_commands_show_their_own_tenants_videos_and_hand_on_none_that_was_taken_back(
    bank, monkeypatch, capsys
):
    """Saving a video that is not fit for the public comes with a warning."""
    installation = bank.api.installation
    monkeypatch.chdir(installation.folder)
    monkeypatch.setattr(os, "environ", installation.environment(tagging={"on_other_machines": True}))
    monkeypatch.setattr("cutline.cli.main.log_to_stderr", lambda level: None)
    out, cutline = installation.folder / "out", get_command(commands)

    def run(line):
        cutline.main(line.split(), standalone_mode=False)
        return "".join(capsys.readouterr())

    def shown_by(line):
        out.mkdir()
        printed = b""
        with suppress(CutlineError):
            printed = run(line).encode()
        saved = [marks_in(path.read_bytes()) for path in out.rglob("*") if path.is_file()]
        shutil.rmtree(out)
        return marks_in(printed).union(*saved)

    for command, (arguments, expected) in SHOWING_COMMANDS.items():
        lines = {f"{command} {arguments} --json".format(**names) for names in bank.names.values()}
        assert set().union(*map(shown_by, lines)) == expected, command
        assert shown_by(f"{min(lines)} --tenant other") == NONE, command
    for state, names in bank.names.items():
        said = run(f"jobs download {names['job_id']} -o video.mp4")
        assert ("must not be shown to the public" in said) is (state not in PUBLIC)
        if state not in USABLE:
            with pytest.raises(InvalidInput, match=f"is {state}"):
                run(f"render job:{names['job_id']} {' '.join(TINY_FLAGS)}")


def test_a_purchase_keeps_back_the_words_of_its_withdrawn_finish(embedded):
    """Its request holds the finish's. No setting is needed."""
    del embedded.settings["review"]
    with in_process(embedded) as api:
        backend, viewer = embedded.backend, api.client("viewer")
        spec = {"request": {"provider": "studio"}, "finish": {"promo": {"title": "Secret"}, "warnings": []}}
        purchase = publish(backend, kind="generate", spec=spec)
        with backend.database.read() as tx:
            finish = finish_of(tx, purchase)
        publish(backend, finish)
        assert "Secret" in viewer.get(f"/v1/jobs/{purchase.id}").text

        deciding.withdraw(backend, CHECKER, finish.id, WHY)

        assert "Secret" not in viewer.get("/v1/jobs").raise_for_status().text
