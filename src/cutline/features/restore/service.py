"""What must happen after a backup has been restored, before any worker starts."""

from __future__ import annotations

import re

from pydantic import BaseModel, Field, TypeAdapter

from cutline.base.errors import Conflict
from cutline.base.units import plural
from cutline.base.validation import validating
from cutline.core.access.caller import Caller, Role
from cutline.core.access.service import list_keys
from cutline.core.access.store import KeyView
from cutline.core.backend import Backend
from cutline.core.hooks import all_hooks
from cutline.core.jobs.record import Dispatch
from cutline.core.kinds import KindName
from cutline.core.service.jobs import resume_job
from cutline.core.service.pages import every_item
from cutline.core.service.views import JobView, view_jobs
from cutline.core.store import inventory
from cutline.core.store.database import Transaction
from cutline.core.store.inventory import NamedFile
from cutline.core.store.jobs import get_job
from cutline.core.store.trail import lock_job
from cutline.features.batches.records import BatchState
from cutline.features.batches.store.batches import get_batch
from cutline.features.batches.store.ledger import Ledger
from cutline.features.restore import store

# The storage may hold other people's files, so only the exact forms of Cutline's keys count. Brand files
# are left out: one that has no row is given one.
_OUR_KEY = re.compile(
    r"[a-z0-9][a-z0-9_.-]*/(?:jobs|images|cache)/"
    r"(?P<owner>(?<=jobs/)job_[0-9a-f]{23}|(?<=images/)img_[0-9a-f]{23}|(?<=cache/)[0-9a-f]{64})/(?P<first>[^/]+).*"
)


class Strays(BaseModel):
    files: int = Field(description="How many stored files no record names.")
    missing: list[NamedFile] = Field(description="Results and uploads that have a record, but no file.")


def sweep_strays(backend: Backend, *, delete: bool, trust_database: bool = False) -> Strays:
    """Count, or *delete*, the files of all tenants that no row names. Call it while no server or worker runs.

    The files of an execution that the database records as running are counted, but are deleted only once
    it has been ended, as holding its job does.

    Raises:
        Conflict: The database does not seem to be this storage's.
    """
    stored = set(backend.storage.keys(""))
    ours = {key: match for key in stored if (match := _OUR_KEY.fullmatch(key))}
    with backend.database.read() as tx:
        running = inventory.running_executions(tx) if delete else set()
        unnamed = stored.difference(*(hooks.replaceable_files(tx) for hooks in all_hooks()))
        missing = []
        for file in inventory.irreplaceable_files(tx):
            unnamed.discard(file.key)
            if file.key not in stored:
                missing.append(file)
        strays = [key for key in unnamed if key in ours and ours[key]["first"] not in running]
        known = {match["owner"] for key, match in ours.items() if key not in unnamed}
        doubt = _doubt(tx, {match["owner"] for match in ours.values()}, known) if strays else None
    if doubt and not trust_database:
        raise Conflict(
            f"Nothing was held or deleted: the database {backend.database.name} {doubt}. It may be the wrong "
            "one, or the restore may have loaded nothing: check the folder, the settings and the restore's "
            f"output. If it is the right one, --trust-database deletes {plural(len(strays), 'file')}.",
            code="wrong_database",
        )
    for key in strays if delete else ():
        backend.storage.delete(key)
    return Strays(files=len(strays), missing=missing)


def _doubt(tx: Transaction, owners: set[str], known: set[str]) -> str | None:
    """Why the database may be another's. *owners* have files in the storage, and it names some of *known*."""
    # Any installation's cache has the same key for the same picture, so the cache speaks only if it is alone.
    owners = {owner for owner in owners if owner.startswith(("job_", "img_"))} or owners
    known = owners & {*known, *store.unfinished_jobs(tx)}  # Those may have published since the backup.
    if not known:
        return "names none of Cutline's files in the storage"
    # Ids sort by age, and a backup lacks only what is newer than all that it has.
    newest = max(owner[4:] for owner in known)
    older = [owner for owner in owners - known if owner.startswith(("job_", "img_")) and owner[4:] < newest]
    return "names few of the files that are older than its own" if len(older) > len(known) else None


class PausedBatch(BaseModel):
    id: str
    tenant: str


class Restored(BaseModel):
    jobs: list[JobView] = Field(description="Held until a person resumes or cancels them.")
    batches: list[PausedBatch]
    storage: Strays
    notices: list[str] = Field(description="What else the backup cannot know, and what to do about it.")
    keys: list[KeyView] = Field(description="They work now, even if they were revoked after the backup.")


def hold_after_restore(
    backend: Backend, caller: Caller, *, dry_run: bool = False, trust_database: bool = False
) -> Restored:
    """Hold all tenants' unfinished work, and delete the files that no row names. Safe to repeat.

    Raises:
        Conflict: The database does not seem to be this storage's, and is not to be trusted.
    """
    caller.require(Role.ADMIN)
    strays = sweep_strays(backend, delete=False, trust_database=trust_database)
    with backend.database.read() as tx:
        batch_ids, job_ids = store.unfinished_batches(tx), store.unfinished_jobs(tx)
    notices = []
    if not dry_run:
        notices = _hold(backend, batch_ids, job_ids, actor=caller.actor)
        strays = sweep_strays(backend, delete=True, trust_database=True)
    with backend.database.read() as tx:
        jobs = view_jobs(
            tx, [job for job_id in job_ids if not (job := get_job(tx, job_id)).state.is_terminal]
        )
        batches = [PausedBatch(id=batch_id, tenant=get_batch(tx, batch_id).tenant) for batch_id in batch_ids]
        now = tx.now
    every_key = every_item(lambda cursor: list_keys(backend, caller, cursor=cursor))
    keys = [key for key in every_key if key.is_live(now)]
    return Restored(jobs=jobs, batches=batches, keys=keys, storage=strays, notices=notices)


def resume_held(backend: Backend, caller: Caller, kind: str) -> list[JobView]:
    """Hand every held job of *kind*, outside batches, to the workers."""
    with validating("kind"):
        TypeAdapter(KindName).validate_python(kind)
    with backend.database.read() as tx:
        job_ids = store.held_jobs(tx, caller.scope, kind)
    return [resume_job(backend, caller, job_id, Dispatch.QUEUE) for job_id in job_ids]


def _hold(backend: Backend, batch_ids: list[str], job_ids: list[str], *, actor: str) -> list[str]:
    for batch_id in batch_ids:
        with backend.database.write() as tx:
            if (ledger := Ledger(tx, batch_id)).batch.state is BatchState.RUNNING:
                ledger.pause(actor=actor, reason=store.RESTORED)
    for job_id in job_ids:
        with backend.database.write() as tx:
            store.hold(tx, lock_job(tx, job_id), actor=actor)
    with backend.database.write() as tx:
        return [notice for hooks in all_hooks() for notice in hooks.restored(tx) or ()]
