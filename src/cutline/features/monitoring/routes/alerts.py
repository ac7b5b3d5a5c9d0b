"""Alerts."""

from __future__ import annotations

from typing import Annotated

from fastapi import APIRouter, Query

from cutline.core.service.pages import DEFAULT_PAGE_SIZE, Page
from cutline.core.store.alerts import Alert
from cutline.features.monitoring.service import alerts
from cutline.web.dependencies import AppBackend, CurrentCaller, Cursor, Limit, PathId

router = APIRouter(prefix="/v1", tags=["alerts"])


@router.get("/alerts")
def list_alerts(
    backend: AppBackend,
    caller: CurrentCaller,
    with_cleared: Annotated[bool, Query(description="Also those that have cleared.")] = False,
    cursor: Cursor = None,
    limit: Limit = DEFAULT_PAGE_SIZE,
) -> Page[Alert]:
    """What needs an operator's eye, newest first. An alert clears by itself when its cause is settled."""
    return alerts.list_alerts(backend, caller, with_cleared=with_cleared, cursor=cursor, limit=limit)


@router.post("/alerts/{alert_id}/clear")
def clear_alert(backend: AppBackend, caller: CurrentCaller, alert_id: PathId) -> Alert:
    """Take an alert that was dealt with by hand off the list. Needs the operator role."""
    return alerts.clear_alert(backend, caller, alert_id)
