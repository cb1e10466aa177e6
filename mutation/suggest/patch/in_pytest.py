"""The pytest plugin of an edited suite. It widens the selection, and fails a test whose added lines do harm.

PYTEST_DONT_REWRITE
"""

import glob
import os
from collections.abc import Generator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from types import FrameType
from typing import Any

import pytest

from ...instrument.fingerprint import is_atom
from ...support.confinement import Confinement, frames_from, raising_refusals
from ..guessed_calls import trial_folders
from . import observe
from .instructions import Instructions, Scope
from .readings import Reader
from .shared_state import AddedLines, forbidding_changes

Wrapper = Generator[None, Any, Any]

_UNCONFINED = Confinement((), applies=lambda _: False)


@pytest.hookimpl(trylast=True)
def pytest_configure(config: pytest.Config) -> None:
    instructions = Instructions.load()
    if instructions.scope is not Scope.SELECTED:
        config.option.keyword = config.option.markexpr = ""
        config.option.deselect = None
        config.option.continue_on_collection_errors = True
        config.args = _paths_to_collect(config, instructions)
    config.pluginmanager.register(Guard(instructions))


def _paths_to_collect(config: pytest.Config, instructions: Instructions) -> list[str]:
    patterns = config.getini("python_files")
    importers = [file for file in instructions.importers if any(map(Path(file).match, patterns))]
    files = [*instructions.files, *instructions.new_files, *importers]
    if instructions.scope is Scope.RELATED:
        return files
    usual = _usual_paths(config)
    return usual + [file for file in files if not any(map(Path(file).is_relative_to, usual))]


def _usual_paths(config: pytest.Config) -> list[str]:
    """Where pytest looks when it is given no path."""
    found: list[str] = []
    for pattern in config.getini("testpaths"):
        found += sorted(glob.glob(pattern, root_dir=config.rootpath, recursive=True))
    return [os.path.realpath(config.rootpath / path) for path in found] or [os.getcwd()]


class Guard:
    """Confines what runs only because passcov guessed: the added lines, and the tests that the user did not select."""

    def __init__(self, instructions: Instructions) -> None:
        self._instructions = instructions
        self._added = AddedLines(instructions.added_lines)
        self._shared_fixtures: dict[pytest.FixtureDef[Any], object] = {}
        self._trusted_fixtures: set[str] = set()

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        for item in filter(self._is_trusted, session.items):
            self._trusted_fixtures.update(getattr(item, "fixturenames", ()))

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any]) -> Wrapper:
        if fixturedef.scope == "function":
            return (yield)
        # A confined test may be the first to ask for a fixture that the selected tests need too.
        with _UNCONFINED.in_force() if fixturedef.argname in self._trusted_fixtures else nullcontext():
            self._shared_fixtures[fixturedef] = yield
        return self._shared_fixtures[fixturedef]

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Wrapper:
        with nullcontext() if self._is_trusted(item) else Confinement(trial_folders()).in_force():
            return (yield)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Wrapper:
        if self._is_trusted(item):
            confinement = Confinement(trial_folders(), applies=self._is_under_added_line)
        else:
            confinement = Confinement(trial_folders(), applies=_is_outside_observer)
        with confinement.in_force(), raising_refusals(), self._watching_shared_state(item):
            return (yield)

    def _is_trusted(self, item: pytest.Item) -> bool:
        instructions = self._instructions
        if instructions.scope is Scope.SELECTED or str(item.path) in instructions.new_files:
            return True
        return item.nodeid in instructions.trusted_tests

    def _is_under_added_line(self, frame: FrameType) -> bool:
        return any(map(self._added.is_running, frames_from(frame))) and _is_outside_observer(frame)

    def _watching_shared_state(self, item: pytest.Item) -> AbstractContextManager[None]:
        if getattr(item, "originalname", None) not in self._instructions.extended_tests:
            return nullcontext()
        shared = self._shared_by(item)
        return forbidding_changes(shared, self._added) if shared else nullcontext()

    def _shared_by(self, item: pytest.Item) -> dict[str, object]:
        """What the test has in common with others, each under a name for messages."""
        shared: dict[str, object] = {}
        for fixture, value in self._shared_fixtures.items():
            if fixture.cached_result is not None and fixture.argname in getattr(item, "fixturenames", ()):
                shared[f"the fixture `{fixture.argname}`"] = value
        for kind in getattr(getattr(item, "cls", None), "__mro__", ()):
            if kind.__module__ not in ("builtins", "unittest.case"):
                own = {name: value for name, value in vars(kind).items() if not name.startswith("__")}
                shared |= {f"`{kind.__name__}.{name}`": value for name, value in own.items()}
        reader = Reader((), ())
        return {name: value for name, value in shared.items() if reader.is_result(value) and not is_atom(value)}


def _is_outside_observer(frame: FrameType) -> bool:
    """The observer must fork, and then confines itself."""
    return all(caller.f_globals is not vars(observe) for caller in frames_from(frame))
