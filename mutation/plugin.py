"""The pytest plugin. Unasked, it registers its marker and options and does nothing else."""

import sys
from contextlib import ExitStack
from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    """Declares `--passcov-off` and `--passcov-config`."""
    group = parser.getgroup("passcov")
    group.addoption(
        "--passcov-off",
        action="append",
        default=[],
        metavar="MUTANT",
        help="run with this pass off, or with this mutant",
    )
    group.addoption("--passcov-config", metavar="FILE", help="passcov's configuration, if not in its usual place")


def pytest_configure(config: pytest.Config) -> None:
    """Registers the marker `catches`, so that `--strict-markers` accepts it."""
    config.addinivalue_line("markers", "catches(*mutants): this test fails when passcov switches these passes off")


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    """Switches the mutants of `--passcov-off` on, until the session ends.

    This is the moment for it: the conftests have set the paths up, and no test file is imported yet.
    """
    config = session.config
    mutants = config.getoption("passcov_off")
    file = config.getoption("passcov_config")
    if not (mutants or file):
        return
    from .session.in_process import disabled, remember_project
    from .support.errors import PasscovError

    root = config.invocation_params.dir
    remember_project(root, Path(file) if file else None)
    if str(root) not in sys.path:
        sys.path.append(str(root))
    switches = ExitStack()
    config.add_cleanup(switches.close)
    try:
        switches.enter_context(disabled(*mutants))
    except PasscovError as error:
        raise pytest.UsageError(f"passcov: {error}") from None


def pytest_report_header(config: pytest.Config) -> list[str]:
    """Says at the top of pytest's output which mutants are on."""
    lines = []
    for mutant in config.getoption("passcov_off"):
        lines.append(f"passcov: with the mutant {mutant}" if "@" in mutant else f"passcov: {mutant} is off")
    return lines
