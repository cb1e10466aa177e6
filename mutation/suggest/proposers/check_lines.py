"""Proposes a CHECK or CHECK-NOT line for what the pass changes in an output that a test pipes into FileCheck."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Self

from ...model.addition import Addition
from ...presets import by_hand_for
from ...runners.edits import Edits
from ...runners.lit.edits.directives import Directive, differs_in_names_alone, telling_directives, telling_sequence
from ...runners.lit.edits.run_lines import CheckedRun
from ...runners.lit.edits.script import program_of
from ...runners.lit.edits.shell import commands_in, with_arguments
from ...runners.lit.listed_suite import Vocabulary, listed_tests
from ..gaps import Target
from .checked_outputs import Outputs, differing_outputs
from .proposer import Proposals, Proposer, Rejection, Request, Round

_MOST_DIRECTIVES = 3  # for one RUN line
_MOST_FURTHER_TESTS = 100  # beyond the cheapest, for one mutant
_SECONDS_OF_FURTHER_TESTS = 60.0

_NO_FILECHECK = (
    "no test in which it fires is a file of the project that pipes an output into FileCheck;"
    " end a RUN line of one with `| FileCheck %s`, and ask again"
)
_SAME_OUTPUT = (
    "what FileCheck gets is the same without it, in {tests} where it fires, so later passes redo or discard its work;"
    " write a test that runs it alone on the IR that `passcov explain PASS` shows"
)
_ONLY_NAMES = (
    "it changes only names, registers, metadata or comments in what FileCheck gets, which other passes choose too;"
    " if those are its job, pin them in {test} with captures such as `[[X:%.*]]`"
)
_NO_PATTERN = "it changes what FileCheck gets in {test}, in lines that no plain pattern matches; add a CHECK there"


@dataclass(frozen=True)
class _Difference:
    """A directive that would notice a mutant in the output of one RUN line."""

    run: CheckedRun
    directive: Directive
    output: str  # with the pass on

    @property
    def rank(self) -> tuple[bool, int, int]:
        """Sorts the best first: a directive that holds wherever it stands, one of few lines, one on a short output."""
        return not self.directive.is_global, len(self.directive.then), len(self.output)


@dataclass
class _Findings:
    """What has been learnt so far of how one mutant shows in the tests' outputs."""

    target: Target
    uncompared: list[str]  # the tests that pipe into FileCheck and have not been looked at, cheapest first
    compared: list[str] = field(default_factory=list)
    differing: list[Outputs] = field(default_factory=list)  # of the tests' own RUN lines
    differences: list[_Difference] = field(default_factory=list)  # those of the latest comparison, the best first


class CheckLineProposer(Proposer):
    """Compares what FileCheck gets with each mutant and without, in the tests where the mutant fires."""

    def __init__(self, request: Request, edits: Edits[CheckedRun]) -> None:
        """`request` has the missed mutants to catch, and `edits` finds the RUN lines that pipe into FileCheck."""
        self._suite = request.suite
        self._edits = edits
        self._runs_in = cache(self._find_runs)
        self._findings = {
            target.mutant: _Findings(target, uncompared=list(filter(self._runs_in, target.tests)))
            for target in request.targets
        }
        self.mutants = list(self._findings)

    @classmethod
    def for_request(cls, request: Request) -> Iterator[Self]:
        """One proposer for all the missed mutants, if there are any and the runner's tests have RUN lines."""
        edits = request.suite.edits.with_places(CheckedRun)
        if edits and request.targets:
            yield cls(request, edits)

    def rounds(self) -> Sequence[Round]:
        """It looks at the cheapest tests, then at the others, and last at what the pass alone makes of their inputs.

        Each time, a CHECK line among the test's own is tried before one with a new RUN line.
        """
        return (
            self._in_cheapest_tests,
            self._with_own_runs,
            self._in_further_tests,
            self._with_own_runs,
            self._with_pass_alone,
        )

    def why_none(self, mutant: str) -> str:
        """Why no CHECK line was proposed for the mutant, and what the user can do."""
        findings = self._findings[mutant]
        if not findings.compared:
            return _NO_FILECHECK
        if not findings.differing:
            cheapest = f"the {len(findings.compared)} cheapest tests"
            return _SAME_OUTPUT.format(tests=cheapest if findings.uncompared else "every test")
        for outputs in findings.differing:
            if not differs_in_names_alone(outputs.on, outputs.off, findings.target.pass_.name):
                return _NO_PATTERN.format(test=outputs.run.test)
        return _ONLY_NAMES.format(test=findings.differing[0].run.test)

    def why_rejected(self, last: Rejection) -> str:
        """Why the last CHECK line for a mutant failed its proof, and where to write one by hand."""
        advice = f"write a check in {last.addition.test} for the change that `passcov explain PASS` shows"
        return f"{super().why_rejected(last)}; {advice}"

    def _in_cheapest_tests(self, mutants: Sequence[str]) -> Proposals:
        """Proposes lines among the directives of the few cheapest tests in which each mutant fires."""
        cheapest = {mutant: list(self._suite.cheapest(self._findings[mutant].uncompared)) for mutant in mutants}
        return self._among_directives(cheapest)

    def _in_further_tests(self, mutants: Sequence[str]) -> Proposals:
        """Proposes lines in the other tests, as many as time allows. A large input may show what small ones do not."""
        further = {}
        for mutant in mutants:
            tests = self._findings[mutant].uncompared
            further[mutant] = list(self._suite.cheapest(tests, _MOST_FURTHER_TESTS, _SECONDS_OF_FURTHER_TESTS))
        return self._among_directives(further)

    def _among_directives(self, tests_of: Mapping[str, Sequence[str]]) -> Proposals:
        """Compares these tests' outputs for each mutant, and proposes lines that fit among their own directives."""
        runs = {mutant: [run for test in tests for run in self._runs_in(test)] for mutant, tests in tests_of.items()}
        proposals: dict[str, list[Addition]] = {}
        for mutant, differing in self._compare(runs).items():
            findings = self._findings[mutant]
            findings.compared += tests_of[mutant]
            findings.uncompared = [test for test in findings.uncompared if test not in tests_of[mutant]]
            findings.differing += differing
            fitting = (found.run.among_directives(found.directive, found.output) for found in findings.differences)
            proposals[mutant] = list(filter(None, fitting))
        return proposals

    def _with_own_runs(self, mutants: Sequence[str]) -> Proposals:
        """Proposes CHECK lines that each get a new RUN line and prefix, so that the test's existing ones do not matter.

        Only a directive that tells the two outputs apart wherever it stands can be used so.
        """
        proposals = {}
        for mutant in mutants:
            findings = self._findings[mutant]
            anywhere = [found for found in findings.differences if found.directive.is_global]
            pass_name = findings.target.pass_.name
            proposals[mutant] = [found.run.with_own_run(found.directive, pass_name) for found in anywhere]
        return proposals

    def _with_pass_alone(self, mutants: Sequence[str]) -> Proposals:
        """Proposes new RUN lines that show the IR as the pass leaves it, before later passes can hide its work."""
        variants = {}
        for mutant in mutants:
            findings = self._findings[mutant]
            runs = [run for test in self._suite.cheapest(findings.compared) for run in self._runs_in(test)]
            variants[mutant] = [variant for run in runs for variant in self._isolating(run, findings.target)]
        self._compare(variants)
        return self._with_own_runs(mutants)

    def _isolating(self, run: CheckedRun, target: Target) -> Iterator[CheckedRun]:
        """Variants of a RUN line in which a native tool prints the IR as the pass leaves it, if its preset has any."""
        prepare = target.pass_.spec.prepare
        by_hand = by_hand_for(prepare) if prepare else None
        if not by_hand or target.mutant != target.pass_.name:
            return
        for command in commands_in(run.command):
            program = program_of(command, (), self._vocabularies.get(run.test, Vocabulary()))
            if by_hand.is_for(program):
                given = [word.value for word in command.arguments]
                for arguments in by_hand.isolate(program, given, target.pass_.name):
                    yield replace(run, variant=with_arguments(run.command, command, arguments))

    @cached_property
    def _vocabularies(self) -> dict[str, Vocabulary]:
        """What the words in each test's RUN lines stand for."""
        return {test.name: test.vocabulary for test in listed_tests(self._suite.known.suite.config)}

    def _find_runs(self, test: str) -> Sequence[CheckedRun]:
        """The test's RUN lines that pipe an output into FileCheck, or none if its file cannot be edited."""
        file = self._suite.editable_file_of(test)
        return self._edits.places_in(file, test) if file else ()

    def _compare(self, runs_of: Mapping[str, Sequence[CheckedRun]]) -> dict[str, list[Outputs]]:
        """The outputs of these RUN lines that each mutant changes. It keeps the directives that would notice."""
        differing = differing_outputs(self._suite, runs_of)
        for mutant, all_outputs in differing.items():
            findings = self._findings[mutant]
            found = [each for outputs in all_outputs for each in _differences(outputs, findings.target.pass_.name)]
            findings.differences = sorted(found, key=lambda each: each.rank)
        return differing


def _differences(outputs: Outputs, pass_name: str) -> list[_Difference]:
    """The best few directives for one RUN line, and a sequence of them where no single one settles the matter."""
    directives = telling_directives(outputs.on, outputs.off, pass_name)[:_MOST_DIRECTIVES]
    if not any(directive.is_global for directive in directives):
        directives += filter(None, [telling_sequence(outputs.on, outputs.off, pass_name)])
    return [_Difference(outputs.run, directive, outputs.on) for directive in directives]
