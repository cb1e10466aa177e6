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
from ...model.outcome import Status
from ..marks import mark
from .failures import Failure, googletests_in

# XML forbids these, and tools copy them from a test's output all the same: colours, mostly.
_CONTROL = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f]|&#0*(?:[0-8]|1[124-9]|2\d|3[01]);|&#x0*(?:[0-8bcef]|1[\da-f]);", re.I
)
_UNFINISHED_SUITE = "undefined"  # Node's tag for a suite whose process died. All later results are inside it.
_NOT_RUN = {"notrun", "disabled", "skipped", "suppressed"}
_EXPECTED_FAILURES = ("pytest.xfail", "todo")
_STATUSES_WORST_FIRST = (Status.FAILED, Status.PASSED, Status.XFAILED, Status.SKIPPED)

SharedNames = frozenset[tuple[str, str]]  # the class and the name of each test that has a namesake in another suite


class JUnitError(Exception):
    """A file that is no JUnit report."""


@dataclass(frozen=True)
class JUnitCase:
    """One test's result in a JUnit report."""

    classname: str
    name: str
    status: Status
    seconds: float = 0.0
    how: How | None = None
    message: str = ""
    suites: tuple[str, ...] = ()  # the names of the <testsuite> elements around it, the outermost first
    label: str = ""  # stands for its name in its id, where it has namesakes
    mark: str = ""  # as in `Outcome`
    # The GoogleTest tests that ran as this case, by its output. CTest renames those that have a parameter or a type.
    printed_names: tuple[str, ...] = ()

    @property
    def test(self) -> str:
        """The test's id."""
        return f"{self.classname}::{self.label or self.name}"

    @property
    def failed(self) -> bool:
        """Whether it failed in any way. An expected failure does not count."""
        return self.status is Status.FAILED

    def is_inside(self, suites: tuple[str, ...]) -> bool:
        """Whether the case lies, at any depth, in the suite with this path of names, the outermost first."""
        return self.suites[: len(suites)] == suites


def reports_in(folder: Path) -> list[Path]:
    """The XML files that the command has written, anywhere below the folder of the path that it got as `{junit}`.

    Some tools take that path for a folder, or add to its name.
    """
    return sorted(file for file in folder.rglob("*.xml") if file.is_file())


def read_reports(files: Iterable[Path]) -> dict[str, JUnitCase]:
    """The cases in the reports of a whole run, by their ids."""
    cases = read_cases(files)
    return by_id(cases, shared_names(cases))


def read_cases(files: Iterable[Path]) -> list[JUnitCase]:
    """All the cases of these reports. Raises JUnitError if one is broken, or if none is JUnit XML.

    A tool may leave other XML beside its reports, such as a summary, which is passed over.
    """
    roots = {file: _parse(file) for file in files}
    reports = [root for root in roots.values() if _tag(root) in ("testsuites", "testsuite", "testrun")]
    if roots and not reports:
        file, root = next(iter(roots.items()))
        raise JUnitError(f"{file.name} is not JUnit XML: it starts with <{_tag(root)}>, not <testsuites>")
    cases = [case for root in reports for case in _cases_in(root, suites=(), classname="")]
    return _with_hows_of_subtests(cases)


def shared_names(cases: Iterable[JUnitCase]) -> SharedNames:
    """The `(classname, name)` pairs that occur in more than one suite, and so are not enough for a test's id.

    Only a run of all the tests shows every such pair.
    """
    places = {(case.classname, case.name, case.suites) for case in cases}
    counts = Counter((classname, name) for classname, name, _ in places)
    return frozenset(name for name, count in counts.items() if count > 1)


def by_id(cases: Iterable[JUnitCase], shared: SharedNames) -> dict[str, JUnitCase]:
    """The cases by their ids. An id is `classname::name`, or `classname::suite > name` for a pair in `shared`.

    `shared` has the classes and names that occur in several suites. Ids that are still equal are numbered.
    """
    namesakes: dict[str, list[JUnitCase]] = defaultdict(list)
    for case in cases:
        if (case.classname, case.name) in shared:
            case = replace(case, label=" > ".join([*case.suites, case.name]))
        namesakes[case.test].append(case)
    return {case.test: case for group in namesakes.values() for case in _numbered(group)}


def _numbered(namesakes: Sequence[JUnitCase]) -> list[JUnitCase]:
    """Tells apart cases that would have the same id, by labelling them `name`, `name (2)` and so on.

    A tool may report them in any order, so they are numbered from the worst result.
    """
    first, *others = sorted(namesakes, key=_worst_first)
    label = first.label or first.name
    return [first, *(replace(case, label=f"{label} ({number})") for number, case in enumerate(others, 2))]


def _with_hows_of_subtests(cases: list[JUnitCase]) -> list[JUnitCase]:
    """Corrects how a test failed where its subtests failed too: it gets the strongest `how` among theirs.

    The parent's own entry does not say how it failed, and so would pass for an assertion even after a crash.
    """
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
    """The path to a case, which starts with its parent test's: its class, its suites and the parts of its name.

    The name is split since Go writes a subtest beside its parent, as `Parent/child`.
    """
    return case.classname, *case.suites, *case.name.split("/")


def _worst_first(case: JUnitCase) -> tuple[int, int]:
    """A sort key that puts failures first, and among those the strongest proof."""
    return _STATUSES_WORST_FIRST.index(case.status), case.how.rank if case.how else 0


def _parse(file: Path) -> Element:
    """The root element of an XML file, which is cleaned of control characters if need be. Raises JUnitError."""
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
    """The element's name, without its namespace."""
    return element.tag.rpartition("}")[2]


def _cases_in(parent: Element, suites: tuple[str, ...], classname: str) -> Iterator[JUnitCase]:
    """The cases below an element, which has these `suites` around it. `classname` is for those that have none.

    Suites can hold suites, and in some dialects a case holds its subtests.
    """
    name = parent.get("name")
    if name and _tag(parent) in ("testsuite", "testcase"):
        suites = (*suites, name)
    if name and _tag(parent) == "testsuite":
        classname = name
    # Bazel makes a suite of one case for a target, and puts the log beside the case.
    has_one_case = len(parent.findall("{*}testcase")) == 1
    suite_output = _output(parent) if has_one_case and _tag(parent) == "testsuite" else ""
    for element in parent:
        if _tag(element) == "testcase":
            case = replace(_case(element, classname, _output(element) or suite_output), suites=suites)
            yield case
            yield from _cases_in(element, suites, case.classname)
        elif _tag(element) in ("testsuite", "testsuites", _UNFINISHED_SUITE):
            yield from _cases_in(element, suites, classname)


def _case(element: Element, suite: str, output: str) -> JUnitCase:
    """The result in one <testcase>, whose test printed this `output`. Its class is its `suite` unless it names one.

    Of several failures, the strongest proof counts.
    """
    classname = element.get("classname") or suite
    case = JUnitCase(classname, element.get("name", ""), Status.PASSED, _seconds(element))
    case = replace(case, printed_names=googletests_in(output))
    skip = element.find("{*}skipped")
    reason = "" if skip is None else _failure(skip).summary
    if skip is not None and skip.get("type") in _EXPECTED_FAILURES:
        return replace(case, status=Status.XFAILED, mark=mark("xfail", reason))
    failures = [_failure(child, output) for child in element if _tag(child) in ("failure", "error")]
    # Some dialects give the result in an attribute alone.
    states = {element.get(key, "").lower() for key in ("status", "result")}
    if not failures and states & {"fail", "failed"}:
        failures = [Failure(output=output)]
    if failures:
        failure = min(failures, key=lambda failure: failure.how.rank)
        return replace(case, status=Status.FAILED, how=failure.how, message=failure.summary)
    if skip is not None or states & _NOT_RUN:
        return replace(case, status=Status.SKIPPED, mark=mark("skip", reason))
    return case


def _failure(element: Element, output: str = "") -> Failure:
    """What a <failure>, an <error> or a <skipped> says."""
    text = (element.text or "").strip()
    return Failure(_tag(element) == "error", element.get("type", ""), element.get("message", "").strip(), text, output)


def _output(element: Element) -> str:
    """What a case or a suite printed, as far as the report has it."""
    return "\n".join(child.text or "" for child in element if _tag(child) in ("system-out", "system-err"))


def _seconds(element: Element) -> float:
    """The time that a case took. Only the order of trials depends on it, so an odd value counts as none."""
    try:
        seconds = float(element.get("time", ""))
    except ValueError:
        return 0.0
    return seconds if 0 < seconds < math.inf else 0.0
