"""Confines the calls that `suggest` makes in a test process on its own guess."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..instrument.probes import Probes
from ..support.confinement import Confinement, raising_refusals


def trial_folders() -> tuple[str, ...]:
    """The temporary folders of the trial that this process runs."""
    probes = Probes.of_process
    return tuple(probes.setup.own_folders) if probes else ()


@contextmanager
def guessed_call() -> Iterator[None]:
    """Code in this block can change only the trial's own files. If it tries more, `RefusedError` is raised."""
    with Confinement(trial_folders()).in_force(), raising_refusals():
        yield
