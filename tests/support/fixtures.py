"""Fixtures for tests that need an installation."""

import shutil
from contextlib import closing

import pytest

from cutline.core.backend import DATABASE_FILE
from cutline.core.migrations.migrate import migrate
from cutline.core.store.database import Database
from tests.support.factories import StubClock, draw_photos
from tests.support.installation import Installation
from tests.support.postgres import Cluster, find_binaries
from tests.support.s3 import S3Server


@pytest.fixture(scope="session")
def postgres():
    if find_binaries() is None:
        pytest.skip("PostgreSQL's server programs are not installed")
    with Cluster() as cluster:
        yield cluster


@pytest.fixture(scope="session")
def s3_server():
    with S3Server() as server:
        yield server


@pytest.fixture
def s3_url(s3_server, monkeypatch):
    """The storage URL of a new bucket, with the environment pointing at its server."""
    for name, value in s3_server.environment.items():
        monkeypatch.setenv(name, value)
    return s3_server.create_bucket()


def _migrated(place):
    database = Database(place, lease_seconds=60)
    with closing(database):
        migrate(database)
    return place


@pytest.fixture(scope="session")
def sqlite_schema(tmp_path_factory):
    """Tests start from a copy, since migrating takes longer than most of them do."""
    return _migrated(tmp_path_factory.mktemp("schema") / DATABASE_FILE)


@pytest.fixture(scope="session")
def postgres_schema(postgres):
    return _migrated(postgres.create_database())


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    """None for the embedded default, then the URL of a new PostgreSQL database."""
    if request.param == "sqlite":
        yield None
        return
    cluster = request.getfixturevalue("postgres")
    url = cluster.create_database(like=request.getfixturevalue("postgres_schema"))
    yield url
    cluster.drop_database(url)


def _installed(folder, sqlite_schema, **settings):
    installation = Installation(folder, **settings)
    if sqlite_schema and not settings.get("database_url"):
        installation.home.mkdir(mode=0o700)
        shutil.copy(sqlite_schema, installation.home)
    return installation


@pytest.fixture
def embedded(tmp_path, sqlite_schema):
    """An installation on the defaults: SQLite and a folder."""
    with _installed(tmp_path, sqlite_schema) as installation:
        yield installation


@pytest.fixture
def installation(tmp_path, database_url, sqlite_schema):
    """An installation on each database in turn."""
    with _installed(tmp_path, sqlite_schema, database_url=database_url) as installation:
        yield installation


@pytest.fixture
def clock():
    return StubClock()


@pytest.fixture
def backend(installation, clock):
    """A backend on each database in turn, whose time is *clock*'s."""
    return installation.open_backend(clock=clock)


@pytest.fixture
def photos(tmp_path):
    """A folder of two small photos."""
    return draw_photos(tmp_path / "photos")
