"""Promo videos as jobs that are bounded, stoppable and explainable."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cutline.errors import Conflict, CutlineError, InvalidInput, NotFound, QuotaExceeded, Unavailable

if TYPE_CHECKING:
    from cutline.jobs.events import Event
    from cutline.jobs.states import State
    from cutline.pipelines.run import Sighting
    from cutline.service.client import Cutline
    from cutline.service.views import JobView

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
    "Cutline": "cutline.service.client",
    "Event": "cutline.jobs.events",
    "JobView": "cutline.service.views",
    "Sighting": "cutline.pipelines.run",
    "State": "cutline.jobs.states",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cutline' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
