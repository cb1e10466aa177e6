"""Runs some tests with one mutant, under any runner, and shows how they end. Like pytest, it exits 1 if one fails."""

from __future__ import annotations

import asyncio
from argparse import ArgumentParser, Namespace

from ..errors import Exit, UsageError, suggestion
from ..lab.lab import Lab
from ..lab.supervisor import Limits
from ..progress import progress_bar
from ..report.wording import printable
from ..session import in_lab, with_kinds_of
from ..study.noops import learn_noops
from ..study.planning import memory_limit, patient_limit
from ..trials import Outcome, Trial
from . import options

EXAMPLES = """\
  passcov replay CommonSubexpressionElimination "xDSL :: transforms/cse.mlir"
"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("mutant", metavar="MUTANT")
    parser.add_argument("ids", nargs="+", metavar="TEST", help="as `which` prints them")
    options.add_test_options(parser)


def main(arguments: Namespace) -> Exit:
    config = with_kinds_of(options.configuration(arguments), [arguments.mutant])
    tests = tuple(arguments.ids)

    async def replay(lab: Lab, deadline: float | None) -> list[Outcome]:
        mutant = lab.catalog.resolve(arguments.mutant)
        lab.require_tests()
        for test in tests:
            if test not in lab.collection.tests:
                raise UsageError(f"there is no test {test!r}{suggestion(test, lab.collection.tests)}")
        async with asyncio.timeout_at(deadline):
            watched = await lab.run(Trial(tests, watch=True))
            lab.noops = learn_noops(lab.catalog, [*lab.collection_notes, *watched.notes])
            usual = sum(outcome.seconds + outcome.shared_seconds for outcome in watched.outcomes.values())
            limits = Limits(lambda _: patient_limit(config, usual), memory_limit(config, watched.peak_memory))
            run = await lab.run(Trial(tests, frozenset([mutant])), limits)
        return [outcome for test, outcome in run.outcomes.items() if test in tests or outcome.failed]

    with progress_bar() as progress:
        outcomes = in_lab(config, replay, progress, arguments.budget)
    for outcome in outcomes:
        print(printable(f"{outcome.status.name} {outcome.test}"))
        for text in outcome.message.splitlines():
            print(f"    {printable(text)}")
    return Exit.NOT_CAUGHT if any(outcome.failed for outcome in outcomes) else Exit.DONE
