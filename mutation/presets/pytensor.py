"""PyTensor: decorated rewrites, and whatever else its databases hold."""

import sys
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from .preset import Preset, Style, is_a, is_in_project, project_variables

_DEFINES_REWRITES = r"\b(node_rewriter|graph_rewriter|PatternNodeRewriter|GraphRewriter|NodeRewriter)\b"
# These only run other rewrites.
_COMBINERS = ("RewriteDatabase", "SequentialGraphRewriter", "SequentialNodeRewriter", "NodeProcessingGraphRewriter")
_ATTRIBUTES_WITH_PARTS = (
    "data",
    "rewrites",
    "node_rewriter",
    "global_rewriters",
    "final_rewriters",
    "cleanup_rewriters",
    "db",
)

# The keys of a rule: it fires when it matches, and returns None when it does not.
_RULE = {"fires": "matched", "noop": "none"}

PRESET = Preset(
    framework="pytensor",
    styles=(
        Style(mentions=_DEFINES_REWRITES, keys={**_RULE, "decorated_by": "node_rewriter"}),
        Style(mentions=_DEFINES_REWRITES, method="transform", registry=f"{__name__}:node_rewrites()", keys=_RULE),
        Style(
            mentions=_DEFINES_REWRITES,
            method="apply",
            registry=f"{__name__}:graph_rewrites()",
            keys={"fingerprint": f"{__name__}:fingerprint", "after": "ir"},
        ),
    ),
    pipelines=("FunctionMaker.prepare_fgraph", "rewrite_graph"),
)


def node_rewrites() -> dict[str, Any]:
    """The project's rewrites of single nodes, by their names in the databases."""
    return {name: _code_of(rewrite) for name, rewrite in _own_rewrites().items() if is_a(rewrite, "NodeRewriter")}


def graph_rewrites() -> dict[str, Any]:
    """The project's rewrites of whole graphs, by their names in the databases."""
    return {name: _code_of(rewrite) for name, rewrite in _own_rewrites().items() if is_a(rewrite, "GraphRewriter")}


def fingerprint(graph: Any) -> object:
    """A value to compare before and after a graph rewrite, to see whether it fired.

    The graph's edges, its outputs and the number of its features are enough: rewrites replace nodes and never edit one,
    and some only attach a feature.
    """
    edges = frozenset((node, *node.inputs) for node in graph.apply_nodes)
    return edges, tuple(graph.outputs), len(graph._features)


def _code_of(rewrite: Any) -> Any:
    """The function that a rewrite was made from, or else the rewrite itself."""
    return getattr(rewrite, "fn", None) or getattr(rewrite, "_apply", None) or rewrite


def _own_rewrites() -> dict[str, Any]:
    """The project's own rewrites, by name, from PyTensor's rewrite database and from any that the project defines.

    A rewrite is the project's if its code is. An instance of a class of PyTensor's is if one of the project's variables
    or databases holds it. A name that is taken gets underscores added.
    """
    variables = list(project_variables())
    ids_in_variables = {id(value) for value in variables}
    databases = [import_module("pytensor.compile").optdb]
    databases += [value for value in variables if is_a(value, "RewriteDatabase")]
    seen: set[int] = set()
    own: dict[str, Any] = {}
    for database in databases:
        is_own_database = not _is_frameworks(database)
        for name, rewrite in _single_rewrites("", database, seen):
            is_held = is_own_database or id(rewrite) in ids_in_variables
            if _has_own_code(rewrite) or (is_held and _is_own_object(rewrite)):
                while name in own:
                    name += "_"
                own[name] = rewrite
    return own


def _has_own_code(rewrite: Any) -> bool:
    """Whether the rewrite's function, or else its class, is defined in the project."""
    code = _code_of(rewrite)
    if hasattr(code, "__code__"):
        return is_in_project(code.__code__.co_filename)
    return is_in_project(sys.modules[type(code).__module__].__file__)


def _is_own_object(rewrite: Any) -> bool:
    """Whether the project may have made this rewrite itself, as an instance of a class such as `PatternNodeRewriter`.

    It must wrap no function, and must not just have been imported from PyTensor.
    """
    return _code_of(rewrite) is rewrite and not _is_frameworks(rewrite)


def _is_frameworks(thing: Any) -> bool:
    """Whether a variable of PyTensor's own holds this very rewrite or database."""
    modules = (module for name, module in list(sys.modules.items()) if name.startswith("pytensor."))
    return any(value is thing for module in modules for value in vars(module).values())


def _single_rewrites(name: str, rewrite: Any, seen: set[int]) -> Iterator[tuple[str, Any]]:
    """The rewrites that do the work, each with its name, at any depth of a database or a rewrite that runs others.

    `seen` has the ids of all that were visited, so that a rewrite in several databases comes once.
    """
    if id(rewrite) in seen:
        return
    seen.add(id(rewrite))
    if not any(is_a(rewrite, kind) for kind in _COMBINERS):
        yield name, rewrite
        return
    for part_name, part in _parts_of(name, rewrite):
        yield from _single_rewrites(part_name, part, seen)


def _parts_of(name: str, combiner: Any) -> Iterator[tuple[str, Any]]:
    """What a database, or a rewrite that only runs others, holds directly, each part with its name.

    A part that has no name gets `name`, which is the combiner's own.
    """
    for key in sorted(getattr(combiner, "_names", ())):
        for part in combiner.__db__[key]:
            yield key, part
    for attribute in _ATTRIBUTES_WITH_PARTS:
        held = getattr(combiner, attribute, None)
        parts = held if isinstance(held, list | tuple) else [held]
        for part in parts:
            if hasattr(part, "__dict__"):
                yield getattr(part, "name", None) or name, part
