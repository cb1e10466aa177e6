"""What the text of a source file says about the definitions in it."""

import ast
import os
import tokenize
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from types import CodeType, FunctionType, ModuleType
from typing import Any, get_args

from ..model.catalog import Position, Site, Span

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Definition = Function | ast.ClassDef

_NOT_ENTERED = frozenset({*get_args(Definition), ast.Name, ast.Constant})
_CHANGING_METHODS = frozenset({"append", "clear", "discard", "extend", "insert", "pop", "remove", "reverse", "sort"})


def position_of(node: ast.stmt | ast.expr | ast.pattern) -> Position:
    """The first line and column of the node, and its last."""
    return node.lineno, node.col_offset, node.end_lineno or node.lineno, node.end_col_offset or 0


def first_line_of(node: ast.stmt | ast.expr) -> int:
    """The line on which the node starts, its decorators included."""
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))


def forwarded_arguments(function: Function) -> list[str]:
    """The arguments of a call that hands on all that the function was given, as in `a, *rest, key=key`."""
    parameters = function.args
    arguments = [parameter.arg for parameter in parameters.posonlyargs + parameters.args]
    if parameters.vararg:
        arguments.append(f"*{parameters.vararg.arg}")
    arguments += [f"{parameter.arg}={parameter.arg}" for parameter in parameters.kwonlyargs]
    if parameters.kwarg:
        arguments.append(f"**{parameters.kwarg.arg}")
    return arguments


def name_of(node: Definition) -> str:
    """The name that Python gives the definition."""
    return "<lambda>" if isinstance(node, ast.Lambda) else node.name


def parameters_of(function: Function) -> list[str]:
    """The names of the function's parameters, without `*args` and `**kwargs`."""
    arguments = function.args
    return [argument.arg for argument in arguments.posonlyargs + arguments.args + arguments.kwonlyargs]


def calls_its_ir_self(function: Function) -> bool:
    """Whether a top-level function takes only an annotated `self`, its IR, as in `def peephole(self: Module)`.

    Any other function that takes `self` outside a class is written to be put into one.
    """
    if parameters_of(function) != ["self"] or function.col_offset > 0:
        return False
    return any(argument.annotation for argument in function.args.posonlyargs + function.args.args)


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes under `node`, without going into the definitions there."""
    pending = _children_backwards(node)
    while pending:
        child = pending.pop()
        yield child
        if type(child) not in _NOT_ENTERED:
            pending += _children_backwards(child)


def _children_backwards(node: ast.AST) -> list[ast.AST]:
    """The node's children, last first. `ast.iter_child_nodes` would take most of the time of finding many passes."""
    children = []
    for field in reversed(node._fields):
        value = getattr(node, field, None)
        if type(value) is list:
            children += [item for item in reversed(value) if isinstance(item, ast.AST)]
        elif field != "ctx" and isinstance(value, ast.AST):
            children.append(value)
    return children


def yields_in(function: Function) -> list[ast.Yield | ast.YieldFrom]:
    """The function's own `yield` expressions. It is a generator if it has any."""
    return [node for node in own_nodes(function) if isinstance(node, ast.Yield | ast.YieldFrom)]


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
        return Site(
            file=self.file,
            position=position_of(function),
            name=name_of(function),
            is_method=is_method,
            returns=_returns(function, returns),
            parameters=tuple(parameters_of(function)),
            passes_on=_passed_on(function, returns),
            is_lazy=is_lazy,
            none_by_default=_none_by_default(function),
            writes_to=_written_to(function, nodes),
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


def forwards_to_super(value: ast.expr | None, function: Function) -> bool:
    """Whether `value`, an expression in the method `function`, is like `super().visit(node)` in `visit(self, node)`.

    It must call the method of the same name with just the function's own parameters.
    """
    match value:
        case ast.Call(func=ast.Attribute(value=ast.Call(func=ast.Name(id="super")), attr=method)):
            passed = value.args + [keyword.value for keyword in value.keywords]
            names = [ast.unparse(argument).lstrip("*") for argument in passed]
            starred = filter(None, [function.args.vararg, function.args.kwarg])
            own_names = parameters_of(function)[1:] + [parameter.arg for parameter in starred]
            return method == name_of(function) and sorted(names) == sorted(own_names)
    return False


def _returns(function: Function, statements: Iterable[ast.Return]) -> frozenset[str]:
    """What a function can return, given its `return` statements. This hints at what it should return when it is off.

    The words are "none", "true", "false", "name:X" for a variable, "super" for the inherited method's result, and
    "other". Running off the end counts as "none".
    """
    if isinstance(function, ast.Lambda):
        return frozenset(_returned_words(function.body, function))
    found = {kind for statement in statements for kind in _returned_words(statement.value, function)}
    return frozenset(found if _always_leaves(function.body) else found | {"none"})


def _none_by_default(function: Function) -> frozenset[str]:
    """The names of the function's parameters that are written with `=None`."""
    arguments = function.args
    positional = arguments.posonlyargs + arguments.args
    with_default = positional[len(positional) - len(arguments.defaults) :]
    pairs = zip(with_default + arguments.kwonlyargs, arguments.defaults + arguments.kw_defaults, strict=True)
    return frozenset(name.arg for name, default in pairs if isinstance(default, ast.Constant) and default.value is None)


def _written_to(function: Function, nodes: Iterable[ast.AST]) -> frozenset[str]:
    """The parameters that the function's `nodes` can change, as by `graph.nodes = kept` or `graph.nodes.remove(node)`.

    A variable that is given a part of a parameter, as in `for node in graph.nodes`, stands for that parameter.
    """
    owners = {name: name for name in parameters_of(function)}
    written = set()
    for node in nodes:
        match node:
            case ast.For(target=target, iter=value) | ast.Assign(targets=[target], value=value):
                if owner := owners.get(_root_of(value)):
                    variables = target.elts if isinstance(target, ast.Tuple) else [target]
                    owners.update((name.id, owner) for name in variables if isinstance(name, ast.Name))
            case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del()):
                written.add(owners.get(_root_of(node)))
            case ast.Call(func=ast.Attribute(value=holder, attr=method)) if method in _CHANGING_METHODS:
                written.add(owners.get(_root_of(holder)))
    return frozenset(filter(None, written))


def _root_of(value: ast.expr) -> str:
    """The variable that an expression is or takes a part of, such as `graph` for `list(graph.nodes[1:])`.

    It is empty for any other. That includes `list(graph)`, a copy that may be changed freely, as a work list is.
    """
    match value:
        case ast.Name(id=name):
            return name
        case ast.Attribute(value=holder) | ast.Subscript(value=holder):
            return _root_of(holder)
        case ast.Call(func=ast.Name(id="enumerate" | "reversed" | "list" | "tuple"), args=[holder, *_]):
            return _root_of(holder) if isinstance(holder, ast.Attribute | ast.Subscript) else ""
    return ""


def _passed_on(function: Function, statements: Iterable[ast.Return]) -> frozenset[str]:
    """The parameters that the function returns, alone or in a tuple, a list, a dict or a record such as `Result(x)`."""
    returned = [node.value for node in statements if node.value]
    parts: list[ast.AST] = [function.body] if isinstance(function, ast.Lambda) else [*returned]
    for part in parts:
        is_record = isinstance(part, ast.Call) and ast.unparse(part.func).rpartition(".")[2][:1].isupper()
        if is_record or isinstance(part, ast.Tuple | ast.List | ast.Dict | ast.keyword):
            parts += ast.iter_child_nodes(part)
    return frozenset(part.id for part in parts if isinstance(part, ast.Name)).intersection(parameters_of(function))


def _returned_words(value: ast.expr | None, function: Function) -> Iterator[str]:
    """What one expression that `function` returns can be, with a word for each branch.

    The words are "none", "true", "false", "name:X" for a variable, "super" for the inherited method's result, and
    "other".
    """
    if isinstance(value, ast.IfExp):
        yield from _returned_words(value.body, function)
        yield from _returned_words(value.orelse, function)
    elif isinstance(value, ast.BoolOp):
        yield from _returned_words(value.values[-1], function)
        yield "other"
    elif value is None or (isinstance(value, ast.Constant) and isinstance(value.value, bool | None)):
        yield str(value and value.value).lower()
    elif isinstance(value, ast.Name):
        yield f"name:{value.id}"
    else:
        yield "super" if forwards_to_super(value, function) else "other"


def _always_leaves(body: list[ast.stmt]) -> bool:
    """Whether these statements surely end in a `return` or an exception, and never run off their end."""
    if not body:
        return False
    match body[-1]:
        case ast.Return() | ast.Raise():
            return True
        case ast.Assert(test=ast.Constant(value=holds)):
            return not holds
        case ast.While(test=ast.Constant(value=goes_on), body=inner):
            return bool(goes_on) and not _has_break(inner)
        case ast.If(body=then, orelse=otherwise):
            return _always_leaves(then) and _always_leaves(otherwise)
        case ast.With(body=inner):
            return _always_leaves(inner)
        case ast.Try(body=inner, orelse=otherwise, handlers=handlers):
            return _always_leaves(inner + otherwise) and all(_always_leaves(handler.body) for handler in handlers)
        case ast.Match(cases=cases):
            return is_irrefutable(cases[-1]) and all(_always_leaves(case.body) for case in cases)
    return False


def _has_break(body: Iterable[ast.AST]) -> bool:
    """Whether these statements can `break` out of the loop whose body they are. An inner loop's body keeps its own."""
    for node in body:
        inner = node.orelse if isinstance(node, ast.For | ast.AsyncFor | ast.While) else ast.iter_child_nodes(node)
        if isinstance(node, ast.Break) or _has_break(inner):
            return True
    return False


def is_irrefutable(case: ast.match_case) -> bool:
    """Whether the case of a `match` takes every value, so that Python allows no case after it."""

    def matches_all(pattern: ast.pattern) -> bool:
        if isinstance(pattern, ast.MatchOr):
            return matches_all(pattern.patterns[-1])
        return isinstance(pattern, ast.MatchAs) and (pattern.pattern is None or matches_all(pattern.pattern))

    return case.guard is None and matches_all(case.pattern)
