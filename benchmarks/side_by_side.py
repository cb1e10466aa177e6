"""Times commands as ratios to a plain serial run of the same tests, and prints those."""

import shutil
import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from journal import Account, account_in

from passcov.processes.cores import usable_cores
from subjects.project import Project


@dataclass(frozen=True)
class Command:
    """Something to measure. `time` does it once, with that many `jobs`, and gives its seconds."""

    label: str
    time: Callable[[], float]
    jobs: int = field(default_factory=usable_cores)
    goal: float | None = None  # the most plain runs that it should cost


@dataclass(frozen=True)
class _Round:
    """One timing of a command, and that of the plain run before it."""

    plain_seconds: float
    seconds: float
    account: Account


def passcov_run(project: Project, label: str, *arguments: str) -> Command:
    """`passcov run` with these arguments, as a command to measure."""
    return Command(label, lambda: project.run_passcov(*arguments).seconds)


def compare(project: Project, commands: Iterable[Command], rounds: int, tests: Sequence[str] = ()) -> None:
    """Prints what each command costs in plain runs of `tests`, by default of the configured ones, once it is timed.

    Each timing has a plain run of its own just before it, so that a machine whose speed drifts affects both sides.
    """
    print(f"{project.name}, in plain runs of {' '.join(tests) or 'the tests'}:", flush=True)
    _time_plain_run(project, tests)  # This writes the bytecode, and fills the disk's cache.
    for command in commands:
        _print_rounds(command, [_time_round(project, command, tests) for _ in range(rounds)])


def print_ratios(label: str, ratios: Sequence[float], *remarks: str) -> None:
    """Prints the median of the ratios, their range if there are several, and the remarks."""
    spread = [f"{min(ratios):.2f} to {max(ratios):.2f}"] if len(ratios) > 1 else []
    print(f"  {label:<32}{statistics.median(ratios):6.2f}  {'; '.join([*spread, *remarks])}".rstrip(), flush=True)


def _time_plain_run(project: Project, tests: Sequence[str]) -> float:
    """The seconds of the tests without passcov. Some of a subject's tests may be red."""
    with project.configured_variables() as variables:
        return project.time(*project.plain_command(*tests), may_exit_with=1, variables=variables)


def _time_round(project: Project, command: Command, tests: Sequence[str]) -> _Round:
    """Times a plain run and then the command, which finds nothing that passcov kept from earlier."""
    plain_seconds = _time_plain_run(project, tests)
    shutil.rmtree(project.root / ".passcov", ignore_errors=True)
    seconds = command.time()
    return _Round(plain_seconds, seconds, account_in(project.root, command.jobs))


def _print_rounds(command: Command, timings: Sequence[_Round]) -> None:
    """Prints a command's cost beside its goal, and below that where its time went, and what its last round found."""
    ratios = [timing.seconds / timing.plain_seconds for timing in timings]
    seconds = statistics.median(timing.seconds for timing in timings)
    plain_seconds = statistics.median(timing.plain_seconds for timing in timings)
    remarks = [f"{seconds:.1f} s against {plain_seconds:.1f} s"]
    if command.goal is not None:
        is_met = statistics.median(ratios) <= command.goal
        remarks.append(f"{'meets' if is_met else 'MISSES'} its goal of {command.goal:g}")
    print_ratios(command.label, ratios, *remarks)
    _print_work(timings)
    last = timings[-1].account
    for remark in filter(None, (last.verdicts, last.estimate)):
        print(f"    {remark}", flush=True)


def _print_work(timings: Sequence[_Round]) -> None:
    """Prints the mean work of a command by purpose, in plain runs, if it kept a journal."""
    mean: Counter[str] = Counter()
    for timing in timings:
        for purpose, seconds in timing.account.work.items():
            mean[purpose] += seconds / timing.plain_seconds / len(timings)
    if mean:
        trials = statistics.mean(timing.account.trials for timing in timings)
        parts = ", ".join(f"{purpose} {share:.2f}" for purpose, share in mean.items())
        print(f"    {f'its start and {trials:,.0f} trials':<30}{mean.total():6.2f}  {parts}", flush=True)
