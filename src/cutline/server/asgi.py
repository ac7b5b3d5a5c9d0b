"""The ASGI application, and what its OpenAPI document says of every route."""

from __future__ import annotations

import pkgutil
import threading
from importlib import import_module
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from starlette.middleware import Middleware
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from cutline.core import registry
from cutline.core.backend import Backend
from cutline.server import routes
from cutline.server.admission import MAX_BODY_BYTES, Answering, Screening
from cutline.web.dependencies import bearer_key
from cutline.web.problems import Problem, answer_errors_as_problems, problems


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        if self.openapi_schema is None:
            complete(super().openapi())
        return super().openapi()


def create_app(backend: Backend) -> FastAPI:
    """The API over *backend*, which stays the caller's to close. It runs no jobs."""
    app = _Api(
        title="Cutline",
        summary="Promo videos as jobs that are bounded, stoppable and explainable.",
        version=version("cutline"),
        docs_url=None,  # Both pages load their scripts from other hosts.
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        middleware=[
            Middleware(Answering),
            Middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY_BYTES),
            Middleware(Screening),
        ],
    )
    app.state.backend = backend
    app.state.authenticators = [bearer_key]
    app.state.stopping = threading.Event()  # Set at shutdown, when answers that never end by themselves must.
    answer_errors_as_problems(app)
    for module in pkgutil.iter_modules(routes.__path__):
        app.include_router(import_module(f"{routes.__name__}.{module.name}").router)
    for part in registry.parts("routes"):
        app.include_router(part.router)
        if hasattr(part, "extend"):
            part.extend(app)
    return app


def complete(document: dict[str, Any]) -> None:
    schemas = document["components"]["schemas"]
    for unused in ("HTTPValidationError", "ValidationError"):
        schemas.pop(unused, None)
    problem = Problem.model_json_schema(ref_template="#/components/schemas/{model}")
    schemas.update(problem.pop("$defs"), Problem=problem)
    for operations in document["webhooks"].values():
        del operations["post"]["responses"]["422"]
    for path, operations in document["paths"].items():
        for operation in operations.values():
            _add_problems(path, operation)
            _describe_streams(operation)
            for parameter in operation.get("parameters", ()):
                _drop_null(parameter["schema"])


def _add_problems(path: str, operation: dict[str, Any]) -> None:
    statuses = [422, 503]
    if "security" in operation:
        statuses += [401, 403]
    if "{" in path:
        statuses += [404]
    if "requestBody" in operation:
        statuses += [400, 413, 415]
    responses = {str(status): response for status, response in problems(*statuses).items()}
    declared = {status: response for status, response in operation["responses"].items() if status != "422"}
    operation["responses"] = dict(sorted((responses | declared).items()))


def _describe_streams(operation: dict[str, Any]) -> None:
    """FastAPI describes a stream's items with a word of OpenAPI 3.2, which makes a 3.1 document invalid."""
    for response in operation["responses"].values():
        for content in response.get("content", {}).values():
            if "itemSchema" in content:
                content["schema"] = content.pop("itemSchema")


def _drop_null(schema: dict[str, Any]) -> None:
    """A header or query parameter can be left out, but has no way to be null."""
    choices = [choice for choice in schema.get("anyOf", ()) if choice != {"type": "null"}]
    if len(choices) == 1:
        del schema["anyOf"]
        schema.update(choices[0])
