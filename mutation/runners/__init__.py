"""The test runners. Each package declares a `RUNNER`, and has a `driver` that only a test process imports."""

from . import command, lit, pytest

RUNNERS = {runner.name: runner for runner in (pytest.RUNNER, lit.RUNNER, command.RUNNER)}


def file_of(test: str) -> str:
    """For a stored result, which does not say what ran its tests."""
    return next((runner for runner in RUNNERS.values() if runner.owns(test)), pytest.RUNNER).file_of(test)
