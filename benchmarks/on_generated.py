"""How passcov's cost grows with the tests and the rules, and what a narrow question costs in a large project."""

import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import generated
from side_by_side import Command, compare, passcov_run, print_ratios


def measure_scale(rounds: int) -> None:
    """Prints the time and memory of a run for 2,000 and 20,000 quick tests, and its cost on slow ones."""
    with tempfile.TemporaryDirectory() as folder:
        small = _measure_wide(Path(folder, "small"), tests=2_000)
        large = _measure_wide(Path(folder, "large"), tests=20_000)
        print(
            f"  ten times the tests: {large.seconds / small.seconds:.1f} times the time, "
            f"{large.own_megabytes / small.own_megabytes:.1f} and "
            f"{large.all_megabytes / small.all_megabytes:.1f} times the memory"
        )
        deep = generated.deep(Path(folder, "deep"), tests=300)
        compare(deep, [passcov_run(deep, "run")], rounds)


def _measure_wide(root: Path, tests: int) -> generated.Cost:
    """Prints and gives the cost of one run on a project with that many quick tests."""
    project = generated.wide(root, tests)
    cost = generated.cost_of_run(project)
    print(
        f"{project.name}: {cost.seconds:.1f} s, "
        f"{cost.own_megabytes:.0f} MB in passcov's own process, {cost.all_megabytes:.0f} MB in all"
    )
    return cost


def measure_rules(rounds: int) -> None:
    """Prints how the times of `list` and `run` grow with the rules in a table."""
    with tempfile.TemporaryDirectory() as folder:

        def timer(command: str, rules: int, tests: int) -> Callable[[], float]:
            """Makes a project of this size, and gives a function that times the command in it."""
            project = generated.table_of_rules(Path(folder, f"{command}-{rules}"), rules, tests)
            return partial(project.time_passcov, command)

        _print_growth("listing 500 rules", timer("list", 500, 0), "5,000", timer("list", 5_000, 0), rounds)
        _print_growth("200 rules and tests", timer("run", 200, 200), "600", timer("run", 600, 600), rounds)


def _print_growth(
    small_label: str, time_small: Callable[[], float], large_label: str, time_large: Callable[[], float], rounds: int
) -> None:
    """Prints the seconds of a small case, and how many times as long a large one takes."""
    small_seconds = []
    ratios = []
    for _ in range(rounds):
        small_seconds.append(time_small())
        ratios.append(time_large() / small_seconds[-1])
    print(f"{small_label}: {statistics.median(small_seconds):.1f} s")
    print_ratios(f"{large_label}, as a multiple of that", ratios)


def measure_questions(rounds: int) -> None:
    """Prints the costs of the commands that should not depend on the size of the suite."""
    with tempfile.TemporaryDirectory() as folder:
        changed = generated.deep(Path(folder, "changed"), tests=1_000)
        changed.time_passcov("gate", "--update")
        generated.commit_and_add_a_pass(changed)
        commands = [
            Command("review --since HEAD", partial(changed.time_passcov, "review", "--since", "HEAD")),
            Command("gate --since HEAD", partial(changed.time_passcov, "gate", "--since", "HEAD")),
        ]
        compare(changed, commands, rounds)

        one_test = generated.one_test(Path(folder, "one"))
        which = partial(one_test.time_passcov, "which", "drop_0", "--tests", f"{generated.FIRST_TEST_FILE}::test_0")
        compare(one_test, [Command("which PASS --tests ONE_TEST", which)], rounds)
