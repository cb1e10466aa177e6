"""Runs a test with one mutant in the middle of a trial, which then goes on as if that had not happened."""

import os
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..instrument.probes import Probes
from ..model.notes import Detour
from ..model.outcome import Outcome
from ..ways import way_of_mutant
from .fork_server import fork, wait_for


def take_detour(probes: Probes, mutant: str, run_test: Callable[[], Outcome], may_fork: bool) -> None:
    """Runs a test once with only this mutant on, before its turn in a trial, and tells passcov whether it failed.

    The test so meets the state that the trial's earlier tests have left. It runs in a fork, which takes all that it
    changes in memory with it. Unless it `may_fork`, it simply runs twice in this process. The caller must then choose
    the trial's own mutants again.
    """

    def run_and_note() -> None:
        """Runs the test with only the mutant on, and tells passcov how it ended."""
        with _only(mutant, probes):
            outcome = run_test()
        probes.shared.notes.append(Detour(mutant, outcome))

    if not may_fork:
        run_and_note()
    elif child := fork():
        wait_for(child)
    else:
        try:
            run_and_note()
        except BaseException:
            traceback.print_exc()
        os._exit(0)


@contextmanager
def _only(mutant: str, probes: Probes) -> Iterator[None]:
    """A context in which this mutant is the only one that is on. Afterwards none is.

    Where an environment variable switches its pass off, that is set too late for this process, but reaches the programs
    that the test starts.
    """
    catalog = probes.setup.catalog
    settings = way_of_mutant(mutant, catalog).switch.settings(catalog.pass_of(mutant).switch_names)
    variables = dict(settings.variables)
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    probes.choose(())
    try:
        with probes.switched_on([mutant]):
            yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(before)
