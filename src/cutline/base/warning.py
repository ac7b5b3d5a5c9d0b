"""What was asked for, but was left out or changed."""

from __future__ import annotations

from collections.abc import Callable

from pydantic import BaseModel, ConfigDict


class ResultWarning(BaseModel):
    """*code* is stable. *message* names the thing, and so may hold a user's text."""

    model_config = ConfigDict(frozen=True, title="Warning")

    code: str
    message: str


Warn = Callable[[ResultWarning], None]
