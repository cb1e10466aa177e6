"""Runs a test with one mutant in the middle of a trial, which then goes on as if that had not happened."""

import os
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from ..instrument.probes import Probes
from ..model.catalog import Switch
from ..model.trial import Detour, Outcome
from .fork_server import fork


def take_detour(probes: Probes, mutant: str, test: str, run_test: Callable[[], Outcome], may_fork: bool) -> None:
    """Notes whether the test fails with the mutant. The caller must then choose the trial's own mutants again.

    A fork takes all that the test changes in memory with it. Where there can be none, the test simply runs twice.
    """

    def run_and_note() -> None:
        with _only(mutant, probes):
            outcome = run_test()
        probes.shared.notes.append(Detour(test, mutant, outcome.failed))

    if not may_fork:
        run_and_note()
    elif child := fork():
        with suppress(ChildProcessError):  # an earlier test may have told the system not to keep children
            os.waitpid(child, 0)
    else:
        try:
            run_and_note()
        except BaseException:
            traceback.print_exc()
        os._exit(0)


@contextmanager
def _only(mutant: str, probes: Probes) -> Iterator[None]:
    """A variable that is set this late reaches the programs that the test starts, if nothing else."""
    catalog = probes.setup.catalog
    variables: dict[str, str] = {}
    if catalog.switch_of(mutant) is Switch.LAUNCH:
        pass_ = catalog.pass_of(mutant)
        variables.update(pass_.spec.switched_off(pass_.switch_names)[0])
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
