"""Finds the methods of a pass that override another, and so can be switched off by deleting them."""

import ast
import sys
from types import FunctionType
from typing import Any

from ..model.catalog import Inherited, Override
from .objects import unwrap
from .pass_code import PassCode
from .source import Source, locate
from .syntax import Function, forwarded_arguments, own_nodes, parameters_of, yields_in

_MARKERS = frozenset(
    {"classmethod", "override", "overrides", "final", "cache"}
)  # decorators that leave a call as it is


def overrides_of(code: PassCode) -> tuple[Override, ...]:
    """The methods of the pass that override an inherited one, which could run instead to switch the pass off."""
    found = []
    for source, function in code.functions:
        if not isinstance(function, ast.FunctionDef) or not _is_plain_method(source, function):
            continue
        if _is_wrapped(function):
            continue
        kind = _class_of(code, source, function)
        if inherited := _inherited(kind, function):
            call = _forwarding_call(f"super().{function.name}", function)
            found.append(Override(function.name, call, _what_it_does(inherited)))
        elif _is_one_handler(code, source, function) and (for_any_node := _generic_visit(kind, function)):
            call = _forwarding_call(f"{parameters_of(function)[0]}.generic_visit", function)
            found.append(Override(function.name, call, _what_it_does(for_any_node)))
    return tuple(found)


def _is_plain_method(source: Source, function: ast.FunctionDef) -> bool:
    """Whether the function is written in a class, takes `self` or `cls`, and is no generator."""
    site = source.site(function)
    return isinstance(source.parents[function], ast.ClassDef) and site.is_method and not site.is_lazy


def _is_one_handler(code: PassCode, source: Source, method: ast.FunctionDef) -> bool:
    """Whether the pass is one handler of a visitor. For a whole class, `generic_visit` would lead on to its others."""
    return code.identity.kind == "function" and source.site(method).is_handler


def _is_wrapped(method: ast.FunctionDef) -> bool:
    """Whether a decorator may change the method's arguments or result.

    It would still run if the body called the inherited method, which is then not the same as deleting the override.
    """
    return any(ast.unparse(decorator).rpartition(".")[2] not in _MARKERS for decorator in method.decorator_list)


def _class_of(code: PassCode, source: Source, method: Function) -> Any:
    """The live class among whose bases to look for the method that `method` overrides.

    It is the class of the pass, or the one that `method` is written in where the pass is that method alone.
    """
    if code.identity.kind in ("class", "object"):
        return code.subject if isinstance(code.subject, type) else type(code.subject)
    holder: Any = sys.modules.get(code.module)
    for name in source.qualified_names[method].split(".")[:-1]:
        holder = getattr(holder, name, None)
    return holder


def _inherited(kind: Any, method: ast.FunctionDef) -> ast.FunctionDef | None:
    """The `def` of the method that the class `kind` would inherit if `method` were deleted.

    It is None if there is no such method, or if that is abstract, static, a generator or without source.
    """
    bases = kind.__mro__ if isinstance(kind, type) else ()
    versions = [vars(base)[method.name] for base in bases if method.name in vars(base)]
    if len(versions) < 2 or _def_of(versions[0], method.name) is not method:
        return None
    hidden = versions[1]
    if not isinstance(hidden, FunctionType | classmethod) or getattr(hidden, "__isabstractmethod__", False):
        return None
    node = _def_of(hidden, method.name)
    return node if isinstance(node, ast.FunctionDef) and not yields_in(node) else None


def _generic_visit(kind: Any, handler: ast.FunctionDef) -> ast.FunctionDef | None:
    """The `def` of the `generic_visit` to which the class `kind` would hand a deleted `handler`'s nodes, if any."""
    bases = kind.__mro__ if isinstance(kind, type) else ()
    if sum(handler.name in vars(base) for base in bases) != 1:
        return None
    node = _def_of(getattr(kind, "generic_visit", None), "generic_visit")
    if not isinstance(node, ast.FunctionDef) or yields_in(node):
        return None
    takes_the_same = len(parameters_of(node)) == len(parameters_of(handler)) or node.args.vararg is not None
    return node if takes_the_same else None


def _def_of(method: Any, name: str) -> Function | None:
    """The `def` of a class's attribute `name`, under any decorators."""
    located = locate(unwrap(method, name))
    return located[1] if located else None


def _statements(function: ast.FunctionDef) -> list[ast.stmt]:
    """The function's statements, without its docstring, `pass` and `...`."""

    def is_filler(statement: ast.stmt) -> bool:
        is_constant = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        return is_constant or isinstance(statement, ast.Pass)

    return [statement for statement in function.body if not is_filler(statement)]


def _what_it_does(function: ast.FunctionDef) -> Inherited:
    """Tells whether an inherited method does real work, or is a placeholder that is empty or only raises.

    That decides how safely it can run in place of the pass's override.
    """
    can_return = any(isinstance(node, ast.Return) for node in own_nodes(function))
    match _statements(function):
        case [] | [ast.Return(value=ast.Name(id="NotImplemented"))]:
            return Inherited.IS_EMPTY
        case [*_, ast.Raise() | ast.Assert(test=ast.Constant(value=False | 0 | None))] if not can_return:
            return Inherited.RAISES
    return Inherited.WORKS


def _forwarding_call(callee: str, method: ast.FunctionDef) -> str:
    """The source of a call such as `super().visit(node)`, which can replace the method's body as if it were deleted."""
    receivers = 1 if method.args.posonlyargs or method.args.args else 0
    arguments = forwarded_arguments(method)[receivers:]
    return f"{callee}({', '.join(arguments)})"
