"""The test runners, each in a package that declares a `RUNNER`.

`Runner`, in `model/suite.py`, lists all that such a package supplies.
"""

from importlib import import_module

from ..model.config import Config
from ..model.suite import Runner

# `command` is last, since it owns any test id that no other runner does.
_PACKAGES = ("pytest", "lit", "command")

_ALL: list[Runner] = [import_module(f"{__name__}.{package}").RUNNER for package in _PACKAGES]
RUNNERS = {runner.name: runner for runner in _ALL}


def file_of(test: str) -> str:
    """The file of a test in a stored result, which does not say what ran its tests. The id's form tells the runner."""
    owner = next((runner for runner in _ALL if runner.owns(test)), RUNNERS[Config.runner])
    return owner.file_of(test)
