"""Gives each test an id that is its own, and the same in every process."""

import os
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from pathlib import Path

import pytest

from . import RUNNER


def ids_of(items: Sequence[pytest.Item], root: Path) -> list[str]:
    """An id for each item, which is pytest's own wherever that is unique.

    For a file outside pytest's root directory, the file's part of an id can be empty or shared, so its path from the
    project's `root` is used. Ids that are still equal get `[#2]`, `[#3]` and so on.
    """
    paths: dict[str, set[Path]] = defaultdict(set)
    for item in items:
        paths[RUNNER.file_of(item.nodeid)].add(item.path)
    ids = []
    counts: Counter[str] = Counter()
    for item in items:
        file, separator, name = item.nodeid.partition("::")
        if not file or len(paths[file]) > 1:
            file = os.path.relpath(item.path, root)
        test = file + separator + name
        counts[test] += 1
        ids.append(test if counts[test] == 1 else f"{test}[#{counts[test]}]")
    return ids


def as_known(ids: list[str], known: tuple[str, ...]) -> list[str]:
    """The ids, with those that differ between processes replaced by the `known` ones of an earlier process.

    A parameter's id may hold an address, say. Such ids are paired in their order, within each test function.
    """
    own_ids, known_ids = set(ids), set(known)
    unpaired: dict[str, deque[str]] = defaultdict(deque)
    for test in known:
        if test not in own_ids:
            unpaired[RUNNER.function_of(test)].append(test)

    def paired(test: str) -> str:
        """The next unclaimed id that the earlier process had for the same test function, or else the id itself."""
        candidates = unpaired[RUNNER.function_of(test)]
        return candidates.popleft() if candidates else test

    return [test if test in known_ids else paired(test) for test in ids]
