"""Completes the generated OpenAPI document with what holds for every route."""

from __future__ import annotations

from typing import Any

from cutline.web.problems import Problem, problems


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
