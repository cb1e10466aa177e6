"""Times commands as ratios to a plain serial run of the same tests, and prints those."""

import re
import shutil
import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from passcov.processes.cores import usable_cores
from subjects.project import Project

_JOURNAL = ".passcov/journal/trials.log"
_START = re.compile(r"^\S+ (?:found|collected|checked) .* in ([\d.]+) s", re.MULTILINE)
_TRIAL = re.compile(r"^\S+ ([a-z][-a-z ]*?) with .*, in a .* of job \d+: .* in ([\d.]+) s", re.MULTILINE)


@dataclass(frozen=True)
class Command:
    """Something to measure. `time` does it once, with that many `jobs`, and gives its seconds."""

    label: str
    time: Callable[[], float]
    jobs: int = field(default_factory=usable_cores)


@dataclass(frozen=True)
class _Round:
    """One timing of a command, and that of the plain run before it. `work` is its journal's seconds by purpose."""

    plain_seconds: float
    seconds: float
    work: Counter[str]


def passcov_run(project: Project, label: str, *arguments: str) -> Command:
    """`passcov run` with these arguments, as a command to measure."""
    return Command(label, lambda: project.run_passcov(*arguments).seconds)


def compare(project: Project, commands: Sequence[Command], rounds: int, tests: Sequence[str] = ()) -> None:
    """Prints what each command costs in plain runs of `tests`, by default of the configured ones.

    Each timing has a plain run of its own just before it, so that a machine whose speed drifts affects both sides.
    """
    _time_plain_run(project, tests)  # This writes the bytecode, and fills the disk's cache.
    timings: dict[str, list[_Round]] = {command.label: [] for command in commands}
    plain_seconds = []
    for _ in range(rounds):
        for command in commands:
            timing = _time_round(project, command, tests)
            timings[command.label].append(timing)
            plain_seconds.append(timing.plain_seconds)

    what_ran = " ".join(tests) or "the tests"
    print(f"{project.name}: a plain run of {what_ran} takes {statistics.median(plain_seconds):.1f} s")
    for label, rounds_of_command in timings.items():
        print_ratios(label, [timing.seconds / timing.plain_seconds for timing in rounds_of_command])
        _print_work(rounds_of_command)


def print_ratios(label: str, ratios: Sequence[float]) -> None:
    """Prints the median of the ratios, and their range."""
    print(f"  {label:<32}{statistics.median(ratios):6.2f}  ({min(ratios):.2f} to {max(ratios):.2f})", flush=True)


def _time_plain_run(project: Project, tests: Sequence[str]) -> float:
    """The seconds of the tests without passcov. Some of a subject's tests may be red."""
    return project.time(*project.plain_command(*tests), may_exit_with=1)


def _time_round(project: Project, command: Command, tests: Sequence[str]) -> _Round:
    """Times a plain run and then the command, which finds nothing that passcov kept from earlier."""
    plain_seconds = _time_plain_run(project, tests)
    shutil.rmtree(project.root / ".passcov", ignore_errors=True)
    seconds = command.time()
    return _Round(plain_seconds, seconds, _work_in(project.root / _JOURNAL, command.jobs))


def _work_in(journal: Path, jobs: int) -> Counter[str]:
    """The seconds that a command would take for each purpose, if its trials kept every job busy.

    The start is not divided by the jobs, since nothing else can run before the passes and the tests are known.
    """
    work: Counter[str] = Counter()
    if not journal.exists():
        return work
    text = journal.read_text(encoding="utf-8")
    work["start"] = sum(map(float, _START.findall(text)))
    for purpose, seconds in _TRIAL.findall(text):
        work[purpose] += float(seconds) / jobs
    return work


def _print_work(timings: Sequence[_Round]) -> None:
    """Prints the mean work of a command by purpose, in plain runs, if it kept a journal."""
    mean: Counter[str] = Counter()
    for timing in timings:
        for purpose, seconds in timing.work.items():
            mean[purpose] += seconds / timing.plain_seconds / len(timings)
    if mean:
        parts = ", ".join(f"{purpose} {share:.2f}" for purpose, share in mean.items())
        print(f"    {'its work, by the journal':<30}{mean.total():6.2f}  ({parts})", flush=True)
