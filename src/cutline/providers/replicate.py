"""Replicate's predictions API."""

from __future__ import annotations

import math
import re
from datetime import datetime
from typing import Any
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
from cutline.providers.settings import ProviderSettings
from cutline.providers.wire import MAX_LOOKUP_PAGES, Wire, dig, number, segment, video_url

STATES = {
    "starting": RemoteState.QUEUED,
    "processing": RemoteState.PROCESSING,
    "succeeded": RemoteState.SUCCEEDED,
    "failed": RemoteState.FAILED,
    "canceled": RemoteState.CANCELLED,
    "aborted": RemoteState.CANCELLED,  # Its deadline passed before it started.
}
MIN_CANCEL_AFTER_SECONDS = 5


class Replicate(Provider):
    def __init__(self, name: str, settings: ProviderSettings, allow: AllowList) -> None:
        self._settings = settings
        self._wire = Wire(name, settings, allow)
        self.download = self._wire.download
        self.capabilities = Capabilities(
            can_look_up=True,
            can_cancel=settings.can_cancel,
            poll_seconds=settings.poll_seconds or 2,
            max_image_bytes=1_000_000,
        )

    def order(self, request: ClipRequest, image: str | None = None, call: Call | None = None) -> Order:
        model = request.model or self._settings.default_model or ""
        if not re.fullmatch(r"[^/:]+/[^/:]+(:\w+)?", model):
            raise InvalidInput(
                f"{self._wire.name} needs a model as owner/name or owner/name:version, got {model or 'none'}."
            )
        inputs = published_inputs(request, image, self._settings, model, self._schema, call)
        if version := model.partition(":")[2]:
            return inputs.order("/v1/predictions", {"version": version, "input": inputs.values})
        return inputs.order(f"/v1/models/{model}/predictions", {"input": inputs.values})

    def submit(self, order: Order, *, key: str, deadline_seconds: float, call: Call) -> Handle:
        headers = {"Cancel-After": f"{max(MIN_CANCEL_AFTER_SECONDS, math.ceil(deadline_seconds))}s"}
        reply = self._wire.call("POST", order.path, call, body=order.body, headers=headers)
        return Handle(id=self._wire.remote_id(dig(reply.document, "id")), model=order.model)

    def status(self, handle: Handle, call: Call) -> Status:
        reply = self._wire.call("GET", f"/v1/predictions/{segment(handle.id)}", call)
        prediction = reply.document
        return Status(
            state=self._wire.state(dig(prediction, "status"), STATES),
            video_url=video_url(dig(prediction, "output")),
            error=self._wire.quote(dig(prediction, "error")),
            queue_seconds=_between(prediction, "created_at", "started_at"),
            generation_seconds=_between(prediction, "started_at", "completed_at"),
            retry_after=reply.retry_after,
        )

    def cancel(self, handle: Handle, call: Call) -> RemoteState | None:
        reply = self._wire.call("POST", f"/v1/predictions/{segment(handle.id)}/cancel", call, also=(404, 409))
        return STATES.get(str(dig(reply.document, "status"))) if reply.status == 200 else None

    def find(
        self, model: str | None, fingerprint: str, start: datetime, end: datetime, call: Call
    ) -> Matches:
        name, _, version = (model or "").partition(":")
        query = urlencode({"created_after": start.isoformat(), "created_before": end.isoformat()})
        ids: list[str] = []
        unreadable: list[str] = []
        for _ in range(MAX_LOOKUP_PAGES):
            page = self._wire.call("GET", f"/v1/predictions?{query}", call).document
            if not isinstance(predictions := dig(page, "results"), list):
                raise self._wire.malformed("a list of predictions", predictions)
            for prediction in predictions:
                if dig(prediction, "model") != name or (version and dig(prediction, "version") != version):
                    continue
                if not prediction.get("input"):  # Erased after an hour, so it could be anyone's.
                    unreadable.append(str(prediction.get("id")))
                elif fingerprint_of(prediction["input"]) == fingerprint:
                    ids.append(self._wire.remote_id(prediction.get("id")))
            if not page.get("next"):
                return Matches(ids=tuple(dict.fromkeys(ids)), unreadable=tuple(unreadable), complete=True)
            # Only the cursor is taken from the link, so the key cannot be led to another host.
            query = str(page["next"]).partition("?")[2]
        return Matches(ids=tuple(dict.fromkeys(ids)))

    def _schema(self, model: str, call: Call) -> Schema | None:
        name, _, version = model.partition(":")
        if version:
            found = self._wire.read(f"/v1/models/{name}/versions/{version}", call)
        else:
            found = dig(self._wire.read(f"/v1/models/{name}", call), "latest_version")
        document = dig(found, "openapi_schema")
        return read_schema(document, dig(document, "components.schemas.Input"))


def _between(prediction: Any, first: str, last: str) -> float | None:
    try:
        span = datetime.fromisoformat(dig(prediction, last)) - datetime.fromisoformat(dig(prediction, first))
    except (TypeError, ValueError):
        return None
    return number(span.total_seconds())
