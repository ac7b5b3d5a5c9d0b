"""Each statement is compiled once for all tests, as it is once for a server's life.

SQLAlchemy keeps compiled statements with their engine, and every test has a new one.
"""

import pytest

from cutline.core.store.database import Database


class _ByDatabaseKind(dict):
    """A key's first part is its engine's own dialect object."""

    def get(self, key):
        return super().get((key[0].name, *key[1:]))

    def __setitem__(self, key, statement):
        super().__setitem__((key[0].name, *key[1:]), statement)


@pytest.fixture(scope="session", autouse=True)
def compiled_sql():
    statements, open_database = _ByDatabaseKind(), Database.__init__

    def open_sharing(database, *arguments, **options):
        open_database(database, *arguments, **options)
        database.engine.update_execution_options(compiled_cache=statements)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Database, "__init__", open_sharing)
        yield
