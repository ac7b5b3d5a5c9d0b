"""Bounds the uploads that each tenant has in flight, which a server spools before any quota sees them."""

from __future__ import annotations

import shutil
from collections import Counter

from fastapi import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cutline.base.errors import QuotaExceeded, Unavailable
from cutline.base.units import format_bytes
from cutline.core.jobs.names import DEFAULT_TENANT
from cutline.core.settings import Settings
from cutline.features.quotas.settings import QUOTAS


class Incoming:
    """An upload counts from its first byte until it is answered, at its announced length if it has one.

    It stands inside `Screening`, which has found the key by the time that a byte is read.
    """

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app = app
        self._settings = settings
        self._bytes: Counter[str] = Counter()
        self._uploads: Counter[str] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] in ("GET", "HEAD"):
            await self.app(scope, receive, send)
            return
        request = Request(scope)
        is_form = "form" in request.headers.get("Content-Type", "").partition(";")[0].lower()
        tenant: str | None = None
        arrived = held = 0

        async def counted() -> Message:
            nonlocal tenant, arrived, held
            message = await receive()
            if message["type"] != "http.request" or not (key := getattr(request.state, "key", None)):
                return message
            if tenant is None:
                tenant = key.tenant or request.headers.get("Cutline-Tenant", DEFAULT_TENANT)
                self._uploads[tenant] += 1
                self._require_turn(tenant)
            arrived += len(message.get("body", b""))
            if (more := max(arrived, int(request.headers.get("Content-Length", 0))) - held) > 0:
                self._require_room(tenant, more, is_alone=self._bytes[tenant] == held)
                self._bytes[tenant] += more
                held += more
            self._require_disk()
            return message

        try:
            await self.app(scope, counted if is_form else receive, send)
        finally:
            if tenant is not None:
                self._bytes -= Counter({tenant: held})
                self._uploads -= Counter([tenant])

    def _require_turn(self, tenant: str) -> None:
        if self._uploads[tenant] > (most := QUOTAS.of(self._settings).of(tenant).incoming_count):
            raise _too_many(tenant, f"{most:,} uploads", "incoming_count")

    def _require_room(self, tenant: str, more: int, *, is_alone: bool) -> None:
        """A tenant's only upload always passes, since waiting would not help. Its route limits its size."""
        if not is_alone and self._bytes[tenant] + more > QUOTAS.of(self._settings).of(tenant).incoming_bytes:
            raise _too_many(tenant, f"{format_bytes(self._bytes[tenant])} of uploads", "incoming_bytes")

    def _require_disk(self) -> None:
        """Quotas can add up to more than the disk, whose end the database and running jobs need."""
        disk = shutil.disk_usage(self._settings.home)
        if disk.free < min(QUOTAS.of(self._settings).min_free_bytes, disk.total // 10):
            raise Unavailable("The server's disk is nearly full, so it takes no uploads.", code="disk_full")


def _too_many(tenant: str, amount: str, setting: str) -> QuotaExceeded:
    return QuotaExceeded(
        f"Tenant {tenant} already has {amount} in progress on this server, and quotas.{setting} leaves no "
        "room for this one. Send it again when one of them has been answered.",
        code="too_many_uploads",
    )
