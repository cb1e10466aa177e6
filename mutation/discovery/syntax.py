"""Reads single nodes of a syntax tree: where they stand, and a function's name, parameters and own code."""

import ast
from collections.abc import Iterator
from typing import get_args

from ..model.site import Position

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Definition = Function | ast.ClassDef

_NOT_ENTERED = frozenset({*get_args(Definition), ast.Name, ast.Constant})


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
