"""Recognises a GoogleTest suite, and works out how to run it and what the user must still add to the C++."""

import mmap
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..project.stamps import project_files
from ..support.errors import UsageError
from ..support.text import some_of

_SOURCE_SUFFIXES = (".cc", ".cpp", ".cxx", ".c++", ".h", ".hh", ".hpp")
_DEFINES_A_TEST = re.compile(rb"^(TYPED_)?TEST(_[FP])?\s*\(", re.MULTILINE)
_USES_GOOGLETEST = re.compile(rb"#\s*include\s*[<\"](gtest/gtest|gmock/gmock|passcov/gtest)\.h")
_WRITES_TRACE = re.compile(rb"passcov::(run_pass|trace)\b|PASSCOV_TRACE")
_HAS_LISTENER = re.compile(rb"#\s*include\s*[<\"]passcov/gtest\.h")
_NOT_THE_PROJECTS_OWN = ("googletest", "googlemock", "passcov")  # folders that hold copies of those libraries
# A binary has the first if GoogleTest is linked into it, and the second if it takes that from a shared library.
_IN_A_TEST_BINARY = (b"gtest_list_tests", b"MakeAndRegisterTestInfo")
_CTEST_FILE = "CTestTestfile.cmake"
# What `gtest_discover_tests` and `gtest_add_tests` leave there. Either makes each test one of CTest's.
_LISTS_EACH_TEST = re.compile(rb"_include\.cmake|--gtest_filter")

_NOT_BUILT = (
    "this project has GoogleTest tests, but no binary of them, so nothing was written\n"
    "Build them in a folder of the project, as by `cmake -S . -B build && cmake --build build`, and run init again."
)
_ADD_TRACE = (
    "In the pass manager, add `#include <passcov/trace.h>`, and run each pass as "
    '`passcov::run_pass("name", [&] { return changes_the_ir(); })`.'
)
_ADD_LISTENER = "In one source file of each test binary, add `#include <passcov/gtest.h>`."
_REBUILD = "Put the folder that `passcov --include-dir` prints on the include path, and build again."


@dataclass(frozen=True)
class GoogleTestSuite:
    """How to run a project's GoogleTest tests under passcov."""

    settings: Mapping[str, Any]  # the configuration's top-level keys
    to_do: tuple[str, ...]  # what the user must or should still do, a sentence each
    writes_trace: bool  # without that, a run can learn no pass


def find_googletest_suite(root: Path) -> GoogleTestSuite | None:
    """The project's GoogleTest suite, or None if it has none. Raises UsageError if that has not been built."""
    files = [file for file in project_files(root) if file.is_file()]
    own_files = [file for file in files if set(file.relative_to(root).parts[:-1]).isdisjoint(_NOT_THE_PROJECTS_OWN)]
    sources = [file.read_bytes() for file in own_files if file.suffix in _SOURCE_SUFFIXES]
    if not any(map(_USES_GOOGLETEST.search, sources)) or not any(map(_DEFINES_A_TEST.search, sources)):
        return None
    binaries = [os.path.relpath(file, root) for file in own_files if _is_test_binary(file)]
    if not binaries:
        raise UsageError(_NOT_BUILT)
    writes_trace = any(map(_WRITES_TRACE.search, sources))
    settings, advice = _how_to_run(binaries, [file for file in files if file.name == _CTEST_FILE], root)
    steps = _steps_in_source(writes_trace, has_listener=any(map(_HAS_LISTENER.search, sources)))
    return GoogleTestSuite({"runner": "command", **settings}, (*steps, *advice), writes_trace)


def _is_test_binary(file: Path) -> bool:
    """Whether the file is a program that holds GoogleTest tests. It is only read, since it could be any program."""
    if ".so" in file.suffixes or not os.access(file, os.X_OK):
        return False
    with (
        suppress(OSError, ValueError),  # an empty file cannot be mapped
        open(file, "rb") as stream,
        mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        return content[:4] == b"\x7fELF" and any(content.find(text) >= 0 for text in _IN_A_TEST_BINARY)
    return False


def _how_to_run(binaries: Sequence[str], ctest_files: Sequence[Path], root: Path) -> tuple[dict[str, Any], list[str]]:
    """The keys that run the tests, and advice if they fall short. CTest comes first, as it knows each test's set-up."""
    if ctest_files:
        build = min((file.parent for file in ctest_files), key=lambda folder: len(folder.parts))
        in_build = [file for file in ctest_files if file.is_relative_to(build)]
        keys = _keys_for_ctest(os.path.relpath(build, root))
        if any(_LISTS_EACH_TEST.search(file.read_bytes()) for file in in_build):
            return keys, []
        if len(binaries) > 1:
            return keys, ["Use `gtest_discover_tests` in place of `add_test`, or a whole binary counts as one test."]
    first, *others = binaries
    advice = f"`command` runs {first} alone. To cover {some_of(others)} too, run them all by CTest."
    return _keys_for_binary(first), [advice] if others else []


def _keys_for_ctest(build: str) -> dict[str, Any]:
    return {
        "command": ["ctest", "--test-dir", build, "--output-junit", "{junit}"],
        "select": ["-R", "^({tests})$"],
        "select_each": "{name:regex}",
        "select_join": "|",
    }


def _keys_for_binary(binary: str) -> dict[str, Any]:
    return {
        "command": [binary if os.sep in binary else f"./{binary}", "--gtest_output=xml:{junit}"],
        "select": ["--gtest_filter={tests}"],
        "select_each": "{classname}.{name}",
        "select_join": ":",
    }


def _steps_in_source(writes_trace: bool, has_listener: bool) -> Iterator[str]:
    """What the project's C++ still lacks."""
    if not writes_trace:
        yield _ADD_TRACE
    if not has_listener:
        yield _ADD_LISTENER
    if not (writes_trace and has_listener):
        yield _REBUILD
