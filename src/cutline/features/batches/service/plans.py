"""A batch's plan: that of each of its presets, with a listing's items side by side."""

from __future__ import annotations

import json
from collections.abc import Iterator
from heapq import merge
from operator import attrgetter
from typing import Any

from cutline.base.parts import in_parts
from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.core.store.database import Transaction
from cutline.features.batches.records import Item
from cutline.features.batches.service.planning import Plan
from cutline.features.batches.service.request import BatchRequest, FeedFile
from cutline.features.batches.service.views import FeedFacts
from cutline.feeds.listing import Feed

ITEMS_PER_STEP = 500

_position = attrgetter("position")


class Plans:
    """Each preset is planned as a batch of its own would be, so a video made either way spares the other."""

    def __init__(self, backend: Backend, caller: Caller, file: FeedFile, request: BatchRequest) -> None:
        feeds: dict[bool, Feed] = {}
        plans = [Plan(backend, caller, file, request, preset, feeds) for preset in request.presets]
        self.each = {plan.preset.name: plan for plan in plans}
        first, *others = plans
        self.spec: dict[str, Any] = dict(first.spec)
        if others:
            self.spec["other_presets"] = {plan.preset.name: plan.spec for plan in others}
            self.spec["preset_names"] = " ".join(self.each)
        if request.metadata:  # As text, since PostgreSQL cannot look into a document that has a NUL anywhere.
            self.spec["metadata"] = json.dumps(request.metadata)
        self.key = first.key

    @property
    def facts(self) -> FeedFacts:
        facts = [plan.facts for plan in self.each.values()]
        columns = {name: headings for one in facts for name, headings in one.columns.items()}
        warnings = list(dict.fromkeys(warning for one in facts for warning in one.warnings))
        return facts[0].model_copy(update={"columns": columns, "warnings": warnings})

    @property
    def reads_paths(self) -> bool:
        return any(plan.reads_paths for plan in self.each.values())

    def compare_with_known(self) -> None:
        for plan in self.each.values():
            plan.compare_with_known()

    def stored_bytes(self) -> int:
        return sum(plan.stored_bytes() for plan in self.each.values())

    def steps(self) -> Iterator[list[Item]]:
        """The items, some at a time, as if none had a video."""
        items = merge(*(plan.items() for plan in self.each.values()), key=_position)
        return in_parts(items, ITEMS_PER_STEP)

    def against_videos(self, tx: Transaction, step: list[Item]) -> list[Item]:
        of_each = (
            plan.against_videos(tx, [item for item in step if item.preset == preset])
            for preset, plan in self.each.items()
        )
        return list(merge(*of_each, key=_position))
