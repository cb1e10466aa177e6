"""Small questions about Python syntax trees, which need no knowledge of the project."""

import ast
from collections.abc import Iterator

from ..discovery.syntax import calls_its_ir_self

LITERALS = (ast.List, ast.Tuple, ast.Set, ast.Dict)

_BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
_DEFINITIONS = FunctionNode | ast.ClassDef


def statements(node: ast.AST, into_definitions: bool = False) -> Iterator[ast.stmt]:
    """The statements of a module, class or function, also those inside an `if`, a loop or a `try`.

    Those of a nested function or class are left out, unless `into_definitions` asks for them.
    """
    for block in _BLOCKS:
        for child in getattr(node, block, ()):
            if isinstance(child, ast.stmt):
                yield child
            if into_definitions or not isinstance(child, _DEFINITIONS):
                yield from statements(child, into_definitions)


def assignments(node: ast.AST) -> Iterator[tuple[ast.expr, ast.expr]]:
    """The target and the value of each assignment in the scope of a module, class or function."""
    for statement in statements(node):
        if isinstance(statement, ast.Assign):
            yield statement.targets[0], statement.value
        elif isinstance(statement, ast.AnnAssign) and statement.value:
            yield statement.target, statement.value


def calls(node: ast.AST) -> Iterator[ast.Call]:
    """The calls under a node, at any depth."""
    return (inner for inner in ast.walk(node) if isinstance(inner, ast.Call))


def operands(value: ast.AST | None) -> Iterator[ast.AST]:
    """The parts of a value such as `a + b | c`. Any other value is its own only part."""
    if isinstance(value, ast.BinOp):
        yield from operands(value.left)
        yield from operands(value.right)
    elif value is not None:
        yield value


def literal_items(node: ast.expr) -> Iterator[ast.expr]:
    """What nested lists, tuples, sets and dicts hold, without keys and constants. Anything else is its own item."""
    if isinstance(node, LITERALS):
        children = node.values if isinstance(node, ast.Dict) else node.elts
        for child in children:
            yield from literal_items(child)
    elif isinstance(node, ast.Starred):
        yield node.value
    elif not isinstance(node, ast.Constant):
        yield node


def dotted(node: ast.AST) -> str:
    """The text of a name such as `a` or `a.b.c`. It is empty for any other expression."""
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Attribute) and (holder := dotted(node.value)):
        return f"{holder}.{node.attr}"
    return ""


def names_in(node: ast.AST) -> set[str]:
    """The plain and dotted names under a node, at any depth. `a.b` counts as both `a.b` and `a`."""
    return set(map(dotted, ast.walk(node))) - {""}


def parameters(function: ast.AST | None) -> list[str]:
    """The names of a function's positional parameters, without a method's `self` or `cls`. Any other node has none."""
    if not isinstance(function, FunctionNode | ast.Lambda):
        return []
    names = [argument.arg for argument in function.args.posonlyargs + function.args.args]
    has_receiver = names[:1] in (["self"], ["cls"]) and not calls_its_ir_self(function)
    return names[1:] if has_receiver else names


def call_receiver_self(method: FunctionNode) -> None:
    """Renames a method's first parameter to `self` in its syntax tree, for the projects that write `s` or `this`."""
    arguments = method.args.posonlyargs + method.args.args
    if not arguments or arguments[0].arg in ("self", "cls"):
        return
    if any(dotted(decorator) == "staticmethod" for decorator in method.decorator_list):
        return
    for node in ast.walk(method):
        if isinstance(node, ast.Name) and node.id == arguments[0].arg:
            node.id = "self"
    arguments[0].arg = "self"


def is_property(method: FunctionNode) -> bool:
    """Whether a method is under `@property`, `@cached_property` or the like."""
    return any("property" in dotted(decorator) for decorator in method.decorator_list)


def is_abstract(method: FunctionNode | None) -> bool:
    """Whether a method is left for subclasses to write: it is marked so, is empty, or only raises."""
    if method is None or is_property(method):
        return False
    if any("abstract" in dotted(decorator) for decorator in method.decorator_list):
        return True
    kinds = [type(statement) for statement in _code(method)]
    return kinds in ([], [ast.Raise], [ast.Pass])


def does_nothing(method: FunctionNode) -> bool:
    """Whether a method returns at once, with nothing or with `self`."""
    return all(ast.unparse(line) in ("pass", "return", "return None", "return self") for line in _code(method))


def _code(function: FunctionNode) -> Iterator[ast.stmt]:
    """A function's statements, without its docstring and any `...`."""
    for statement in statements(function):
        if not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)):
            yield statement


def required_parameters(function: ast.AST | None) -> list[str]:
    """The positional parameters of a function that have no default, without `self`."""
    names = parameters(function)
    defaults = len(function.args.defaults) if isinstance(function, FunctionNode) else 0
    return names[: max(0, len(names) - defaults)]
