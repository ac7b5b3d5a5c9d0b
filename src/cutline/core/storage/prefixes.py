"""Where things are stored. Every key starts with its tenant."""

from __future__ import annotations

JOBS_AREA = "jobs"


def jobs_prefix(tenant: str) -> str:
    return f"{tenant}/{JOBS_AREA}"


def job_prefix(tenant: str, job_id: str) -> str:
    return f"{jobs_prefix(tenant)}/{job_id}"


def execution_prefix(tenant: str, job_id: str, execution_id: str) -> str:
    return f"{job_prefix(tenant, job_id)}/{execution_id}"
