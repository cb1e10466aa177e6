"""Tells which test each line of the trace belongs to, where one run of the command has many tests.

A line `test ID` begins a test, and a bare `test` ends one. They hold for their own file of the trace alone.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...model.catalog import Catalog
from ...model.outcome import Event
from ...protocol.trace import watched_events
from .junit import JUnitCase

_WORD = "test"
_ROUNDING_SECONDS = 0.001  # by which a report may overstate the time of a test

Tests = frozenset[str]


class Stretch(NamedTuple):
    """Lines of the trace, and the tests that may have written them."""

    tests: Tests
    lines: Sequence[str]
    is_in_test: bool = True  # and not in a set-up, or in a test that the report lacks


@dataclass(frozen=True)
class TraceByTest:
    """The trace of one run of the command, divided among its tests."""

    stretches: Sequence[Stretch] = ()
    unfinished: Tests = frozenset()  # the tests that had begun last in a file, and had not ended

    @property
    def names_tests(self) -> bool:
        """Whether any `test` line names a test of the report, so that the trace tells tests apart."""
        return any(stretch.is_in_test for stretch in self.stretches)

    def events(self, catalog: Catalog) -> dict[str, dict[str, int]]:
        """For each test, the `Event` bits of each mutant, in a run with every pass on.

        What may be another test's is `POOLED`, unless the test's own lines say as much.
        """
        own: dict[str, dict[str, int]] = defaultdict(dict)
        pooled: dict[str, dict[str, int]] = defaultdict(dict)
        for stretch in self.stretches:
            seen = watched_events(stretch.lines, catalog)
            by_test = own if len(stretch.tests) == 1 else pooled
            for test in stretch.tests:
                for name, bits in seen.items():
                    by_test[test][name] = by_test[test].get(name, 0) | bits
        for test, seen in pooled.items():
            for name, bits in seen.items():
                sure = own[test].get(name, 0)
                if bits & ~sure:
                    own[test][name] = sure | bits | Event.POOLED.value
        return own

    def likely_culprits(self) -> Tests:
        """The tests to blame if the run crashed or hung under a mutant. Empty where the trace does not tell.

        They are those in which a pass was skipped, and if any of those was still running, only such.
        """
        skipping = [stretch for stretch in self.stretches if any(line.startswith("skipped ") for line in stretch.lines)]
        tests = frozenset(test for stretch in skipping for test in stretch.tests)
        return (tests & self.unfinished) or tests


def by_test(files: Iterable[Sequence[str]], cases: Collection[JUnitCase], seconds: float) -> TraceByTest:
    """Divides the lines of a trace's files among the `cases` of a run that took so many `seconds`.

    The first file is the one that all processes were given, and the others are those that some took for themselves.
    """
    tests_named = _tests_by_name(cases)
    divided = [_divide(lines, tests_named) for lines in files]
    everyone = frozenset(case.test for case in cases)
    # A test that the trace calls by an unknown name is likely one of those that it seems never to name.
    nameless = everyone.difference(*(file.tests for file in divided)) or everyone
    seconds_of = {case.test: case.seconds - _ROUNDING_SECONDS for case in cases}
    stretches: list[Stretch] = []
    for number, file in enumerate(divided):
        # Without ends, only the times show that tests have run side by side, and so written between each other's lines.
        is_mixed_up = not file.has_ends and sum(seconds_of[test] for test in file.tests) > seconds
        stretches += (Stretch(file.tests if is_mixed_up else tests, lines) for tests, lines in file.in_tests.items())
        outside = file.tests if number and file.tests else everyone
        stretches.append(Stretch(outside, file.outside_tests, is_in_test=False))
        stretches.append(Stretch(nameless, file.in_unknown_tests, is_in_test=False))
    return TraceByTest(stretches, frozenset().union(*(file.unfinished for file in divided)))


@dataclass
class _File:
    """One file of the trace, divided by its `test` lines."""

    has_ends: bool  # it says when a test ends
    in_tests: dict[Tests, list[str]] = field(default_factory=dict)  # by the tests that were running
    in_unknown_tests: list[str] = field(default_factory=list)
    outside_tests: list[str] = field(default_factory=list)
    tests: Tests = frozenset()  # all that it names
    unfinished: Tests = frozenset()


def _divide(lines: Sequence[str], tests_named: Mapping[str, Tests]) -> _File:
    """Sorts the lines of one file by the tests that were running when each was written."""
    file = _File(has_ends=_WORD in lines)
    for names, part in _parts(lines, file.has_ends):
        running: Tests = frozenset().union(*(tests_named.get(name, ()) for name in names))
        if running:
            file.in_tests.setdefault(running, []).extend(part)
        elif names:
            file.in_unknown_tests += part
        else:
            file.outside_tests += part
        file.unfinished = running
    file.tests = frozenset().union(*file.in_tests)
    return file


def _parts(lines: Sequence[str], has_ends: bool) -> Iterator[tuple[Collection[str], list[str]]]:
    """Cuts a file at its `test` lines, and gives each part with the names of the tests that may be running in it.

    A file without ends has one test at a time. In one that `has_ends` they can overlap, and since an end does not say
    whose it is, they all count as running until the last has ended.
    """
    names: list[str] = []
    unended = 0
    part: list[str] = []
    for line in lines:
        word, _, name = line.partition(" ")
        if word != _WORD:
            part.append(line)
            continue
        yield names, part
        part = []
        if name:
            names = [*names, name.strip()] if has_ends else [name.strip()]
            unended += 1
        else:
            unended = max(0, unended - 1)
            names = names if unended else []
    yield names, part


def _tests_by_name(cases: Iterable[JUnitCase]) -> dict[str, Tests]:
    """The tests that each name in a `test` line can mean. Tests that share a name all get its lines."""
    meant: dict[str, set[str]] = defaultdict(set)
    ids = {}
    for case in cases:
        ids[case.test] = frozenset([case.test])
        for name in case.printed_names or _spellings(case):
            meant[name].add(case.test)
    return ids | {name: frozenset(tests) for name, tests in meant.items()}


def _spellings(case: JUnitCase) -> list[str]:
    """The names by which a test's own code may know it: its name, alone, after its class, or after its suites."""
    in_suites = [" > ".join([*case.suites[depth:], case.name]) for depth in range(len(case.suites))]
    return [case.name, f"{case.classname}::{case.name}", f"{case.classname}.{case.name}", *in_suites]
