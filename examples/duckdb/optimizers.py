"""Tells passcov which optimizers DuckDB has, and how to switch one off."""

from unittest import mock

import duckdb


def names():
    with duckdb.connect() as database:
        return [name for (name,) in database.execute("SELECT name FROM duckdb_optimizers()").fetchall()]


def disabled(name):
    """A context in which every new connection leaves this optimizer out."""
    connect = duckdb.connect

    def connect_without(*arguments, **options):
        database = connect(*arguments, **options)
        (others,) = database.execute("SELECT current_setting('disabled_optimizers')").fetchone()
        database.execute("SET disabled_optimizers = ?", [",".join(filter(None, [others, name]))])
        return database

    return mock.patch.object(duckdb, "connect", connect_without)
