"""What some tools leave out of their JUnit report, and say elsewhere."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...model.enums import How
from ...model.trial import Status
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
    """Says how each test failed where the report does not, as that of CTest 3.25."""
    endings = dict(_CTEST_FAILURE.findall(output.partition("The following tests FAILED:")[2]))
    completed = []
    for case in cases:
        ending = endings.get(case.name, "")
        if case.failed and not case.message and ending in _CTEST_ENDINGS:
            case = replace(case, how=_CTEST_ENDINGS[ending], message=ending)
        completed.append(case)
    return completed


def with_tap_report(words: Sequence[str], file: Path) -> list[str]:
    """Has Node's test runner write a second report, in TAP. Any other command stays as it is."""
    reporters = [index for index, word in enumerate(words) if word.startswith("--test-reporter")]
    if not reporters or "--test" not in words:
        return list(words)
    # Node pairs reporters and destinations by their order.
    first = reporters[0]
    return [*words[:first], "--test-reporter=tap", f"--test-reporter-destination={file}", *words[first:]]


@dataclass
class _TapResult:
    path: tuple[str, ...]  # the names down to its own
    has_children: bool
    is_ok: bool
    facts: dict[str, str] = field(default_factory=dict)  # from the YAML block that follows it

    @property
    def has_own_failure(self) -> bool:
        return not self.is_ok and self.facts.get("failureType") != "subtestsFailed"

    @property
    def how(self) -> How:
        kind = self.facts.get("failureType")
        if kind == "testTimeoutFailure":
            return How.TIMEOUT
        is_assertion = kind == "testCodeFailure" and self.facts.get("name") == "AssertionError"
        return How.ASSERTION if is_assertion else How.EXCEPTION


def node_parents(tap: str) -> Iterator[JUnitCase]:
    """The tests that have subtests, and the suites that fail by themselves.

    Node's JUnit report has both as mere groups, and so leaves out a failure of their own code.
    """
    for result in _tap_results(tap):
        if not result.has_children:
            continue
        parent = JUnitCase(_NODE_CLASS, result.path[-1], Status.PASSED, suites=result.path[:-1])
        if result.has_own_failure:
            yield replace(parent, status=Status.FAILED, how=result.how, message=result.facts.get("error", ""))
        elif result.facts.get("type") != "suite":
            yield parent


def _tap_results(tap: str) -> list[_TapResult]:
    """A test is announced, then come its subtests, further indented, and then its own result."""
    results: list[_TapResult] = []
    path: list[str] = []  # down to the test that was last announced
    fact_indent, is_in_facts = "", False
    for line in tap.split("\n"):
        if results and line in (f"{fact_indent}---", f"{fact_indent}..."):
            is_in_facts = line.endswith("---")
        elif is_in_facts:
            key, _, value = line.removeprefix(fact_indent).partition(": ")
            results[-1].facts[key] = value.removeprefix("|-").strip("'")
        elif start := _TAP_START.fullmatch(line):
            path[len(start[1]) // _TAP_INDENT :] = [_TAP_ESCAPE.sub(r"\1", start[2])]
        elif path and (end := _TAP_RESULT.match(line)):
            depth = len(end[1]) // _TAP_INDENT + 1
            is_ok = end[2] == "ok" or " # TODO" in line
            results.append(_TapResult(tuple(path[:depth]), len(path) > depth, is_ok))
            fact_indent = f"{end[1]}  "
    return results
