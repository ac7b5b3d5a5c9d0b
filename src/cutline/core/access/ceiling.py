"""The most that a key may ask for in a job's budget."""

from __future__ import annotations

from cutline.base.errors import InvalidInput
from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.core.jobs.budget import BudgetRequest


def require_within_ceiling(backend: Backend, caller: Caller, budget: BudgetRequest) -> None:
    """The system user writes the settings, and so is not held to them. The default budget always passes."""
    if caller.may_read_paths:
        return
    settings = backend.settings
    for name, asked in budget.model_dump(exclude_none=True).items():
        most = max(getattr(settings.budget_ceiling, name), getattr(settings.budget, name))
        if asked > most:
            raise InvalidInput(
                f"budget.{name} may be at most {most:,.12g} here, and is {asked:,.12g}.",
                code="budget_over_ceiling",
            )
