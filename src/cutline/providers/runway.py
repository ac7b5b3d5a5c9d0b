"""Runway's tasks API, where cancelling and deleting are the same request."""

from __future__ import annotations

from datetime import datetime

from cutline.fetching.guard import AllowList
from cutline.jobs.remote import RemoteState
from cutline.providers.protocol import (
    Call,
    Capabilities,
    Cost,
    Handle,
    Matches,
    Order,
    Status,
    fingerprint_of,
)
from cutline.providers.request import ClipRequest
from cutline.providers.settings import InputNames, ProviderSettings
from cutline.providers.wire import Wire, dig, model_inputs, number, segment, video_url

API_VERSION = "2024-11-06"
DEFAULT_MODEL = "gen4.5"
INPUTS = InputNames(
    prompt="promptText", model="model", seconds="duration", aspect="ratio", audio="audio", image="promptImage"
)
STATES = {
    "pending": RemoteState.QUEUED,
    "throttled": RemoteState.QUEUED,
    "running": RemoteState.PROCESSING,
    "succeeded": RemoteState.SUCCEEDED,
    "failed": RemoteState.FAILED,
    "cancelled": RemoteState.CANCELLED,
}
# Runway's ratio is a size in pixels. A model with other sizes takes its own as the aspect: 1080:1920.
RATIOS = {
    "16:9": "1280:720",
    "9:16": "720:1280",
    "1:1": "960:960",
    "4:3": "1104:832",
    "3:4": "832:1104",
    "21:9": "1584:672",
}
_REQUIRED_BY_DEFAULT_MODEL = {"duration": 5, "ratio": RATIOS["9:16"]}


class Runway:
    def __init__(self, name: str, settings: ProviderSettings, allow: AllowList) -> None:
        self._settings = settings
        self._wire = Wire(name, settings, allow, headers={"X-Runway-Version": API_VERSION})
        self.download = self._wire.download
        self.capabilities = Capabilities(
            can_cancel=settings.can_cancel,
            cancel_destroys_result=True,
            poll_seconds=settings.poll_seconds or 5,
            max_image_bytes=3_500_000,  # A data URL may have 5 MB once encoded.
        )

    def order(self, request: ClipRequest, image: str | None = None) -> Order:
        model = request.model or self._settings.default_model or DEFAULT_MODEL
        ratio = RATIOS.get(request.aspect or "", request.aspect)
        body = model_inputs(
            request.model_copy(update={"model": model, "aspect": ratio}), image, self._settings, INPUTS
        )
        if model == DEFAULT_MODEL:
            body = _REQUIRED_BY_DEFAULT_MODEL | body
        path = "/v1/image_to_video" if "promptImage" in body else "/v1/text_to_video"
        return Order(model=model, path=path, body=body, fingerprint=fingerprint_of(body))

    def submit(self, order: Order, *, key: str, deadline_seconds: float, call: Call) -> Handle:
        reply = self._wire.call("POST", order.path, call, body=order.body)
        return Handle(id=self._wire.remote_id(dig(reply.document, "id")), model=order.model)

    def status(self, handle: Handle, call: Call) -> Status:
        reply = self._wire.call("GET", f"/v1/tasks/{segment(handle.id)}", call)
        task = reply.document
        charged = number(dig(task, "cost.credits"))
        failure = [str(part) for part in (dig(task, "failureCode"), dig(task, "failure")) if part]
        return Status(
            state=self._wire.state(dig(task, "status"), STATES),
            video_url=video_url(dig(task, "output")),
            error=self._wire.quote(": ".join(failure)),
            cost=None if charged is None else Cost(amount=charged, unit="credits"),
            retry_after=reply.retry_after,
        )

    def cancel(self, handle: Handle, call: Call) -> RemoteState | None:
        # The answer is the same whether this stopped the task or deleted its result.
        self._wire.call("DELETE", f"/v1/tasks/{segment(handle.id)}", call, also=(404,))
        return None

    def find(
        self, model: str | None, fingerprint: str, start: datetime, end: datetime, call: Call
    ) -> Matches:
        return Matches()
