"""How storage can fail. Tenants read these messages, so none names a server, a bucket or a credential."""

from __future__ import annotations

from cutline.base.errors import NotFound, Unavailable


class StorageUnavailable(Unavailable):
    """Retryable whatever the cause: the job is not at fault, and an operator can mend a setting."""

    code = "storage_unavailable"


def unavailable(action: str, cause: str) -> StorageUnavailable:
    return StorageUnavailable(f"Could not {action} the storage: {cause}.")


def gone(key: str) -> NotFound:
    return NotFound(f"The stored file {key} is gone.")
