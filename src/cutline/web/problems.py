"""Every error as an RFC 9457 problem document."""

from __future__ import annotations

import logging
import math
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import iter_route_contexts
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import MAX_BODY_SIZE_SCOPE_KEY
from starlette.routing import compile_path
from starlette.types import Scope

from cutline.base import errors
from cutline.base.errors import STORAGE_FULL, CutlineError
from cutline.base.validation import describe_problems, message_of
from cutline.core.access.service import Unauthenticated
from cutline.core.store.database import DatabaseUnavailable

MEDIA_TYPE = "application/problem+json"
MAX_FIELD_ERRORS = 20
MAX_FIELD_NAME = 60
RETRY_AFTER_SECONDS = 5

# Subclasses stand before their bases. Any other error is about the request's content.
_STATUSES = (
    (Unauthenticated, 401),
    (errors.Forbidden, 403),
    (errors.NotFound, 404),
    (errors.Conflict, 409),
    (errors.TooLarge, 413),
    (errors.InvalidInput, 422),
    (errors.QuotaExceeded, 429),
)
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": str(RETRY_AFTER_SECONDS)},
    503: {"Retry-After": str(RETRY_AFTER_SECONDS)},
}

log = logging.getLogger(__name__)


class FieldError(BaseModel):
    field: str = Field(description="Where it is, such as `body.budget.max_seconds` or `query.limit`.")
    detail: str


class Problem(BaseModel):
    """An error, as RFC 9457 describes it."""

    type: str = Field(description="Always `about:blank`; `code` tells problems of one status apart.")
    title: str
    status: int
    detail: str = Field(description="What was wanted and what arrived, for a person to read.")
    code: str = Field(description="Stable, for a program to act on.")
    errors: list[FieldError] = Field([], description="The fields that are invalid, where that is the cause.")


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """A route's `responses`, for the errors that it has beyond those of every route."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"description": HTTPStatus(status).phrase, "content": content} for status in statuses}


def problem_response(
    status: int,
    code: str,
    detail: str,
    *,
    headers: Mapping[str, str] | None = None,
    fields: list[FieldError] | None = None,
) -> Response:
    problem = Problem(
        type="about:blank",
        title=HTTPStatus(status).phrase,
        status=status,
        detail=detail,
        code=code,
        errors=fields or [],
    )
    usual = {} if code == STORAGE_FULL else _HEADERS.get(status, {})  # Waiting frees no storage.
    return Response(
        problem.model_dump_json(exclude_defaults=True),
        status,
        headers={**usual, **(headers or {})},
        media_type=MEDIA_TYPE,
    )


def body_too_large(scope: Scope) -> Response:
    detail = f"The body is over this route's limit of {scope[MAX_BODY_SIZE_SCOPE_KEY]:,} bytes."
    return problem_response(413, errors.TooLarge.code, detail)


def status_of(error: CutlineError) -> int:
    if error.code == errors.INTERNAL_ERROR:
        return 500
    otherwise = 503 if error.retryable else 422
    return next((status for kind, status in _STATUSES if isinstance(error, kind)), otherwise)


def answer_errors_as_problems(app: FastAPI) -> None:
    app.exception_handler(CutlineError)(_cutline_error)
    app.exception_handler(HTTPException)(_http_error)
    app.exception_handler(RequestValidationError)(_invalid_request)
    app.exception_handler(Exception)(_unexpected_error)


async def _cutline_error(request: Request, error: CutlineError) -> Response:
    detail = error.message
    if isinstance(error, DatabaseUnavailable):  # The driver's words name the server.
        log.warning("http.database_unavailable", extra={"cause": detail})
        detail = "The database is not available."
    wait = error.retry_after if isinstance(error, errors.QuotaExceeded) else None
    headers = {"Retry-After": str(math.ceil(wait))} if wait else None
    return problem_response(status_of(error), error.code, detail, headers=headers)


async def _http_error(request: Request, error: HTTPException) -> Response:
    if isinstance(error.__cause__, CutlineError):  # FastAPI wraps whatever reading a body raises.
        return await _cutline_error(request, error.__cause__)
    status = HTTPStatus(error.status_code)
    if status is HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
        return body_too_large(request.scope)
    detail = str(error.detail)
    if detail == status.phrase and status is HTTPStatus.NOT_FOUND:
        detail = "There is no such route; /openapi.json lists them."
    headers = dict(error.headers or {})
    if status is HTTPStatus.METHOD_NOT_ALLOWED:
        headers["Allow"] = ", ".join(_allowed_methods(request))
        detail = f"This route does not take {request.method}."
    return problem_response(status, status.name.lower(), detail, headers=headers)


def _allowed_methods(request: Request) -> list[str]:
    """The router itself names only those of the first route with this path."""
    path = request.scope["path"]
    routes = iter_route_contexts(request.app.routes)
    matching = [route for route in routes if route.path and compile_path(route.path)[0].match(path)]
    allowed = {
        method for route in matching if route.path == matching[0].path for method in route.methods or ()
    }
    return sorted(allowed | {"HEAD"} if "GET" in allowed else allowed)


async def _invalid_request(request: Request, error: RequestValidationError) -> Response:
    if isinstance(error.body, bytes):
        detail = "Send the body as JSON, with the header Content-Type: application/json."
        return problem_response(415, "unsupported_media_type", detail)
    found = [dict(problem) for problem in error.errors()[:MAX_FIELD_ERRORS]]
    for problem in found:
        # Pydantic puts the chosen kind of request into each path, where the body has no such field.
        if isinstance(error.body, dict) and problem["loc"][:2] == ("body", error.body.get("kind")):
            problem["loc"] = ("body", *problem["loc"][2:])
    fields = [
        FieldError(
            field=".".join(str(part)[:MAX_FIELD_NAME] for part in problem["loc"]),
            detail=message_of(problem),
        )
        for problem in found
    ]
    detail = f"Invalid request: {describe_problems(found)}"
    return problem_response(422, errors.InvalidInput.code, detail, fields=fields)


async def _unexpected_error(request: Request, error: Exception) -> Response:
    """`Answering` logs the error itself."""
    shown = errors.presentable(error)
    return problem_response(status_of(shown), shown.code, shown.message, headers={"Connection": "close"})
