"""Finds out what RUN lines hand to FileCheck, with a mutant and without."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from ...engine.trials import TrialRunner, together
from ...runners.lit.edits.run_lines import CheckedRun
from ..edited_suite import PROPOSAL_SEED, EditedSuite, Session, experiment

CopyFiles = Mapping[CheckedRun, Path]  # where each RUN line copies its output


@dataclass(frozen=True)
class Outputs:
    """What one RUN line gives with the pass on, and with its mutant."""

    run: CheckedRun
    on: str
    off: str


def differing_outputs(suite: EditedSuite, runs_of: Mapping[str, Sequence[CheckedRun]]) -> dict[str, list[Outputs]]:
    """For each mutant, the outputs that it changes, of those RUN lines that `runs_of` has for it.

    The tests run in one session, edited so that those lines copy their outputs to files.
    """
    runs = list(dict.fromkeys(run for chosen in runs_of.values() for run in chosen))
    tests = list(dict.fromkeys(run.test for run in runs))
    if not runs:
        return {mutant: [] for mutant in runs_of}
    found: dict[tuple[str, CheckedRun], Outputs] = {}

    async def compare(test: str, trials: TrialRunner) -> None:
        """Runs a test as it is, and with each mutant that it was chosen for, and notes the outputs that differ."""
        own_files = {run: file for run, file in files.items() if run.test == test}
        on = await _outputs(test, [], own_files, trials)
        for mutant, chosen in runs_of.items():
            if not on.keys().isdisjoint(chosen):
                off = await _outputs(test, [mutant], own_files, trials)
                for run in on.keys() & off.keys():
                    if on[run] != off[run]:
                        found[mutant, run] = Outputs(run, on[run], off[run])
        trials.progress.advance()

    async def compare_all(trials: TrialRunner) -> None:
        trials.progress.stage("Comparing what FileCheck gets", len(tests))
        await together(compare(test, trials) for test in tests)

    with TemporaryDirectory(prefix="passcov-") as folder:
        files = {run: Path(folder, str(number)) for number, run in enumerate(runs)}
        copying = [run.copying_output(str(file)) for run, file in files.items()]
        suite.run(copying, compare_all, Session(seed=PROPOSAL_SEED))
    return {
        mutant: [found[mutant, run] for run in chosen if (mutant, run) in found] for mutant, chosen in runs_of.items()
    }


async def _outputs(test: str, off: Sequence[str], files: CopyFiles, trials: TrialRunner) -> dict[CheckedRun, str]:
    """Runs a test with the mutants in `off`, and gives the output of each RUN line that it got to.

    The lines copy that into `files`, which are deleted so that the next run cannot be credited with them.
    """
    await trials.run(experiment([test], off))
    outputs = {}
    for run, file in files.items():
        if file.exists():
            outputs[run] = file.read_text(errors="replace")
            file.unlink()
    return outputs
