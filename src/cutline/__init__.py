"""Promo videos as jobs that are bounded, stoppable and explainable."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cutline import app as app
from cutline.base.errors import Conflict, CutlineError, InvalidInput, NotFound, QuotaExceeded, Unavailable

if TYPE_CHECKING:
    from cutline.client import Cutline
    from cutline.core.execution.run import Sighting
    from cutline.core.jobs.events import Event
    from cutline.core.jobs.states import State
    from cutline.core.service.views import JobView

__all__ = [
    "Conflict",
    "Cutline",
    "CutlineError",
    "Event",
    "InvalidInput",
    "JobView",
    "NotFound",
    "QuotaExceeded",
    "Sighting",
    "State",
    "Unavailable",
]

# Loaded on first use, so that the command line and media processes import only what they need.
_HOMES = {
    "Cutline": "cutline.client",
    "Event": "cutline.core.jobs.events",
    "JobView": "cutline.core.service.views",
    "Sighting": "cutline.core.execution.run",
    "State": "cutline.core.jobs.states",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cutline' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
