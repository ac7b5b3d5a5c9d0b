"""Carries requested erasures through in the background."""

from __future__ import annotations

from cutline.core.chores.schedule import Chore
from cutline.core.hooks import Hooks
from cutline.features.erasure.chores import purge
from cutline.features.erasure.store import erasures

HOOKS = Hooks(
    chores=[Chore(run=purge, every_seconds=2, before_commands=purge)],
    signs_of_work=erasures.signs_of_work,
    keeps_job=erasures.keeps_job,
)
