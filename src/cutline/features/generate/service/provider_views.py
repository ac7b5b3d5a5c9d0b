"""A generate job's remote record, as callers see it."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field

from cutline.core.jobs.record import Job
from cutline.core.store.database import Transaction
from cutline.features.generate import GENERATE
from cutline.features.generate.records import Cancel
from cutline.features.generate.store.remote import get_remotes, with_late_result
from cutline.providers.protocol import RemoteState


class ProviderView(BaseModel):
    """What the provider says, apart from the job's own state. A timeout is no proof that it stopped."""

    model_config = ConfigDict(frozen=True, title="Provider", json_schema_serialization_defaults_required=True)

    name: str
    job_id: str | None = Field(default=None, description="The provider's id for its job.")
    state: RemoteState | None = Field(default=None, description="The last that the provider reported.")
    cancel: Cancel | None = Field(default=None, description="Only `confirmed` means that the work stopped.")
    polls: int = 0
    late_result: bool = Field(default=False, description="A paid clip that was not published is stored.")
    settled: bool = Field(default=True, description="Nothing is running there, or waiting to be fetched.")
    model: str | None = None
    deadline_seconds: float | None = None
    deadline_at: datetime | None = Field(default=None, description="Null while a finished clip waits for us.")
    policy: str | None = Field(default=None, description="What chose the deadline; `fixed` if the job did.")
    arm: str | None = Field(default=None, description="`baseline` or `canary`, if the job named no policy.")
    cancel_key: str | None = None
    cancel_requested_at: datetime | None = None
    cancel_sent_at: datetime | None = None
    result_may_be_destroyed: bool = False
    queue_seconds: float | None = None
    generation_seconds: float | None = None
    bytes: int | None = None
    cost: float | None = Field(default=None, description="As the provider reports it, in `cost_unit`.")
    cost_unit: str | None = None

    def __str__(self) -> str:
        parts = (self.name, self.job_id, self.state, self.cancel and f"cancel {self.cancel}")
        return ", ".join(filter(None, (*parts, "late result kept" * self.late_result)))


def view_providers(tx: Transaction, jobs: Sequence[Job]) -> dict[str, ProviderView]:
    """By job id, for the generate jobs among *jobs*."""
    generating = {job.id: job for job in jobs if job.kind == GENERATE}
    if not generating:
        return {}
    remotes, late = get_remotes(tx, generating), with_late_result(tx, generating)
    views = {}
    for job in generating.values():
        if remote := remotes.get(job.id):
            derived = {
                "name": remote.provider,
                "job_id": remote.remote_id,
                "late_result": job.id in late and not job.erased_at,
                "settled": remote.is_settled,
                "deadline_at": job.deadline_at,
            }
            views[job.id] = ProviderView.model_validate(vars(remote) | derived)
        elif job.spec:
            views[job.id] = ProviderView(name=job.spec["request"]["provider"])
    return views
