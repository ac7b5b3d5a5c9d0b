"""Its part in the core's work."""

from __future__ import annotations

from cutline.core.hooks import Hooks
from cutline.features.console.store import end_sessions

HOOKS = Hooks(restored=end_sessions)
