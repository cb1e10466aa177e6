"""What passcov costs, as ratios to one plain serial run of the same tests, measured side by side."""

from __future__ import annotations

import argparse
import shutil
import statistics
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import generated
import large_tree
import many_jobs
import tomli_w
from journal_work import least_seconds

from passcov.processes.cores import usable_cores
from passcov.project.lock_file import read_lock
from subjects.subject import CHECKOUT, Subject, names_with_answers

_NO_TESTS = 5  # pytest's exit code


def plain_run(subject: Subject, test: str | None = None) -> float:
    tests = [test] if test else subject.settings.get("tests", ())
    if subject.runner == "lit":
        return subject.seconds_for_command("lit", "--workers", "1", *tests)
    has_xdist = subprocess.run([subject.python, "-c", "import xdist"], capture_output=True).returncode == 0
    return subject.seconds_for("pytest", "-q", *["-n0"] * has_xdist, *tests, may_end_with=1)


def compare(subject: Subject, work: dict[str, Callable[[], float]], rounds: int, test: str | None = None) -> None:
    """Each timing has its own plain run, of `test` or of all, so that a drifting machine affects both sides."""
    plain_run(subject, test)  # writes the bytecode, and fills the disk's cache
    plain: list[float] = []
    ratios: dict[str, list[float]] = {label: [] for label in work}
    summed: dict[str, Counter[str]] = {label: Counter() for label in work}
    for _ in range(rounds):
        for label, seconds in work.items():
            plain.append(plain_run(subject, test))
            shutil.rmtree(subject.root / ".passcov", ignore_errors=True)
            ratios[label].append(seconds() / plain[-1])
            if (subject.root / ".passcov").exists():
                least = least_seconds(subject.root, 1 if "--jobs 1" in label else usable_cores())
                summed[label].update({purpose: spent / plain[-1] / rounds for purpose, spent in least.items()})
    print(f"{subject.name}: a plain run of {test or 'the tests'} takes {statistics.median(plain):.1f} s")
    for label, values in ratios.items():
        print_ratios(label, values)
        if parts := ", ".join(f"{purpose} {share:.2f}" for purpose, share in summed[label].items()):
            print(f"    {'its work, by the journal':<30}{summed[label].total():6.2f}  ({parts})", flush=True)


def print_ratios(label: str, values: list[float]) -> None:
    print(f"  {label:<32}{statistics.median(values):6.2f}  ({min(values):.2f} to {max(values):.2f})", flush=True)


def measure_subject(subject: Subject, rounds: int, with_loop: bool) -> None:
    if chosen := subject.chosen_passes:
        some = {f"run, on {len(chosen)} passes": lambda: subject.run(*chosen)[1]}
        compare(subject, some | {"run, on all": lambda: subject.run()[1]}, rounds)
        return
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "passcov.toml")
        config.write_text(tomli_w.dumps({**subject.settings, "lock": f"{folder}/passcov.lock"}), encoding="utf-8")
        subject = replace(subject, config=config)
        subject.seconds_for("passcov", "gate", "--config", config, "--update", "--accept", "known")
        work: dict[str, Callable[[], float]] = {
            "run": lambda: subject.run()[1],
            "run --first": lambda: subject.run("--first")[1],
            "gate": lambda: subject.seconds_for("passcov", "gate", "--config", config),
        }
        compare(subject, work, rounds)
        measure_which(subject, Path(folder, "passcov.lock"), rounds)
        if with_loop:
            compare(subject, {"run --exhaustive --jobs 1": lambda: subject.run("--exhaustive", "--jobs", "1")[1]}, 1)


def measure_which(subject: Subject, lock: Path, rounds: int) -> None:
    """For the first line of the lock that needs one test."""
    name, test = next((name, proof.tests[0]) for name, proof in read_lock(lock).caught.items() if len(proof.tests) == 1)
    which = partial(subject.seconds_for, "passcov", "which", name, "--config", subject.config, "--tests", test)
    compare(subject, {"which PASS --tests ONE_TEST": which}, rounds, test)


def measure_mutmut(subject: Subject, package: str, passes: str) -> None:
    """In a copy, since mutmut works inside the project."""
    subject.install("mutmut")
    with tempfile.TemporaryDirectory() as folder:
        copy = replace(subject, root=Path(shutil.copytree(subject.root, Path(folder, "src"))))
        settings = {
            "paths_to_mutate": [passes],
            "also_copy": [package],
            "pytest_add_cli_args": ["-n0"],
            "pytest_add_cli_args_test_selection": subject.settings["tests"],
        }
        with (copy.root / "pyproject.toml").open("a", encoding="utf-8") as file:
            file.write("\n" + tomli_w.dumps({"tool": {"mutmut": settings}}))
        compare(copy, {"mutmut run": lambda: copy.seconds_for("mutmut", "run")}, 1)


def measure_scale(rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        costs = {}
        for tests in (2_000, 20_000):
            subject = generated.wide(Path(folder, str(tests)), tests)
            costs[tests] = seconds, own, tree = generated.cost_of_run(subject)
            print(f"{subject.name}: {seconds:.1f} s, {own:.0f} MB in passcov's own process, {tree:.0f} MB in all")
        growth = [large / small for small, large in zip(costs[2_000], costs[20_000], strict=True)]
        print("  ten times the tests: {:.1f} times the time, {:.1f} and {:.1f} times the memory".format(*growth))
        deep = generated.deep(Path(folder, "deep"))
        compare(deep, {"run": lambda: deep.run()[1]}, rounds)


def measure_rules(rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        sizes = (0, 0), (500, 0), (5_000, 0), (200, 200), (2_000, 2_000)
        empty, few, many, small, large = (generated.rules(Path(folder, str(size)), *size) for size in sizes)
        pairs = {
            "listing 5,000 rules, to 500": (many, few, ("passcov", "list")),
            "2,000 rules and tests, to 200": (large, small, ("passcov", "run")),
            "200, to an empty pytest run": (small, empty, ("passcov", "run")),
        }
        for label, (subject, unit, command) in pairs.items():
            plain = ("pytest", "-q") if unit is empty else command
            ratios = [
                subject.seconds_for(*command) / unit.seconds_for(*plain, may_end_with=_NO_TESTS) for _ in range(rounds)
            ]
            print_ratios(label, ratios)


def measure_questions(rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        changed = generated.before_a_change(Path(folder, "change"))
        changed.seconds_for("passcov", "gate", "--update")
        generated.change(changed)
        work: dict[str, Callable[[], float]] = {
            f"{command} --since HEAD": partial(changed.seconds_for, "passcov", command, "--since", "HEAD")
            for command in ("review", "gate")
        }
        compare(changed, work, rounds)
        one = generated.one_test(Path(folder, "one"))
        which = partial(one.seconds_for, "passcov", "which", "drop_0", "--tests", "test_00000.py::test_0")
        compare(one, {"which PASS --tests ONE_TEST": which}, rounds)


_GENERATED: dict[str, Callable[[int], None]] = {
    "scale": measure_scale,
    "rules": measure_rules,
    "questions": measure_questions,
    "jobs": lambda _: many_jobs.measure(),
    "tree": large_tree.measure,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subjects", type=Path, metavar="FOLDER", help="without it, only the generated projects run")
    parser.add_argument("--only", nargs="+", metavar="NAME", help=f"subjects, lit, mutmut, {', '.join(_GENERATED)}")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--no-loop", action="store_true", help="leave out the fresh run for each pass, which is slow")
    arguments = parser.parse_args()
    folder = arguments.subjects
    names = arguments.only or [*(names_with_answers(folder) if folder else ()), *_GENERATED]
    if folder is None and set(names) - _GENERATED.keys():
        parser.error(f"only {', '.join(_GENERATED)} run without --subjects")
    for name in names:
        if name in _GENERATED:
            _GENERATED[name](arguments.rounds)
        elif name == "mutmut":
            measure_mutmut(Subject.set_up(folder, "vyper"), "vyper", "vyper/venom/passes")
        elif name == "lit":
            xdsl = replace(Subject.set_up(folder, "xdsl"), config=CHECKOUT / "subjects/xdsl-lit.toml")
            compare(xdsl, {"run": lambda: xdsl.run()[1]}, 1)  # noqa: B023 (called at once)
        else:
            measure_subject(Subject.set_up(folder, name), arguments.rounds, not arguments.no_loop)


if __name__ == "__main__":
    main()
