"""The fields that a request for any kind of job may have."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import Annotated, ClassVar

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field

from cutline.base.flag import Flag
from cutline.core.jobs.budget import BudgetRequest
from cutline.core.jobs.names import RecordId, ShortText


def _in_utc(moment: datetime) -> datetime:
    if not 1970 < moment.year < 9000:
        raise ValueError(f"wanted a year between 1970 and 9000, got {moment.year}")
    return moment.astimezone(UTC)


_Moment = Annotated[AwareDatetime, AfterValidator(_in_utc)]


class JobOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")
    always_hashed: ClassVar = "reference budget expires_at webhook_url retry_of"

    reference: ShortText | None = Field(None, description="Your own id for the job, such as a listing's.")
    budget: BudgetRequest = BudgetRequest()
    expires_at: Annotated[_Moment | None, Flag(metavar="TIME")] = Field(
        None, description="The job times out if it has not finished by then, such as 2027-01-31T23:59+01:00."
    )
    webhook_url: Annotated[str | None, Flag(is_left_out=True)] = Field(
        None, max_length=2048, pattern=r"^[^\x00]*$", description="Told, with a signature, when the job ends."
    )
    retry_of: Annotated[RecordId | None, Flag(is_left_out=True)] = Field(
        None, description="A finished job that this one tries again."
    )
