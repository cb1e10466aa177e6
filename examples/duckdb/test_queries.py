"""Tests of plans catch an optimizer. Tests of results do not, since the results are right without it."""

import json

import duckdb
import pytest


@pytest.fixture(scope="module")
def database():
    with duckdb.connect(config={"threads": 1}) as database:
        database.execute("CREATE TABLE orders AS SELECT i AS id, i % 10 AS shop, i * 3 AS total FROM range(100) t(i)")
        database.execute("CREATE TABLE shops AS SELECT i AS shop, 'shop ' || i AS name FROM range(10) t(i)")
        yield database


def operators(database, query):
    """The names of the plan's operators."""
    pending = json.loads(database.execute(f"EXPLAIN (FORMAT JSON) {query}").fetchone()[1])
    names = []
    while pending:
        operator = pending.pop()
        names.append(operator["name"].strip())
        pending += operator["children"]
    return names


def test_a_sort_with_a_limit_keeps_only_the_top_rows(database):
    assert "ORDER_BY" not in operators(database, "SELECT total FROM orders ORDER BY total DESC LIMIT 3")


def test_a_filter_moves_into_the_scan(database):
    assert "FILTER" not in operators(database, "SELECT id FROM orders WHERE shop = 4")


def test_a_filter_beyond_the_largest_value_reads_nothing(database):
    assert "EMPTY_RESULT" in operators(database, "SELECT id FROM orders WHERE total > 1000000")


def test_a_join_gives_each_order_its_shop(database):
    query = "SELECT name FROM orders, shops WHERE orders.shop = shops.shop AND id = 42"
    assert database.execute(query).fetchall() == [("shop 2",)]


def test_a_repeated_expression_has_one_value(database):
    query = "SELECT (total + id) * 2, (total + id) * 3 FROM orders WHERE id = 5"
    assert database.execute(query).fetchall() == [(40, 60)]
