"""The checks of `cutline doctor`. They open no `Backend`, which would make folders and migrate."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from difflib import get_close_matches
from pathlib import Path

from cutline.base import tracing
from cutline.base.errors import CutlineError, presentable
from cutline.base.units import format_bytes
from cutline.core import registry
from cutline.core.backend import DATABASE_FILE
from cutline.core.checks import store
from cutline.core.checks.findings import Finding, failed, ok, warning
from cutline.core.migrations.migrate import latest_revision, stored_revision
from cutline.core.remembering import Memory, WrongStorage
from cutline.core.settings import Settings, config_path, load_settings
from cutline.core.storage.storage import Storage, folder_of
from cutline.core.store.database import Database

LEAST_FREE_BYTES = 200_000_000  # A render's sources, pictures and video.
AMPLE_FREE_BYTES = 2_000_000_000

_NOT_SETTINGS = ("CUTLINE_CONFIG", "CUTLINE_TEST_")
_FIX_DATABASE = "Check CUTLINE_DATABASE_URL, and that the server runs and admits this machine and user."
_FIX_STORAGE = "Check CUTLINE_STORAGE_URL, and for S3 the bucket, AWS_ENDPOINT_URL and the AWS credentials."


def examine(*, offline: bool) -> Iterator[Finding]:
    """With *offline*, only the database and the storage are contacted."""
    try:
        settings = load_settings()
    except CutlineError as error:
        yield failed("settings", error.message, "Correct that, and run this again for the other checks.")
        return
    yield from _settings(settings)
    yield from _safely("home", _home(settings))
    yield from _safely("database", _database(settings))
    yield from _safely("storage", _storage(settings))
    yield from _safely("space", _space(settings))
    yield from _tracing()
    for part in registry.parts("checks"):
        yield from _safely(part.__name__.split(".")[-2], part.check(settings, offline))


def _safely(name: str, findings: Iterable[Finding]) -> Iterator[Finding]:
    """A broken installation can break a check in any way, and the others must still run."""
    try:
        yield from findings
    except OSError as error:
        yield failed(name, f"{error}.", "Give this user access, or run this as the user that runs Cutline.")
    except ImportError as error:
        yield failed(name, f"{error}.", "Install Cutline again, with constraints.txt.")
    except Exception as error:
        yield failed(name, presentable(error).message, "Check the settings for it.")


def _settings(settings: Settings) -> Iterator[Finding]:
    path = config_path()
    yield ok("settings", f"From the environment and {path}." if path else "From the environment; no file.")
    known = [f"CUTLINE_{name.upper()}" for name in type(settings).model_fields]
    # Such a variable may hold a provider's key, which a table then names.
    named = settings.model_dump_json()
    for name in sorted(os.environ):
        is_ours = name.startswith("CUTLINE_") and not name.startswith(_NOT_SETTINGS)
        if is_ours and name.partition("__")[0] not in known and f'"{name}"' not in named:
            fix = next((f"Did you mean {one}?" for one in get_close_matches(name, known, 1, 0.8)), None)
            fix = fix or "Unset it. A table's key is written with two underscores: CUTLINE_TABLE__KEY."
            yield warning("settings", f"{name} is not a setting, and is ignored.", fix)


def _home(settings: Settings) -> Iterator[Finding]:
    home, scratch = (_folder("home", settings.home / name, "CUTLINE_HOME") for name in ("", "scratch"))
    yield scratch if scratch.fix and not home.fix else home


def _database(settings: Settings) -> Iterator[Finding]:
    given = settings.database_url
    try:
        place = given.get_secret_value() if given else settings.home / DATABASE_FILE
        with closing(Database(place, lease_seconds=settings.lease_seconds)) as database:
            if (file := database.file) and not file.exists():
                can_be_made = not given or os.access(file.parent, os.W_OK)
                if can_be_made and _can_write(file.parent):
                    yield ok("database", f"{file} will be made at first use.")
                    yield ok("schema", f"{latest_revision()} will be set up at first use.")
                else:
                    yield failed("database", f"{file} cannot be made.", "Let this user write to its folder.")
            elif file and not os.access(file, os.R_OK | os.W_OK):
                yield failed("database", f"This user may not write to {file}.", "Change its owner or mode.")
            else:
                yield from _opened(database, settings)
    except CutlineError as error:
        fix = "Restore it from a backup." if error.code == "database_damaged" else _FIX_DATABASE
        yield failed("database", error.message, fix)


def _opened(database: Database, settings: Settings) -> Iterator[Finding]:
    with database.read() as tx:
        stored, latest = stored_revision(tx), latest_revision()
        if store.is_read_only(tx):
            yield failed("database", f"{database.name} is read-only.", "Name the primary server.")
        elif (encoding := store.encoding(tx)) != "UTF8":
            fix = "Use a database that was made with `createdb --encoding UTF8 --template template0`."
            yield failed("database", f"{database.name} stores text as {encoding}.", fix)
        elif not store.may_set_up(tx, tables=stored != latest):
            fix = "Make it the database's owner: ALTER DATABASE name OWNER TO user."
            yield failed("database", f"The user may not create tables in {database.name}.", fix)
        else:
            yield ok("database", database.name)
    if stored is None:
        yield ok("schema", f"{latest} will be set up at first use.")
    elif stored < latest:
        fix = "Back up, and stop the older Cutline's processes. The next command then upgrades it."
        yield warning("schema", f"The database has {stored}, and this Cutline uses {latest}.", fix)
    elif stored > latest:
        detail = f"The database has {stored}, and this Cutline knows only up to {latest}."
        yield failed("schema", detail, "Upgrade Cutline.")
    else:
        yield ok("schema", f"{stored}, which is current.")
        yield from _remembered(Memory(database, settings), settings)


def _remembered(memory: Memory, settings: Settings) -> Iterator[Finding]:
    """What this process lacks of the settings that the installation's others have."""
    for name in ("fetch_allow", "proxy"):
        if not memory.is_given(name) and any(memory.values(name)):
            fix = f"Give every process the same settings, or run `cutline settings forget {name}`."
            yield warning("settings", f"Other processes have {name}, and this one lacks it.", fix)
    try:
        memory.check_storage(lambda: _existing_storage(settings))
    except WrongStorage as error:
        yield failed("storage", error.message, "Give every process the same CUTLINE_STORAGE_URL.")
    except CutlineError:
        pass  # The storage's own check says why.


def _storage(settings: Settings) -> Iterator[Finding]:
    if folder := folder_of(_storage_url(settings)):
        yield _folder("storage", folder, "CUTLINE_STORAGE_URL")
        return
    try:
        _existing_storage(settings).check()
    except CutlineError as error:
        yield failed("storage", error.message, _FIX_STORAGE)
    else:
        yield ok("storage", f"{settings.storage_url} can be listed. Writing was not tried.")


def _space(settings: Settings) -> Iterator[Finding]:
    folders = (settings.home, folder_of(_storage_url(settings)), Path(tempfile.gettempdir()))
    disks = {_nearest(folder).stat().st_dev: folder for folder in reversed(folders) if folder}
    for folder in disks.values():
        free = shutil.disk_usage(_nearest(folder)).free
        detail = f"{format_bytes(free)} is free for {folder}."
        if free >= AMPLE_FREE_BYTES:
            yield ok("space", detail)
        else:
            fix = "Enlarge the disk, or free some: `cutline storage` shows what Cutline keeps."
            yield (warning if free >= LEAST_FREE_BYTES else failed)("space", detail, fix)


def _tracing() -> Iterator[Finding]:
    if not tracing.is_wanted():
        return
    if fix := tracing.obstacle():
        yield warning("tracing", "A collector is named, but no spans are sent.", fix)
    else:
        yield ok("tracing", "Servers and workers send spans. The collector was not asked.")


def _storage_url(settings: Settings) -> str:
    return settings.storage_url or (settings.home / "media").as_uri()


def _existing_storage(settings: Settings) -> Storage:
    if (folder := folder_of(url := _storage_url(settings))) and not folder.is_dir():  # Opening would make it.
        raise WrongStorage(f"The database names stored files, but there is no folder {folder}.")
    return Storage(url, proxy=settings.allow_list.proxy)


def _folder(name: str, folder: Path, variable: str) -> Finding:
    if _can_write(folder):
        return ok(name, str(folder) if folder.exists() else f"{folder} will be made at first use.")
    fix = f"Make it a folder that this user may write to, or name another in {variable}."
    return failed(name, f"{folder} cannot be written to.", fix)


def _can_write(folder: Path) -> bool:
    return (nearest := _nearest(folder)).is_dir() and os.access(nearest, os.R_OK | os.W_OK | os.X_OK)


def _nearest(path: Path) -> Path:
    return next(one for one in (path, *path.parents) if os.path.lexists(one))
