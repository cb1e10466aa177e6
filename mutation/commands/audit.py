"""Checks the last run's verdicts: edits each pass out of the source, runs the plain test command, and compares.

Only the tests see the edits, and your files stay as they are. It exits 1 if an edit and the run disagree.
"""

import shlex
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum

from ..audit.auditor import Auditor, auditing
from ..audit.claims import catalog_for, claims_on, draw, last_result
from ..audit.edit import edit_for
from ..audit.patch import lines_to_show
from ..audit.run_line_edit import LitSuite
from ..audit.text import CannotEditError, Edit
from ..model.catalog import Catalog
from ..model.config import Config
from ..model.enums import Kind, Verdict, pass_of
from ..model.result import Result
from ..report.messages import verdict_of
from ..report.progress import progress_bar
from ..report.terminal import console, line, print_diff
from ..support.errors import Exit, UsageError
from ..support.text import count, some_of
from . import options

EXAMPLES = """\
  passcov run && passcov audit
  passcov audit fold_constants fold_constants@unwired
  passcov audit --sample 5
  passcov audit fold_constants --mutants inside
"""


class Ending(StrEnum):
    """How the audit of one mutant ends, as the rest of a sentence about it."""

    AGREES = "agrees"
    DIFFERS = "differs"
    UNCHECKED = "is not checked"


_STYLES = {Ending.AGREES: "green", Ending.DIFFERS: "bold red", Ending.UNCHECKED: "bold magenta"}


def add_arguments(parser: ArgumentParser) -> None:
    """Declares what `passcov audit` takes."""
    parser.add_argument(
        "names", nargs="*", metavar="MUTANT", help="passes or mutants; default: all those of the last run"
    )
    sample = "check only N of them, drawn from each verdict in turn"
    parser.add_argument("--sample", type=options.positive_count, metavar="N", help=sample)
    options.add_mutants_option(parser)
    options.add_test_options(parser)


def main(arguments: Namespace) -> Exit:
    """Audits each mutant in turn. It exits 1 if an edit differs from the run, and else 3 if one is not checked."""
    config = options.configuration(arguments)
    last = last_result(config)
    names = arguments.names
    if last and not names and arguments.mutants is None:
        names = [mutant.name for mutant in last.all_mutants()]
    with progress_bar() as progress:
        catalog = catalog_for(config, names, progress)
        if arguments.mutants is not None:
            names = _of_kinds(arguments.mutants, names, catalog, last)
        names = _to_audit(names, arguments.sample, catalog, config, last)
        claims = claims_on(config, names, last, progress)
    result = claims.result
    suite = LitSuite(config)
    out = console()
    with auditing(config, result, arguments.budget) as auditor:
        wrongly_red = auditor.wrongly_red
        for test in wrongly_red:
            out.print(line((test, "bold"), " is listed as red, and passes under the plain test command"))
        endings = Counter(_audit(name, auditor, catalog, result, config, suite) for name in names)
    agree, differ, unchecked = (endings[ending] for ending in Ending)
    summary = f"{agree} agree, {differ} differ, {unchecked} not checked"
    out.print(line((f"{count(len(names), 'mutant')}: {summary}.", "bold")))
    if differ or wrongly_red:
        if claims.is_of_other_sources:
            out.print(line("The last run was of other sources, which may be the cause. Run `passcov run` first."))
        return Exit.NOT_CAUGHT
    return Exit.NO_ANSWER if unchecked else Exit.DONE


def _of_kinds(kinds: Sequence[Kind], names: Sequence[str], catalog: Catalog, last: Result | None) -> list[str]:
    """The mutants that `--mutants` asks for: those of these kinds in the named passes, and any that is named itself.

    With no names, they are those of the `last` run, or of all passes if it has none of these kinds.
    """
    named = [catalog.resolve(name) for name in names]
    found = [mutant for mutant in catalog.mutants if mutant.kind in kinds]
    if named:
        chosen = [mutant.name for mutant in found if mutant.pass_name in named]
        chosen += [name for name in named if name != pass_of(name)]
    else:
        in_last = {mutant.name for mutant in last.all_mutants()} if last else set()
        chosen = [mutant.name for mutant in found if mutant.name in in_last] or [mutant.name for mutant in found]
    if not chosen:
        raise UsageError(f"there is no mutant of the kinds {', '.join(kinds)} in {some_of(named) or 'any pass'}")
    return chosen


def _to_audit(
    names: Sequence[str], sample: int | None, catalog: Catalog, config: Config, last: Result | None
) -> list[str]:
    """The mutants to audit: those named, or else all of the configured kinds.

    With `sample`, only so many of them, drawn in turn from each verdict of the `last` run.
    """
    if names:
        mutants = list(dict.fromkeys(map(catalog.resolve, names)))
    else:
        mutants = [mutant.name for mutant in catalog.mutants if mutant.kind in config.mutants]
    drawn = set(draw(mutants, sample, last))
    return [name for name in mutants if name in drawn]


def _audit(name: str, auditor: Auditor, catalog: Catalog, result: Result, config: Config, suite: LitSuite) -> Ending:
    """Checks one verdict: edits the mutant into the source, runs the tests without passcov, and compares.

    It prints the edit, and whether the tests that then fail agree with `result`.
    """
    claim = next(mutant for mutant in result.all_mutants() if mutant.name == name)

    def edit_of(names: Sequence[str]) -> Edit:
        """The edit that makes these mutants of the audited pass together, with the no-op that the run has learnt."""
        mutants = [catalog.mutant_named[other] for other in names]
        return edit_for(mutants, catalog, lambda: result.passes[pass_of(name)].noop, suite)

    try:
        edit = edit_of([name])
        _print_edit(name, edit, config)
        audited = auditor.audit(claim, edit_of)
    except CannotEditError as error:
        return _print_ending(name, Ending.UNCHECKED, str(error), details=[])
    by_hand = audited.by_hand
    effect = "fails the suite as a whole" if by_hand.breaks_suite else f"fails {count(len(by_hand.catchers), 'test')}"
    text = f"the run says {verdict_of(claim) if claim.is_required_step else claim.verdict}, and the edit {effect}"
    notes = [
        f"{test} notices only that the entry is gone, and not the pass's work, so it is no catcher."
        for test in sorted(audited.noticing_only_the_entry)
    ]
    if claim.is_lowering:
        notes.append("It is a lowering and has no no-op, so the edit hands its input on.")
    elif edit.has_noop:
        notes.append("The edit inserts passcov's own no-op, which this cannot check.")
    if audited.differences:
        return _print_ending(name, Ending.DIFFERS, text, [*audited.differences, *notes])
    if audited.obstacle:
        return _print_ending(name, Ending.UNCHECKED, audited.obstacle, [f"As far as it got, {text}.", *notes])
    return _print_ending(name, Ending.UNCHECKED if claim.verdict is Verdict.UNKNOWN else Ending.AGREES, text, notes)


def _print_edit(name: str, edit: Edit, config: Config) -> None:
    """Prints a mutant's edit. One of RUN lines is much the same in each test, so only its first file is shown."""
    if not edit.tests or len(edit.files) <= 1:
        print_diff(lines_to_show(edit, config.root))
        return
    first = next(iter(edit.files))
    print_diff(lines_to_show(replace(edit, files={first: edit.files[first]}), config.root))
    others = count(len(edit.files) - 1, "more test")
    console().print(line(f"... and likewise in {others}, as `passcov diff {shlex.quote(name)}` shows"))


def _print_ending(name: str, ending: Ending, text: str, details: list[str]) -> Ending:
    """Prints how a mutant's audit has ended, with the details below, and hands the ending on."""
    out = console()
    out.print(line((name, "bold"), " ", (ending, _STYLES[ending]), f": {text}"))
    for detail in details:
        out.print(line(f"    {detail}"))
    out.print()
    return ending
