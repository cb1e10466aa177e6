"""The sweeps take minutes, so they run only when the command line names this folder or something in it."""

from pathlib import Path

import pytest

from graphs import Builder

pytest.register_assert_rewrite("tests.compiler.compiler_checks")

HERE = Path(__file__).resolve().parent


def pytest_ignore_collect(config):
    named = (Path(config.invocation_params.dir, argument.partition("::")[0]).resolve() for argument in config.args)
    return None if any(path.is_relative_to(HERE) for path in named) else True


@pytest.fixture
def b():
    return Builder()
