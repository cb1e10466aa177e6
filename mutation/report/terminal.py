"""Results, catalogs and the gate, for a person at a terminal or in a CI log."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..model.catalog import Catalog
from ..model.enums import Kind, Verdict
from ..model.gate import GateResult, GateStatus
from ..model.reason import Doubt
from ..model.result import MutantResult, PassResult, Result
from ..support.errors import Exit
from ..support.text import count, printable, some_of
from .checks import checklist_of_gate
from .insights import MOST_UNGROUPED, groups_of, misconfiguration, remarks
from .messages import advice, against_lock, common_advice, gaps_worth_a_line, tally, verdict_of

STYLES = {
    Verdict.NEVER_CALLED: "bold red",
    Verdict.NEVER_FIRED: "bold red",
    Verdict.MISSED: "bold yellow",
    Verdict.UNKNOWN: "bold magenta",
    Verdict.CAUGHT: "green",
}
EXIT_STYLES = {Exit.DONE: "bold green", Exit.NOT_CAUGHT: "bold red", Exit.NO_ANSWER: "bold magenta"}
_MOST_NAMES = 10
_MOST_SENTENCES = 12
_MOST_OF_A_CAUSE = 40
_LOG_WIDTH = 10_000


def console() -> Console:
    # A log has no width, and a name that is cut or wrapped cannot be searched for.
    width = None if sys.stdout.isatty() else _LOG_WIDTH
    return Console(markup=False, emoji=False, highlight=False, soft_wrap=True, width=width)


def line(*parts: str | tuple[str, str]) -> Text:
    """Parts are text, or text and its style. They stay text, whatever they hold."""
    return Text.assemble(*(printable(p) if isinstance(p, str) else (printable(p[0]), p[1]) for p in parts))


def table(*headings: str, numbers: Sequence[str] = ()) -> Table:
    grid = Table(box=None, header_style="dim", pad_edge=False)
    for heading in headings:
        grid.add_column(heading, justify="right" if heading in numbers else "left", overflow="fold")
    return grid


def print_table(out: Console, grid: Table) -> None:
    for segments in out.render_lines(grid, pad=False):
        row = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        row.rstrip()
        out.print(row)


def print_result(result: Result) -> None:
    out = console()
    if alarm := misconfiguration(result):
        out.print(line((alarm, "bold red")))
        out.print()
    if decided := {name: pass_ for name, pass_ in result.passes.items() if pass_.reason_code != Doubt.OUT_OF_TIME}:
        shown = replace(result, passes=decided)
        print_table(out, _matrix(shown) if len(decided) <= MOST_UNGROUPED else _by_group(shown))
    for block in (list(_gaps(result)), list(_remarks(result))):
        if block:
            out.print()
        for text in block:
            out.print(text)
    out.print()
    out.print(_summary(result))


def _matrix(result: Result) -> Table:
    kinds = [kind for kind in Kind if any(m.kind is kind for pass_ in result.passes.values() for m in pass_.mutants)]
    numbers = "lines", "called", "fired", "caught by"
    grid = table("pass", "verdict", *numbers, *kinds, numbers=numbers)
    grid.columns[1].no_wrap = True
    for pass_ in sorted(result.passes.values(), key=_badness):
        grid.add_row(
            line(pass_.name),
            line(_styled_verdict(pass_)),
            "" if pass_.line_percent is None else f"{pass_.line_percent}%",
            *("?" if tests is None else f"{len(tests):,}" for tests in (pass_.called_in, pass_.fired_in)),
            f"{len(pass_.caught_by):,}" + ("+" if result.cut_short and pass_.caught_by else ""),
            *(_others([mutant for mutant in pass_.mutants if mutant.kind is kind]) for kind in kinds),
        )
    return grid


def _by_group(result: Result) -> Table:
    """Hundreds of rules make a row for each table or file."""
    verdicts = list(reversed(Verdict))
    grid = table("table or file", "passes", *verdicts, numbers=("passes", *verdicts))
    for name, passes in groups_of(result.passes.values()).items():
        counts = Counter(pass_.verdict for pass_ in passes)
        cells = (line((f"{counts[verdict]:,}", STYLES[verdict])) if counts[verdict] else "" for verdict in verdicts)
        grid.add_row(line(name), f"{len(passes):,}", *cells)
    return grid


def _styled_verdict(mutant: MutantResult) -> tuple[str, str]:
    return verdict_of(mutant), "yellow" if mutant.is_weakly_caught else STYLES[mutant.verdict]


def _badness(pass_: PassResult) -> tuple[int, int]:
    return pass_.verdict.rank, min(mutant.verdict.rank for mutant in (pass_, *pass_.mutants))


def _others(mutants: Sequence[MutantResult]) -> Text:
    if not mutants:
        return Text()
    worst = min((mutant.verdict for mutant in mutants), key=lambda verdict: verdict.rank)
    caught = sum(mutant.verdict is Verdict.CAUGHT for mutant in mutants)
    return line((worst if mutants[0].kind is Kind.UNWIRED else f"{caught}/{len(mutants)}", STYLES[worst]))


def gap_lines(mutant: MutantResult, result: Result) -> Iterator[Text]:
    verdict = _styled_verdict(mutant)
    yield line((f"{mutant.where}: ", "dim"), (mutant.name, "bold"), " is ", verdict, ": ", advice(mutant, result))
    if isinstance(mutant, PassResult) and mutant.text:
        yield line("    ", (mutant.text, "dim"))
    for change, style in zip(mutant.diff, ("red", "green"), strict=False):
        yield line("    ", (change, style))


def _gaps(result: Result) -> Iterator[Text]:
    gaps = list(gaps_worth_a_line(result))
    yield from _by_cause([mutant for mutant in gaps if mutant.reason_code != Doubt.OUT_OF_TIME], result)
    yield from _unfinished(gaps)


def _unfinished(mutants: Iterable[MutantResult]) -> Iterator[Text]:
    if names := [mutant.name for mutant in mutants if mutant.reason_code == Doubt.OUT_OF_TIME]:
        unknown = Verdict.UNKNOWN, STYLES[Verdict.UNKNOWN]
        yield line((some_of(names), "bold"), " are " if names[1:] else " is ", unknown, ": the budget ran out.")


def _by_cause(gaps: Sequence[MutantResult], result: Result) -> Iterator[Text]:
    """Where many have one cause, it is said once."""
    causes: dict[tuple[Verdict, str], list[MutantResult]] = defaultdict(list)
    for mutant in gaps:
        causes[mutant.verdict, common_advice(mutant, result)].append(mutant)
    for (verdict, text), mutants in causes.items():
        if len(gaps) <= _MOST_SENTENCES or len(mutants) == 1:
            yield from (row for mutant in mutants for row in gap_lines(mutant, result))
            continue
        yield line((f"{len(mutants):,} are ", "bold"), (verdict, STYLES[verdict]), ": ", text)
        for mutant in mutants[:_MOST_OF_A_CAUSE]:
            source = mutant.text if isinstance(mutant, PassResult) else " ".join(mutant.diff[1:])
            yield line((f"  {mutant.where}: ", "dim"), (mutant.name, "bold"), (f"  {source}" if source else "", "dim"))
        if len(mutants) > _MOST_OF_A_CAUSE:
            yield line(f"  and {len(mutants) - _MOST_OF_A_CAUSE:,} more, which --json and `passcov report --html` list")


def _remarks(result: Result) -> Iterator[Text]:
    for marker in result.broken_markers:
        yield line((marker.test, "bold"), f" is marked catches({marker.mutant!r}), and does not: {marker.reason}")
    for remark in remarks(result):
        yield from _named(remark.text, remark.names) if remark.names else [line(remark.text)]


def _named(heading: str, names: Sequence[str]) -> Iterator[Text]:
    yield line((f"{heading}:", "bold"))
    yield from (line(f"  {name}") for name in names[:_MOST_NAMES])
    if len(names) > _MOST_NAMES:
        yield line(f"  and {len(names) - _MOST_NAMES:,} more, which --json lists")


def _summary(result: Result) -> Text:
    passes = list(result.passes.values())
    others = [mutant for pass_ in passes for mutant in pass_.mutants]
    sentences = [
        f"{count(len(passes), 'pass')} against {count(len(result.tests), 'test')}: {tally(passes) or 'none ran'}."
    ]
    if others:
        sentences.append(f"{count(len(others), 'other mutant')}: {tally(others)}.")
    return line((" ".join(sentences), "bold"))


def print_catalog(catalog: Catalog, root: Path, with_mutants: bool) -> None:
    rows = []
    for mutant in catalog.mutants:
        if mutant.kind is Kind.OFF or with_mutants:
            pass_ = catalog.pass_named[mutant.pass_name]
            note = pass_.obstacle or "  ".join(mutant.diff) or (pass_.text if mutant.kind is Kind.OFF else None)
            rows.append((printable(mutant.name), printable(mutant.where(root)), note or ""))
    # Laying out a table of thousands of rows takes longer than finding them.
    widths = [max((cell_len(row[column]) for row in rows), default=0) for column in (0, 1)]
    out = console()
    for name, where, note in rows:
        where = set_cell_size(where, widths[1]) if note else where
        out.print(line(set_cell_size(name, widths[0]), "  ", (where, "dim"), f"  {note}" if note else ""))


def print_diff(lines: Iterable[str]) -> None:
    """Piped, it is a patch, so its tabs stay."""
    out, styles = console(), {"+": "green", "-": "red", "@": "dim"}
    for text in lines:
        if sys.stdout.isatty():
            out.print(line((text.expandtabs(), styles.get(text[:1], ""))))
        else:
            print("\t".join(map(printable, text.split("\t"))), flush=True)


def print_gate(gate: GateResult, lock_name: str) -> None:
    out = console()
    lines = [*map(line, gate.changes), *_status_lines(gate, lock_name), *_remarks(gate.result)]
    for text in lines:
        out.print(text)
    if lines:
        out.print()
    out.print(line((checklist_of_gate(gate, lock_name).headline, EXIT_STYLES[gate.exit_code])))
    if GateStatus.UNCAUGHT in gate.statuses.values():
        out.print(line("To accept a gap for now: passcov gate --update --accept REASON"))


def _status_lines(gate: GateResult, lock_name: str) -> Iterator[Text]:
    judged = {mutant.name: mutant for mutant in gate.result.all_mutants()}
    unfinished = []
    for name, status in sorted(gate.statuses.items(), key=lambda item: -item[1].value):
        if status is GateStatus.UNKNOWN and judged[name].reason_code == Doubt.OUT_OF_TIME:
            unfinished.append(judged[name])
        elif status in (GateStatus.UNCAUGHT, GateStatus.UNKNOWN):
            yield from gap_lines(judged[name], gate.result)
            if name in gate.lock.caught and status is GateStatus.UNCAUGHT:
                yield line(f"    It used to be caught by {gate.lock.caught[name].tests[-1]}.")
        elif sentence := against_lock(gate, name, lock_name):
            yield line((name, "bold"), f" {sentence}")
    yield from _unfinished(unfinished)
