"""Compares the storage with the database, as is needed after a restore."""

from __future__ import annotations

import re

from pydantic import BaseModel, Field

from cutline.core.backend import Backend
from cutline.core.hooks import all_hooks
from cutline.core.store import inventory
from cutline.core.store.inventory import NamedFile

# The storage may hold other people's files, so only the exact forms of Cutline's keys count. Brand files
# are left out: one needs no row.
_OUR_KEY = re.compile(
    r"[a-z0-9][a-z0-9_.-]*/(jobs/job_[0-9a-f]{23}|images/img_[0-9a-f]{23}|cache/[0-9a-f]{64})/(?P<first>[^/]+).*"
)


class Strays(BaseModel):
    files: int = Field(description="How many stored files no record names.")
    missing: list[NamedFile] = Field(description="Results and uploads that have a record, but no file.")


def sweep_strays(backend: Backend, *, delete: bool) -> Strays:
    """Count, or *delete*, the files of all tenants that no row names. Call it while no server or worker runs.

    The files of an execution that the database records as running are left to that execution's own sweep.
    """
    stored = set(backend.storage.keys(""))
    with backend.database.read() as tx:
        running = inventory.running_executions(tx)
        unnamed = stored.difference(*(hooks.replaceable_files(tx) for hooks in all_hooks()))
        missing = []
        for file in inventory.irreplaceable_files(tx):
            unnamed.discard(file.key)
            if file.key not in stored:
                missing.append(file)
    strays = [key for key in unnamed if (ours := _OUR_KEY.fullmatch(key)) and ours["first"] not in running]
    for key in strays if delete else ():
        backend.storage.delete(key)
    return Strays(files=len(strays), missing=missing)
