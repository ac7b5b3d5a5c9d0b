"""fal's queue API."""

from __future__ import annotations

import math
import time
from dataclasses import replace
from datetime import UTC, datetime
from urllib.parse import urlencode

from cutline.base.errors import InvalidInput
from cutline.fetching.guard import AllowList
from cutline.providers.inputs import published_inputs
from cutline.providers.protocol import (
    Call,
    Capabilities,
    Handle,
    Matches,
    Order,
    Provider,
    RemoteState,
    Status,
    fingerprint_of,
)
from cutline.providers.request import ClipRequest
from cutline.providers.schema import Schema, read_schema
from cutline.providers.settings import HOSTED_URLS, ProviderSettings
from cutline.providers.wire import MAX_LOOKUP_PAGES, Wire, complaint, dig, number, segment, video_url

STATES = {
    "in_queue": RemoteState.QUEUED,
    "in_progress": RemoteState.PROCESSING,
    "completed": RemoteState.SUCCEEDED,
}
PLATFORM_URL = "https://api.fal.ai"
NAMESPACES = ("workflows", "comfy")
MIN_START_TIMEOUT_SECONDS = 2

# fal reports every ending as COMPLETED; some failures show only when the result is fetched.
_RESULT_STATES = {404: RemoteState.SUCCEEDED, 422: RemoteState.FAILED, 499: RemoteState.CANCELLED}


class Fal(Provider):
    def __init__(self, name: str, settings: ProviderSettings, allow: AllowList) -> None:
        self._settings = settings
        self._wire = Wire(name, settings, allow, scheme="Key")
        # Behind a gateway, schemas and the history are asked of the gateway too.
        self._platform_url = PLATFORM_URL if settings.url == HOSTED_URLS["fal"] else settings.url
        self.download = self._wire.download
        self.capabilities = Capabilities(
            can_look_up=True,
            can_cancel=settings.can_cancel,
            poll_seconds=settings.poll_seconds or 2,
            max_image_bytes=3_000_000,
        )

    def order(self, request: ClipRequest, image: str | None = None, call: Call | None = None) -> Order:
        model = request.model or self._settings.default_model or ""
        if "/" not in model:
            raise InvalidInput(f"{self._wire.name} needs a model as owner/app[/path], got {model or 'none'}.")
        inputs = published_inputs(request, image, self._settings, model, self._schema, call)
        return inputs.order(f"/{model}")

    def submit(self, order: Order, *, key: str, deadline_seconds: float, call: Call) -> Handle:
        # This bounds only the wait to start, so the cancel at our deadline is still needed.
        headers = {"X-Fal-Request-Timeout": str(max(MIN_START_TIMEOUT_SECONDS, math.ceil(deadline_seconds)))}
        reply = self._wire.call("POST", order.path, call, body=order.body, headers=headers)
        return Handle(id=self._wire.remote_id(dig(reply.document, "request_id")), model=order.model)

    def status(self, handle: Handle, call: Call) -> Status:
        started = time.monotonic()
        reply = self._wire.call("GET", f"{_request_path(handle)}/status", call)
        status = Status(
            state=self._wire.state(dig(reply.document, "status"), STATES),
            generation_seconds=number(dig(reply.document, "metrics.inference_time")),
            retry_after=reply.retry_after,
        )
        if not status.state.is_terminal:
            return status
        kind = dig(reply.document, "error_type")
        if error := dig(reply.document, "error") or kind:
            state = RemoteState.CANCELLED if kind == "client_cancelled" else RemoteState.FAILED
            return replace(status, state=state, error=self._wire.quote(error))
        rest = replace(call, seconds=call.seconds - (time.monotonic() - started))
        result = self._wire.call("GET", _request_path(handle), rest, also=tuple(_RESULT_STATES))
        if state_by_result := _RESULT_STATES.get(result.status):
            return replace(status, state=state_by_result, error=self._wire.quote(complaint(result.document)))
        return replace(status, video_url=video_url(result.document))

    def cancel(self, handle: Handle, call: Call) -> RemoteState | None:
        reply = self._wire.call("PUT", f"{_request_path(handle)}/cancel", call, also=(400, 404))
        dequeued = reply.status == 200 and dig(reply.document, "status") == "OK"
        return RemoteState.CANCELLED if dequeued else None

    def find(
        self, model: str | None, fingerprint: str, start: datetime, end: datetime, call: Call
    ) -> Matches:
        query = {
            "endpoint_id": model,
            "start": _utc(start),
            "end": _utc(end),
            "expand": "payloads",
            "limit": 100,
        }
        ids: list[str] = []
        unreadable: list[str] = []
        for _ in range(MAX_LOOKUP_PAGES):
            path = f"/v1/models/requests/by-endpoint?{urlencode(query)}"
            page = self._wire.call("GET", path, call, base_url=self._platform_url).document
            if not isinstance(items := dig(page, "items"), list):
                raise self._wire.malformed("a list of requests", items)
            for item in items:
                if not (inputs := dig(item, "json_input")):
                    unreadable.append(str(dig(item, "request_id")))
                elif fingerprint_of(inputs) == fingerprint:
                    ids.append(self._wire.remote_id(item.get("request_id")))
            if not page.get("has_more"):
                return Matches(ids=tuple(dict.fromkeys(ids)), unreadable=tuple(unreadable), complete=True)
            query["cursor"] = page.get("next_cursor")
        return Matches(ids=tuple(dict.fromkeys(ids)))

    def _schema(self, model: str, call: Call) -> Schema | None:
        query = urlencode({"endpoint_id": model, "expand": "openapi-3.0"})
        found = self._wire.read(f"/v1/models?{query}", call, base_url=self._platform_url)
        document = dig(found, "models.0.openapi")
        paths = dig(document, "paths")
        # Only the submit has a body. Its path may be under another of the endpoint's names.
        bodies = (
            dig(route, "post.requestBody.content.application/json.schema")
            for route in (paths.values() if isinstance(paths, dict) else ())
        )
        return read_schema(document, next(filter(None, bodies), None))


def _request_path(handle: Handle) -> str:
    """Requests live under the app, without the endpoint's further path."""
    parts = (handle.model or "").split("/")
    app = parts[: 3 if parts[0] in NAMESPACES else 2]
    return f"/{'/'.join(app)}/requests/{segment(handle.id)}"


def _utc(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
