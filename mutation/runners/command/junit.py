"""Reads JUnit XML, in the dialects that test tools write."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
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

SharedNames = frozenset[tuple[str, str]]  # each a class and a name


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
    suites: tuple[str, ...] = ()  # around it, the outermost first
    label: str = ""  # stands for its name in its id, where it has namesakes

    @property
    def test(self) -> str:
        return f"{self.classname}::{self.label or self.name}"

    @property
    def failed(self) -> bool:
        return self.status is Status.FAILED


def reports_in(folder: Path) -> list[Path]:
    """The XML files anywhere below the folder of `{junit}`. Some tools take that for a folder, or add to its name."""
    return sorted(file for file in folder.rglob("*.xml") if file.is_file())


def read_reports(files: Iterable[Path]) -> dict[str, JUnitCase]:
    """The cases of a whole run, by their ids."""
    cases = read_cases(files)
    return by_id(cases, shared_names(cases))


def read_cases(files: Iterable[Path]) -> list[JUnitCase]:
    """All the cases of these reports. A tool may leave other XML beside them, such as a summary."""
    roots = {file: _parse(file) for file in files}
    reports = [root for root in roots.values() if _tag(root) in ("testsuites", "testsuite", "testrun")]
    if roots and not reports:
        file, root = next(iter(roots.items()))
        raise JUnitError(f"{file.name} is not JUnit XML: it starts with <{_tag(root)}>, not <testsuites>")
    return _with_hows_of_subtests([case for root in reports for case in _cases_in(root, suites=(), classname="")])


def shared_names(cases: Iterable[JUnitCase]) -> SharedNames:
    """The names that stand in more than one suite. Only a whole run shows them all."""
    places = {(case.classname, case.name, case.suites) for case in cases}
    counts = Counter((classname, name) for classname, name, _ in places)
    return frozenset(name for name, count in counts.items() if count > 1)


def by_id(cases: Iterable[JUnitCase], shared: SharedNames) -> dict[str, JUnitCase]:
    """Gives each case its id: `classname::name`, with the suites around it where its name is `shared`."""
    twins: dict[str, list[JUnitCase]] = defaultdict(list)
    for case in cases:
        if (case.classname, case.name) in shared:
            case = replace(case, label=" > ".join([*case.suites, case.name]))
        twins[case.test].append(case)
    return {case.test: case for group in twins.values() for case in _numbered(group)}


def _numbered(twins: Sequence[JUnitCase]) -> list[JUnitCase]:
    """Tells apart the namesakes of one suite. They may come in any order, so they are counted from the worst."""
    first, *others = sorted(twins, key=_rank)
    label = first.label or first.name
    return [first, *(replace(case, label=f"{label} ({number})") for number, case in enumerate(others, 2))]


def _with_hows_of_subtests(cases: list[JUnitCase]) -> list[JUnitCase]:
    """A test fails with its subtest, and its own entry does not say how. That must not pass for an assertion."""
    hows: dict[tuple[str, ...], list[How]] = defaultdict(list)
    for case in cases:
        lineage = _lineage(case)
        if case.how:
            for length in range(1, len(lineage)):
                hows[lineage[:length]].append(case.how)
    completed = []
    for case in cases:
        if case.how is How.ASSERTION and (below := hows.get(_lineage(case))):
            case = replace(case, how=min(below, key=lambda how: how.rank))
        completed.append(case)
    return completed


def _lineage(case: JUnitCase) -> tuple[str, ...]:
    """The names down to the case's own. Go writes a subtest beside its parent, as `Parent/child`."""
    return case.classname, *case.suites, *case.name.split("/")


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


def _cases_in(parent: Element, suites: tuple[str, ...], classname: str) -> Iterator[JUnitCase]:
    """Suites can hold suites, and in some dialects a case holds its subtests. `classname` is the default."""
    name = parent.get("name")
    if name and _tag(parent) in ("testsuite", "testcase"):
        suites = (*suites, name)
    if name and _tag(parent) == "testsuite":
        classname = name
    for element in parent:
        if _tag(element) == "testcase":
            case = replace(_case(element, classname), suites=suites)
            yield case
            yield from _cases_in(element, suites, case.classname)
        elif _tag(element) in ("testsuite", "testsuites"):
            yield from _cases_in(element, suites, classname)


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
