"""Adds what CTest and Node leave out of their JUnit reports, from what they say elsewhere."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...model.enums import How
from ...model.outcome import Status
from .junit import JUnitCase

# CTest lists its failures at the end of its output, as in "3 - fold (SEGFAULT)".
_CTEST_FAILURE = re.compile(r"^\s*\d+ - (.+) \(([\w ]+)\)", re.MULTILINE)
_CTEST_ENDINGS = {
    "Timeout": How.TIMEOUT,
    "Not Run": How.EXCEPTION,
    **dict.fromkeys(("SEGFAULT", "ILLEGAL", "NUMERICAL", "INTERRUPT", "OTHER_FAULT", "Bus error"), How.CRASH),
    **dict.fromkeys(("Subprocess aborted", "Subprocess killed", "Child aborted", "Child killed"), How.CRASH),
}

_NODE_CLASS = "test"  # the class of every test in Node's report
_TAP_INDENT = 4
_TAP_START = re.compile(r"( *)# Subtest: (.*)")
_TAP_RESULT = re.compile(r"( *)(ok|not ok) \d+")
_TAP_ESCAPE = re.compile(r"\\([\\#])")


def with_ctest_endings(cases: Sequence[JUnitCase], output: str) -> list[JUnitCase]:
    """Fills in how each failed case ended, such as by a crash or a timeout, from the summary in CTest's `output`.

    The JUnit report of CTest 3.25 does not say. Another tool's output has no such summary, and changes nothing.
    """
    summary = output.partition("The following tests FAILED:")[2]
    endings = dict(_CTEST_FAILURE.findall(summary))
    completed = []
    for case in cases:
        ending = endings.get(case.name, "")
        if case.failed and ending in _CTEST_ENDINGS:
            case = replace(case, how=_CTEST_ENDINGS[ending], message=ending)
        completed.append(case)
    return completed


def with_tap_report(words: Sequence[str], file: Path) -> list[str]:
    """The command, changed so that Node's test runner also writes a TAP report. Any other command stays as it is.

    Node's JUnit report leaves out the failures of tests that have subtests, and its TAP report has them.
    """
    reporters = [index for index, word in enumerate(words) if word.startswith("--test-reporter")]
    if not reporters or "--test" not in words:
        return list(words)
    # Node pairs reporters and destinations by their order.
    first = reporters[0]
    return [*words[:first], "--test-reporter=tap", f"--test-reporter-destination={file}", *words[first:]]


@dataclass
class _TapResult:
    """One test or suite in Node's TAP report."""

    path: tuple[str, ...]  # the names of the tests around it, and then its own
    has_children: bool
    is_ok: bool
    diagnostics: dict[str, str] = field(default_factory=dict)  # from the YAML block that follows it

    @property
    def has_own_failure(self) -> bool:
        """Whether it failed by its own code, and not only because a subtest did."""
        return not self.is_ok and self.diagnostics.get("failureType") != "subtestsFailed"

    @property
    def how(self) -> How:
        """How it failed. Only an AssertionError from the test's own code is an assertion."""
        kind = self.diagnostics.get("failureType")
        if kind == "testTimeoutFailure":
            return How.TIMEOUT
        is_assertion = kind == "testCodeFailure" and self.diagnostics.get("name") == "AssertionError"
        return How.ASSERTION if is_assertion else How.EXCEPTION


def node_parents(tap: str) -> Iterator[JUnitCase]:
    """The cases that Node's JUnit report lacks: tests that have subtests, and suites that fail by themselves.

    That report has both as mere groups, and so leaves out a failure of their own code.
    """
    for result in _tap_results(tap):
        if not result.has_children:
            continue
        parent = JUnitCase(_NODE_CLASS, result.path[-1], Status.PASSED, suites=result.path[:-1])
        if result.has_own_failure:
            yield replace(parent, status=Status.FAILED, how=result.how, message=result.diagnostics.get("error", ""))
        elif result.diagnostics.get("type") != "suite":
            yield parent


def _tap_results(tap: str) -> list[_TapResult]:
    """The tests and suites of a TAP report.

    A test is announced, then come its subtests, further indented, then its own result, and then a block of YAML.
    """
    results: list[_TapResult] = []
    path: list[str] = []  # down to the test that was last announced
    yaml_indent = ""  # of the YAML block after the last result
    is_in_yaml = False
    for line in tap.split("\n"):
        if results and line in (f"{yaml_indent}---", f"{yaml_indent}..."):
            is_in_yaml = line.endswith("---")
        elif is_in_yaml:
            key, _, value = line.removeprefix(yaml_indent).partition(": ")
            results[-1].diagnostics[key] = value.removeprefix("|-").strip("'")
        elif start := _TAP_START.fullmatch(line):
            indent, escaped_name = start.groups()
            del path[len(indent) // _TAP_INDENT :]
            path.append(_TAP_ESCAPE.sub(r"\1", escaped_name))
        elif path and (end := _TAP_RESULT.match(line)):
            indent, status = end.groups()
            depth = len(indent) // _TAP_INDENT + 1
            is_ok = status == "ok" or " # TODO" in line
            results.append(_TapResult(tuple(path[:depth]), has_children=len(path) > depth, is_ok=is_ok))
            yaml_indent = f"{indent}  "
    return results
