"""Checks a tenant's quota before new work is accepted."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.core.hooks import Hooks
from cutline.core.registry import later

if TYPE_CHECKING:
    from cutline.features.quotas.service import admission
else:
    [admission] = later(__package__, "service.admission")

HOOKS = Hooks(admit=admission.admit_work)
