"""One self-contained web page, from the files in `page/`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from ..model.enums import Verdict
from ..model.result import PassResult, Result
from ..support.text import count, printable
from .changes import VerdictChange
from .insights import MOST_UNGROUPED, doubts, groups_of, has_gap, on_a_single_test, remarks, small_suite
from .messages import as_required_steps, noun_for, tally
from .page_data import PageData

_FOLDER = Path(__file__).with_name("page")
_MOST_UNFILTERED = 12  # passes in a list that has no search


@dataclass(frozen=True)
class Group:
    """A part of the page's list of passes: those of one table or file, with a count of their gaps."""

    heading: str  # empty for the pipeline as it is
    names: Sequence[str]
    summary: str = ""


def web_page(result: Result, changes: Sequence[VerdictChange] | None = None) -> str:
    """The HTML of a result, with its data, styles and scripts inside. `changes` is None where there is no base."""
    data = PageData(result, changes or ())
    passes = result.passes.values()
    pipeline = list(dict.fromkeys([*result.order, *result.passes]))
    verdicts = Counter(pass_.verdict for pass_ in passes)
    others = [mutant for pass_ in passes for mutant in pass_.mutants]
    survivors = {pass_.name: sum(mutant.verdict.is_gap for mutant in pass_.mutants) for pass_ in passes}
    patched = sum(mutant.patch is not None for mutant in result.all_mutants())
    notices = [*doubts(result), *remarks(result)]
    suite = small_suite(result)
    return _template().render(
        result=result,
        data=data.as_json(),
        test_count=len(data.tests),
        pipeline=pipeline,
        groups=_groups(pipeline, result),
        has_filters=len(passes) > _MOST_UNFILTERED or any(pass_.is_rule for pass_ in passes),
        noun=noun_for(passes),
        verdicts=verdicts,
        required_steps=as_required_steps(passes),
        best_first=list(reversed(Verdict)),
        others=others,
        remarks=notices,
        changes=changes,
        patched=patched,
        survivors=survivors,
        single=on_a_single_test(result),
        suite=suite,
        suite_seconds=sum(result.tests.get(test, 0.0) for test in suite),
        all_seconds=sum(result.tests.values()),
    )


def _template() -> Template:
    """Loads `page.html`, with the filters that it uses."""
    templates = Environment(
        loader=FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters.update(printable=printable, counted=count, tally=tally)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates.get_template("page.html")


def _groups(names: list[str], result: Result) -> list[Group]:
    """Sorts the page's list of passes under headings, by table of rules, file or folder.

    In a short list only the tables of rules get a heading, and the rest stays in the pipeline's order.
    """
    grouped = [result.passes[name] for name in names if name in result.passes]
    groups = []
    if len(grouped) <= MOST_UNGROUPED:
        grouped = [pass_ for pass_ in grouped if pass_.is_rule and pass_.table]
        in_tables = {pass_.name for pass_ in grouped}
        groups.append(Group("", [name for name in names if name not in in_tables]))
    for heading, passes in groups_of(grouped).items():
        groups.append(Group(heading, [pass_.name for pass_ in passes], _gap_summary(passes)))
    return [group for group in groups if group.names]


def _gap_summary(passes: Sequence[PassResult]) -> str:
    """Such as "107 of 128 with gaps, 2 unknown"."""
    summary = f"{sum(map(has_gap, passes)):,} of {len(passes):,} with gaps"
    unknown = sum(pass_.verdict is Verdict.UNKNOWN for pass_ in passes)
    return f"{summary}, {unknown:,} unknown" if unknown else summary
