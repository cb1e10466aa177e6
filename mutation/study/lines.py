"""How much of each pass's own code the tests ran, as coverage.py counts it."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache
from pathlib import Path

from ..catalog import Pass
from ..files import relative
from ..find.source import Source, source_of
from ..result import Excerpt, Lines


def statements_of(files: Iterable[str]) -> dict[str, frozenset[int]]:
    """The statements inside each file's functions, without those that `# pragma: no cover` excludes."""
    return {source.file: _statements(source) for source in filter(None, map(source_of, files))}


@lru_cache(maxsize=1024)
def _statements(source: Source) -> frozenset[int]:
    import coverage

    # With neither a configuration nor a data file, so the user's are not read, and not written.
    analyser = coverage.Coverage(data_file=None, config_file=False)
    return frozenset(analyser.analysis2(source.file)[1]) & _lines_in_functions(source)


def _lines_in_functions(source: Source) -> frozenset[int]:
    """What runs at import says nothing about the tests."""
    functions = (node for node in source.qualified_names if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
    return frozenset(line for f in functions for line in range(f.body[0].lineno, (f.end_lineno or 0) + 1))


def lines_of(
    found: Pass, statements: dict[str, frozenset[int]], run: Collection[tuple[str, int]], root: Path
) -> tuple[Lines, ...]:
    own: dict[str, set[int]] = defaultdict(set)
    for span in found.own_code:
        own[span.file] |= statements.get(span.file, frozenset()).intersection(range(span.first, span.last + 1))
    return tuple(
        Lines(
            relative(file, root),
            run=tuple(line for line in sorted(lines) if (file, line) in run),
            missing=tuple(line for line in sorted(lines) if (file, line) not in run),
        )
        for file, lines in own.items()
        if lines
    )


def excerpts_of(found: Pass, root: Path) -> tuple[Excerpt, ...]:
    return tuple(
        Excerpt(relative(span.file, root), span.first, "\n".join(source.lines[span.first - 1 : span.last]))
        for span in found.own_code
        if (source := source_of(span.file))
    )
