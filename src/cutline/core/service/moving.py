"""Moving an installation from its home folder to a database server and a bucket."""

from __future__ import annotations

from pathlib import Path

from pydantic import BaseModel

from cutline.base.errors import InvalidInput
from cutline.base.paths import user_path
from cutline.core.backend import DATABASE_FILE, Backend
from cutline.core.store import transfer


class Imported(BaseModel):
    records: int
    files: int


def import_home(target: Backend, home: Path) -> Imported:
    """Copy a stopped installation's files, and then its records in one commit, so a failure can be repeated.

    Whichever of the two *target* still keeps in *home* stays where it is.
    """
    home = user_path(home).resolve()
    if not (home / DATABASE_FILE).is_file():
        raise InvalidInput(f"{home} is not a Cutline home: it has no {DATABASE_FILE}.")
    embedded = target.settings.model_copy(update={"home": home, "database_url": None, "storage_url": None})
    with Backend(embedded, remember=False) as source:
        is_own_home = target.settings.home.resolve() == home
        moves_records = not is_own_home or target.settings.database_url is not None
        moves_files = not is_own_home or target.settings.storage_url is not None
        if not (moves_records or moves_files):
            raise InvalidInput("Set CUTLINE_DATABASE_URL and CUTLINE_STORAGE_URL to where it should go.")
        if moves_records:
            with target.database.read() as tx:
                transfer.require_empty(tx)
        keys = source.open_storage().keys("") if moves_files else []
        storage = target.open_storage()
        for key in keys:
            storage.put(key, source.media_folder / key)
        records = 0
        if moves_records:
            with source.database.read() as old, target.database.write() as new:
                records = transfer.copy_records(old, new)
    target.memory.adopt_storage()
    return Imported(records=records, files=len(keys))
