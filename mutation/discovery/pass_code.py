"""Works out, for something that `find` matched, which code does its work and which calls of that code are its own."""

import ast
import inspect
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from types import FunctionType, MethodType
from typing import Any

from ..model.catalog import Identity, Locator, Traits
from ..support.errors import UsageError
from .match import Match, Written
from .objects import attributes_of, captured_by, implementations, trait, unwrap
from .source import Definition, Function, Source, name_of, source_of

Variable = tuple[Any, Locator | None, str]


@dataclass
class PassCode:
    match: Match
    subject: Any  # the function, class or object itself, under any decorators
    name: str
    module: str
    functions: list[tuple[Source, Function]] = field(default_factory=list)
    home: tuple[Source, Definition] | None = None  # its `def` or `class`
    identity: Identity = field(default_factory=Identity)
    obstacle: str | None = None
    label: tuple[str, str] | None = None  # a closure's key or variable, and the module of that
    occurrences: int = 1  # how often `find` matched it

    @property
    def key(self) -> object:
        """Equal for two matches of one pass."""
        if self.identity.kind in ("object", "closure") or not self.functions:
            return id(self.subject)
        return self.identity.class_name, tuple(function for _, function in self.functions)


def code_of(match: Match, variables: Sequence[Variable]) -> PassCode:
    """`variables` is what the compiler's modules and registries hold: the pass's homes, and its siblings."""
    value = match.value
    if isinstance(value, Written):
        return _written(match, value)
    is_object = not isinstance(value, FunctionType) and any(hasattr(value, method) for method in match.spec.method)
    subject = value if is_object else unwrap(value)
    if isinstance(subject, MethodType):
        return _with_methods(match, subject.__self__, (subject.__name__,), variables)
    if isinstance(subject, FunctionType) or inspect.isroutine(subject):
        return _with_implementations(_function(match, subject, variables), value)
    return _with_methods(match, subject, match.spec.method or ("__call__",), variables)


def locate(function: Any) -> tuple[Source, Function] | None:
    """The source of a live function."""
    source = source_of(function.__code__.co_filename) if isinstance(function, FunctionType) else None
    node = source.function_of(function.__code__) if source else None
    return (source, node) if source and node else None


def _with_implementations(code: PassCode, value: Any) -> PassCode:
    for function in implementations(value):
        if (located := locate(function)) is None:
            code.obstacle = _no_source(f"an implementation of {code.name}")
        elif located not in code.functions:
            code.functions.append(located)
    return code


def _no_source(name: str) -> str:
    return f"{name} is compiled code or has no source file, so it cannot be switched off; give it a `switch`"


def _written(match: Match, written: Written) -> PassCode:
    source, node = written.source, written.node
    code = PassCode(match, written, name_of(node), written.module, home=(source, node))
    if not isinstance(node, ast.ClassDef):
        code.functions = [(source, node)]
        return code
    methods = match.spec.method or ("__call__",)
    code.functions = [(source, m) for m in node.body if isinstance(m, ast.FunctionDef) and m.name in methods]
    if not code.functions:
        raise UsageError(f"the class {node.name} defines no {' or '.join(methods)}; set `method` to one that it does")
    return code


def _function(match: Match, function: Any, variables: Sequence[Variable]) -> PassCode:
    name = getattr(function, "__name__", match.label)
    code = PassCode(match, function, name, getattr(function, "__module__", None) or match.module)
    located = locate(function)
    if located is None:
        code.obstacle = _no_source(name)
        return code
    code.functions, code.home = [located], located
    is_nested = located[0].parents[located[1]] is not located[0].tree or name == "<lambda>"
    functions = [unwrap(value) for value, _, _ in variables if callable(value)] if is_nested else []
    siblings = [f for f in functions if isinstance(f, FunctionType) and f is not function and locate(f) == located]
    if siblings:
        traits = _traits(captured_by(function), [captured_by(sibling) for sibling in siblings])
        code.identity = Identity("closure", locators=_locators(match, variables), traits=traits)
    if is_nested:
        code.label = _label(match, variables)
        if name == "<lambda>" or any(sibling.__name__ == name for sibling in siblings):
            code.name, code.module = code.label
    return code


def _with_methods(match: Match, subject: Any, methods: tuple[str, ...], variables: Sequence[Variable]) -> PassCode:
    kind = subject if isinstance(subject, type) else type(subject)
    code = PassCode(match, subject, kind.__name__, kind.__module__)
    code.identity = Identity("class", (kind.__module__, kind.__qualname__))
    bodies = {name: vars(owner)[name] for owner in reversed(kind.__mro__) for name in methods if name in vars(owner)}
    if not bodies and subject is not kind and callable(held := attributes_of(subject).get(methods[0])):
        return _function(match, unwrap(held), variables)  # an object that keeps its rule in an attribute
    if not bodies:
        wanted = f"has no method {' or '.join(methods)}" if match.spec.method else "needs `method`, which does its work"
        raise UsageError(f"{kind.__module__}.{kind.__qualname__} {wanted}")
    for name, body in bodies.items():
        if located := locate(unwrap(body, name)):
            code.functions.append(located)
            _with_implementations(code, body)
        else:
            code.obstacle = _no_source(f"{kind.__name__}.{name}")
    source = source_of(getattr(sys.modules.get(kind.__module__), "__file__", None) or "")
    node = source.named(kind.__qualname__) if source else None
    code.home = (source, node) if source and node else next(iter(code.functions), None)

    siblings = [value for value, _, _ in variables if type(value) is kind and value is not subject]
    if subject is not kind and siblings:
        traits = _traits(attributes_of(subject), [attributes_of(sibling) for sibling in siblings])
        code.identity = Identity("object", code.identity.class_name, _locators(match, variables), traits)
        code.name, code.module = _label(match, variables)
    return code


def _homes(match: Match, variables: Sequence[Variable]) -> list[Locator]:
    """The module variables that hold it."""
    return [way for value, way, _ in variables if value is match.value and way and len(way.steps) == 1]


def _locators(match: Match, variables: Sequence[Variable]) -> tuple[Locator, ...]:
    # A variable is safer than a place in a list, which a test may reorder.
    return tuple(_homes(match, variables) or filter(None, [match.locator]))


def _label(match: Match, variables: Sequence[Variable]) -> tuple[str, str]:
    homes = _homes(match, variables)
    if homes and "[" in match.label:
        return homes[0].steps[0][1], homes[0].module
    return match.label.replace("@", "_"), match.module


def _traits(state: dict[str, Any], siblings: list[dict[str, Any]]) -> Traits | None:
    mine = {name: trait(value) for name, value in state.items()}
    differences = [
        {name for name in mine if name not in other or trait(other[name]) != mine[name]} for other in siblings
    ]
    if not all(differences):
        return None
    return tuple((name, mine[name]) for name in sorted(set().union(*differences)))
