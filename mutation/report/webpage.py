"""One self-contained web page, from the files in `page/`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..result import Result
from ..words import Verdict
from .changes import Change
from .insights import doubts, on_a_single_test, remarks, small_suite
from .page_data import PageData
from .wording import count, printable, tally

_FOLDER = Path(__file__).with_name("page")


def web_page(result: Result, changes: Sequence[Change] | None = None) -> str:
    data, suite = PageData(result), small_suite(result)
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
    return templates.get_template("page.html").render(
        result=result,
        data=data.as_json(),
        test_count=len(data.tests),
        pipeline=dict.fromkeys([*result.order, *result.passes]),
        verdicts=Counter(found.verdict for found in result.passes.values()),
        best_first=list(reversed(Verdict)),
        others=[mutant for found in result.passes.values() for mutant in found.mutants],
        remarks=[*doubts(result), *remarks(result)],
        changes=changes,
        single=on_a_single_test(result),
        suite=suite,
        suite_seconds=sum(result.tests.get(test, 0.0) for test in suite),
        all_seconds=sum(result.tests.values()),
    )
