"""Finds this project's passes and pipeline, shows them, and writes a commented passcov.toml.

It watches a sample of the tests for the calls that change an IR, and widens from those to their siblings in the source.
"""

import os
import sys
import time
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..config_file.values import read_duration
from ..init.proposal import Proposal, Request, propose
from ..init.sightings import Sureness
from ..report.progress import progress_bar
from ..report.terminal import console, line, print_catalog
from ..support.errors import Exit, UsageError
from ..support.files import read_toml, replace_file
from ..support.text import count, printable, some_of
from .options import checked

EXAMPLES = """\
  passcov init
  passcov init --tests tests/optimizer
  passcov init --from compiler.driver:optimize
  passcov init --print --no-run
"""

_FILE = "passcov.toml"
_MOST_NAMES = 3
_MOST_LISTED = 40  # passes
_PASSES_OF_A_LONG_LIST = 12  # under each heading
_MOST_STEPS = 12  # on a line; the file has them all
_DEFAULT_BUDGET_SECONDS = 55.0


def add_arguments(parser: ArgumentParser) -> None:
    """Declares what `passcov init` takes."""
    tests = "a path or another argument for the test runner, to use and to write as `tests`; repeatable"
    parser.add_argument("--tests", action="append", default=[], metavar="ARG", help=tests)
    driver = "start from this function, which runs the passes"
    parser.add_argument("--from", dest="driver", metavar="MODULE:FUNCTION", help=driver)
    parser.add_argument("--print", action="store_true", help="print the configuration, and write no file")
    parser.add_argument("--no-run", action="store_true", help="run no test, and go by the source alone")
    budget = "stop about this long after the start, and write what is known; default: 55s"
    parser.add_argument(
        "--budget", type=checked(read_duration), default=_DEFAULT_BUDGET_SECONDS, metavar="DURATION", help=budget
    )


def main(arguments: Namespace) -> Exit:
    """Finds a configuration, and prints it or writes it. It never replaces one."""
    root = Path.cwd().resolve()
    deadline = None if arguments.no_run else time.monotonic() + arguments.budget
    if not all(arguments.tests):
        raise UsageError("--tests needs a path, or another argument for pytest")
    if not arguments.print:
        _refuse_to_overwrite(root)
    if not arguments.no_run:
        print("passcov: init will run some of this project's tests; --no-run keeps it from that", file=sys.stderr)
    with progress_bar() as progress:
        proposal = propose(Request(root, tuple(arguments.tests), arguments.driver, deadline), progress)
    if not proposal.has_passes:
        raise UsageError(_nothing_found(proposal, root))
    for remark in _left_out(proposal):
        print(f"passcov: {printable(remark)}", file=sys.stderr)
    if arguments.print:
        print(proposal.draft.text(), end="")
        return Exit.DONE
    _refuse_to_overwrite(root)  # the search can take a while
    replace_file(root / _FILE, proposal.draft.text())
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
    for name, cause in proposal.unfound:
        names_by_cause[cause].append(name)
    for cause, names in names_by_cause.items():
        yield f"left out {some_of(names, _MOST_NAMES)}: {cause}"


def _nothing_found(proposal: Proposal, root: Path) -> str:
    """The error for a proposal without any pass, with what to do about it."""
    if proposal.unfound:
        advice = "Install passcov in the environment where the project's tests run."
        if proposal.tests_run is None:
            advice += " If a module imports only after others, leave out --no-run: the tests then set the order."
        if not proposal.draft.is_checked:
            advice = "Give it a larger --budget."
        if proposal.draft.refused:
            advice = f"If a module is safe to import, name its passes under [[passes]] in a {_FILE}."
        return "\n".join(["no pass could be loaded, so nothing was written", *_left_out(proposal), advice])
    lines = [f"no pass found in {root}, so nothing was written"]
    if proposal.why_none_ran:
        lines.append(f"No test ran: {proposal.why_none_ran}")
    elif proposal.is_driver_unseen:
        lines.append("No test of the sample ran the function that --from names. Give --tests some that do.")
    elif proposal.tests_run:
        lines.append(f"No call looked like a pass in {count(proposal.tests_run, 'test')}.")
    lines.append("Run this in the project's root, and name the function that runs the passes with --from.")
    lines += [f"Or say where the passes are in a {_FILE}:", "  [[passes]]", '  find = "package.module:PASSES"']
    return "\n".join(lines)


def _what_ran(proposal: Proposal) -> Iterator[str]:
    """Lines on what `init` saw in its sample of the tests, or on why none ran."""
    if not proposal.draft.is_checked:
        yield "The budget ran out before the entries could be tried. `passcov list` shows what they find."
    if proposal.why_none_ran:
        yield f"No test ran, so this goes by the source alone: {proposal.why_none_ran}"
    if not proposal.tests_run or not proposal.sureness:
        return
    called = sum(sureness is not Sureness.INFERRED for sureness in proposal.sureness.values())
    fired = sum(sureness is Sureness.FIRED for sureness in proposal.sureness.values())
    passes = count(len(proposal.sureness), "pass")
    yield f"A sample of {count(proposal.tests_run, 'test')} called {called:,} of the {passes}, and {fired:,} fired."
    for pass_ in proposal.caught:
        yield f"  {pass_.name} is caught, by {pass_.proof[-1]}"
    if proposal.is_driver_unseen:
        yield "None of them ran the function that --from names, so this goes by its source."
    elif not fired and not proposal.draft.is_native:
        yield "So this list is a guess. --tests can name tests that run the passes, and --from the function that does."


def _print_passes(proposal: Proposal, root: Path) -> None:
    """Prints the passes, under a heading for each degree of sureness where a sample of the tests tells them apart."""
    catalog = proposal.catalog
    out = console()
    if proposal.draft.is_native and len(catalog.passes) > _MOST_LISTED:  # the tool's own list needs no checking
        out.print(line("`passcov list` shows the passes."))
        return
    is_by_sureness = bool(proposal.sureness) and not proposal.draft.is_native
    is_long = len(catalog.passes) > _MOST_LISTED
    groups = defaultdict(list)
    for mutant in catalog.mutants:
        if mutant.kind.stands_for_pass:
            groups[proposal.sureness[mutant.pass_name] if is_by_sureness else Sureness.INFERRED].append(mutant)
    for sureness in filter(groups.__contains__, Sureness):
        if not proposal.draft.is_native:
            out.print(line((f"{sureness.value.capitalize()}:", "bold")))
        shown = groups[sureness][: _PASSES_OF_A_LONG_LIST if is_long else None]
        print_catalog(replace(catalog, mutants=tuple(shown)), root, with_mutants=False)
        if hidden := len(groups[sureness]) - len(shown):
            out.print(line(f"and {hidden:,} more, which `passcov list` shows"))
        out.print()


def _report(proposal: Proposal, root: Path) -> None:
    """Prints what the new configuration finds, what it leaves out, and the command to run next."""
    draft, passes = proposal.draft, proposal.catalog.passes
    out = console()
    _print_passes(proposal, root)
    if draft.preset:
        out.print(line("Preset: ", draft.preset))
    if any(pass_.sites for pass_ in passes):
        out.print(line("Pipelines: ", ", ".join(draft.pipeline_references) or "none found"))
    for heading, remarks in (("Steps", draft.steps_left_out_lines(_MOST_STEPS)), ("Tests", draft.tests_left_out)):
        if remarks:
            out.print(line(f"{heading} left out:"))
        for remark in remarks:
            out.print(line(f"  {remark}"))
    for text in _what_ran(proposal):
        out.print(line(text))
    command = "passcov run" if draft.tests or draft.is_native else "passcov run --tests PATH"
    wrote = f"Wrote {_FILE}, with {count(len(passes), 'pass')}." if passes else f"Wrote {_FILE}."
    if proposal.to_do:
        out.print(line(f"{wrote} Still to do:"))
        for number, step in enumerate(proposal.to_do, start=1):
            out.print(line(f"  {number}. {step}"))
    out.print(line("Then: " if proposal.to_do else f"{wrote} Next: ", (command, "bold")))
