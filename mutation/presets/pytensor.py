"""PyTensor: decorated rewrites, and whatever else its databases hold."""

import sys
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from .preset import Preset, Style, is_a, is_in_project, project_variables

_REGISTERS = r"\b(node_rewriter|graph_rewriter|PatternNodeRewriter|GraphRewriter|NodeRewriter)\b"
# These only run other rewrites.
_COMBINERS = ("SequentialGraphRewriter", "SequentialNodeRewriter", "NodeProcessingGraphRewriter")
_HOLDERS = ("data", "rewrites", "node_rewriter", "global_rewriters", "final_rewriters", "cleanup_rewriters", "db")

_RULE = {"fires": "matched", "noop": "none"}

PRESET = Preset(
    framework="pytensor",
    styles=(
        Style(mentions=_REGISTERS, keys={**_RULE, "decorated_by": "node_rewriter"}),
        Style(mentions=_REGISTERS, method="transform", registry=f"{__name__}:node_rewrites()", keys=_RULE),
        Style(
            mentions=_REGISTERS,
            method="apply",
            registry=f"{__name__}:graph_rewrites()",
            keys={"fingerprint": f"{__name__}:fingerprint", "after": "ir"},
        ),
    ),
    pipelines=("FunctionMaker.prepare_fgraph", "rewrite_graph"),
)


def node_rewrites() -> dict[str, Any]:
    return {name: _code_of(rewrite) for name, rewrite in _own_rewrites() if is_a(rewrite, "NodeRewriter")}


def graph_rewrites() -> dict[str, Any]:
    return {name: _code_of(rewrite) for name, rewrite in _own_rewrites() if is_a(rewrite, "GraphRewriter")}


def fingerprint(graph: Any) -> object:
    """Rewrites replace nodes and never edit one, and some only attach a feature."""
    edges = frozenset((node, *node.inputs) for node in graph.apply_nodes)
    return edges, tuple(graph.outputs), len(graph._features)


def _code_of(rewrite: Any) -> Any:
    return getattr(rewrite, "fn", None) or getattr(rewrite, "_apply", None) or rewrite


def _own_rewrites() -> Iterator[tuple[str, Any]]:
    variables = list(project_variables())
    held = {id(value) for value in variables}
    optdb = import_module("pytensor.compile").optdb
    databases = [optdb, *(value for value in variables if is_a(value, "RewriteDatabase"))]
    own_databases = [database for database in databases if not _is_frameworks(database)]
    seen: set[int] = set()
    names: set[str] = set()
    for database, name, rewrite in ((one, *leaf) for one in databases for leaf in _leaves("", one, seen)):
        code = _code_of(rewrite)
        is_held = id(rewrite) in held or database in own_databases
        file = code.__code__.co_filename if hasattr(code, "__code__") else sys.modules[type(code).__module__].__file__
        if is_in_project(file) or (is_held and code is rewrite and not _is_frameworks(rewrite)):
            while name in names:
                name += "_"
            names.add(name)
            yield name, rewrite


def _is_frameworks(rewrite: Any) -> bool:
    own = (module for name, module in list(sys.modules.items()) if name.startswith("pytensor."))
    return any(value is rewrite for module in own for value in vars(module).values())


def _leaves(name: str, rewrite: Any, seen: set[int]) -> Iterator[tuple[str, Any]]:
    if id(rewrite) in seen:
        return
    seen.add(id(rewrite))
    if not (is_a(rewrite, "RewriteDatabase") or any(is_a(rewrite, kind) for kind in _COMBINERS)):
        yield name, rewrite
        return
    parts = [(key, part) for key in sorted(getattr(rewrite, "_names", ())) for part in rewrite.__db__[key]]
    for inner in (getattr(rewrite, holder, None) for holder in _HOLDERS):
        listed = inner if isinstance(inner, list | tuple) else [inner] if inner is not None else []
        parts += [(getattr(part, "name", None) or name, part) for part in listed if hasattr(part, "__dict__")]
    for key, part in parts:
        yield from _leaves(key, part, seen)
