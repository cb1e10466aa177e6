"""One self-contained web page, from the files in `page/`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from ..model.enums import Verdict
from ..model.result import Result
from ..support.text import count, printable
from .changes import VerdictChange
from .insights import MOST_UNGROUPED, doubts, groups_of, on_a_single_test, remarks, small_suite
from .messages import tally
from .page_data import PageData

_FOLDER = Path(__file__).with_name("page")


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
        verdicts=verdicts,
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


def _groups(names: list[str], result: Result) -> dict[str, list[str]]:
    """Sorts the page's list of passes under headings, by table of rules or by file. A short list has one, empty."""
    if len(result.passes) <= MOST_UNGROUPED:
        return {"": names}
    groups = groups_of(result.passes[name] for name in names if name in result.passes)
    return {heading: [pass_.name for pass_ in passes] for heading, passes in groups.items()}
