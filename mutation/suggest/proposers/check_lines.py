"""Proposes a CHECK or CHECK-NOT line for what the pass changes in an output that a test pipes into FileCheck."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from ...engine.trials import TrialRunner, together
from ...model.addition import Addition
from ...runners.edits import Edits
from ...runners.lit.edits.directives import Directive, telling_directives
from ...runners.lit.edits.run_lines import CheckedRun
from ..edited_suite import PROPOSAL_SEED, Session, experiment
from .proposer import Proposals, Proposer, Request, Round

_MOST_DIRECTIVES = 3  # for one RUN line

CopyFiles = Mapping[CheckedRun, Path]  # where each RUN line copies its output


@dataclass(frozen=True)
class _Difference:
    """A directive that would notice a mutant in the output of one RUN line."""

    run: CheckedRun
    directive: Directive
    output: str  # with the pass on

    @property
    def rank(self) -> tuple[bool, int]:
        """Sorts the best CHECK line first: one that holds wherever it stands, and then one on a short output."""
        return not self.directive.is_global, len(self.output)


class CheckLineProposer(Proposer):
    """Compares what FileCheck gets with each mutant and without, in the cheapest tests where the mutant fires."""

    def __init__(self, request: Request, edits: Edits[CheckedRun]) -> None:
        """`request` has the missed mutants to catch, and `edits` finds the RUN lines that pipe into FileCheck."""
        self._suite = request.suite
        self._edits = edits
        self._targets = {target.mutant: target for target in request.targets}
        self.mutants = list(self._targets)
        self._runs_in = cache(self._find_runs)
        self._tests: dict[str, list[str]] = {}  # by mutant, those whose outputs were compared
        self._differences: dict[str, list[_Difference]] = {mutant: [] for mutant in self.mutants}

    @classmethod
    def for_request(cls, request: Request) -> Iterator[Self]:
        """One proposer for all the missed mutants, if there are any and the runner's tests have RUN lines."""
        edits = request.suite.edits.with_places(CheckedRun)
        if edits and request.targets:
            yield cls(request, edits)

    def rounds(self) -> Sequence[Round]:
        """The ways to try, in order: a CHECK line among the test's own, and then one with a new RUN line of its own."""
        return self._among_directives, self._with_own_runs

    def why_none(self, mutant: str) -> str:
        """Why no CHECK line was proposed for the mutant: no output differed, or there was none to look at."""
        if self._tests.get(mutant):
            return "no existing test can see it: in the cheapest ones, nothing steady differs in what FileCheck gets"
        return "no test in which it fires is a file of the project that pipes an output into FileCheck"

    def _among_directives(self, mutants: Sequence[str]) -> Proposals:
        """Proposes CHECK and CHECK-NOT lines that notice each mutant, where they fit among a test's existing ones.

        As the first round, it also runs the tests to find how their outputs differ.
        """
        self._find_differences(mutants)
        proposals: dict[str, list[Addition]] = {mutant: [] for mutant in mutants}
        for mutant in mutants:
            for found in self._differences[mutant]:
                if addition := found.run.among_directives(found.directive, found.output):
                    proposals[mutant].append(addition)
        return proposals

    def _with_own_runs(self, mutants: Sequence[str]) -> Proposals:
        """Proposes CHECK lines that each get a new RUN line and prefix, so that the test's existing ones do not matter.

        Only a line that tells the two outputs apart wherever it stands can be used so.
        """
        proposals = {}
        for mutant in mutants:
            pass_name = self._targets[mutant].pass_.name
            anywhere = [found for found in self._differences[mutant] if found.directive.is_global]
            proposals[mutant] = [found.run.with_own_run(found.directive, pass_name) for found in anywhere]
        return proposals

    def _find_runs(self, test: str) -> Sequence[CheckedRun]:
        """The test's RUN lines that pipe an output into FileCheck, or none if its file cannot be edited."""
        file = self._suite.editable_file_of(test)
        return self._edits.places_in(file, test) if file else ()

    def _find_differences(self, mutants: Sequence[str]) -> None:
        """Finds the CHECK lines that would notice each mutant, and keeps them in `_differences`, the best first.

        Each mutant's cheapest tests run with it and without, edited so that their RUN lines copy their outputs to
        files.
        """
        for mutant in mutants:
            self._tests[mutant] = list(self._suite.cheapest(filter(self._runs_in, self._targets[mutant].tests)))
        tests = list(dict.fromkeys(test for chosen in self._tests.values() for test in chosen))
        if not tests:
            return
        runs = [run for test in tests for run in self._runs_in(test)]
        with TemporaryDirectory(prefix="passcov-") as folder:
            files = {run: Path(folder, str(number)) for number, run in enumerate(runs)}
            copying = [run.copying_output(str(file)) for run, file in files.items()]
            self._suite.run(copying, partial(self._compare_all, tests, files), Session(seed=PROPOSAL_SEED))
        for differences in self._differences.values():
            differences.sort(key=lambda found: found.rank)

    async def _compare_all(self, tests: Sequence[str], files: CopyFiles, trials: TrialRunner) -> None:
        """Compares each test's outputs with its mutants and without. The RUN lines copy them into `files`."""
        trials.progress.stage("Comparing what FileCheck gets", len(tests))
        await together(self._compare(test, files, trials) for test in tests)

    async def _compare(self, test: str, files: CopyFiles, trials: TrialRunner) -> None:
        """Runs a test as it is, and with each mutant that it was chosen for, and notes how the outputs differ."""
        outputs = await self._outputs(test, off=[], files=files, trials=trials)
        for mutant in [mutant for mutant, chosen in self._tests.items() if test in chosen]:
            mutated = await self._outputs(test, [mutant], files, trials)
            for run, output in outputs.items():
                if mutated.get(run, output) == output:
                    continue
                best = telling_directives(output, mutated[run], self._targets[mutant].pass_.name)[:_MOST_DIRECTIVES]
                self._differences[mutant] += [_Difference(run, directive, output) for directive in best]
        trials.progress.advance()

    async def _outputs(
        self, test: str, off: Sequence[str], files: CopyFiles, trials: TrialRunner
    ) -> dict[CheckedRun, str]:
        """Runs a test with the mutants in `off`, and gives what each RUN line that it got to piped into FileCheck.

        The lines copy that into `files`, which are deleted so that the next run cannot be credited with them.
        """
        await trials.run(experiment([test], off))
        outputs = {}
        for run in self._runs_in(test):
            if files[run].exists():
                outputs[run] = files[run].read_text(errors="replace")
                files[run].unlink()
        return outputs
