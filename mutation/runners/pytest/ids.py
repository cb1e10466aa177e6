"""Gives each test an id that is its own, and the same in every process."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import pytest

from . import RUNNER


def ids_of(items: Sequence[pytest.Item], root: Path) -> list[str]:
    """pytest's own, but for files outside its root directory, whose part of an id can be empty or shared."""
    paths: dict[str, set[Path]] = defaultdict(set)
    for item in items:
        paths[RUNNER.file_of(item.nodeid)].add(item.path)
    ids, counts = [], Counter[str]()
    for item in items:
        file, separator, name = item.nodeid.partition("::")
        test = item.nodeid if file and len(paths[file]) == 1 else os.path.relpath(item.path, root) + separator + name
        counts[test] += 1
        ids.append(test if counts[test] == 1 else f"{test}[#{counts[test]}]")
    return ids


def as_known(ids: list[str], known: tuple[str, ...]) -> list[str]:
    """The ids, with those that differ between processes (an address, say) replaced by an earlier process's."""
    here, there = set(ids), set(known)
    unmatched: dict[str, list[str]] = {}
    for test in reversed(known):
        if test not in here:
            unmatched.setdefault(RUNNER.function_of(test), []).append(test)
    return [test if test in there else (unmatched.get(RUNNER.function_of(test)) or [test]).pop() for test in ids]
