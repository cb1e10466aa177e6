"""Takes a pass out of a pipeline, or a rule out of its table."""

import ast
import re
from collections.abc import Callable

from ..model.catalog import Item, Mutant, Pass
from .early_return import function_at, value_of
from .text import CannotEditError, File, Files

Container = ast.List | ast.Tuple | ast.Set | ast.Dict

_NEXT_COMMA = re.compile(r"[\s)]*?,[ \t]*")
_WITHIN_AN_ITEM = (ast.Call, ast.keyword, ast.Attribute)


def delete_rule(files: Files, pass_: Pass) -> bool:
    """Whether it is written in a table."""
    item = pass_.item
    return item is not None and _delete(files[item.file], files[item.file].node_at(item.position))


def delete_listing(files: Files, item: Item) -> None:
    _delete(files[item.file], files[item.file].node_at(item.position))


def delete_slot(files: Files, slot: Mutant, pass_: Pass, noop: Callable[[], list[str]]) -> bool:
    """Whether it had to put the no-op in the pass's place."""
    if slot.reference is None:
        raise CannotEditError("the pipeline is given its passes as it runs, so they have no entry in its text")
    file = files[slot.file]
    node = file.node_at(slot.reference)
    if slot.item is not None:  # of a list that is written elsewhere
        file.replace(node, f"[step for number, step in enumerate({file.source(node)}) if number != {slot.item}]")
        return False
    if slot.listed and _delete_item(file, node):
        return False
    if isinstance(node, ast.Name | ast.Attribute) and _delete_call(file, node):
        return False
    file.replace(node, _stand_in(files, file.source(node), pass_, noop()))
    return True


def _delete_item(file: File, node: ast.AST) -> bool:
    """The item is all that a list holds it in, such as a tuple with its name or its pattern."""
    while isinstance(outer := file.parent[node], _WITHIN_AN_ITEM) or (
        isinstance(outer, ast.Tuple) and isinstance(file.parent[outer], Container)
    ):
        node = outer
    return _delete(file, node)


def _delete(file: File, node: ast.AST) -> bool:
    outer = file.parent[node]
    if not isinstance(outer, Container) or not isinstance(node, ast.expr):
        return False
    first = outer.keys[outer.values.index(node)] if isinstance(outer, ast.Dict) and node in outer.values else node
    start, end = file.span(first or node)[0], file.span(node)[1]
    comma = _NEXT_COMMA.match(file.text, end, file.span(outer)[1])
    if isinstance(outer, ast.Tuple) and not file.source(outer).startswith("(") and len(outer.elts) == 1:
        file.replace(outer, "()")
    else:
        file.delete(start, comma.end() if comma else end)
    return True


def _delete_call(file: File, reference: ast.expr) -> bool:
    """Where a statement does nothing but run the pass, or `x = run(x)`."""
    call: ast.AST = reference
    while call in (getattr(outer := file.parent[call], "func", None), getattr(outer, "value", None)) and isinstance(
        outer, ast.Call | ast.Attribute | ast.Await
    ):
        call = outer
    calls = [node for node in ast.walk(call) if isinstance(node, ast.Call)]
    arguments = [value for node in calls for value in (*node.args, *(keyword.value for keyword in node.keywords))]
    if not calls or any(isinstance(part, ast.Call) for argument in arguments for part in ast.walk(argument)):
        return False
    is_renaming = isinstance(outer, ast.Assign) and ast.unparse(outer.targets[0]) in map(ast.unparse, arguments)
    if not isinstance(outer, ast.Expr | ast.Assign) or not (is_renaming or isinstance(outer, ast.Expr)):
        return False
    file.replace(outer, "pass")
    return True


def _stand_in(files: Files, reference: str, pass_: Pass, noop: list[str]) -> str:
    """For a call whose result is used."""
    if len(pass_.sites) != 1 or pass_.identity.kind == "object" or pass_.spec.noop == "super":
        raise CannotEditError("the pipeline uses what it returns, so its entry cannot just be deleted")
    (site,) = pass_.sites
    function = function_at(files[site.file], site)
    parameters = ast.parse(f"def _({ast.unparse(function.args)}): ...").body[0].args  # type: ignore[attr-defined]
    for node in ast.walk(parameters):
        if isinstance(node, ast.arg):
            node.annotation = None
    # Their names may mean nothing in the pipeline's module.
    parameters.defaults = [_plain(default) for default in parameters.defaults]
    parameters.kw_defaults = [default and _plain(default) for default in parameters.kw_defaults]
    is_stream = noop[0].startswith("yield from ") and noop[1:] == ["return"]
    value = f"iter({noop[0].removeprefix('yield from ')})" if is_stream else value_of(noop)
    if isinstance(function, ast.AsyncFunctionDef) and not any(isinstance(n, ast.Yield) for n in ast.walk(function)):
        value = f"__import__('asyncio').sleep(0, {value})"
    elif site.is_lazy and not (is_stream and isinstance(function, ast.FunctionDef)):
        raise CannotEditError("the pipeline uses what it returns, and a lambda cannot stand for its generator")
    nothing = f"lambda {ast.unparse(parameters)}: {value}"
    return f"type('Off', ({reference},), {{{site.name!r}: {nothing}}})" if site.is_method else f"({nothing})"


def _plain(default: ast.expr) -> ast.expr:
    return default if isinstance(default, ast.Constant) else ast.Constant(None)
