"""The `[monitoring]` settings."""

from __future__ import annotations

from pydantic import BaseModel, ConfigDict, Field

from cutline.core.settings_table import Table


class MonitoringSettings(BaseModel):
    """When alerts are raised, and how many jobs keep timings."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    window_minutes: float = Field(
        default=30,
        ge=5,
        le=1440,
        description="The recent period that a trend judges. Widen it where few jobs run.",
    )
    baseline_hours: float = Field(
        default=24, ge=0.25, le=2160, description="The period before it, with which it is compared."
    )
    stuck_cancel_seconds: float = Field(
        default=30, gt=0, le=86_400, description="Alert when a job has been stopping for this long."
    )
    stalled_queue_seconds: float = Field(
        default=600, gt=0, le=604_800, description="Alert when a job outside a batch has waited this long."
    )
    unswept_seconds: float = Field(
        default=300,
        gt=0,
        le=86_400,
        description="Alert when an ended execution's files are still there after this long.",
    )
    timings_share: float = Field(
        default=0.1, ge=0, le=1, description="The share of jobs that keep detailed timings."
    )


MONITORING = Table("monitoring", MonitoringSettings, MonitoringSettings())
TABLES = (MONITORING,)
