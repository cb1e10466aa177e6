"""Tells a test's own assertion from any other way to fail."""

import os
import re
import traceback
from collections.abc import Collection, Sequence
from functools import cache
from types import FrameType

import pytest

from ...model.enums import How
from ...patches.for_pytest import safe_text

# The names of modules that help to test, such as `numpy.testing` and `unittest.case`.
_TESTING_MODULE = re.compile(r"(^|[_.])(py|unit|doc|conf)?test(s|ing|utils?|case)?([_.]|$)|hypothesis")

_PYTEST_ITSELF = re.compile(r"/(_pytest|pluggy)/")
_MOST_FRAMES = 20


class FailureReader:
    """Reads from a test's exception how it failed, knowing which files are tests and which are the compiler."""

    def __init__(self, test_files: Collection[str], compiler_files: Collection[str], root: str) -> None:
        """`compiler_files` are those that hold the passes and pipelines, and `root` is the project's folder."""
        self._test_files = set(test_files)
        self._compiler_files = set(compiler_files)
        # A helper beside the tests is test code, unless the compiler lives there too.
        compiler_folders = {root, *map(os.path.dirname, compiler_files)}
        self._test_folders = set(map(os.path.dirname, test_files)) - compiler_folders
        self._compiler_packages = set(map(_top_package, compiler_files))

    def how(self, error: BaseException) -> How:
        """How a test failed that raised this. In a group of exceptions, the strongest proof counts."""
        if isinstance(error, BaseExceptionGroup):
            return min((self.how(inner) for inner in error.exceptions), key=lambda how: how.rank)
        if isinstance(error, pytest.fail.Exception):
            return How.TIMEOUT if str(error).startswith("Timeout") else How.ASSERTION  # pytest-timeout
        if type(error).__name__.endswith(("DocTestFailure", "DoctestFailures")):
            return How.ASSERTION
        if isinstance(error, AssertionError) and self._is_raised_by_test(_frames_of(error)):
            return How.ASSERTION
        return How.EXCEPTION

    def _is_raised_by_test(self, frames: Sequence[FrameType]) -> bool:
        """Whether the assertion at the end of these frames is the test's, and not the compiler's or a library's.

        It is if it stands in a test file, or in a testing helper that the compiler did not call.
        """
        for frame in reversed(frames):
            file = os.path.realpath(frame.f_code.co_filename)
            if file in self._test_files or os.path.dirname(file) in self._test_folders:
                return True
            is_compilers = file in self._compiler_files or _top_package(file) in self._compiler_packages
            holds_assertion = frame is frames[-1]
            if not self._is_testing_helper(frame) and (is_compilers or holds_assertion):
                return False
        return bool(frames)

    def _is_testing_helper(self, frame: FrameType) -> bool:
        """Whether the frame is of code that tests use for their checks, by the name of its function or its module."""
        file = os.path.realpath(frame.f_code.co_filename)
        if file in self._compiler_files:
            return False
        module = str(frame.f_globals.get("__name__", ""))
        is_helper = frame.f_code.co_name.lstrip("_").startswith("assert") or module.startswith("helper")
        return is_helper or bool(_TESTING_MODULE.search(module))


@cache
def _top_package(file: str) -> str:
    """The folder of the outermost package around a file, or else the file's own folder."""
    folder = os.path.dirname(file)
    while all(os.path.exists(os.path.join(part, "__init__.py")) for part in (folder, os.path.dirname(folder))):
        folder = os.path.dirname(folder)
    return folder


def _frames_of(error: BaseException) -> list[FrameType]:
    """The frames of an exception's traceback, the outermost first."""
    return [frame for frame, _ in traceback.walk_tb(error.__traceback__)]


def is_of_shared_fixture(error: BaseException) -> bool:
    """Whether the exception, or one in its group, came out of a fixture that outlives a single test."""
    if any(map(_handles_shared_fixture, _frames_of(error))):
        return True
    return isinstance(error, BaseExceptionGroup) and any(map(is_of_shared_fixture, error.exceptions))


def _handles_shared_fixture(frame: FrameType) -> bool:
    """Whether this is pytest at work on a fixture with a wider scope than one function."""
    if not _PYTEST_ITSELF.search(frame.f_code.co_filename):
        return False
    owner = frame.f_locals.get("self")
    return type(owner).__name__ == "FixtureDef" and getattr(owner, "scope", "function") != "function"


def is_skipped_by_marker(item: pytest.Item, skip: BaseException) -> bool:
    """Whether a marker of pytest's or a decorator of unittest's skipped the test, so that none of its code ran."""
    frames = _frames_of(skip)
    if frames and frames[-1].f_globals.get("__name__") == "_pytest.skipping":
        return True
    class_and_function = getattr(item, "cls", None), getattr(item, "obj", None)
    return any(getattr(decorated, "__unittest_skip__", False) for decorated in class_and_function)


def brief_traceback(error: BaseException) -> str:
    """The last frames of an exception, without pytest's own or any source text, and its message.

    Python's traceback, and pytest's, can take longer to format than the test took to run.
    """
    frames = ((frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__))
    own = [(code, line) for code, line in frames if not _PYTEST_ITSELF.search(code.co_filename)]
    places = (f'  File "{code.co_filename}", line {line}, in {code.co_name}' for code, line in own[-_MOST_FRAMES:])
    return "\n".join([*places, f"{type(error).__name__}: {safe_text(error)}"])
