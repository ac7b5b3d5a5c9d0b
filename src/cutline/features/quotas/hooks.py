"""Its part in the core's work."""

from __future__ import annotations

from cutline.core.hooks import Hooks
from cutline.features.quotas.service.admission import admit_work

HOOKS = Hooks(admit=admit_work)
