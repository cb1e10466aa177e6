"""Takes a pass out of a pipeline, or a rule out of its table."""

import ast
import copy
import re
from collections.abc import Callable

from ..discovery.syntax import Function
from ..model.catalog import Item, Pass, PipelineEntry
from .early_return import function_at, value_of
from .text import CannotEditError, File, Files

Container = ast.List | ast.Tuple | ast.Set | ast.Dict

_NEXT_COMMA = re.compile(r"[\s)]*?,[ \t]*")
_WITHIN_AN_ITEM = (ast.Call, ast.keyword, ast.Attribute)


def delete_item(files: Files, item: Item) -> bool:
    """Deletes a rewrite rule from the source of its table, as `(Add, fold_add)` from `PATTERNS = [(Add, fold_add)]`.

    It gives False, and changes nothing, if the rule does not stand directly in a list, tuple, set or dict.
    """
    file = files[item.file]
    return _delete_element(file, file.node_at(item.position))


def delete_entry(files: Files, entry: PipelineEntry, pass_: Pass, noop: Callable[[], list[str]]) -> bool:
    """Edits a pass out of a pipeline at one place, `entry`, and tells whether a no-op had to be put there instead.

    An item of a list, or a statement that only calls the pass, is deleted. Where the pipeline uses what the pass
    returns, the pass is replaced by a callable that does nothing, and only then is `noop` asked for its code.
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
    file.replace(node, _noop_callable(files, file.source(node), pass_, noop()))
    return True


def _whole_item(file: File, node: ast.AST) -> ast.AST:
    """Widens a pass's name to the whole list item that must go with it, such as `Fold(level=2)` or `("fold", fold)`."""
    while True:
        outer = file.parent[node]
        is_tuple_in_container = isinstance(outer, ast.Tuple) and isinstance(file.parent[outer], Container)
        if not is_tuple_in_container and not isinstance(outer, _WITHIN_AN_ITEM):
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


def _noop_callable(files: Files, reference: str, pass_: Pass, noop: list[str]) -> str:
    """Source for a do-nothing replacement of a pass, for a pipeline that uses its result and so cannot lose the call.

    It is a lambda, or for a method, a subclass with that lambda. `reference` is how the pipeline names the pass, and
    `noop` has the lines by which the pass would return at once.
    """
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
    noop_lambda = f"lambda {_lambda_parameters(function)}: {value}"
    return f"type('Off', ({reference},), {{{site.name!r}: {noop_lambda}}})" if site.is_method else f"({noop_lambda})"


def _lambda_parameters(function: Function) -> str:
    """The function's parameters as a lambda in another module can have them.

    Annotations go, and so do defaults that are no constants, since their names may mean nothing there.
    """
    parameters = copy.deepcopy(function.args)
    for node in ast.walk(parameters):
        if isinstance(node, ast.arg):
            node.annotation = None
    parameters.defaults = [_constant_or_none(default) for default in parameters.defaults]
    parameters.kw_defaults = [default and _constant_or_none(default) for default in parameters.kw_defaults]
    return ast.unparse(parameters)


def _constant_or_none(default: ast.expr) -> ast.expr:
    return default if isinstance(default, ast.Constant) else ast.Constant(None)
