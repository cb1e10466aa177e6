"""Takes a pass out of a pipeline, or a rule out of its table."""

import ast
import copy
import re
from collections.abc import Callable

from ..discovery.source import Function
from ..model.catalog import Item, Pass, PipelineEntry
from .early_return import function_at, value_of
from .text import CannotEditError, File, Files

Container = ast.List | ast.Tuple | ast.Set | ast.Dict

_NEXT_COMMA = re.compile(r"[\s)]*?,[ \t]*")
_WITHIN_AN_ITEM = (ast.Call, ast.keyword, ast.Attribute)


def delete_item(files: Files, item: Item) -> bool:
    """Deletes a rule's item, and tells whether it stood in a list or a dict from which it could be."""
    file = files[item.file]
    return _delete_element(file, file.node_at(item.position))


def delete_entry(files: Files, entry: PipelineEntry, pass_: Pass, noop: Callable[[], list[str]]) -> bool:
    """Takes the pass out of a pipeline at one place, and tells whether its no-op had to be put there.

    That is so where the pipeline uses what the pass returns. Only then is `noop` asked for the no-op's lines.
    """
    if entry.reference is None:
        raise CannotEditError("the pipeline is given its passes as it runs, so they have no entry in its text")
    file = files[entry.file]
    node = file.node_at(entry.reference)
    if entry.list_index is not None:
        without_it = f"[step for number, step in enumerate({file.source(node)}) if number != {entry.list_index}]"
        file.replace(node, without_it)
        return False
    if entry.is_listed and _delete_element(file, _whole_item(file, node)):
        return False
    if isinstance(node, ast.Name | ast.Attribute) and _delete_call(file, node):
        return False
    file.replace(node, _stand_in(files, file.source(node), pass_, noop()))
    return True


def _whole_item(file: File, node: ast.AST) -> ast.AST:
    """The item of a list that the node is part of, such as `Fold(level=2)` or `("fold", fold)`."""
    while True:
        outer = file.parent[node]
        is_row = isinstance(outer, ast.Tuple) and isinstance(file.parent[outer], Container)
        if not is_row and not isinstance(outer, _WITHIN_AN_ITEM):
            return node
        node = outer


def _delete_element(file: File, node: ast.AST) -> bool:
    """Deletes the node from its list, tuple, set or dict, with its key and its comma. False if it is in none."""
    outer = file.parent[node]
    if not isinstance(outer, Container) or not isinstance(node, ast.expr):
        return False
    if isinstance(outer, ast.Tuple) and not file.source(outer).startswith("(") and len(outer.elts) == 1:
        file.replace(outer, "()")
        return True
    start, end = file.span(node)
    if isinstance(outer, ast.Dict) and node in outer.values:
        key = outer.keys[outer.values.index(node)]
        start, _ = file.span(key or node)
    comma = _NEXT_COMMA.match(file.text, end, file.span(outer)[1])
    file.delete(start, comma.end() if comma else end)
    return True


def _delete_call(file: File, reference: ast.expr) -> bool:
    """Deletes a statement that only runs the pass, as `Fold().run(x)` or `x = fold(x)` does. False for any other."""
    chain = _call_chain(file, reference)
    calls = [node for node in ast.walk(chain) if isinstance(node, ast.Call)]
    arguments: list[ast.expr] = []
    for call in calls:
        arguments += call.args
        arguments += [keyword.value for keyword in call.keywords]
    has_other_calls = any(isinstance(part, ast.Call) for argument in arguments for part in ast.walk(argument))
    if not calls or has_other_calls:
        return False
    statement = file.parent[chain]
    if not isinstance(statement, ast.Expr | ast.Assign):
        return False
    if isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]) not in map(ast.unparse, arguments):
        return False
    file.replace(statement, "pass")
    return True


def _call_chain(file: File, node: ast.AST) -> ast.AST:
    """The longest run of calls, attributes and `await` that starts at the node, such as `await Fold().run(x)`."""
    while True:
        outer = file.parent[node]
        is_called = isinstance(outer, ast.Call) and outer.func is node
        if not is_called and not isinstance(outer, ast.Attribute | ast.Await):
            return node
        node = outer


def _stand_in(files: Files, reference: str, pass_: Pass, noop: list[str]) -> str:
    """An expression that can be called like the pass and gives its no-op: a lambda, or a subclass that has one."""
    if len(pass_.sites) != 1 or pass_.identity.kind == "object" or pass_.spec.noop == "super":
        raise CannotEditError("the pipeline uses what it returns, so its entry cannot just be deleted")
    (site,) = pass_.sites
    function = function_at(files[site.file], site)
    is_stream = noop[0].startswith("yield from ") and noop[1:] == ["return"]
    value = f"iter({noop[0].removeprefix('yield from ')})" if is_stream else value_of(noop)
    if isinstance(function, ast.AsyncFunctionDef) and not any(isinstance(n, ast.Yield) for n in ast.walk(function)):
        value = f"__import__('asyncio').sleep(0, {value})"
    elif site.is_lazy and not (is_stream and isinstance(function, ast.FunctionDef)):
        raise CannotEditError("the pipeline uses what it returns, and a lambda cannot stand for its generator")
    nothing = f"lambda {_lambda_parameters(function)}: {value}"
    return f"type('Off', ({reference},), {{{site.name!r}: {nothing}}})" if site.is_method else f"({nothing})"


def _lambda_parameters(function: Function) -> str:
    """The function's parameters as a lambda in another module can have them.

    Annotations go, and so do defaults that are no constants, since their names may mean nothing there.
    """
    parameters = copy.deepcopy(function.args)
    for node in ast.walk(parameters):
        if isinstance(node, ast.arg):
            node.annotation = None
    parameters.defaults = [_plain(default) for default in parameters.defaults]
    parameters.kw_defaults = [default and _plain(default) for default in parameters.kw_defaults]
    return ast.unparse(parameters)


def _plain(default: ast.expr) -> ast.expr:
    return default if isinstance(default, ast.Constant) else ast.Constant(None)
