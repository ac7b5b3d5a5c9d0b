"""`cutline prune`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.terminal.options import Json
from cutline.terminal.output import print_json, print_lines, tell
from cutline.terminal.session import session

if TYPE_CHECKING:
    pass


def prune(as_json: Json = False) -> None:
    """Remove what has outlived its retention period, for all tenants. Workers do this too."""
    from cutline.core.chores import retention

    with session(None) as (backend, _):
        removed = retention.prune(backend)
        unknown = retention.held_back(backend)
    if unknown:
        tell(
            "Some things from before the upgrade were kept, because their periods are not known. Set those, "
            f"or accept the defaults with: cutline settings forget {' '.join(unknown)}"
        )
    if as_json:
        print_json({"removed": removed})
    else:
        print_lines(f"{name.replace('_', ' '):<18} {count:>7,} removed" for name, count in removed.items())
