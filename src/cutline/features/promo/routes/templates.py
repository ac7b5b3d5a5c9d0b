"""Templates and presets."""

from __future__ import annotations

from typing import Annotated, Any

from fastapi import APIRouter, Path
from pydantic import Field, model_validator

from cutline.base.errors import InvalidInput
from cutline.base.validation import Strict
from cutline.core.access.caller import Role
from cutline.core.service.pages import Items
from cutline.features.promo.service import templates
from cutline.features.promo.service.templates import TemplateDocument, TemplateView
from cutline.features.promo.settings import PRESETS
from cutline.media.rendering.presets import Preset, preset_names, resolve_preset
from cutline.media.rendering.templates.reading import template_schema
from cutline.web.dependencies import AppBackend, CurrentCaller, PathId
from cutline.web.problems import problems

router = APIRouter(tags=["templates"])

_Reference = Annotated[str, Path(min_length=1, max_length=255, description="`NAME`, or `NAME@VERSION`.")]


class NewTemplate(Strict):
    """The document may also be the whole body, as `application/yaml`."""

    yaml: str
    name: str | None = Field(None, description="Store it under this name, and not under its own.")

    @model_validator(mode="before")
    @classmethod
    def _whole_body(cls, body: object) -> object:
        try:
            return {"yaml": body.decode("utf-8-sig")} if isinstance(body, bytes) else body
        except UnicodeDecodeError:
            raise InvalidInput("The template is not UTF-8 text: save it as UTF-8.") from None


@router.get("/presets")
def list_presets(backend: AppBackend, caller: CurrentCaller) -> Items[Preset]:
    """The frames and rules that a request can name."""
    own = PRESETS.of(backend.settings)
    return Items(items=[resolve_preset(name, own) for name in preset_names(own)])


@router.get("/templates")
def list_templates(backend: AppBackend, caller: CurrentCaller) -> Items[TemplateView]:
    """The built-in templates, then the newest version of each of the tenant's."""
    return templates.list_templates(backend, caller)


@router.post("/templates", status_code=201, responses=problems(409, 429))
def add_template(backend: AppBackend, caller: CurrentCaller, new: NewTemplate) -> TemplateView:
    """Store a template as its name's next version, unless it is the newest. Needs the submitter role."""
    return templates.add_template(backend, caller, new.yaml, name=new.name)


@router.post("/templates/check")
def check_template(caller: CurrentCaller, new: NewTemplate) -> TemplateView:
    """Stores nothing. A mistake gives 422, with its line and what was wanted. Needs the submitter role."""
    caller.require(Role.SUBMITTER)
    return templates.check_template(new.yaml)


@router.get("/templates/schema")
def get_template_schema(caller: CurrentCaller) -> dict[str, Any]:
    """The JSON schema of a template, for an editor."""
    return template_schema()


@router.get("/templates/{name}")
def get_template(backend: AppBackend, caller: CurrentCaller, name: _Reference) -> TemplateDocument:
    """A template with its document."""
    return templates.get_template(backend, caller, name)


@router.get("/templates/{name}/versions")
def list_template_versions(backend: AppBackend, caller: CurrentCaller, name: PathId) -> Items[TemplateView]:
    """Newest first."""
    return templates.list_versions(backend, caller, name)


@router.delete("/templates/{name}", status_code=204, responses=problems(409))
def delete_template(backend: AppBackend, caller: CurrentCaller, name: _Reference) -> None:
    """Every version, or one old one. Work that was accepted is not affected. Needs the submitter role."""
    templates.delete_template(backend, caller, name)
