"""The `[monitoring]` settings."""

from __future__ import annotations

from pydantic import BaseModel, ConfigDict, Field

from cutline.core.settings_table import Table


class MonitoringSettings(BaseModel):
    """Trends compare the last *window_minutes* with the *baseline_hours* before them."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    window_minutes: float = Field(default=30, ge=5, le=1440)
    baseline_hours: float = Field(default=24, ge=0.25, le=2160)
    stuck_cancel_seconds: float = Field(default=30, gt=0, le=86_400)
    stalled_queue_seconds: float = Field(default=600, gt=0, le=604_800)
    unswept_seconds: float = Field(default=300, gt=0, le=86_400)
    timings_share: float = Field(default=0.1, ge=0, le=1)


MONITORING = Table("monitoring", MonitoringSettings, MonitoringSettings())
TABLES = (MONITORING,)
