"""Puts each pass's source into a result, and which of its statements the tests ran, as coverage.py counts them."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from importlib import import_module
from itertools import product
from pathlib import Path

from ..discovery.source import Source, source_of
from ..model.catalog import Catalog, Pass, Span
from ..model.config import Config, relative
from ..model.enums import Verdict
from ..model.knowledge import Knowledge
from ..model.result import Excerpt, Lines, PassResult, Result
from ..model.suite import Suite

_LINES_AROUND = 3


def with_code(result: Result, known: Knowledge) -> Result:
    """The result with the source of each pass whose calls were watched, and the lines of it that ran."""
    return replace(result, passes={name: _pass_with_code(judged, known) for name, judged in result.passes.items()})


def _pass_with_code(judged: PassResult, known: Knowledge) -> PassResult:
    """A pass's result with its line coverage, its source, and the pipeline's lines where it could go unnoticed.

    A pass whose calls could not be seen is left as it is.
    """
    if judged.called_in is None:
        return judged
    catalog, config = known.suite.catalog, known.suite.config
    pass_ = catalog.pass_named[judged.name]
    return replace(
        judged,
        lines=_coverage_of(pass_, known.baseline.lines, config),
        code=_excerpts(pass_.own_code, config),
        pipeline_code=_excerpts(_spans_around(_uncaught_places_in_pipelines(judged, catalog)), config),
    )


def count_statements(suite: Suite) -> Iterator[None]:
    """Finds the statements of the passes' files ahead of time, while a core is idle, so that `with_code` is quick.

    It yields after each file. Before the passes are known, it goes by the modules that the configuration names.
    """
    # The catalog is asked now, since it keeps the answer, and may be pickled while another thread does the rest.
    return _count_in(sorted(suite.catalog.files) or _likely_files(suite.config))


def _count_in(files: Iterable[str]) -> Iterator[None]:
    for file in files:
        with suppress(Exception):  # a file that was only likely need not even be valid
            if source := source_of(file):
                _statements(source)
        yield
    import_module("..report.terminal", __package__)  # which would otherwise delay the answer
    yield


def _likely_files(config: Config) -> Iterator[str]:
    """The files of the modules that `find` names, where they lie in the project's root or in its `src`."""
    modules = dict.fromkeys(pattern.partition(":")[0] for spec in config.passes for pattern in spec.find)
    for module, folder in product(modules, (config.root, config.root / "src")):
        package, star, _ = module.partition("*")
        path = folder.joinpath(*package.split("."))
        files = path.rglob("*.py") if star and package.endswith(".") else [Path(f"{path}.py")]
        yield from map(str, files)


@lru_cache(maxsize=1024)
def _statements(source: Source) -> frozenset[int]:
    """The lines of the statements inside the file's functions, without those that `# pragma: no cover` excludes."""
    import coverage

    # With neither a configuration nor a data file, so the user's are not read, and not written.
    analyser = coverage.Coverage(data_file=None, config_file=False)
    _, statements, *_ = analyser.analysis2(source.file)
    return frozenset(statements) & _lines_in_functions(source)


def _lines_in_functions(source: Source) -> set[int]:
    """The lines of the bodies of the file's functions. All others run at import, which says nothing of the tests."""
    lines: set[int] = set()
    for node in source.qualified_names:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            lines.update(range(node.body[0].lineno, (node.end_lineno or 0) + 1))
    return lines


def _coverage_of(pass_: Pass, lines_run: Collection[tuple[str, int]], config: Config) -> tuple[Lines, ...]:
    """For each file with statements of the pass's own: those that ran, and those that did not."""
    statements: dict[str, set[int]] = defaultdict(set)
    for span in pass_.own_code:
        if source := source_of(span.file):
            statements[span.file] |= _statements(source).intersection(range(span.first, span.last + 1))
    coverage = []
    for file, lines in statements.items():
        run = {line for line in lines if (file, line) in lines_run}
        if lines:
            coverage.append(Lines(relative(file, config.root), tuple(sorted(run)), tuple(sorted(lines - run))))
    return tuple(coverage)


def _uncaught_places_in_pipelines(judged: PassResult, catalog: Catalog) -> set[tuple[str, int]]:
    """The file and line of each mutant that takes the pass out of a pipeline, and is not caught."""
    places = set()
    for entry in judged.mutants:
        if entry.kind.is_in_pipeline and entry.verdict is not Verdict.CAUGHT:
            mutant = catalog.mutant_named[entry.name]
            places.add((mutant.file, mutant.line))
    return places


def _spans_around(places: Iterable[tuple[str, int]]) -> list[Span]:
    """A few lines around each file and line. Spans that touch or overlap are joined."""
    spans: list[Span] = []
    for file, line in sorted(places):
        first = max(1, line - _LINES_AROUND)
        if spans and spans[-1].file == file and spans[-1].last >= first - 1:
            first = spans.pop().first
        spans.append(Span(file, first, line + _LINES_AROUND))
    return spans


def _excerpts(spans: Iterable[Span], config: Config) -> tuple[Excerpt, ...]:
    """The text of each span whose source can be read."""
    excerpts = []
    for span in spans:
        if source := source_of(span.file):
            text = "\n".join(source.lines[span.first - 1 : span.last])
            excerpts.append(Excerpt(relative(span.file, config.root), span.first, text))
    return tuple(excerpts)
