"""`/healthz`."""

from __future__ import annotations

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel

from cutline.web.dependencies import AppBackend

router = APIRouter(tags=["health"])


class Health(BaseModel):
    status: Literal["ok"]


@router.get("/healthz")
def health(backend: AppBackend) -> Health:
    """Answers 200 while this server can reach its database, and 503 otherwise. Needs no key."""
    with backend.database.read():
        return Health(status="ok")
