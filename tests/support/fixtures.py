"""Fixtures for tests that need an installation."""

import pytest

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


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    """None for the embedded default, then the URL of a new PostgreSQL database."""
    if request.param == "sqlite":
        yield None
        return
    cluster = request.getfixturevalue("postgres")
    url = cluster.create_database()
    yield url
    cluster.drop_database(url)


@pytest.fixture
def embedded(tmp_path):
    """An installation on the defaults: SQLite and a folder."""
    with Installation(tmp_path) as installation:
        yield installation


@pytest.fixture
def installation(tmp_path, database_url):
    """An installation on each database in turn."""
    with Installation(tmp_path, database_url=database_url) as installation:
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
