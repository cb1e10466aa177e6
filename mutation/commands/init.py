"""Finds this project's passes and pipeline, shows them, and writes a commented passcov.toml.

It reads the source, imports the modules that seem to hold passes, and runs a sample of the tests to check its work.
"""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ..config_file.values import read_duration
from ..init.proposal import Proposal, propose
from ..model.trial import Event
from ..report.progress import progress_bar
from ..report.terminal import console, line, print_catalog
from ..support.errors import Exit, UsageError
from ..support.files import read_toml, replace_file
from ..support.text import count, printable, some_of
from .options import checked

EXAMPLES = """\
  passcov init
  passcov init --tests tests/optimizer
  passcov init --print --no-run
"""

_FILE = "passcov.toml"
_MOST_NAMES = 3
_MOST_NATIVE_PASSES = 40  # to list
_DEFAULT_BUDGET_SECONDS = 55.0


def add_arguments(parser: ArgumentParser) -> None:
    """Declares what `passcov init` takes."""
    tests = "a path or another argument for the test runner, to use and to write as `tests`; repeatable"
    parser.add_argument("--tests", action="append", default=[], metavar="ARG", help=tests)
    parser.add_argument("--print", action="store_true", help="print the configuration, and write no file")
    parser.add_argument("--no-run", action="store_true", help="run no test, and go by the source alone")
    budget = "run tests only until this long after the start; default: 55s"
    parser.add_argument(
        "--budget", type=checked(read_duration), default=_DEFAULT_BUDGET_SECONDS, metavar="DURATION", help=budget
    )


def main(arguments: Namespace) -> Exit:
    """Finds a configuration, and prints it or writes it. It never replaces one."""
    root = Path.cwd().resolve()
    if not all(arguments.tests):
        raise UsageError("--tests needs a path, or another argument for pytest")
    if not arguments.print:
        _refuse_to_overwrite(root)
    if not arguments.no_run:
        print("passcov: init will run some of this project's tests; --no-run keeps it from that", file=sys.stderr)
    with progress_bar() as progress:
        proposal = propose(root, tuple(arguments.tests), progress, 0.0 if arguments.no_run else arguments.budget)
    if not proposal.catalog.passes and not proposal.is_native:
        raise UsageError(_nothing_found(proposal, root))
    for remark in _left_out(proposal):
        print(f"passcov: {printable(remark)}", file=sys.stderr)
    if arguments.print:
        print(proposal.text, end="")
        return Exit.DONE
    _refuse_to_overwrite(root)  # the search can take a while
    replace_file(root / _FILE, proposal.text)
    _report(proposal, root)
    return Exit.DONE


def _refuse_to_overwrite(root: Path) -> None:
    """Raises `UsageError` if the project has a configuration already."""
    advice = "`passcov init --print` shows what it would write"
    if os.path.lexists(root / _FILE):
        raise UsageError(f"{_FILE} is already here, and is left as it is; {advice}")
    pyproject = root / "pyproject.toml"
    tools = read_toml(pyproject).get("tool") if pyproject.exists() else None
    if isinstance(tools, dict) and "passcov" in tools:
        raise UsageError(f"pyproject.toml already has [tool.passcov], which a {_FILE} would hide; {advice}")


def _left_out(proposal: Proposal) -> Iterator[str]:
    """Lines that say what `init` has left out of the configuration that it proposes, one for each cause."""
    names_by_cause = defaultdict(list)
    for name, cause in proposal.left_out:
        names_by_cause[cause].append(name)
    for cause, names in names_by_cause.items():
        yield f"left out {some_of(names, _MOST_NAMES)}: {cause}"


def _nothing_found(proposal: Proposal, root: Path) -> str:
    """The error for a proposal without any pass, with what to do about it."""
    if proposal.left_out:
        advice = "Install passcov in the environment where the project's tests run."
        if proposal.refused:
            advice = f"If a module is safe to import, name its passes under [[passes]] in a {_FILE}."
        return "\n".join(["no pass could be loaded, so nothing was written", *_left_out(proposal), advice])
    return (
        f"no pass found in {root}, so nothing was written\n"
        f"Run this in the project's root, or say where the passes are in a {_FILE}:\n"
        '  [[passes]]\n  find = "package.module:PASSES"'
    )


def _what_ran(proposal: Proposal) -> Iterator[str]:
    """Lines on what `init` saw when it tried its configuration on a sample of the tests, or on why none ran."""
    if (seen := proposal.seen) is None:
        return
    if not seen.baseline.outcomes:
        error_lines = (seen.error or "no time was left").strip().splitlines()
        cause = error_lines[-1] if error_lines else "the tests do not collect"
        yield f"No test ran, so this goes by the source alone: {cause}"
        return
    called, fired = (len(seen.passes_where(event)) for event in (Event.REACHED, Event.FIRED))
    yield f"In a sample of {count(len(seen.baseline.outcomes), 'test')}, {called:,} were called and {fired:,} fired."
    for pass_ in proposal.caught:
        yield f"  {pass_.name} is caught, by {pass_.proof[-1]}"


def _report(proposal: Proposal, root: Path) -> None:
    """Prints what the new configuration finds, and the command to run next."""
    passes = proposal.catalog.passes
    out = console()
    if proposal.is_native and len(passes) > _MOST_NATIVE_PASSES:  # the tool's own list needs no checking
        out.print(line("`passcov list` shows the passes."))
    elif passes:
        print_catalog(proposal.catalog, root, with_mutants=False)
        out.print()
    if proposal.preset:
        out.print(line("Preset: ", proposal.preset))
    if any(pass_.sites for pass_ in passes):
        out.print(line("Pipelines: ", ", ".join(proposal.pipelines) or "none found"))
    for text in _what_ran(proposal):
        out.print(line(text))
    command = "passcov run" if proposal.tests or proposal.is_native else "passcov run --tests PATH"
    wrote = f"Wrote {_FILE}, with {count(len(passes), 'pass')}." if passes else f"Wrote {_FILE}."
    if proposal.to_do:
        out.print(line(f"{wrote} Still to do:"))
        for number, step in enumerate(proposal.to_do, start=1):
            out.print(line(f"  {number}. {step}"))
    out.print(line("Then: " if proposal.to_do else f"{wrote} Next: ", (command, "bold")))
