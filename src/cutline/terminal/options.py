"""Options that several commands share."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cutline.terminal.flags import Fields, FlagsOf

DEFAULT_TENANT = "default"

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
Reason = Annotated[str, Option("--reason", metavar="CODE", help="Why: up to 40 of a-z, 0-9 and _.")]
Note = Annotated[str | None, Option("--note", help="Free text, kept on the job and out of its trail.")]

Budget = Annotated[Fields, FlagsOf("cutline.core.jobs.budget:BudgetRequest")]
JobFields = Annotated[Fields, FlagsOf("cutline.core.jobs.options:JobOptions")]
