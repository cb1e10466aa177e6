"""Results, catalogs and the gate, for a person at a terminal or in a CI log."""

import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..model.catalog import Catalog, Mutant
from ..model.enums import Kind, Verdict, pass_of
from ..model.gate import GateResult, GateStatus
from ..model.reason import Doubt
from ..model.result import MutantResult, PassResult, Result
from ..support.errors import Exit
from ..support.text import count, printable, some_of
from .checks import checklist_of_gate
from .inside import InsideMutant, inside_mutants, shares_caught
from .inside_text import paragraphs
from .insights import MOST_UNGROUPED, groups_of, misconfiguration, remarks
from .messages import advice, against_lock, common_advice, gaps_worth_a_line, noun_for, rule_text, tally, verdict_of
from .setbacks import setback_against_lock

STYLES = {
    Verdict.NEVER_CALLED: "bold red",
    Verdict.NEVER_FIRED: "bold red",
    Verdict.MISSED: "bold yellow",
    Verdict.UNKNOWN: "bold magenta",
    Verdict.CAUGHT: "green",
}
EXIT_STYLES = {Exit.DONE: "bold green", Exit.NOT_CAUGHT: "bold red", Exit.NO_ANSWER: "bold magenta"}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}
_MOST_NAMES = 10
_MOST_GAPS_ADVISED_SINGLY = 12
_MOST_LISTED_PER_CAUSE = 40
_LOG_WIDTH = 10_000


def console() -> Console:
    """A console for standard output, which takes no text for markup."""
    # A log has no width, and a name that is cut or wrapped cannot be searched for.
    width = None if sys.stdout.isatty() else _LOG_WIDTH
    return Console(markup=False, emoji=False, highlight=False, soft_wrap=True, width=width)


def line(*parts: str | tuple[str, str]) -> Text:
    """Joins texts, and pairs of a text and its style, into one line. A verdict has its own colour.

    Nothing in them can act as markup or a control.
    """
    joined = Text()
    for part in parts:
        if isinstance(part, Verdict):
            part = part, STYLES[part]
        text, style = (part, None) if isinstance(part, str) else part
        joined.append(printable(text), style)
    return joined


def table(*headings: str, numbers: Sequence[str] = ()) -> Table:
    """An empty table without borders. The columns that are named in `numbers` are aligned to the right."""
    grid = Table(box=None, header_style="dim", pad_edge=False)
    for heading in headings:
        grid.add_column(heading, justify="right" if heading in numbers else "left", overflow="fold")
    return grid


def print_table(out: Console, grid: Table) -> None:
    """Prints a table without the spaces with which rich would pad the end of each row."""
    for segments in out.render_lines(grid, pad=False):
        row = Text()
        for segment in segments:
            row.append(segment.text, segment.style)
        row.rstrip()
        out.print(row)


def print_result(result: Result, unconfirmed: Collection[str] = (), is_interrupted: bool = False) -> None:
    """Prints what `passcov run` shows: the passes and their gaps, the gaps inside them, remarks, and a summary.

    Of a run that was stopped, `unconfirmed` are the unfinished mutants with which a test has failed. `is_interrupted`
    says that a signal stopped it, and not its budget.
    """
    out = console()
    if alarm := misconfiguration(result):
        out.print(line((alarm, "bold red")))
        out.print()
    has_baseline = bool(result.tests)  # without it, nothing is known of an unfinished pass
    rows = [pass_ for pass_ in result.passes.values() if has_baseline or not _is_out_of_time(pass_)]
    is_grouped = len(rows) > MOST_UNGROUPED
    if rows:
        print_table(out, _table_of_groups(rows) if is_grouped else _table_of_passes(rows, result.cut_short))
    _print_paragraph(out, _by_cause([gap for gap in gaps_worth_a_line(result) if not _is_out_of_time(gap)], result))
    _print_insides(out, result)
    unfinished = list(_undecided(result))
    heading = _unfinished([mutant.name for mutant in unfinished], is_interrupted)
    _print_paragraph(out, [*heading, *_known_so_far(unfinished, unconfirmed, with_counts=is_grouped)])
    _print_paragraph(out, _remarks(result))
    _print_paragraph(out, [_summary(result)])


def _print_paragraph(out: Console, lines: Iterable[Text]) -> None:
    """Prints the lines after an empty one, or nothing if there are none."""
    for number, text in enumerate(lines):
        if number == 0:
            out.print()
        out.print(text)


def _print_insides(out: Console, result: Result) -> None:
    """Prints how many of the mutants inside each pass are caught, and then those that are not."""
    inside = inside_mutants(result).values()
    if not inside:
        return
    _print_paragraph(out, [line((f"Caught inside the {noun_for(result.passes.values()).many}:", "bold"))])
    print_table(out, _table_of_insides(result))
    gaps = [gap for gap in inside if gap.mutant.verdict is not Verdict.CAUGHT and not gap.repeats_its_pass]
    for rows in paragraphs([gap for gap in gaps if not _is_out_of_time(gap.mutant)], result):
        _print_paragraph(out, (line(*row) for row in rows))


def _table_of_insides(result: Result) -> Table:
    """A row such as "41 of 45 branches" for each pass with mutants inside, the one with the most gaps first.

    Where the passes are many, a row is for a table of rules or a file.
    """
    passes = [pass_ for pass_ in result.passes.values() if shares_caught([pass_])]
    rows = {pass_.name: [pass_] for pass_ in passes} if len(passes) <= MOST_UNGROUPED else groups_of(passes)
    kinds = list(shares_caught(passes))
    grid = table("pass", *kinds, "note", numbers=kinds)
    grid.show_header = False
    for name, members in sorted(rows.items(), key=lambda row: -_uncaught_inside(row[1])):
        shares = shares_caught(members)
        cells = [line((shares[kind], _style_of_worst(members, kind))) if kind in shares else "" for kind in kinds]
        verdict = members[0].verdict
        note = line("the pass is ", verdict) if len(members) == 1 and verdict is not Verdict.CAUGHT else ""
        grid.add_row(line(f"  {name}"), *cells, note)
    return grid


def _uncaught_inside(passes: Iterable[PassResult]) -> int:
    inside = [mutant for pass_ in passes for mutant in pass_.mutants if mutant.kind.is_inside_pass]
    return sum(mutant.verdict is not Verdict.CAUGHT for mutant in inside)


def _style_of_worst(passes: Iterable[PassResult], kind: Kind) -> str:
    """The colour of the worst verdict among these passes' mutants of one kind."""
    verdicts = [mutant.verdict for pass_ in passes for mutant in pass_.mutants if mutant.kind is kind]
    return STYLES[min(verdicts, key=lambda verdict: verdict.rank)]


def _is_out_of_time(mutant: MutantResult) -> bool:
    """Whether it is `unknown` only because the run was stopped. Such mutants share one paragraph, and get no advice."""
    return mutant.reason_code == Doubt.OUT_OF_TIME


def _table_of_passes(passes: Sequence[PassResult], is_cut_short: bool) -> Table:
    """A row for each pass, the worst first, with a column for each kind of mutant that ran in the pipelines."""
    present = {mutant.kind for pass_ in passes for mutant in pass_.mutants}
    kinds = [kind for kind in Kind if kind in present and not kind.is_inside_pass]
    numbers = "lines", "called", "fired", "caught by"
    noun = "rule" if all(pass_.is_rule for pass_ in passes) else "pass"
    grid = table(noun, "verdict", *numbers, *kinds, numbers=numbers)
    grid.columns[1].no_wrap = True
    for pass_ in sorted(passes, key=_badness):
        others = [_kind_cell(pass_, kind) for kind in kinds]
        grid.add_row(line(pass_.name), line(_styled_verdict(pass_)), *_number_cells(pass_, is_cut_short), *others)
    return grid


def _number_cells(pass_: PassResult, is_cut_short: bool) -> list[str]:
    """The share of a pass's lines that ran, and how many tests call it, fire it and catch it.

    `?` stands for what is not known, and `+` says that the search did not look for all catchers.
    """
    lines = "" if pass_.line_percent is None else f"{pass_.line_percent}%"
    called, fired = ("?" if tests is None else f"{len(tests):,}" for tests in (pass_.called_in, pass_.fired_in))
    may_have_more = is_cut_short or pass_.cut_short
    or_more = "+" if may_have_more and pass_.caught_by else ""
    caught_by = "?" if _is_out_of_time(pass_) else f"{len(pass_.caught_by):,}{or_more}"
    return [lines, called, fired, caught_by]


def _table_of_groups(passes: Sequence[PassResult]) -> Table:
    """For a project with too many passes to list: the count of each verdict, by table of rules, file or folder."""
    verdicts = list(reversed(Verdict))
    has_lowerings = any(pass_.is_required_step for pass_ in passes)
    numbers = noun_for(passes).many, *verdicts, *["required steps"] * has_lowerings
    grid = table("where", *numbers, numbers=numbers)
    for name, members in groups_of(passes).items():
        counts = Counter(pass_.verdict for pass_ in members)
        cells = (line((f"{counts[verdict]:,}", STYLES[verdict])) if counts[verdict] else "" for verdict in verdicts)
        required = sum(pass_.is_required_step for pass_ in members)
        grid.add_row(line(name), f"{len(members):,}", *cells, *[f"{required:,}"] * bool(required))
    return grid


def _styled_verdict(mutant: MutantResult) -> tuple[str, str]:
    """A mutant's verdict with its colour, as a part for `line`."""
    return verdict_of(mutant), "yellow" if mutant.is_weakly_caught else STYLES[mutant.verdict]


def _badness(pass_: PassResult) -> tuple[int, bool, int]:
    """The key that sorts passes worst first: by their own verdict, and then by the worst of all their mutants.

    Required steps come last, apart from the optimizations.
    """
    worst = min(mutant.verdict.rank for mutant in (pass_, *pass_.mutants))
    return pass_.verdict.rank, pass_.is_required_step, worst


def _kind_cell(pass_: PassResult, kind: Kind) -> Text:
    """The table's cell for a pass's mutants of one kind: "2/3" if two of three are caught, in the worst one's colour.

    For `unwired`, of which a pass has only one, it is the verdict.
    """
    verdicts = [mutant.verdict for mutant in pass_.mutants if mutant.kind is kind]
    if not verdicts:
        return Text()
    text = verdicts[0] if kind.removes_pass else f"{verdicts.count(Verdict.CAUGHT)}/{len(verdicts)}"
    return line((text, _style_of_worst([pass_], kind)))


def gap_lines(mutant: MutantResult, result: Result) -> Iterator[Text]:
    """A mutant's place, verdict and advice, followed by its rule's source or by the code that it changes."""
    verdict = _styled_verdict(mutant)
    yield line((f"{mutant.where}: ", "dim"), (mutant.name, "bold"), " is ", verdict, ": ", advice(mutant, result))
    if source := rule_text(mutant):
        yield line("    ", (source, "dim"))
    if mutant.kind.is_inside_pass and (pass_ := result.passes.get(pass_of(mutant.name))):
        yield from (line(f"    {text}") for text in InsideMutant(mutant, pass_).code)
    else:
        yield from (line(f"    {change}") for change in mutant.diff)


def _undecided(result: Result) -> Iterator[MutantResult]:
    """The passes that a stopped run has left without a verdict, and such mutants of the passes that have one."""
    for pass_ in result.passes.values():
        yield from [pass_] if _is_out_of_time(pass_) else filter(_is_out_of_time, pass_.mutants)


def _unfinished(names: Sequence[str], is_interrupted: bool = False) -> Iterator[Text]:
    """The line that names the mutants which a stopped run has left undecided, if there are any."""
    if names:
        verb = " are " if len(names) > 1 else " is "
        cause = ": the run was stopped." if is_interrupted else ": the budget ran out."
        yield line((some_of(names), "bold"), verb, Verdict.UNKNOWN, cause)


def _known_so_far(
    unfinished: Sequence[MutantResult], unconfirmed: Collection[str], with_counts: bool
) -> Iterator[Text]:
    """What the trials have shown of undecided mutants, and `with_counts` the baseline too, for passes without a row."""
    failing = [mutant.name for mutant in unfinished if mutant.name in unconfirmed]
    groups = {"With a failing test that is not confirmed yet": failing}
    if with_counts:
        passes = [mutant for mutant in unfinished if mutant.kind.stands_for_pass and mutant.name not in unconfirmed]
        groups["Fired in some test"] = [pass_.name for pass_ in passes if pass_.fired_in]
        groups["Called, and fired in no test"] = [one.name for one in passes if one.called_in and one.fired_in == ()]
        groups["Called in no test"] = [pass_.name for pass_ in passes if pass_.called_in == ()]
    for heading, names in groups.items():
        if names:
            yield line(f"  {heading}: {some_of(names)}")


def _by_cause(gaps: Sequence[MutantResult], result: Result) -> Iterator[Text]:
    """Advice on these uncaught mutants, with those that get the same advice kept together.

    Where the gaps are many, such a group has its advice once, with a brief list of its mutants below.
    """
    causes: dict[tuple[Verdict, str], list[MutantResult]] = defaultdict(list)
    for mutant in gaps:
        causes[mutant.verdict, common_advice(mutant, result)].append(mutant)
    for (verdict, text), mutants in causes.items():
        if len(gaps) > _MOST_GAPS_ADVISED_SINGLY and len(mutants) > 1:
            yield line((f"{len(mutants):,} are ", "bold"), (verdict, STYLES[verdict]), ": ", text)
            yield from _brief_lines(mutants)
        else:
            for mutant in mutants:
                yield from gap_lines(mutant, result)


def _brief_lines(mutants: Sequence[MutantResult]) -> Iterator[Text]:
    """A line for each of the first few mutants: its place, its name, and its rule's source."""
    for mutant in mutants[:_MOST_LISTED_PER_CAUSE]:
        source = rule_text(mutant)
        yield line((f"  {mutant.where}: ", "dim"), (mutant.name, "bold"), (f"  {source}" if source else "", "dim"))
    if len(mutants) > _MOST_LISTED_PER_CAUSE:
        yield line(
            f"  and {len(mutants) - _MOST_LISTED_PER_CAUSE:,} more, which --json and `passcov report --html` list"
        )


def _remarks(result: Result) -> Iterator[Text]:
    """The broken markers, and what else a reader needs to know of the run as a whole."""
    for marker in result.broken_markers:
        yield line((marker.test, "bold"), f" is marked catches({marker.mutant!r}), and does not: {marker.reason}")
    for remark in remarks(result):
        if remark.names:
            yield from _named(remark.text, remark.names)
        else:
            yield line(remark.text)


def _named(heading: str, names: Sequence[str]) -> Iterator[Text]:
    """A heading, and below it the first few of these names."""
    yield line((f"{heading}:", "bold"))
    yield from (line(f"  {name}") for name in names[:_MOST_NAMES])
    if len(names) > _MOST_NAMES:
        yield line(f"  and {len(names) - _MOST_NAMES:,} more, which --json lists")


def _summary(result: Result) -> Text:
    """The last line of a run, which counts the verdicts of the passes and of the other mutants."""
    passes = list(result.passes.values())
    others = [mutant for pass_ in passes for mutant in pass_.mutants]
    judged = noun_for(passes).counted(len(passes))
    sentences = [f"{judged} against {count(len(result.tests), 'test')}: {tally(passes) or 'none ran'}."]
    if others:
        sentences.append(f"{count(len(others), 'other mutant')}: {tally(others)}.")
    return line((" ".join(sentences), "bold"))


def print_catalog(catalog: Catalog, root: Path, with_mutants: bool) -> None:
    """Prints what `passcov list` shows: each pass, or each mutant, with its place and a note."""
    mutants = [mutant for mutant in catalog.mutants if with_mutants or mutant.kind.stands_for_pass]
    names = [printable(mutant.name) for mutant in mutants]
    places = [printable(mutant.where(root)) for mutant in mutants]
    # The columns are padded here, since laying out a table of thousands of rows takes longer than finding them.
    name_width = max(map(cell_len, names), default=0)
    place_width = max(map(cell_len, places), default=0)
    out = console()
    for mutant, name, place in zip(mutants, names, places, strict=True):
        start = f"{set_cell_size(name, name_width)}  "
        if note := _catalog_note(mutant, catalog):
            out.print(line(start, (set_cell_size(place, place_width), "dim"), f"  {note}"))
        else:
            out.print(line(start, (place, "dim")))


def _catalog_note(mutant: Mutant, catalog: Catalog) -> str | None:
    """What `passcov list` prints after a mutant's place, if anything.

    That is why its pass cannot be switched off, or else the line that it changes, or else the source of its rule.
    """
    pass_ = catalog.pass_named[mutant.pass_name]
    if pass_.obstacle:
        return pass_.obstacle
    if mutant.diff:
        return "  ".join(mutant.diff)
    return rule_text(pass_) if mutant.kind.stands_for_pass else None


def print_diff(lines: Iterable[str]) -> None:
    """Prints the lines of a diff: in colour on a terminal, and otherwise with their tabs, so that it still applies."""
    out = console()
    for text in lines:
        if sys.stdout.isatty():
            out.print(line((text.expandtabs(), _DIFF_STYLES.get(text[:1], ""))))
        else:
            print("\t".join(map(printable, text.split("\t"))), flush=True)


def print_gate(gate: GateResult, lock_name: str) -> None:
    """Prints what `passcov gate` shows: what it changed in the lock, what differs from that, and whether it holds."""
    out = console()
    lines = [line(change) for change in gate.changes]
    lines += _status_lines(gate, lock_name)
    lines += _remarks(gate.result)
    for text in lines:
        out.print(text)
    if lines:
        out.print()
    out.print(line((checklist_of_gate(gate, lock_name).headline, EXIT_STYLES[gate.exit_code])))
    if GateStatus.UNCAUGHT in gate.statuses.values():
        out.print(line("To accept a gap for now: passcov gate --update --accept REASON"))


def _status_lines(gate: GateResult, lock_name: str) -> Iterator[Text]:
    """What there is to say of each mutant that is not as the lock records it, the worst first."""
    judged = {mutant.name: mutant for mutant in gate.result.all_mutants()}
    unfinished = []
    for name, status in sorted(gate.statuses.items(), key=lambda item: -item[1].value):
        if status is GateStatus.UNKNOWN and _is_out_of_time(judged[name]):
            unfinished.append(name)
        elif setback := setback_against_lock(gate, judged.get(name), lock_name):
            yield line((f"{judged[name].where}: ", "dim"), (name, "bold"), f" {setback}")
        elif status in (GateStatus.UNCAUGHT, GateStatus.UNKNOWN):
            yield from gap_lines(judged[name], gate.result)
            if name in gate.lock.caught and status is GateStatus.UNCAUGHT:
                yield line(f"    It used to be caught by {gate.lock.caught[name].tests[-1]}.")
        elif sentence := against_lock(gate, name, lock_name):
            yield line((name, "bold"), f" {sentence}")
    yield from _unfinished(unfinished)
