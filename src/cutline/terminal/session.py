"""What every command has: `--tenant` and `--json`, the installation, and a way to answer."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import typer

from cutline.base.errors import NotFound
from cutline.terminal.options import DEFAULT_TENANT, AnyTenant, Json, Tenant
from cutline.terminal.output import print_json, print_lines, print_table, tell

if TYPE_CHECKING:
    from cutline.core.access.caller import Caller
    from cutline.core.backend import Backend


@contextmanager
def session(tenant: str | None, *, rescue: bool = True) -> Iterator[tuple[Backend, Caller]]:
    """The backend and the local caller, after a quick pass that rescues whatever a dead process left.

    With no *tenant*, the caller sees them all.
    """
    from cutline.core.access.caller import Caller
    from cutline.core.backend import Backend
    from cutline.core.chores.schedule import quick_pass
    from cutline.core.settings import load_settings

    caller = Caller.local(tenant)
    with Backend(load_settings()) as backend:
        if rescue:
            quick_pass(backend)
        try:
            yield backend, caller
        except NotFound as error:
            if tenant == DEFAULT_TENANT and error.message.startswith("There is no "):
                error.message += " If it is another tenant's, add --tenant NAME."
            raise


@dataclass(frozen=True, kw_only=True)
class ForAnyTenant:
    """A command takes one of these three as its parameter `cli`, and gets its fields as flags."""

    context: typer.Context
    tenant: AnyTenant = None
    as_json: Json = False

    def open(self, *, rescue: bool = True) -> tuple[Backend, Caller]:
        """A `session` that lasts until the command ends."""
        return self.context.with_resource(session(self.tenant, rescue=rescue))

    def answer(self, document: object, text: str | Iterable[str] | Callable[[], None]) -> None:
        """Print *document* as JSON, or else *text*: a line, several, or what prints them."""
        if self.as_json:
            print_json(document)
        elif callable(text):
            text()
        else:
            print_lines([text] if isinstance(text, str) else text)

    def table(
        self, document: object, header: Sequence[str], rows: Iterable[Sequence[object]], *, empty: str
    ) -> None:
        """The same with a table. Where *document* is a page, it says how to get the next."""
        self.answer(document, lambda: print_table(header, rows, empty=empty))
        if not self.as_json and (cursor := getattr(document, "next_cursor", None)):
            tell(f"There are more: add --cursor {cursor}")


@dataclass(frozen=True, kw_only=True)
class ForTenant(ForAnyTenant):
    tenant: Tenant = DEFAULT_TENANT


@dataclass(frozen=True, kw_only=True)
class ForInstallation(ForAnyTenant):
    tenant: None = field(default=None, init=False)
