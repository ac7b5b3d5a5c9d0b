"""The ASGI application."""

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
from cutline.server.openapi import complete
from cutline.web.dependencies import bearer_key
from cutline.web.problems import answer_errors_as_problems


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
