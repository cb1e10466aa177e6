"""What a function's source says that it can do: what it returns, and which parameters it changes or hands back."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

from ..model.site import Resets
from .syntax import Function, name_of, own_nodes, parameters_of

_CHANGING_METHODS = frozenset({"append", "clear", "discard", "extend", "insert", "pop", "remove", "reverse", "sort"})
_ASKS = re.compile(r"isinstance|hasattr|bool|any|all|startswith|endswith|_?(is|has|can)_\w+")
_BLANKS = frozenset({"False", "0", "[]", "{}", "set()"})
_OWN_ATTRIBUTE = re.compile(r"self\.((?!__)\w+)")  # Python renames one that starts with two underscores

Items = list[ast.expr]  # of one list, as they are written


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


def possible_returns(function: Function, statements: Iterable[ast.Return]) -> frozenset[str]:
    """What a function can return, given its `return` statements. This hints at what it should return when it is off.

    The words are "none", "true", "false", "name:X" for a variable, "super" for the inherited method's result, and
    "other". Running off the end counts as "none".
    """
    if isinstance(function, ast.Lambda):
        return frozenset(_returned_words(function.body, function))
    found = {kind for statement in statements for kind in _returned_words(statement.value, function)}
    return frozenset(found if _always_leaves(function.body) else found | {"none"})


def ends_with_none(function: Function) -> bool:
    """Whether a function gives None where it comes to the end of its body, or to its last `return`."""
    if isinstance(function, ast.Lambda):
        last: ast.expr | None = function.body
    elif isinstance(function.body[-1], ast.Return):
        last = function.body[-1].value
    else:
        return not _always_leaves(function.body)
    *_, word = _returned_words(last, function)
    return word == "none"


def is_predicate(function: Function) -> bool:
    """Whether a function can only give a truth value, as the first of `(applies, rewrite)` does."""
    if isinstance(function, ast.Lambda):
        return _is_truth_value(function.body)
    returned = [node.value for node in own_nodes(function) if isinstance(node, ast.Return)]
    return bool(returned) and all(map(_is_truth_value, returned))


def _is_truth_value(value: ast.expr | None) -> bool:
    """Whether an expression is a comparison, a negation, or a call of something like `isinstance`."""
    match value:
        case ast.Compare() | ast.UnaryOp(op=ast.Not()) | ast.Constant(value=bool()):
            return True
        case ast.BoolOp(values=[*_, last]):
            return _is_truth_value(last)
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return _ASKS.fullmatch(name) is not None
    return False


def read_at_a_position(function: Function, nodes: Iterable[ast.AST]) -> frozenset[str]:
    """The parameters that the function's `nodes` index with another parameter, as `code` in `code[i + 1]`."""
    parameters = set(parameters_of(function))
    indexed = set()
    for node in nodes:
        match node:
            case ast.Subscript(value=ast.Name(id=name), slice=position) if name in parameters:
                variables = {part.id for part in ast.walk(position) if isinstance(part, ast.Name)}
                if variables & (parameters - {name}):
                    indexed.add(name)
    return frozenset(indexed)


def none_by_default(function: Function) -> frozenset[str]:
    """The names of the function's parameters that are written with `=None`."""
    arguments = function.args
    positional = arguments.posonlyargs + arguments.args
    with_default = positional[len(positional) - len(arguments.defaults) :]
    pairs = zip(with_default + arguments.kwonlyargs, arguments.defaults + arguments.kw_defaults, strict=True)
    return frozenset(name.arg for name, default in pairs if isinstance(default, ast.Constant) and default.value is None)


def resets_of(method: Function) -> Resets:
    """The attributes that a method resets before its work, as by `self.changed = False`, each with that value's text.

    A method that does not use `self` again has none: nothing there could set them, so to reset them is its work.
    """
    body = [] if isinstance(method, ast.Lambda) else method.body
    opening = list(takewhile(_computes_nothing, body))
    later_nodes = (node for statement in body[len(opening) :] for node in ast.walk(statement))
    if not any(isinstance(node, ast.Name) and node.id == "self" for node in later_nodes):
        return ()
    resets = []
    for statement in opening:
        match statement:
            case ast.Assign(targets=[target], value=value) | ast.AnnAssign(target=target, value=ast.expr() as value):
                attribute = _OWN_ATTRIBUTE.fullmatch(ast.unparse(target))
                if attribute and ast.unparse(value) in _BLANKS:
                    resets.append((attribute[1], ast.unparse(value)))
    return tuple(resets)


def _computes_nothing(statement: ast.stmt) -> bool:
    """Whether a statement is a docstring, or assigns a constant, a variable or an empty collection."""
    if not isinstance(statement, ast.Expr | ast.Assign | ast.AnnAssign) or statement.value is None:
        return False
    return isinstance(statement.value, ast.Name | ast.Constant) or ast.unparse(statement.value) in _BLANKS


def written_to(function: Function, nodes: Iterable[ast.AST]) -> frozenset[str]:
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


def passed_on(function: Function, statements: Iterable[ast.Return]) -> frozenset[str]:
    """The parameters that the function returns, alone or in a tuple, a list, a dict or a record such as `Result(x)`."""
    returned = [node.value for node in statements if node.value]
    parts: list[ast.AST] = [function.body] if isinstance(function, ast.Lambda) else [*returned]
    for part in parts:
        is_record = isinstance(part, ast.Call) and ast.unparse(part.func).rpartition(".")[2][:1].isupper()
        if is_record or isinstance(part, ast.Tuple | ast.List | ast.Dict | ast.keyword):
            parts += ast.iter_child_nodes(part)
        elif isinstance(part, ast.IfExp):
            parts += part.body, part.orelse
    return frozenset(part.id for part in parts if isinstance(part, ast.Name)).intersection(parameters_of(function))


def handed_back_in_list(function: Function, lists: Sequence[Items]) -> str:
    """The parameter that a function hands back by `return [node]` or `yield node`. It is empty if there is none.

    That is how a rule that may give several nodes for one says that it has nothing to do, unless it hands on other
    parameters too. `lists` are those that `lists_given` finds in it.
    """
    variables = {item.id for items in lists for item in items if isinstance(item, ast.Name)}
    handed_on = variables.intersection(parameters_of(function))
    if len(handed_on) != 1:
        return ""
    (name,) = handed_on
    return name if name in map(_only_variable, lists) else ""


def only_selects(lists: Sequence[Items]) -> bool:
    """Whether each of a function's `lists` is one variable or nothing, as those of a filter or a finder are."""
    return bool(lists) and all(not items or _only_variable(items) for items in lists)


def _only_variable(items: Items) -> str | None:
    """The name in a list such as `[node]`, or None for any other list."""
    match items:
        case [ast.Name(id=name)]:
            return name
    return None


def lists_given(function: Function, nodes: Sequence[ast.AST]) -> list[Items]:
    """The items of each list that a function returns or yields in one statement. Empty if it has a plainer refusal.

    Any other result, and the value of a `yield from`, stands for itself as a starred item.
    """
    returns = [node for node in nodes if isinstance(node, ast.Return)]
    results = possible_returns(function, returns)
    if results == {"none"}:
        statements = [node.value for node in nodes if isinstance(node, ast.Expr)]
        return [[_yielded_by(value)] for value in statements if isinstance(value, ast.Yield | ast.YieldFrom)]
    its_parameters = {f"name:{name}" for name in parameters_of(function)}
    if results & {"none", "false", "super", *its_parameters}:
        return []
    values = [function.body] if isinstance(function, ast.Lambda) else [node.value for node in returns if node.value]
    branches = [branch for value in values for branch in _branches_of(value)]
    return [branch.elts if isinstance(branch, ast.List) else [ast.Starred(branch)] for branch in branches]


def _yielded_by(value: ast.expr) -> ast.expr:
    """The item of a `yield`. That of a `yield from` is starred."""
    return value.value if isinstance(value, ast.Yield) and value.value else ast.Starred(value)


def _branches_of(value: ast.expr) -> Iterator[ast.expr]:
    """The expressions between which `a if c else b` chooses, at any depth, or else the expression itself."""
    if isinstance(value, ast.IfExp):
        yield from _branches_of(value.body)
        yield from _branches_of(value.orelse)
    else:
        yield value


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
            ways_through = [inner + otherwise, *(handler.body for handler in handlers)]
            return all(map(_always_leaves, ways_through))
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
