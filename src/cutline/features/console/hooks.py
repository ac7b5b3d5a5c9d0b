"""Ends all sessions after a restore."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.core.hooks import Hooks
from cutline.core.registry import later

if TYPE_CHECKING:
    from cutline.features.console import store
else:
    [store] = later(__package__, "store")

HOOKS = Hooks(restored=store.end_sessions)
