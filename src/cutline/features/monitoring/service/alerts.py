"""Listing alerts, and clearing those that were dealt with by hand."""

from __future__ import annotations

from cutline.core.access.caller import Caller, Role
from cutline.core.backend import Backend
from cutline.core.service.pages import DEFAULT_PAGE_SIZE, Page, page_of
from cutline.core.store import alerts
from cutline.core.store.alerts import Alert
from cutline.core.store.trail import append_event, lock_job
from cutline.features.monitoring.chores.watching import watch


def list_alerts(
    backend: Backend,
    caller: Caller,
    *,
    with_cleared: bool = False,
    cursor: str | None = None,
    limit: int = DEFAULT_PAGE_SIZE,
) -> Page[Alert]:
    """The open alerts, newest first. Trends are looked at afresh, since no worker may be up to do it."""
    if caller.all_tenants and cursor is None:
        watch(backend)
    with backend.database.read() as tx:
        found = alerts.list_alerts(
            tx, caller.scope, with_cleared=with_cleared, before=cursor, limit=limit + 1
        )
    return page_of(found, limit, lambda alert: alert.id)


def clear_alert(backend: Backend, caller: Caller, alert_id: str) -> Alert:
    """Take an alert off the list. What it is about stays as it is, and the reconciler goes on."""
    caller.require(Role.OPERATOR)
    with backend.database.write() as tx:
        alert = alerts.get_alert(tx, alert_id, tenant=caller.scope)
        job = lock_job(tx, alert.job_id) if alert.job_id else None
        was_open = alerts.clear_alert(
            tx, tenant=alert.tenant, kind=alert.kind, subject=alert.subject, actor=caller.actor
        )
        if was_open and job:
            append_event(tx, job, "alert.cleared", actor=caller.actor, detail={"kind": alert.kind})
        return alerts.get_alert(tx, alert_id, tenant=caller.scope)
