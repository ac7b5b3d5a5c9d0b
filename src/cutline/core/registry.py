"""How the core finds the features, without naming any.

A feature is a package. It takes part by having modules of these names, each loaded only when it is needed:

    settings    TABLES, its tables in the settings file (`core/settings_table.py`)
    tables      its tables in the database
    kind        KIND, a kind of job (`core/kinds.py`)
    hooks       HOOKS, its chores and its part in the core's transactions (`core/hooks.py`)
    routes      `router`; and where needed `JobRequest` (`web/job_requests.py`) and `extend(app)`
    commands    `add_commands(commands)` (`terminal/commands.py`)
"""

from __future__ import annotations

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

_packages: list[str] = []


def install(*packages: str) -> None:
    _packages.extend(packages)


@cache
def parts(name: str) -> list[ModuleType]:
    """The module of this *name* from each feature that has one, in the order of the features."""
    modules = (f"{package}.{name}" for package in _packages)
    return [import_module(module) for module in modules if find_spec(module)]
