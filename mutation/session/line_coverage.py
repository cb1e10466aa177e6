"""How much of each pass's own code the tests ran, as coverage.py counts it."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import lru_cache

from ..decide.knowledge import Knowledge
from ..discovery.source import Source, source_of
from ..model.catalog import Catalog, Pass, Span
from ..model.config import Config, relative
from ..model.enums import Kind, Verdict
from ..model.result import Excerpt, Lines, PassResult, Result

_LINES_AROUND = 3


def with_code(result: Result, known: Knowledge) -> Result:
    """With the source of each pass whose calls were watched, and its lines that ran."""

    def described(judged: PassResult) -> PassResult:
        pass_, config = known.suite.catalog.pass_named[judged.name], known.suite.config
        if judged.called_in is None:
            return judged
        judged = replace(judged, pipeline_code=_around_wiring(judged, known.suite.catalog, config))
        return replace(
            judged, lines=_lines_of(pass_, known.baseline.lines, config), code=_excerpts(pass_.own_code, config)
        )

    return replace(result, passes={name: described(judged) for name, judged in result.passes.items()})


def count_statements(catalog: Catalog) -> None:
    """Ahead of time, while a core is idle."""
    for source in filter(None, map(source_of, catalog.files)):
        _statements(source)


@lru_cache(maxsize=1024)
def _statements(source: Source) -> frozenset[int]:
    """Those inside its functions, without those that `# pragma: no cover` excludes."""
    import coverage

    # With neither a configuration nor a data file, so the user's are not read, and not written.
    analyser = coverage.Coverage(data_file=None, config_file=False)
    return frozenset(analyser.analysis2(source.file)[1]) & _lines_in_functions(source)


def _lines_in_functions(source: Source) -> frozenset[int]:
    """What runs at import says nothing about the tests."""
    functions = (node for node in source.qualified_names if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
    return frozenset(line for f in functions for line in range(f.body[0].lineno, (f.end_lineno or 0) + 1))


def _lines_of(pass_: Pass, run: Collection[tuple[str, int]], config: Config) -> tuple[Lines, ...]:
    own: dict[str, set[int]] = defaultdict(set)
    for span in pass_.own_code:
        if source := source_of(span.file):
            own[span.file] |= _statements(source).intersection(range(span.first, span.last + 1))
    return tuple(
        Lines(
            relative(file, config.root),
            run=tuple(line for line in sorted(lines) if (file, line) in run),
            missing=tuple(line for line in sorted(lines) if (file, line) not in run),
        )
        for file, lines in own.items()
        if lines
    )


def _around_wiring(judged: PassResult, catalog: Catalog, config: Config) -> tuple[Excerpt, ...]:
    survivors = (m for m in judged.mutants if m.kind in (Kind.UNWIRED, Kind.SLOT) and m.verdict is not Verdict.CAUGHT)
    spans: list[Span] = []
    for file, line in sorted({(m.file, m.line) for m in (catalog.mutant_named[m.name] for m in survivors)}):
        joins = bool(spans) and spans[-1].file == file and spans[-1].last >= line - _LINES_AROUND - 1
        spans.append(Span(file, spans.pop().first if joins else max(1, line - _LINES_AROUND), line + _LINES_AROUND))
    return _excerpts(spans, config)


def _excerpts(spans: Iterable[Span], config: Config) -> tuple[Excerpt, ...]:
    return tuple(
        Excerpt(relative(span.file, config.root), span.first, "\n".join(source.lines[span.first - 1 : span.last]))
        for span in spans
        if (source := source_of(span.file))
    )
