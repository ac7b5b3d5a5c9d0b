"""Names functions for a child to run, without importing their media libraries into the parent."""

from __future__ import annotations

from dataclasses import dataclass
from importlib import import_module
from typing import Any


@dataclass(frozen=True)
class Task:
    module: str
    function: str

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return getattr(import_module(self.module), self.function)(*args, **kwargs)


class TaskModule:
    """Stands in for a module whose functions run in a child. Import the real one under `TYPE_CHECKING`."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, function: str) -> Task:
        return Task(self._module, function)
