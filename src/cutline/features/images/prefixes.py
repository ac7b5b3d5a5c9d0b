"""Where an uploaded image's files are stored."""

from __future__ import annotations


def image_prefix(tenant: str, image_id: str) -> str:
    return f"{tenant}/images/{image_id}"


def source_key(tenant: str, image_id: str) -> str:
    """The original, or the working copy that took its place: a job's request stays valid either way."""
    return f"{image_prefix(tenant, image_id)}/source"


def image_id_of(key: str) -> str:
    return key.split("/")[2]


def variant_prefix(tenant: str, image_id: str, policy_version: str, width: int) -> str:
    return f"{image_prefix(tenant, image_id)}/{policy_version}/{width}"


def cache_prefix(tenant: str, source_id: str) -> str:
    return f"{tenant}/cache/{source_id}"
