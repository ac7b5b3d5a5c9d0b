"""Loopback stand-ins for the four kinds of provider. They share one model of a remote job.

with FakeRunway() as provider:
    provider.start_as = "processing"                  # new jobs wait for `finish`
    provider.faults["status"] += [Reply(status=503)]  # the next status call gets this
    provider.faults["submit"] += [LOSE_ANSWER]        # bought, but the client never hears
    settings = provider.settings(poll_seconds=0.02)
"""

import functools
import importlib
import re
import threading
import time
import uuid
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal, Required, get_args, get_origin, get_type_hints

from cutline.providers.schema import forget_published
from cutline.providers.settings import ProviderSettings
from tests.support.web import Reply, WebServer

KEY_VARIABLE = "CUTLINE_TEST_PROVIDER_KEY"
KEY = "key-that-must-never-leak"
UNFINISHED = ("queued", "processing")


def LOSE_ANSWER(reply):  # noqa: N802
    """A fault that lets the call take effect, then resets the connection."""
    return Reply(reset=True)


def NEVER_ANSWER(reply):  # noqa: N802
    """A fault that lets the call take effect, then hangs."""
    return Reply(stall=True)


def DRIP(reply):  # noqa: N802
    """A fault that sends the true answer a byte a minute."""
    return replace(reply, drip=60)


@functools.cache
def small_clip(seconds=1, ratio=9 / 16, audio=False):
    from cutline.providers.sandbox_clip import draw_clip

    return draw_clip(seconds=seconds, ratio=ratio, audio=audio, long_side=128)


def model_takes(image, **changes):
    """The properties of an input schema. None leaves one out."""
    properties = {
        "prompt": {"type": "string"},
        image: {"type": "string", "format": "uri"},
        "duration": {"type": "integer", "default": 5},
        "aspect_ratio": {"type": "string", "enum": ["16:9", "9:16", "1:1"], "default": "16:9"},
        "generate_audio": {"type": "boolean"},
        "seed": {"type": "integer"},
        "style": {"type": "string"},
    }
    return {name: each for name, each in (properties | changes).items() if name and each}


@dataclass(kw_only=True)
class RemoteJob:
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    model: str | None
    inputs: dict
    state: str
    key: str | None = None
    created: datetime = field(default_factory=lambda: datetime.now(UTC))
    destroyed: bool = False


class FakeProvider(WebServer):
    type = None
    model = None
    scheme = "Bearer"
    routes = ()
    required = ("prompt",)

    def __init__(self, **options):
        forget_published()  # An earlier server may have had the same port.
        super().__init__(**options)
        self.jobs = {}
        self.calls = defaultdict(list)  # By action: (monotonic time, request).
        self.faults = defaultdict(
            list
        )  # By action: a Reply in place of the call, or a function of its reply.
        self.always = {}  # By action: the fault once `faults` has run out.
        self.start_as = "succeeded"
        self.obeys_cancel = True
        self.clip = None
        self.clip_origin = self.origin
        self._lock = threading.Lock()

    def table(self, **changes):
        """The provider's table in the settings file, always on loopback."""
        table = {"type": self.type, "base_url": self.origin, "api_key_env": KEY_VARIABLE, "model": self.model}
        return {name: value for name, value in (table | changes).items() if value is not None}

    def settings(self, **changes):
        return ProviderSettings.model_validate(self.table(**changes))

    @property
    def only_job(self):
        (job,) = self.jobs.values()
        return job

    def finish(self, state="succeeded"):
        for job in list(self.jobs.values()):
            if job.state in UNFINISHED:
                job.state = state

    def wait_until_called(self, action, count=1, timeout=90):
        deadline = time.monotonic() + timeout
        while len(self.calls[action]) < count:
            assert time.monotonic() < deadline, f"{action} got {len(self.calls[action])} of {count} calls"
            time.sleep(0.005)

    def answer(self, request):
        for method, pattern, action in (("GET", r"/files/(?P<id>\w+)\.mp4", "download"), *self.routes):
            if method == request.method and (route := re.fullmatch(pattern, request.path)):
                with self._lock:
                    reply = self._perform(action, request, route.groupdict())
                    self.calls[action].append((time.monotonic(), request))
                    return reply
        return Reply(status=405, json={"detail": "no such route"})

    def _perform(self, action, request, route):
        given = request.headers["Authorization"]
        if action != "download" and given != f"{self.scheme} {KEY}":
            return Reply(status=401, json={"detail": f"Invalid credentials: {given}"})
        fault = self.faults[action].pop(0) if self.faults[action] else self.always.get(action)
        if isinstance(fault, Reply):
            return fault
        if "id" not in route:
            reply = getattr(self, action)(request, **route)
        elif job := self.jobs.get(route["id"]):
            reply = getattr(self, action)(job)
        else:
            reply = Reply(status=404, json={"detail": "Not found", "status": "NOT_FOUND"})
        return fault(reply) if fault else reply

    def buy(self, model, inputs, key=None):
        job = RemoteJob(model=model, inputs=inputs, state=self.start_as, key=key)
        self.jobs[job.id] = job
        return job

    def stop(self, job):
        if self.obeys_cancel and job.state in UNFINISHED:
            job.state = "cancelled"

    def clip_url(self, job):
        return (
            f"{self.clip_origin}/files/{job.id}.mp4?signature=url-secret"
            if job.state == "succeeded"
            else None
        )

    def download(self, job):
        return Reply(status=404) if job.destroyed else Reply(body=self.clip or small_clip())

    def page(self, start, end, offset):
        """Two jobs a page, newest first, so that every search has to follow the cursor."""
        start, end = datetime.fromisoformat(start), datetime.fromisoformat(end)
        jobs = [job for job in reversed(self.jobs.values()) if start <= job.created < end]
        offset = int(offset or 0)
        return jobs[offset : offset + 2], (str(offset + 2) if len(jobs) > offset + 2 else None)


class FakeGeneric(FakeProvider):
    type = "generic"
    deduplicates = False
    routes = (
        ("POST", r"/v1/video/generate", "submit"),
        ("GET", r"/v1/video/status/(?P<id>\w+)", "status"),
        ("POST", r"/v1/video/cancel/(?P<id>\w+)", "cancel"),
    )

    def table(self, **changes):
        return super().table(**{"idempotent_submit": self.deduplicates} | changes)

    def submit(self, request):
        key = request.headers["Idempotency-Key"]
        known = [job for job in self.jobs.values() if self.deduplicates and job.key == key]
        return Reply(json={"id": (known[0] if known else self.buy(None, request.json, key)).id})

    def status(self, job):
        error = "the model broke" if job.state == "failed" else None
        cost = {"cost": 0.25, "cost_unit": "USD"} if job.state == "succeeded" else {}
        return Reply(json={"state": job.state, "video_url": self.clip_url(job), "error": error, **cost})

    def cancel(self, job):
        self.stop(job)
        return Reply(json={"state": job.state})


class FakeReplicate(FakeProvider):
    type = "replicate"
    model = "acme/mover"
    takes = model_takes("image")
    routes = (
        ("GET", r"/v1/models/(?P<model>[^/]+/[^/]+)(?:/versions/(?P<version>\w+))?", "schema"),
        ("POST", r"/v1/models/(?P<model>[^/]+/[^/]+)/predictions", "submit"),
        ("POST", r"/v1/predictions", "submit"),
        ("GET", r"/v1/predictions", "find"),
        ("GET", r"/v1/predictions/(?P<id>\w+)", "status"),
        ("POST", r"/v1/predictions/(?P<id>\w+)/cancel", "cancel"),
    )

    def schema(self, request, model, version):
        """Cog puts each list of choices into a component of its own."""
        choices = {name: each for name, each in self.takes.items() if "enum" in each}
        references = {
            name: {"allOf": [{"$ref": f"#/components/schemas/{name}"}], "default": each.get("default")}
            for name, each in choices.items()
        }
        inputs = {"type": "object", "required": self.required, "properties": self.takes | references}
        found = {
            "id": version or "abc123",
            "created_at": "2026-01-01T00:00:00Z",
            "cog_version": "0.16.0",
            "openapi_schema": {"components": {"schemas": {"Input": inputs, **choices}}},
        }
        owner, name = model.split("/")
        about = {
            "url": self.url(f"/{model}"),
            "owner": owner,
            "name": name,
            "visibility": "public",
            "run_count": 1,
        }
        return Reply(json=found if version else about | {"latest_version": found})

    def submit(self, request, model=None):
        job = self.buy(model or f"{self.model}:{request.json['version']}", request.json["input"])
        return Reply(status=201, json=self.prediction(job))

    def status(self, job):
        return Reply(json=self.prediction(job))

    def cancel(self, job):
        self.stop(job)
        return self.status(job)

    def find(self, request):
        start = request.query.get("created_after", "2000-01-01T00:00:00Z")
        end = request.query.get("created_before", "2100-01-01T00:00:00Z")
        jobs, cursor = self.page(start, end, request.query.get("cursor"))
        window = f"created_after={start}&created_before={end}".replace("+", "%2B")
        link = cursor and self.url(f"/v1/predictions?{window}&cursor={cursor}")
        return Reply(json={"results": [self.prediction(job) for job in jobs], "next": link, "previous": None})

    def prediction(self, job):
        name, _, version = job.model.partition(":")
        return {
            "id": job.id,
            "model": name,
            "version": version or "hidden",
            "status": {"queued": "starting", "cancelled": "canceled"}.get(job.state, job.state),
            "input": job.inputs,
            "output": self.clip_url(job),
            "logs": "",
            "error": "the model broke" if job.state == "failed" else None,
            "created_at": job.created.isoformat(),
            "started_at": None if job.state == "queued" else (job.created + timedelta(seconds=2)).isoformat(),
            "completed_at": None
            if job.state in UNFINISHED
            else (job.created + timedelta(seconds=9)).isoformat(),
            "urls": {"get": self.url(f"/v1/predictions/{job.id}")},
        }


class FakeFal(FakeProvider):
    type = "fal"
    model = "acme/mover/v2/text-to-video"
    scheme = "Key"
    takes = model_takes("image_url")
    routes = (
        ("GET", r"/v1/models", "schema"),
        ("GET", r"/v1/models/requests/by-endpoint", "find"),
        ("GET", r"/[^/]+/[^/]+/requests/(?P<id>\w+)/status", "status"),
        ("PUT", r"/[^/]+/[^/]+/requests/(?P<id>\w+)/cancel", "cancel"),
        ("GET", r"/[^/]+/[^/]+/requests/(?P<id>\w+)", "result"),
        ("POST", r"/(?P<model>[^/]+/.+)", "submit"),
    )

    def schema(self, request):
        model = request.query["endpoint_id"]
        body = {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/MoverInput"}}}}
        document = {
            "paths": {
                f"/{model}/requests/{{request_id}}/status": {"get": {}},
                f"/{model}": {"post": {"requestBody": body}},
            },
            "components": {"schemas": {"MoverInput": {"required": self.required, "properties": self.takes}}},
        }
        expanded = {"openapi": document} if request.query.get("expand") == "openapi-3.0" else {}
        return Reply(json={"models": [{"endpoint_id": model, **expanded}], "has_more": False})

    def submit(self, request, model):
        job = self.buy(model, request.json)
        base = self.url(f"/{'/'.join(model.split('/')[:2])}/requests/{job.id}")
        links = {"response_url": base, "status_url": f"{base}/status", "cancel_url": f"{base}/cancel"}
        return Reply(json={"request_id": job.id, "queue_position": 0, **links})

    def status(self, job):
        answer = {
            "queued": {"status": "IN_QUEUE", "queue_position": 0},
            "processing": {"status": "IN_PROGRESS"},
            "succeeded": {"status": "COMPLETED", "metrics": {"inference_time": 7}},
            "failed": {"status": "COMPLETED", "error": "the model broke", "error_type": "runner_error"},
            "cancelled": {"status": "COMPLETED", "error": "Cancelled", "error_type": "client_cancelled"},
        }[job.state]
        return Reply(status=202 if job.state in UNFINISHED else 200, json={"logs": None, **answer})

    def result(self, job):
        if job.state == "succeeded":
            return Reply(json={"video": {"url": self.clip_url(job), "content_type": "video/mp4"}, "seed": 1})
        return Reply(status={"failed": 422, "cancelled": 499}.get(job.state, 400), json={"detail": job.state})

    def cancel(self, job):
        if job.state not in UNFINISHED:
            return Reply(status=400, json={"status": "ALREADY_COMPLETED"})
        dequeued = job.state == "queued" and self.obeys_cancel
        self.stop(job)
        return (
            Reply(json={"status": "OK"})
            if dequeued
            else Reply(status=202, json={"status": "CANCELLATION_REQUESTED"})
        )

    def find(self, request):
        query = request.query
        jobs, cursor = self.page(query["start"], query["end"], query.get("cursor"))
        items = [
            {"request_id": job.id, "json_input": job.inputs if query.get("expand") == "payloads" else None}
            for job in jobs
            if job.model == query["endpoint_id"]
        ]
        return Reply(json={"items": items, "next_cursor": cursor, "has_more": bool(cursor)})


@functools.cache
def runway_fields(source):
    """From the SDK's request types, by model and name: whether a field is required, and its choices."""
    module = importlib.import_module(f"runwayml.types.{source}_to_video_create_params")
    models = {}
    for variant in get_args(getattr(module, f"{source.title()}ToVideoCreateParams")):
        fields = {}
        for name, hint in get_type_hints(variant, include_extras=True).items():
            required = get_origin(hint) is Required
            hint = get_args(hint)[0] if required else hint
            if get_origin(hint) is Annotated:
                hint, info = get_args(hint)
                name = info.alias
            fields[name] = (required, get_args(hint) if get_origin(hint) is Literal else None)
        models[fields["model"][1][0]] = fields
    return models


def runway_issues(fields, body):
    if fields is None:
        yield {"code": "invalid_union", "path": ["model"], "message": "Invalid input"}
        return
    for name in body.keys() - fields.keys():
        yield {"code": "unrecognized_keys", "path": [], "message": f'Unrecognized key: "{name}"'}
    for name, (required, choices) in fields.items():
        if required if name not in body else choices and body[name] not in choices:
            yield {
                "code": "invalid_value",
                "path": [name],
                "message": f"Invalid option: expected one of {choices}",
            }


class FakeRunway(FakeProvider):
    type = "runway"
    forgets_deleted = True  # As the SDK's `tasks.delete` says, although it also has a CANCELLED state.
    deleted = frozenset()
    routes = (
        ("POST", r"/v1/(?P<source>text|image)_to_video", "submit"),
        ("GET", r"/v1/tasks/(?P<id>\w+)", "status"),
        ("DELETE", r"/v1/tasks/(?P<id>\w+)", "cancel"),
    )

    def submit(self, request, source):
        if request.headers["X-Runway-Version"] != "2024-11-06":
            return Reply(status=400, json={"error": "Unknown version"})
        fields = runway_fields(source).get(request.json["model"])
        if issues := list(runway_issues(fields, request.json)):
            return Reply(status=400, json={"error": "Validation of body failed", "issues": issues})
        job = self.buy(request.json["model"], request.json)
        return Reply(json={"id": job.id, "estimatedCost": {"credits": 60}})

    def status(self, job):
        if self.forgets_deleted and job.id in self.deleted:
            return Reply(status=404, json={"error": "Task not found"})
        answer = {
            "queued": {"status": "PENDING", "estimatedCost": {"credits": 60}},
            "processing": {"status": "RUNNING", "progress": 0.5, "estimatedCost": {"credits": 60}},
            "succeeded": {"status": "SUCCEEDED", "output": [self.clip_url(job)], "cost": {"credits": 60}},
            "failed": {
                "status": "FAILED",
                "failure": "the model broke",
                "failureCode": "INTERNAL",
                "cost": {"credits": 0},
            },
            "cancelled": {"status": "CANCELLED", "cost": {"credits": 60}},
        }[job.state]
        return Reply(json={"id": job.id, "createdAt": job.created.isoformat(), **answer})

    def cancel(self, job):
        if job.state == "cancelled":
            return Reply(status=404, json={"error": "Task not found"})
        if job.state not in UNFINISHED:
            job.destroyed, job.state = job.state == "succeeded", "cancelled"
        self.stop(job)
        if job.state == "cancelled":
            self.deleted |= {job.id}
        return Reply(status=204)


FAKES = {fake.type: fake for fake in (FakeGeneric, FakeReplicate, FakeFal, FakeRunway)}
