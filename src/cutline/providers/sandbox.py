"""A provider on loopback that speaks the generic protocol, for rehearsing without an account."""

from __future__ import annotations

import contextlib
import functools
import json
import re
import threading
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from cutline.base.aspect import aspect_ratio
from cutline.base.errors import InvalidInput
from cutline.providers.behaviour import DEFAULT_DELAY_SECONDS, DEFAULT_PORT, Behaviour
from cutline.providers.protocol import RemoteState

MAX_BODY_BYTES = 8_000_000
MAX_JOBS = 10_000

Answer = tuple[int, dict[str, Any] | bytes]


class _Order(BaseModel):
    prompt: str
    seconds: float = Field(default=3, gt=0, le=60)
    aspect: str = "9:16"
    audio: bool = False
    sandbox: Behaviour | None = None
    sandbox_delay: float | None = Field(default=None, ge=0)


@dataclass(kw_only=True)
class _Job:
    behaviour: Behaviour
    ready_at: float
    shape: tuple[float, float, bool]
    cancelled: bool = False

    @property
    def state(self) -> RemoteState:
        if self.cancelled:
            return RemoteState.CANCELLED
        if self.behaviour in (Behaviour.STALL, Behaviour.HANG) or time.monotonic() < self.ready_at:
            return RemoteState.PROCESSING
        return RemoteState.FAILED if self.behaviour is Behaviour.FAIL else RemoteState.SUCCEEDED


class Sandbox(ThreadingHTTPServer):
    """Listens from the moment it is made; `serve_forever` answers. Port 0 picks a free one.

    A job's `sandbox` and `sandbox_delay` options replace *behaviour* and *delay* for that job.
    """

    request_queue_size = 512

    def __init__(
        self,
        *,
        port: int = DEFAULT_PORT,
        behaviour: Behaviour = Behaviour.SUCCEED,
        delay: float = DEFAULT_DELAY_SECONDS,
        report: Callable[[str], None] = lambda line: None,
    ) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise InvalidInput(f"The sandbox cannot listen on port {port}: {error.strerror}.") from None
        self.url = f"http://127.0.0.1:{self.server_port}"
        self._behaviour, self._delay, self._report = behaviour, delay, report
        self._jobs: dict[str, _Job] = {}
        self._lock = threading.Lock()

    def submit(self, body: bytes, key: str | None) -> Answer | None:
        try:
            order = _Order.model_validate_json(body)
            ratio = aspect_ratio(order.aspect)
        except ValidationError as error:
            first = error.errors()[0]
            return 422, {"error": f"{'.'.join(map(str, first['loc'])) or 'body'}: {first['msg']}"}
        except ValueError as error:
            return 422, {"error": str(error)}
        job_id = (uuid.uuid5(uuid.NAMESPACE_OID, key) if key else uuid.uuid4()).hex[:12]
        behaviour = order.sandbox or self._behaviour
        ready_at = time.monotonic() + (self._delay if order.sandbox_delay is None else order.sandbox_delay)
        with self._lock:
            if job_id in self._jobs:
                self._report(f"{job_id}  submitted again with the same key, and not charged")
                return 200, {"id": job_id}
            if len(self._jobs) >= MAX_JOBS:
                del self._jobs[next(iter(self._jobs))]
            shape = (order.seconds, ratio, order.audio)
            self._jobs[job_id] = _Job(behaviour=behaviour, ready_at=ready_at, shape=shape)
        self._report(f"{job_id}  bought ({behaviour})")
        return None if behaviour is Behaviour.LOSE_ANSWER else (200, {"id": job_id})

    def act(self, action: str, job_id: str) -> Answer:
        if (job := self._jobs.get(job_id)) is None:
            return 404, {"error": "no such job"}
        if action == "clip":
            return (
                (200, _clip(*job.shape))
                if job.state is RemoteState.SUCCEEDED
                else (404, {"error": "no clip"})
            )
        if action == "cancel":
            job.cancelled |= job.behaviour is not Behaviour.IGNORE_CANCEL and not job.state.is_terminal
            self._report(f"{job_id}  asked to cancel; it is {job.state}")
        while job.behaviour is Behaviour.HANG and not job.cancelled:
            time.sleep(0.25)
        details: dict[RemoteState, dict[str, Any]] = {
            RemoteState.SUCCEEDED: {"video_url": f"{self.url}/v1/video/clip/{job_id}"},
            RemoteState.FAILED: {"error": "the sandbox was told to fail"},
        }
        state = job.state
        return 200, {"state": state, **details.get(state, {})}


@functools.lru_cache(maxsize=16)
def _clip(seconds: float, ratio: float, audio: bool) -> bytes:
    from cutline.providers.sandbox_clip import draw_clip

    return draw_clip(seconds=seconds, ratio=ratio, audio=audio)


class _Handler(BaseHTTPRequestHandler):
    server: Sandbox
    timeout = 30

    def do_GET(self) -> None:
        self._act("status|clip")

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "0")
        if not length.isdecimal() or int(length) > MAX_BODY_BYTES:
            self._send(413, {"error": f"wanted a Content-Length of at most {MAX_BODY_BYTES}"})
            return
        body = self.rfile.read(int(length))
        if self.path != "/v1/video/generate":
            self._act("cancel")
        elif answer := self.server.submit(body, self.headers.get("Idempotency-Key")):
            self._send(*answer)

    def log_message(self, format: str, *args: Any) -> None:  # noqa: A002
        """Polls would drown the purchases and cancels that the sandbox reports."""

    def _act(self, actions: str) -> None:
        route = re.fullmatch(rf"/v1/video/({actions})/(\w+)", self.path)
        self._send(*(self.server.act(route[1], route[2]) if route else (404, {"error": "no such route"})))

    def _send(self, status: int, content: dict[str, Any] | bytes) -> None:
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        with contextlib.suppress(ConnectionError):  # A client hangs up at its deadline.
            self.send_response(status)
            self.send_header("Content-Type", "video/mp4" if body is content else "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
