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

_TESTING = re.compile(r"(^|[_.])(py|unit|doc|conf)?test(s|ing|utils?|case)?([_.]|$)|hypothesis")

_PYTEST_ITSELF = re.compile(r"/(_pytest|pluggy)/")
_MOST_FRAMES = 20


class FailureReader:
    def __init__(self, test_files: Collection[str], compiler_files: Collection[str], root: str) -> None:
        self._test_files = set(test_files)
        self._compiler_files = set(compiler_files)
        # A helper beside the tests is test code, unless the compiler lives there too.
        compiler_folders = {root, *map(os.path.dirname, compiler_files)}
        self._test_folders = set(map(os.path.dirname, test_files)) - compiler_folders
        self._compiler_packages = set(map(_top_package, compiler_files))

    def how(self, error: BaseException) -> How:
        if isinstance(error, BaseExceptionGroup):
            return min((self.how(inner) for inner in error.exceptions), key=lambda how: how.rank)
        if isinstance(error, pytest.fail.Exception):
            return How.TIMEOUT if str(error).startswith("Timeout") else How.ASSERTION  # pytest-timeout
        frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
        is_own = isinstance(error, AssertionError) and bool(frames) and self._is_tests_own(frames)
        return (
            How.ASSERTION
            if is_own or type(error).__name__.endswith(("DocTestFailure", "DoctestFailures"))
            else How.EXCEPTION
        )

    def _is_tests_own(self, frames: Sequence[FrameType]) -> bool:
        """A helper's assertion is the test's unless the compiler called it."""
        for frame in reversed(frames):
            file = os.path.realpath(frame.f_code.co_filename)
            if file in self._test_files or os.path.dirname(file) in self._test_folders:
                return True
            is_compilers = file in self._compiler_files or _top_package(file) in self._compiler_packages
            if not self._is_test_code(frame) and (is_compilers or frame is frames[-1]):
                return False
        return True

    def _is_test_code(self, frame: FrameType) -> bool:
        file = os.path.realpath(frame.f_code.co_filename)
        if file in self._compiler_files:
            return False
        module = str(frame.f_globals.get("__name__", ""))
        is_helper = frame.f_code.co_name.lstrip("_").startswith("assert") or module.startswith("helper")
        return is_helper or bool(_TESTING.search(module))


@cache
def _top_package(file: str) -> str:
    """The folder of the outermost package around a file, or else the file's own folder."""
    folder = os.path.dirname(file)
    while all(os.path.exists(os.path.join(part, "__init__.py")) for part in (folder, os.path.dirname(folder))):
        folder = os.path.dirname(folder)
    return folder


def is_of_shared_fixture(error: BaseException) -> bool:
    holders = (
        frame.f_locals.get("self")
        for frame, _ in traceback.walk_tb(error.__traceback__)
        if _PYTEST_ITSELF.search(frame.f_code.co_filename)
    )
    inner = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    is_shared = any(
        type(held).__name__ == "FixtureDef" and getattr(held, "scope", "function") != "function" for held in holders
    )
    return is_shared or any(map(is_of_shared_fixture, inner))


def is_skipped_by_marker(item: pytest.Item, skip: BaseException) -> bool:
    holders = getattr(item, "cls", None), getattr(item, "obj", None)
    frames = [frame for frame, _ in traceback.walk_tb(skip.__traceback__)]
    is_pytests = bool(frames) and frames[-1].f_globals.get("__name__") == "_pytest.skipping"
    return is_pytests or any(getattr(holder, "__unittest_skip__", False) for holder in holders)


def brief_traceback(error: BaseException) -> str:
    """Python's own and pytest's can take longer to format than the test took to run."""
    frames = ((frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__))
    own = [(code, line) for code, line in frames if not _PYTEST_ITSELF.search(code.co_filename)]
    places = (f'  File "{code.co_filename}", line {line}, in {code.co_name}' for code, line in own[-_MOST_FRAMES:])
    return "\n".join([*places, f"{type(error).__name__}: {safe_text(error)}"])
