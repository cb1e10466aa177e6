"""What `passcov suggest` asks a runner about adding a check to one of its tests."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, Generic, TypeVar

from ..model.suite import Runner

Place = TypeVar("Place")
OtherPlace = TypeVar("OtherPlace")


class Edits(Generic[Place]):
    """Where a check can go in one project's tests, and which other tests would then run it.

    The module that `Runner.edits` names has a subclass as its `EDITS`. Its places are of one type, whose methods write
    the checks. This class itself serves a runner whose tests cannot be edited.
    """

    place_type: type[Place] | None = None
    tests_are_inherited = False  # a test can take over the code of another, even one that is skipped or not collected

    def __init__(self, root: Path) -> None:
        self.root = root

    def places_in(self, file: str, test: str) -> Sequence[Place]:
        """The places in a test where a check can go. `test` is an id without parameters, and `file` holds it."""
        return ()

    def name_of(self, test: str) -> str:
        """A key that tests share if they may run the same lines, so that a check added to one may run in the others.

        `test` is an id without parameters. By default no two tests share any lines.
        """
        return test

    def importers(self, file: str) -> Sequence[str]:
        """The project's other files whose tests can run the code of this one."""
        return ()

    def with_places(self, place_type: type[OtherPlace]) -> Edits[OtherPlace] | None:
        """This object if its places for checks are of this type, and otherwise None.

        Each part of `suggest` writes one kind of check, and asks this to learn whether the runner's tests can take it.
        FileCheck lines, for example, need a `CheckedRun`.
        """
        same: Edits[Any] = self
        return same if same.place_type is place_type else None


def edits_of(runner: Runner, root: Path) -> Edits[Any]:
    """The runner's way to edit the tests of the project in `root`."""
    kind: type[Edits[Any]] = import_module(runner.edits).EDITS if runner.edits else Edits
    return kind(root)
