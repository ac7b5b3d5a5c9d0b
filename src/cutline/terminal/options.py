"""Options that several commands share."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

DEFAULT_TENANT = "default"

_LOOK = "Look"
_BUDGET = "Budget"

Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
Tenant = Annotated[str, Option("--tenant", metavar="NAME", help="The tenant to act for.")]
AnyTenant = Annotated[
    str | None, Option("--tenant", metavar="NAME", help="Only this tenant.", show_default="all")
]
JobId = Annotated[str, Argument(metavar="ID", help="The job's id.")]
OutputFile = Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Save the video here.")]
Key = Annotated[
    str | None,
    Option("--key", metavar="KEY", help="Idempotency key: a repeat returns or resumes the same job."),
]
Reference = Annotated[str | None, Option("--reference", help="Your own id for the job, such as a listing's.")]
ExpiresAt = Annotated[
    str | None,
    Option("--expires-at", metavar="TIME", help="Never publish after this, such as 2027-01-31T23:59+01:00."),
]
Reason = Annotated[str, Option("--reason", metavar="CODE", help="Why: up to 40 of a-z, 0-9 and _.")]
Note = Annotated[str | None, Option("--note", help="Free text, kept on the job and out of its trail.")]

Locale = Annotated[
    str, Option("--locale", help="How prices are written, such as de_DE.", rich_help_panel=_LOOK)
]
Preset = Annotated[
    str,
    Option(
        "--preset", help="vertical, square, landscape, or a destination such as etsy.", rich_help_panel=_LOOK
    ),
]
Template = Annotated[
    str, Option("--template", help="showcase, fullscreen or spotlight.", rich_help_panel=_LOOK)
]
Seconds = Annotated[float, Option("--seconds", help="The video's length.", rich_help_panel=_LOOK)]
BrandKit = Annotated[
    Path | None, Option("--brand", metavar="FILE", help="A brand kit, in TOML.", rich_help_panel=_LOOK)
]

MaxSourceBytes = Annotated[
    int | None, Option("--max-source-bytes", help="Bytes that a job may read.", rich_help_panel=_BUDGET)
]
MaxOutputBytes = Annotated[
    int | None, Option("--max-output-bytes", help="Bytes that a job may write.", rich_help_panel=_BUDGET)
]
MaxSeconds = Annotated[
    float | None, Option("--max-seconds", help="Running time that a job may use.", rich_help_panel=_BUDGET)
]
MaxAttempts = Annotated[
    int | None, Option("--max-attempts", help="Attempts that a job may make.", rich_help_panel=_BUDGET)
]


def budget_limits(
    source_bytes: int | None, output_bytes: int | None, seconds: float | None, attempts: int | None
) -> dict[str, float | None]:
    return {
        "max_source_bytes": source_bytes,
        "max_output_bytes": output_bytes,
        "max_seconds": seconds,
        "max_attempts": attempts,
    }
