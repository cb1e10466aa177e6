"""Puts a `return` at the top of a pass."""

import ast
import re
from collections.abc import Mapping

from ..model.catalog import Catalog, Pass, Site
from .in_python import EDIT_REACHED
from .text import CannotEditError, File

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

_CLASS = re.compile(r"<([\w.]+):([\w.]+)>")
_CONSTANTS = {"none": "None", "false": "False"}
_REPORT = f"__import__('sys').audit({EDIT_REACHED!r})"


def insert_return(file: File, site: Site, pass_: Pass, catalog: Catalog, learnt: Mapping[str, str]) -> None:
    """`learnt` are the no-ops in the run's result."""
    function = function_at(file, site)
    statements, condition = noop_of(file, site, pass_, learnt), _only_for(pass_, site, function, catalog)
    if isinstance(function, ast.Lambda):
        value = value_of(statements)
        otherwise = f" if {condition} else ({file.source(function.body)})" if condition else ""
        file.change(*file.span(function.body), value + otherwise, f"({_REPORT} or ({value})){otherwise}")
        return
    plain, reporting = _under(condition, statements), _under(condition, [_REPORT, *statements])
    has_docstring = ast.get_docstring(function) is not None
    after_docstring = function.body[1:2] if has_docstring else []
    first = next((s for s in after_docstring if file.starts_line(file.span(s)[0])), function.body[0])
    if file.starts_line(start := file.span(first)[0]):
        top = file.offset(min(node.lineno for node in (first, *getattr(first, "decorator_list", ()))), 0)
        indent = file.indent(first)
        file.change(top, top, _indented(plain, indent), _indented(reporting, indent))
    else:  # the body stands on the line of the `def`, and moves to one of its own
        indent = file.indent(function) + "    "
        file.change(start, start, f"\n{_indented(plain, indent)}{indent}", f"\n{_indented(reporting, indent)}{indent}")


def _under(condition: str | None, statements: list[str]) -> list[str]:
    return [f"if {condition}:", *(f"    {line}" for line in statements)] if condition else statements


def _indented(lines: list[str], indent: str) -> str:
    return "".join(f"{indent}{line}\n" for line in lines)


def function_at(file: File, site: Site) -> Function:
    function = file.node_at(site.position)
    assert isinstance(function, Function)
    return function


def noop_of(file: File, site: Site, pass_: Pass, learnt: Mapping[str, str]) -> list[str]:
    """As lines of code. A function that no test calls needs no value."""
    function = function_at(file, site)
    if pass_.spec.noop == "auto" and not site.declines_by_super:
        text = learnt.get(site.name, "return")
    else:
        value = _configured(function, site, pass_)
        is_async = isinstance(function, ast.AsyncFunctionDef)
        is_generator = site.is_lazy and (not is_async or any(isinstance(n, ast.Yield) for n in ast.walk(function)))
        gives_items = is_generator and site.returns <= {"none", "super"}
        text = f"yield from {value} or (); return" if gives_items else f"return {value}"
    text = _CLASS.sub(lambda name: _imported(file, name[1], name[2]), text)
    if not text.startswith("yield from "):
        return [text]
    items, _, rest = text.removeprefix("yield from ").partition("; ")
    if not isinstance(function, ast.AsyncFunctionDef):
        return [f"yield from {items}", rest]
    is_async_input = any(isinstance(node, ast.AsyncFor) for node in ast.walk(function))
    return [f"{'async ' * is_async_input}for item in {items}:", "    yield item", rest]


def value_of(statements: list[str]) -> str:
    if len(statements) > 1:
        raise CannotEditError("its no-op yields, and so cannot stand in an expression")
    return statements[0].removeprefix("return").strip() or "None"


def _configured(function: Function, site: Site, pass_: Pass) -> str:
    noop, parameters = pass_.spec.noop, function.args
    arguments = [parameter.arg for parameter in (*parameters.posonlyargs, *parameters.args)]
    arguments += [f"*{parameters.vararg.arg}"] if parameters.vararg else []
    arguments += [f"{parameter.arg}={parameter.arg}" for parameter in parameters.kwonlyargs]
    arguments += [f"**{parameters.kwarg.arg}"] if parameters.kwarg else []
    if noop in ("auto", "super"):
        return f"super().{site.name}({', '.join(arguments[1:])})"
    if noop == "input":
        return _ir(site, pass_)
    return _CONSTANTS.get(noop) or f"<{noop}>({', '.join(arguments)})"


def _ir(site: Site, pass_: Pass) -> str:
    for path in pass_.spec.ir or ("$1",):
        first, dot, rest = path.partition(".")
        names = site.parameters[int(first[1:]) - 1 + site.is_method :] if first.startswith("$") else [first]
        if names and names[0] in site.parameters:
            return names[0] + dot + rest
    raise CannotEditError("its IR is not one of its named parameters")


def _imported(file: File, module: str, name: str) -> str:
    first = name.partition(".")[0]
    for statement in file.tree.body:
        imported = statement.names if isinstance(statement, ast.ImportFrom) else []
        is_class = isinstance(statement, ast.ClassDef) and statement.name == first
        if is_class or any(alias.name == first and not alias.asname for alias in imported):
            return name
    return f"{_module(module)}.{name}"


def _module(name: str) -> str:
    return f"__import__('importlib').import_module({name!r})"


def _only_for(pass_: Pass, site: Site, function: Function, catalog: Catalog) -> str | None:
    """The condition under which the function works for this pass, if it also works for something else."""
    identity, receiver = pass_.identity, site.parameters[0] if site.parameters else ""
    if identity.kind == "function" or (identity.kind == "class" and not site.is_method):
        return None
    if identity.kind == "class":
        sharers = [other.identity.class_name[1] for other in catalog.passes if site in other.sites]
        is_in_own_class = any(s.file == site.file and s.first < site.position[0] <= s.last for s in pass_.own_code)
        if len(sharers) == 1 and is_in_own_class:
            return None
        is_of_class = any(ast.unparse(name) == "classmethod" for name in getattr(function, "decorator_list", ()))
        bases = f"{receiver}.__mro__" if is_of_class else f"type({receiver}).__mro__"
        nearest = f"[base.__qualname__ for base in {bases} if base.__qualname__ in {sharers!r}][:1]"
        return f"{nearest} == [{identity.class_name[1]!r}]"
    prefix = f"{receiver}." if identity.kind == "object" else ""
    if identity.traits and all(_is_literal(value) for _, value in identity.traits):
        kind = [f"type({receiver}).__qualname__ == {identity.class_name[1]!r}"] if prefix else []
        return " and ".join([*kind, *(f"{prefix}{name} == {value}" for name, value in identity.traits)])
    for locator in identity.locators if prefix else ():
        if all(step != "call" for step, _ in locator.steps):
            way = "".join(f".{key}" if step == "attribute" else f"[{key!r}]" for step, key in locator.steps)
            return f"{receiver} is {_module(locator.module)}{way}"
    raise CannotEditError("it shares its code with other passes, and no plain value tells it from them")


def _is_literal(text: str) -> bool:
    try:
        return not isinstance(ast.literal_eval(text), list)
    except (ValueError, SyntaxError):
        return False
