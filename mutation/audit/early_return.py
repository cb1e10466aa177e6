"""Puts a `return` at the top of a pass."""

import ast
import re
from collections.abc import Mapping

from ..discovery.syntax import Function, first_line_of, forwarded_arguments
from ..model.catalog import Catalog, Pass
from ..model.site import Site
from .in_python import EDIT_REACHED
from .text import CannotEditError, File

_NAME_TO_IMPORT = re.compile(r"<([\w.]+):([\w.]+)>")  # `<module:name>`, in the text of a no-op
_CONSTANTS = {"none": "None", "false": "False"}
_REPORT_REACHED = f"__import__('sys').audit({EDIT_REACHED!r})"


def insert_return(file: File, site: Site, pass_: Pass, catalog: Catalog, learnt: Mapping[str, str]) -> None:
    """Switches a pass off in its source, by making one of its functions, `site`, return the no-op value at once.

    `learnt` has the statement that passcov's run used for that, by function name. The code that the audit runs also
    reports that it was reached, which the patch that a user sees does not.
    """
    function = function_at(file, site)
    statements = noop_of(file, site, pass_, learnt)
    condition = _condition_for_pass(pass_, site, function, catalog)
    if isinstance(function, ast.Lambda):
        value = value_of(statements)
        otherwise = f" if {condition} else ({file.source(function.body)})" if condition else ""
        file.change(*file.span(function.body), value + otherwise, f"({_REPORT_REACHED} or ({value})){otherwise}")
        return
    plain = _under_condition(condition, statements)
    reporting = _under_condition(condition, [_REPORT_REACHED, *statements])
    first = _first_statement(file, function)
    start, _ = file.span(first)
    if file.starts_line(start):
        top = file.offset(first_line_of(first), 0)
        indent = file.indent(first)
        file.change(top, top, _indented(plain, indent), _indented(reporting, indent))
    else:  # the body stands on the line of the `def`, and moves to one of its own
        indent = file.indent(function) + "    "
        file.change(start, start, f"\n{_indented(plain, indent)}{indent}", f"\n{_indented(reporting, indent)}{indent}")


def _first_statement(file: File, function: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.stmt:
    """The statement before which the `return` goes: the one after the docstring, if that starts a line."""
    if ast.get_docstring(function) is not None and len(function.body) > 1:
        start, _ = file.span(function.body[1])
        if file.starts_line(start):
            return function.body[1]
    return function.body[0]


def _under_condition(condition: str | None, statements: list[str]) -> list[str]:
    """The lines under `if condition:`, or as they are if there is no condition."""
    if not condition:
        return statements
    return [f"if {condition}:", *(f"    {line}" for line in statements)]


def _indented(lines: list[str], indent: str) -> str:
    return "".join(f"{indent}{line}\n" for line in lines)


def function_at(file: File, site: Site) -> Function:
    """The `def` or lambda in the file's syntax tree that stands at the position of `site`, a function of a pass."""
    function = file.node_at(site.position)
    assert isinstance(function, Function)
    return function


def noop_of(file: File, site: Site, pass_: Pass, learnt: Mapping[str, str]) -> list[str]:
    """The lines of code that make a function of a pass, `site`, end as if it had nothing to do, such as `return ir`.

    The value is that of the key `noop`, or else the one that passcov's run used, which `learnt` has by function name. A
    function that no test calls needs no value. A generator gets lines that yield.
    """
    function = function_at(file, site)
    if pass_.spec.noop == "auto" and not site.declines_by_super:
        text = learnt.get(site.name, "return")
    else:
        value = _configured_noop(function, site, pass_)
        has_yield = any(isinstance(node, ast.Yield) for node in ast.walk(function))
        is_coroutine = isinstance(function, ast.AsyncFunctionDef) and not has_yield
        is_generator = site.is_lazy and not is_coroutine
        gives_items = is_generator and site.returns <= {"none", "super"}
        text = f"yield from {value} or (); return" if gives_items else f"return {value}"
    text = _NAME_TO_IMPORT.sub(lambda name: _reference_to(file, name[1], name[2]), text)
    if not text.startswith("yield from "):
        return [text]
    items, _, rest = text.removeprefix("yield from ").partition("; ")
    if not isinstance(function, ast.AsyncFunctionDef):
        return [f"yield from {items}", rest]
    is_async_input = any(isinstance(node, ast.AsyncFor) for node in ast.walk(function))
    loop = "async for" if is_async_input else "for"
    return [f"{loop} item in {items}:", "    yield item", rest]


def value_of(statements: list[str]) -> str:
    """The expression that a no-op's lines return, for use in a lambda: `["return ir"]` gives `ir`."""
    if len(statements) > 1:
        raise CannotEditError("its no-op yields, and so cannot stand in an expression")
    if not statements[0].startswith("return"):
        raise CannotEditError("its no-op sets attributes, and so cannot stand in an expression")
    return statements[0].removeprefix("return").strip() or "None"


def _configured_noop(function: Function, site: Site, pass_: Pass) -> str:
    """The expression that a switched-off function returns by the key `noop`: `None`, its input, or some call.

    `auto` comes here only for a method that falls back on `super()` itself. A `<module:name>` in the result is yet to
    be imported.
    """
    noop = pass_.spec.noop
    arguments = forwarded_arguments(function)
    if noop in ("auto", "super"):
        return f"super().{site.name}({', '.join(arguments[1:])})"
    if noop in ("input", "lowering"):
        return _ir_expression(site, pass_)
    return _CONSTANTS.get(noop) or f"<{noop}>({', '.join(arguments)})"


def _ir_expression(site: Site, pass_: Pass) -> str:
    """The expression by which a function of the pass can return its input IR, such as `graph` or `self.graph`.

    It is the first path in the key `ir` that starts at one of its parameters. `$1` is the first that is not `self`.
    """
    for path in pass_.spec.ir or ("$1",):
        first, dot, rest = path.partition(".")
        names = site.parameters[int(first[1:]) - 1 + site.is_method :] if first.startswith("$") else [first]
        if names and names[0] in site.parameters:
            return names[0] + dot + rest
    raise CannotEditError("its IR is not one of its named parameters")


def _reference_to(file: File, module: str, name: str) -> str:
    """An expression for `module:name` in this file: the bare name if the file has it, and else an import."""
    first = name.partition(".")[0]
    for statement in file.tree.body:
        imported = statement.names if isinstance(statement, ast.ImportFrom) else []
        is_class = isinstance(statement, ast.ClassDef) and statement.name == first
        if is_class or any(alias.name == first and not alias.asname for alias in imported):
            return name
    return f"{_import_expression(module)}.{name}"


def _import_expression(name: str) -> str:
    """An expression whose value is the named module, so that an edit needs no `import` statement."""
    return f"__import__('importlib').import_module({name!r})"


def _condition_for_pass(pass_: Pass, site: Site, function: Function, catalog: Catalog) -> str | None:
    """Source for a condition that holds only in this pass's calls of a function that several passes may share.

    The early `return` goes under it, so that the others stay on. Instances and closures are told apart by their state,
    as in `self.level == 2`, and an instance also by the variable that holds it. It is None if the function needs no
    condition.
    """
    identity = pass_.identity
    receiver = site.parameters[0] if site.parameters else ""
    if identity.kind == "function" or (identity.kind == "class" and not site.is_method):
        return None
    if identity.kind == "class":
        return _condition_for_class(pass_, site, function, catalog)
    is_object = identity.kind == "object"
    if identity.traits and all(_is_literal(value) for _, value in identity.traits):
        if not is_object:
            return " and ".join(f"{name} == {value}" for name, value in identity.traits)
        conditions = [f"type({receiver}).__qualname__ == {identity.class_name[1]!r}"]
        conditions += [f"{receiver}.{name} == {value}" for name, value in identity.traits]
        return " and ".join(conditions)
    for locator in identity.locators:
        if is_object and not locator.has_call:
            path = "".join(f".{key}" if step == "attribute" else f"[{key!r}]" for step, key in locator.steps)
            return f"{receiver} is {_import_expression(locator.module)}{path}"
    raise CannotEditError("it shares its code with other passes, and no plain value tells it from them")


def _condition_for_class(pass_: Pass, site: Site, function: Function, catalog: Catalog) -> str | None:
    """Source for a condition that a method was called on this pass's class, and not on another pass that shares it.

    A subclass that is no pass counts for its nearest base that is one. It is None if the method is written in the
    pass's own class, and no other pass inherits it.
    """
    sharers = [other.identity.class_name[1] for other in catalog.passes if site in other.sites]
    is_in_own_class = any(
        span.file == site.file and span.first < site.first_line <= span.last for span in pass_.own_code
    )
    if len(sharers) == 1 and is_in_own_class:
        return None
    receiver = site.parameters[0] if site.parameters else ""
    is_class_method = any(ast.unparse(name) == "classmethod" for name in getattr(function, "decorator_list", ()))
    bases = f"{receiver}.__mro__" if is_class_method else f"type({receiver}).__mro__"
    nearest = f"[base.__qualname__ for base in {bases} if base.__qualname__ in {sharers!r}][:1]"
    return f"{nearest} == [{pass_.identity.class_name[1]!r}]"


def _is_literal(text: str) -> bool:
    """Whether the recorded text of a value, such as `2` or `'fast'`, is also Python source for an equal value.

    Only then can it be written into a condition such as `self.level == 2`.
    """
    try:
        return not isinstance(ast.literal_eval(text), list)
    except (ValueError, SyntaxError):
        return False
