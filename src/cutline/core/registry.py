"""How the core finds the features, without naming any.

A feature is a package. It takes part by having modules of these names, each loaded only when it is needed:

    settings    TABLES, its tables in the settings file, and any retention PERIODS (`core/settings_table.py`)
    tables      its tables in the database
    options     `Options` and CHECKS, fields for every kind's request (`core/jobs/options.py`)
    kind        KIND, a kind of job (`core/kinds.py`)
    hooks       HOOKS, its chores and its part in the core's transactions (`core/hooks.py`)
    holdings    HOLDINGS, what it stores that counts towards a quota (`features/quotas/holding.py`)
    routes      `router`; and where needed `JobRequest` (`web/job_requests.py`) and `extend(app)`
    checks      `check(settings, offline)`, its part of `cutline doctor` (`core/checks/findings.py`)
    commands    `add_commands(commands)` (`terminal/commands.py`)
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

_packages: list[str] = []
_put_off: list[str] = []


def install(*packages: str) -> None:
    _packages.extend(packages)


@cache
def parts(name: str) -> list[ModuleType]:
    """The module of this *name* from each feature that has one, in the order of the features."""
    modules = (f"{package}.{name}" for package in _packages)
    return [import_module(module) for module in modules if find_spec(module)]


class _Later:
    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Callable[..., Any]:
        def call(*arguments: Any, **keywords: Any) -> Any:
            return getattr(import_module(self._module), name)(*arguments, **keywords)

        call.__name__ = name
        _put_off.append(f"{self._module}:{name}")
        return call


def later(package: str, *modules: str) -> list[Any]:
    """Stand-ins for a feature's *modules*, each of which is loaded when one of its functions is called.

    Every command loads `kind` and `hooks`, so those import the real modules only under `TYPE_CHECKING`.
    """
    return [_Later(f"{package}.{module}") for module in modules]


def load_everything() -> None:
    """For a process that runs for long, whose files an upgrade may replace meanwhile."""
    parts("kind")
    parts("hooks")
    for function in _put_off:
        resolve_name(function)
