"""Calls that go on through an outage."""

from contextlib import suppress

from cutline import Unavailable
from tests.support.waiting import wait_for


def insist(action, *args, **kwargs):
    def attempt():
        with suppress(Unavailable):
            return [action(*args, **kwargs)]

    return wait_for(attempt, "the database or the storage")[0]


def read(installation, query):
    """What *query*, a function of a transaction, returns."""

    def attempt():
        with installation.backend.database.read() as tx:
            return query(tx)

    return insist(attempt)


def scalars(installation, select):
    return read(installation, lambda tx: list(tx.scalars(select)))
