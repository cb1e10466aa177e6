"""Tells passcov which optimizers DuckDB has, and how to switch one off."""

from contextlib import contextmanager
from unittest import mock

import duckdb


def names():
    with duckdb.connect() as database:
        return [name for (name,) in database.execute("SELECT name FROM duckdb_optimizers()").fetchall()]


@contextmanager
def disabled(name):
    """The default connection, and every new one, leaves this optimizer out."""
    connect, default = duckdb.connect, duckdb.default_connection()

    def connect_without(*arguments, **options):
        database = connect(*arguments, **options)
        _disable(database, name)
        return database

    before = _disable(default, name)
    try:
        with mock.patch.object(duckdb, "connect", connect_without):
            yield
    finally:
        default.execute("SET disabled_optimizers = ?", [before])


def _disable(database, name):
    """Gives the setting as it was."""
    (others,) = database.execute("SELECT current_setting('disabled_optimizers')").fetchone()
    database.execute("SET disabled_optimizers = ?", [",".join(filter(None, [others, name]))])
    return others
