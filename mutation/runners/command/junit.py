"""Reads JUnit XML, in the dialects that test tools write."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ...model.enums import How
from ...model.trial import Status

# XML forbids these, and tools copy them from a test's output all the same: colours, mostly.
_CONTROL = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f]|&#0*(?:[0-8]|1[124-9]|2\d|3[01]);|&#x0*(?:[0-8bcef]|1[\da-f]);", re.I
)
_RAISED = re.compile(r"[\w.$]*(\wError|Exception)\b")
_CAUSE = re.compile(r"^\s*cause: (\w+)", re.MULTILINE)  # Node wraps whatever a test throws
_ASSERTS = re.compile(r"assert|comparison|expectation|failure", re.IGNORECASE)
_TIMED_OUT = re.compile(r"(Failed: )?Timeout\b|testTimeoutFailure|test timeout")
_CRASHED = re.compile(r"SEGFAULT|ILLEGAL|NUMERICAL|(Subprocess|Child) (aborted|killed)|test abort|worker '\w+' crashed")
# GoogleTest, Catch2 and doctest, Go, and Rust, whose `assert!` panics too.
_THROWN = re.compile(
    r"^(Unknown )?(C\+\+|SEH) exception|due to unexpected exception|THREW exception|^\s*panic: "
    r"|^thread .* panicked at (?!(.*\n)?.*\bassertion\b)",
    re.MULTILINE,
)
_ONLY_A_PLACE = re.compile(r"\A(unknown file|\S+:\d+)\n")
_NOT_RUN = {"notrun", "disabled", "skipped", "suppressed"}
_EXPECTED_FAILURES = ("pytest.xfail", "todo")
_WORST_FIRST = (Status.FAILED, Status.PASSED, Status.XFAILED, Status.SKIPPED)
_MAX_MESSAGE = 300


class JUnitError(Exception):
    """A file that is no JUnit report."""


@dataclass(frozen=True)
class JUnitCase:
    classname: str
    name: str
    status: Status
    seconds: float = 0.0
    how: How | None = None
    message: str = ""
    depth: int = 0  # of suites around it
    failures: int = 0  # among its namesakes

    @property
    def test(self) -> str:
        return f"{self.classname}::{self.name}"

    @property
    def failed(self) -> bool:
        return self.status is Status.FAILED


def read_reports(files: Iterable[Path]) -> dict[str, JUnitCase]:
    """By test id. Namesakes cannot be selected apart, so they are one test, which fails if one of them does."""
    cases: dict[str, JUnitCase] = {}
    roots = {file: _parse(file) for file in files}
    # A tool may leave other XML beside its reports, such as a summary.
    reports = [root for root in roots.values() if _tag(root) in ("testsuites", "testsuite", "testrun")]
    for file, root in roots.items() if not reports else ():
        raise JUnitError(f"{file.name} is not JUnit XML: it starts with <{_tag(root)}>, not <testsuites>")
    for root in reports:
        for case in _cases_in(root, suite="", depth=0):
            twin = cases.setdefault(case.test, case)
            if twin is not case:
                seconds, failures = twin.seconds + case.seconds, twin.failures + case.failures
                cases[case.test] = replace(min(twin, case, key=_rank), seconds=seconds, failures=failures)
    return cases


def _rank(case: JUnitCase) -> tuple[int, int]:
    return _WORST_FIRST.index(case.status), case.how.rank if case.how else 0


def _parse(file: Path) -> Element:
    data = file.read_bytes()
    try:
        try:
            root = ElementTree.fromstring(data)
        except ElementTree.ParseError:
            root = ElementTree.fromstring(_CONTROL.sub("", data.decode("utf-8-sig", errors="replace")).lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:  # the last two for its declared encoding
        raise JUnitError(f"{file.name} is not well-formed XML: {error if data.strip() else 'it is empty'}") from None
    return root


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _cases_in(parent: Element, suite: str, depth: int) -> Iterator[JUnitCase]:
    if _tag(parent) == "testsuite":
        suite = parent.get("name") or suite
    for element in parent:
        if _tag(element) == "testcase":
            case = _case(element, suite)
            yield replace(case, depth=depth, failures=int(case.failed))
        elif _tag(element) in ("testsuite", "testsuites"):
            yield from _cases_in(element, suite, depth + 1)


def _case(element: Element, suite: str) -> JUnitCase:
    case = JUnitCase(element.get("classname") or suite, element.get("name", ""), Status.PASSED, _seconds(element))
    states = {element.get(key, "").lower() for key in ("status", "result")}
    failures = [
        replace(case, status=Status.FAILED, how=_how(child), message=_message(child))
        for child in element
        if _tag(child) in ("failure", "error")
    ]
    skip = element.find("{*}skipped")
    if skip is not None and skip.get("type") in _EXPECTED_FAILURES:
        return replace(case, status=Status.XFAILED)
    if failures:
        return min(failures, key=_rank)
    if states & {"fail", "failed"}:
        return replace(case, status=Status.FAILED, how=How.ASSERTION)
    return replace(case, status=Status.SKIPPED) if skip is not None or states & _NOT_RUN else case


def _how(problem: Element) -> How:
    """Many tools write <failure> for whatever ended the test, and say what it was in `type` or `message`."""
    kind, message = problem.get("type", ""), _message(problem)
    for pattern, how in ((_TIMED_OUT, How.TIMEOUT), (_CRASHED, How.CRASH)):
        if pattern.match(kind) or pattern.match(message):
            return how
    cause = _CAUSE.search(problem.text or "")
    raised = _RAISED.match(cause[1] if cause else kind) or _RAISED.match(message)
    is_exception = _tag(problem) == "error" or (raised is not None and not _ASSERTS.search(raised[0]))
    is_thrown = _THROWN.search(problem.get("message", "")) or _THROWN.search(problem.text or "")
    return How.EXCEPTION if is_exception or is_thrown else How.ASSERTION


def _message(problem: Element) -> str:
    text = (problem.get("message") or problem.text or "").strip()
    return _ONLY_A_PLACE.sub(r"\1: ", text).partition("\n")[0][:_MAX_MESSAGE]


def _seconds(element: Element) -> float:
    """Only the order of trials depends on it, so a time that is no plain number counts as none."""
    try:
        seconds = float(element.get("time", ""))
    except ValueError:
        return 0.0
    return seconds if 0 < seconds < math.inf else 0.0
