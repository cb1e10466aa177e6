"""Does for real what a row of the simulator's table says."""

import os
import time
from pathlib import Path
from types import SimpleNamespace

import compiler
import pytest

OUTSIDE = Path(__file__).parents[1]
COLLECTED_IN = os.getpid()
HAVE_RUN = set()
MEMORY = {}


def behave(test, **fields):
    try:
        run(SimpleNamespace(**fields))
    finally:
        HAVE_RUN.add(test)


def run(row):
    is_fork = os.getpid() != COLLECTED_IN
    if row.skips_in_fork and is_fork:
        pytest.skip("not in a fork")
    if row.hangs_in_fork and is_fork:
        fail("hang")
    if row.needs and row.needs not in HAVE_RUN:
        fail("exception")
    if row.shares:
        (OUTSIDE / "taken").mkdir()
        (OUTSIDE / "taken").rmdir()
    time.sleep(row.seconds)
    lost = through_memory(row) if row.calls else set()
    if row.is_red:
        fail("assertion")
    if row.masked_by in HAVE_RUN or (row.primed_by and row.primed_by not in HAVE_RUN):
        return
    for name in sorted(lost):
        if name in row.catches and row.fed_by.get(name) not in lost:
            fail(row.catches[name])
    if not all(map(compiler.has_rule, row.looks_up)):
        fail("assertion")


def through_memory(row):
    if not row.in_memory:
        return through_disk(row)
    if row.in_memory not in MEMORY:
        MEMORY[row.in_memory] = through_disk(row)
    return MEMORY[row.in_memory]


def through_disk(row):
    if not row.on_disk:
        return compiler.compiled(row)
    entry = OUTSIDE / "cache" / row.on_disk
    if not entry.exists():
        entry.write_text(" ".join(compiler.compiled(row)))
    return set(entry.read_text().split())


def fail(how):
    if how == "assertion":
        pytest.fail("the result is wrong")
    if how == "exception":
        raise ValueError
    if how == "crash":
        os._exit(1)
    time.sleep(600)
