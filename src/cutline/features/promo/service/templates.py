"""The templates that a tenant can name: the built-in ones, and its own in all their versions."""

from __future__ import annotations

import re
from datetime import datetime
from functools import cache
from typing import Any

from pydantic import Field

from cutline.base.errors import Conflict, InvalidInput, NotFound, QuotaExceeded
from cutline.base.text import storable
from cutline.base.validation import View
from cutline.core.access.caller import Caller, Role
from cutline.core.backend import Backend
from cutline.core.service.pages import Items
from cutline.features.promo.records import parsed
from cutline.features.promo.store import templates
from cutline.media.rendering.promo import NAME_PATTERN
from cutline.media.rendering.templates.catalog import BUILT_IN, built_in_text
from cutline.media.rendering.templates.schema import FieldSpec, Template

MAX_TEMPLATES = 200
MAX_VERSIONS = 1000  # Of all a tenant's templates together.

_RESERVED = (*BUILT_IN, "schema", "check")  # The last two are routes.


class TemplateView(View):
    name: str
    description: str
    fields: dict[str, FieldSpec] = Field(description="What a request may give in its own `fields`.")
    built_in: bool = False
    version: int | None = Field(None, description="Of a stored template; the first is 1.")
    created_by: str | None = None
    created_at: datetime | None = None


class TemplateDocument(TemplateView):
    yaml: str


def list_templates(backend: Backend, caller: Caller) -> Items[TemplateView]:
    """The built-in ones, then the newest version of each of the tenant's."""
    with backend.database.read() as tx:
        own = {row["name"]: TemplateView(**row) for row in templates.newest_of_each(tx, caller.tenant)}
    built_in = {name: TemplateView(**dict(_built_in(name))) for name in BUILT_IN}
    return Items(items=list((built_in | own).values()))


def get_template(backend: Backend, caller: Caller, reference: str) -> TemplateDocument:
    """*reference* is `NAME` or `NAME@VERSION`. The tenant's own wins over a built-in one added since."""
    with backend.database.read() as tx:
        if row := templates.find(tx, caller.tenant, *_name_and_version(reference)):
            return TemplateDocument(**row)
    if reference in BUILT_IN:
        return _built_in(reference)
    names = [one.name for one in list_templates(backend, caller).items]
    wanted = ", ".join(names[:30]) + (" and more" if names[30:] else "")
    raise NotFound(
        f"There is no template {reference[:60]!r}: wanted one of {wanted}.", code="unknown_template"
    )


def list_versions(backend: Backend, caller: Caller, name: str) -> Items[TemplateView]:
    """Newest first."""
    with backend.database.read() as tx:
        if not (rows := templates.versions(tx, caller.tenant, storable(name))):
            raise _not_stored(name)
    return Items(items=[TemplateView(**row) for row in rows])


def check_template(yaml: str, *, called: str = "document") -> TemplateView:
    """Raises `InvalidInput` with the line of each mistake."""
    return TemplateView(**_facts(parsed(yaml, name=called)))


def add_template(
    backend: Backend, caller: Caller, yaml: str, *, name: str | None = None, called: str = "document"
) -> TemplateView:
    """Store *yaml* as the next version of *name*, or of its own name. The newest version again adds none."""
    caller.require(Role.SUBMITTER)
    checked = check_template(yaml, called=called)
    name, tenant = require_name(checked.name if name is None else name), caller.tenant
    with backend.database.write() as tx:
        tx.serialize(f"templates:{tenant}")
        newest = templates.find(tx, tenant, name)
        if newest and newest["yaml"] == yaml:
            return TemplateView(**newest)
        if name in _RESERVED and not newest:
            raise Conflict(f"The name {name} is Cutline's own. Give the template another.", code="name_taken")
        names, versions = templates.count(tx, tenant)
        if versions >= MAX_VERSIONS or (names >= MAX_TEMPLATES and not newest):
            raise QuotaExceeded(
                f"Tenant {tenant} has {names} templates in {versions:,} versions, and may have "
                f"{MAX_TEMPLATES} in {MAX_VERSIONS:,}. Delete a template, or an old version as NAME@VERSION.",
                code="too_many_templates",
            )
        row = templates.add(
            tx,
            tenant=tenant,
            name=name,
            version=newest["version"] + 1 if newest else 1,
            yaml=yaml,
            created_by=caller.actor,
            **checked.model_dump(mode="json", include={"description", "fields"}),
        )
    return TemplateView(**row)


def delete_template(backend: Backend, caller: Caller, reference: str) -> None:
    """Delete every version of `NAME`, or one old `NAME@VERSION`. Accepted work has its own copy."""
    caller.require(Role.SUBMITTER)
    name, version = _name_and_version(reference)
    with backend.database.write() as tx:
        tx.serialize(f"templates:{caller.tenant}")
        newest = templates.find(tx, caller.tenant, name)
        if newest and newest["version"] == version:  # Its number would be given to another document.
            raise Conflict(
                f"{reference} is the newest version. Add an earlier one again to go back, "
                f"or delete {name} as a whole.",
                code="in_use",
            )
        if not templates.remove(tx, caller.tenant, name, version):
            raise _not_stored(reference)


def require_name(name: str) -> str:
    if not re.fullmatch(NAME_PATTERN, name):
        raise InvalidInput(f"Wanted a name of up to 40 of A-Z, a-z, 0-9, - and _, got {name[:60]!r}.")
    return name


@cache
def _built_in(name: str) -> TemplateDocument:
    yaml = built_in_text(name)
    return TemplateDocument(**_facts(parsed(yaml, name=name)), built_in=True, yaml=yaml)


def _name_and_version(reference: str) -> tuple[str, int | None]:
    match = re.fullmatch(r"(.*)@([1-9][0-9]{0,8})", reference := storable(reference))
    return (match[1], int(match[2])) if match else (reference, None)


def _not_stored(reference: str) -> NotFound:
    return NotFound(f"There is no stored template {reference[:60]!r}.", code="unknown_template")


def _facts(template: Template) -> dict[str, Any]:
    return {
        "name": template.name,
        "description": storable(template.description),
        "fields": template.fields,
    }
