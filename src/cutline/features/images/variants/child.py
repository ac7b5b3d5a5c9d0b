"""Delivery's tasks by name, so that a server can run them without loading a decoder."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.media.processes.tasks import TaskModule

if TYPE_CHECKING:
    from cutline.features.images.variants import tasks as tasks
else:
    tasks = TaskModule("cutline.features.images.variants.tasks")
