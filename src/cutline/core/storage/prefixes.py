"""Where things are stored. Every key starts with its tenant."""

from __future__ import annotations

TENANT_AREAS = ("cache", "brand", "images")


def jobs_prefix(tenant: str) -> str:
    return f"{tenant}/jobs"


def job_prefix(tenant: str, job_id: str) -> str:
    return f"{jobs_prefix(tenant)}/{job_id}"


def execution_prefix(tenant: str, job_id: str, execution_id: str) -> str:
    return f"{job_prefix(tenant, job_id)}/{execution_id}"


def cache_prefix(tenant: str, source_id: str) -> str:
    return f"{tenant}/cache/{source_id}"


def brand_file_key(tenant: str, sha256: str) -> str:
    return f"{tenant}/brand/{sha256}"


def tenant_prefixes(tenant: str) -> list[str]:
    """Everything that a tenant stores outside its jobs."""
    return [f"{tenant}/{area}" for area in TENANT_AREAS]
