"""What the text of a source file says about the definitions in it."""

import ast
import os
import tokenize
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from types import CodeType, FunctionType, ModuleType
from typing import Any

from ..model.catalog import Span
from ..model.site import Site
from .function_body import (
    ends_with_none,
    handed_back_in_list,
    lists_given,
    none_by_default,
    only_selects,
    passed_on,
    possible_returns,
    read_at_a_position,
    resets_of,
    written_to,
)
from .syntax import (
    Definition,
    Function,
    calls_its_ir_self,
    first_line_of,
    name_of,
    own_nodes,
    parameters_of,
    position_of,
)


class Source:
    """A parsed file."""

    def __init__(self, file: str) -> None:
        """Parses the file, and notes for each function and class its qualified name and the scope that it is in."""
        self.file = file
        with tokenize.open(file) as stream:
            self.text = stream.read()
        self.lines = self.text.split("\n")
        self.tree = ast.parse(self.text, file)
        self.qualified_names: dict[Definition, str] = {}
        self.parents: dict[Definition, ast.AST] = {}
        self._index(self.tree, "")

    def _index(self, scope: ast.AST, prefix: str) -> None:
        """Records the qualified name and the enclosing scope of each definition under `scope`."""
        for node in own_nodes(scope):
            if isinstance(node, Definition):
                name = self.qualified_names[node] = prefix + name_of(node)
                self.parents[node] = scope
                self._index(node, name + ("." if isinstance(node, ast.ClassDef) else ".<locals>."))

    @cached_property
    def above(self) -> dict[ast.AST, ast.AST]:
        """The parent of each node."""
        return {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        """The nodes around this one, innermost first."""
        while node in self.above:
            yield (node := self.above[node])

    @cached_property
    def with_unpacking(self) -> set[ast.AST]:
        """The nodes such as `[a, *rest]` and `{**other}`, whose elements do not line up with their live items."""
        starred = {above for node, above in self.above.items() if isinstance(node, ast.Starred)}
        return starred | {node for node in self.above if isinstance(node, ast.Dict) and None in node.keys}

    @cached_property
    def assigned(self) -> dict[str, ast.expr]:
        """The last value that the module's own statements give to each variable."""
        values: dict[str, ast.expr] = {}
        for statement in self.tree.body:
            if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
                targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
                values |= {target.id: statement.value for target in targets if isinstance(target, ast.Name)}
        return values

    @cached_property
    def stored_names(self) -> set[str]:
        """The names that are assigned anywhere in the file."""
        return {node.id for node in self.above if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}

    @cached_property
    def _by_name(self) -> dict[str, Definition]:
        return {name.replace(".<locals>", ""): node for node, name in self.qualified_names.items()}

    @cached_property
    def _by_first_line(self) -> dict[int, list[Function]]:
        functions: dict[int, list[Function]] = defaultdict(list)
        for node in self.qualified_names:
            if not isinstance(node, ast.ClassDef):
                functions[first_line_of(node)].append(node)
        return functions

    @cached_property
    def _at_top(self) -> dict[str, ast.AST]:
        """What each of the module's own names stands for: its definition, or else its last value."""
        return {**self.assigned, **{name_of(node): node for node, scope in self.parents.items() if scope is self.tree}}

    def named(self, dotted: str) -> Definition | None:
        """The last definition of that name, which is the one that stays. `<locals>` may be left out."""
        return self._by_name.get(dotted.replace(".<locals>", ""))

    def function_of(self, code: CodeType) -> Function | None:
        """The `def` or lambda that the code object was compiled from, or None if that is not clear."""
        on_line = self._by_first_line.get(code.co_firstlineno, ())
        candidates = [node for node in on_line if isinstance(node, ast.Lambda) == (code.co_name == "<lambda>")]
        if len(candidates) < 2:
            return candidates[0] if candidates else None
        # Lambdas on one line: the innermost whose body holds all of the code's instructions.
        starts = [(line, column) for line, _, column, end in code.co_positions() if line and column and end]
        if not starts:
            return None
        holding = [node for node in candidates if isinstance(node, ast.Lambda) and _covers(node.body, starts)]
        return holding[-1] if holding else None

    def site(self, function: Function) -> Site:
        """Describes a function of this file as plain data for the catalog: its place, parameters and results."""
        decorators = [] if isinstance(function, ast.Lambda) else function.decorator_list
        in_class = isinstance(self.parents[function], ast.ClassDef)
        is_static = any(ast.unparse(decorator) == "staticmethod" for decorator in decorators)
        takes_self = parameters_of(function)[:1] == ["self"] and not calls_its_ir_self(function)
        is_method = (in_class and not is_static) or takes_self
        nodes = list(own_nodes(function))
        exits = [node for node in nodes if isinstance(node, ast.Return | ast.Yield | ast.YieldFrom)]
        returns = [node for node in exits if isinstance(node, ast.Return)]
        is_lazy = isinstance(function, ast.AsyncFunctionDef) or len(returns) < len(exits)
        lists = lists_given(function, nodes)
        return Site(
            file=self.file,
            position=position_of(function),
            name=name_of(function),
            is_method=is_method,
            returns=possible_returns(function, returns),
            parameters=tuple(parameters_of(function)),
            passes_on=passed_on(function, returns),
            is_lazy=is_lazy,
            none_by_default=none_by_default(function),
            writes_to=written_to(function, nodes),
            declines_in_list=handed_back_in_list(function, lists),
            only_selects=only_selects(lists),
            ends_with_none=ends_with_none(function),
            read_at_a_position=read_at_a_position(function, nodes),
            resets=resets_of(function) if is_method and not is_lazy else (),
        )

    def span(self, node: ast.stmt | ast.expr) -> Span:
        """The lines of the node."""
        return Span(self.file, node.lineno, node.end_lineno or node.lineno)

    def helpers_of(self, roots: Iterable[Definition], others: set[Definition]) -> list[Definition]:
        """The top-level functions and classes of this file that the definitions `roots` use, however indirectly.

        They count as part of a pass's code. The search stops at `others`, which are passes in their own right.
        """
        reached: list[ast.AST] = list(roots)
        start = len(reached)
        for node in reached:
            for name in _names_used(node):
                helper = self._at_top.get(name)
                if helper and helper not in reached and helper not in others:
                    reached.append(helper)
        return [node for node in reached[start:] if isinstance(node, Definition)]


@cache
def source_of(file: str) -> Source | None:
    """The parsed file, which is read only once. None for compiled code, and for code made from a string."""
    real = os.path.realpath(file)
    if real != file:
        return source_of(real)
    return Source(file) if file.endswith(".py") and os.path.isfile(file) else None


def source_of_module(module: ModuleType | None) -> Source | None:
    """The parsed file of a module, if it has one in Python."""
    return source_of(getattr(module, "__file__", None) or "")


def locate(function: Any) -> tuple[Source, Function] | None:
    """The source of a live function."""
    source = source_of(function.__code__.co_filename) if isinstance(function, FunctionType) else None
    node = source.function_of(function.__code__) if source else None
    return (source, node) if source and node else None


def _covers(node: ast.expr, points: list[tuple[int, int]]) -> bool:
    """Whether all these lines and columns lie within the node."""
    position = position_of(node)
    return all(position[:2] <= point <= position[2:] for point in points)


def _names_used(node: ast.AST) -> Iterator[str]:
    """The names that code uses, by which a pass's helpers are found.

    Those in annotations, decorators and base classes are left out, since they are not the pass's work.
    """
    if isinstance(node, ast.Name):
        yield node.id
        return
    for field, value in ast.iter_fields(node):
        if field not in ("annotation", "returns", "decorator_list", "bases"):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST):
                    yield from _names_used(child)
