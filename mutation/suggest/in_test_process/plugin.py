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

from ...instrument.structure import is_atom
from ...support.confinement import Confinement, frames_from, raising_refusals
from . import observe
from .added_lines import AddedLines
from .confined import trial_folders
from .instructions import Instructions, Scope
from .readings import is_result

Wrapper = Generator[None, Any, Any]

_UNCONFINED = Confinement((), applies=lambda _: False)


@pytest.hookimpl(trylast=True)
def pytest_configure(config: pytest.Config) -> None:
    """Sets pytest up to try `suggest`'s added lines, as passcov's instructions for this session say.

    It may widen the selection to the edited files or the whole project. What runs only because of `suggest` is kept
    from changing anything outside the trial.
    """
    instructions = Instructions.load()
    if instructions.scope is not Scope.SELECTED:
        config.option.keyword = config.option.markexpr = ""
        config.option.deselect = None
        config.option.continue_on_collection_errors = True
        config.args = _paths_to_collect(config, instructions)
    config.pluginmanager.register(Confiner(instructions))


def _paths_to_collect(config: pytest.Config, instructions: Instructions) -> list[str]:
    """The paths for pytest to collect: the edited and new files, and the test files that import an edited one.

    Where the whole project is to run, pytest's usual paths come first.
    """
    patterns = config.getini("python_files")
    importers = [file for file in instructions.importers if any(map(Path(file).match, patterns))]
    files = list(instructions.files + instructions.new_files) + importers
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


class Confiner:
    """Confines what runs only because passcov guessed: the added lines, and the tests that the user did not select."""

    def __init__(self, instructions: Instructions) -> None:
        """`instructions` say which lines `suggest` added, and which tests are trusted to do as they like."""
        self._instructions = instructions
        self._added = AddedLines(instructions.added_lines)
        self._shared_fixtures: dict[pytest.FixtureDef[Any], object] = {}  # each with its value
        self._trusted_fixtures: set[str] = set()

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """Notes the fixtures of the tests that the user selected or `suggest` wrote, to set them up unconfined."""
        for item in filter(self._is_trusted, session.items):
            self._trusted_fixtures.update(getattr(item, "fixturenames", ()))

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any]) -> Wrapper:
        """Keeps the value of a fixture that tests share, to see later whether an added line changes it.

        If a test that the user selected or `suggest` wrote needs the fixture, it is set up with no limit on what it may
        change, even where a test under such limits is the first to ask for it.
        """
        if fixturedef.scope == "function":
            return (yield)
        is_trusted = fixturedef.argname in self._trusted_fixtures
        with _UNCONFINED.in_force() if is_trusted else nullcontext():
            self._shared_fixtures[fixturedef] = yield
        return self._shared_fixtures[fixturedef]

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Wrapper:
        """Keeps the set-up of a test that the user did not select from changing anything outside the trial."""
        if self._is_trusted(item):
            return (yield)
        with Confinement(trial_folders()).in_force():
            return (yield)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Wrapper:
        """Fails a test if code that runs only because of `suggest` tries to change something outside the trial.

        In a test that the user selected or `suggest` wrote, that is the lines added to an existing file. Of any other
        test, it is all.
        """
        applies = self._is_under_added_line if self._is_trusted(item) else _is_outside_observer
        confinement = Confinement(trial_folders(), applies=applies)
        with confinement.in_force(), raising_refusals(), self._watching_shared_state(item):
            return (yield)

    def _is_trusted(self, item: pytest.Item) -> bool:
        """Whether the test may do as it likes, because the user selected it or `suggest` wrote it."""
        instructions = self._instructions
        if instructions.scope is Scope.SELECTED or str(item.path) in instructions.new_files:
            return True
        return item.nodeid in instructions.trusted_tests

    def _is_under_added_line(self, frame: FrameType) -> bool:
        """Whether the frame runs because a line that `suggest` added to a test led to it, and so must be confined.

        The added call of `observe` does not count, as that confines itself.
        """
        return any(map(self._added.is_running, frames_from(frame))) and _is_outside_observer(frame)

    def _watching_shared_state(self, item: pytest.Item) -> AbstractContextManager[None]:
        """A block that fails if lines that were added to this test change what it shares with other tests."""
        if getattr(item, "originalname", None) not in self._instructions.extended_tests:
            return nullcontext()
        values = self._shared_fixtures_of(item) | _class_attributes_of(item)
        changeable = {name: value for name, value in values.items() if is_result(value) and not is_atom(value)}
        return self._added.forbidding_changes(changeable) if changeable else nullcontext()

    def _shared_fixtures_of(self, item: pytest.Item) -> dict[str, object]:
        """The values of the live fixtures that this test shares with others, each under a name for messages.

        A line that is added to the test must not change them.
        """
        values = {}
        for fixture, value in self._shared_fixtures.items():
            if fixture.cached_result is not None and fixture.argname in getattr(item, "fixturenames", ()):
                values[f"the fixture `{fixture.argname}`"] = value
        return values


def _class_attributes_of(item: pytest.Item) -> dict[str, object]:
    """The attributes of the test's class and its bases, each under a name for messages.

    Other tests share them, so a line that is added to this test must not change them.
    """
    values = {}
    for base in getattr(getattr(item, "cls", None), "__mro__", ()):
        if base.__module__ in ("builtins", "unittest.case"):
            continue
        for name, value in vars(base).items():
            if not name.startswith("__"):
                values[f"`{base.__name__}.{name}`"] = value
    return values


def _is_outside_observer(frame: FrameType) -> bool:
    """Whether the frame runs outside `observe`, the function that reports a test's values to passcov.

    Only such a frame is confined here, since `observe` must be free to fork, and then confines itself.
    """
    return all(caller.f_globals is not vars(observe) for caller in frames_from(frame))
