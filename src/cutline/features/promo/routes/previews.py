"""Previews. Waiting for pictures and drawing have threads of their own, which tenants use in turn."""

from __future__ import annotations

import base64
import json
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, FastAPI, Query, Request, Response
from pydantic import BaseModel, Field

from cutline.base.errors import QuotaExceeded, Unavailable
from cutline.base.turns import Turns
from cutline.base.units import plural
from cutline.base.warning import ResultWarning
from cutline.core.access.caller import Role
from cutline.core.access.ceiling import require_within_ceiling
from cutline.features.promo import MEDIA_MODULES
from cutline.features.promo.records import Storyboard
from cutline.features.promo.routes.jobs import PromoRequest
from cutline.features.promo.service.previews import Preview, Recent, preview_scratch
from cutline.features.promo.service.submitting import promo_spec
from cutline.media.processes.pool import MediaPool
from cutline.web.dependencies import AppBackend, CurrentCaller
from cutline.web.problems import problems
from cutline.web.turns import in_turn

MAX_PER_TENANT = 8
MAX_AT_ONCE = 64
MAX_SECONDS = 30
GATHERING_SLOTS = 8
DRAWING_SLOTS = 1  # `Turns` adds one for a tenant that has none.
MAX_HEADER_BYTES = 3000  # Proxies commonly allow 4 kB for all of an answer's headers.


class PreviewRequest(PromoRequest):
    """A promo request. Of a job's own options, only `budget.max_source_bytes` applies."""

    kind: Literal["promo"] = "promo"


class PreviewDocument(BaseModel):
    image: str = Field(description="The picture, in Base64.")
    media_type: str
    warnings: list[ResultWarning]
    storyboard: Storyboard


@dataclass(frozen=True, kw_only=True)
class _Studio:
    gathering: Turns
    drawing: Turns
    media: MediaPool
    recent: Recent
    open: Counter[str] = field(default_factory=Counter)  # By tenant. Only the event loop touches it.


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    with (
        closing(Recent()) as recent,
        closing(Turns(GATHERING_SLOTS, "preview-files")) as gathering,
        closing(Turns(DRAWING_SLOTS, "preview")) as drawing,
        closing(MediaPool(drawing.threads, preload=MEDIA_MODULES)) as media,
    ):
        app.state.studio = _Studio(gathering=gathering, drawing=drawing, media=media, recent=recent)
        yield


router = APIRouter(tags=["templates"], lifespan=_lifespan)

_PICTURE: dict[str, Any] = {
    "model": PreviewDocument,
    "description": "The picture; or with `?format=json`, a document that holds it",
    "content": {
        name: {"schema": {"type": "string", "contentMediaType": name}} for name in ("image/jpeg", "image/png")
    },
    "headers": {
        "Cutline-Warnings": {
            "description": "The first warnings, as a JSON list.",
            "schema": {"type": "string"},
        },
        "Cutline-Warning-Count": {"description": "How many there are in all.", "schema": {"type": "integer"}},
    },
}


@router.post("/previews", response_class=Response, responses={200: _PICTURE} | problems(429))
async def create_preview(
    request: Request,
    backend: AppBackend,
    caller: CurrentCaller,
    wanted: PreviewRequest,
    at: Annotated[
        float | None, Query(ge=0, allow_inf_nan=False, description="Draw the frame at so many seconds.")
    ] = None,
    form: Annotated[Literal["jpeg", "png", "json"], Query(alias="format")] = "jpeg",
    source: Annotated[bool, Query(description="Answer with the first picture alone, upright.")] = False,
) -> Response:
    """Draw a contact sheet of the video's scenes, or one frame. Makes no job. Needs the submitter role."""
    caller.require(Role.SUBMITTER)
    studio: _Studio = request.app.state.studio
    tenant, ends = caller.tenant, time.monotonic() + MAX_SECONDS

    def tick() -> None:
        if request.app.state.stopping.is_set():
            raise Unavailable("The server is stopping.")
        if time.monotonic() > ends:
            raise Unavailable(f"The preview took over {MAX_SECONDS} s.", code="preview_timed_out")

    def gather(scratch: Path) -> Preview:
        tick()
        require_within_ceiling(backend, caller, wanted.budget)
        spec = promo_spec(backend, caller, *wanted.promo_and_sources())
        urls = [source.location for source in spec.sources if source.kind == "url"]
        backend.memory.require_network("This preview", urls)
        preview = Preview(backend, caller, spec, scratch, at=at, tick=tick)
        preview.gather(wanted.budget.over(backend.settings.budget).max_source_bytes)
        return preview

    if studio.open[tenant] >= (MAX_PER_TENANT if studio.open.total() < MAX_AT_ONCE else 1):
        raise QuotaExceeded(
            f"Tenant {tenant} already has {plural(studio.open[tenant], 'preview')} under way.",
            code="too_many_previews",
        )
    studio.open[tenant] += 1
    try:
        with preview_scratch(backend) as scratch:
            preview = await in_turn(studio.gathering, tenant, gather, scratch)
            suffix = ".png" if form == "png" else ".jpg"
            if source:
                picture = await in_turn(studio.drawing, tenant, preview.draw_source, studio.media, suffix)
                return Response(picture, media_type=f"image/{'png' if form == 'png' else 'jpeg'}")
            drawn = await in_turn(studio.drawing, tenant, preview.draw, studio.media, suffix, studio.recent)
    finally:
        studio.open[tenant] -= 1
    headers = {"Cutline-Warnings": _header(drawn.warnings), "Cutline-Warning-Count": str(len(drawn.warnings))}
    if form != "json":
        return Response(drawn.image, media_type=f"image/{form}", headers=headers)
    image = base64.b64encode(drawn.image).decode()
    document = PreviewDocument(**vars(drawn) | {"image": image}, media_type="image/jpeg")
    return Response(document.model_dump_json(), media_type="application/json", headers=headers)


def _header(warnings: list[ResultWarning]) -> str:
    listed = [warning.model_dump() for warning in warnings]
    while len(text := json.dumps(listed).replace("\x7f", "?")) > MAX_HEADER_BYTES:
        listed.pop()
    return text
