"""Works out, for something that `find` matched, which code does its work and which calls of that code are its own."""

import ast
import inspect
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import FunctionType, MethodType
from typing import Any

from ..model.catalog import Identity, Locator
from ..support.errors import UsageError
from .match import Match, Written
from .objects import attributes_of, captured_by, functions_in, implementations, plain, unwrap
from .source import Source, locate, source_of_module
from .syntax import Definition, Function, name_of, yields_in
from .tables import WrittenItem
from .variables import Variables

# The values of the key `noop` with which a rule of a table can decline.
_RULES_NOOPS = ("auto", "none", "false", "input")


@dataclass
class PassCode:
    """A pass while discovery works on it, with its live object and its syntax trees. It then becomes a `Pass`."""

    match: Match
    subject: Any  # the function, class or object itself, under any decorators
    name: str
    module: str
    functions: list[tuple[Source, Function]] = field(default_factory=list)  # those through which it is called
    home: tuple[Source, Definition] | None = None  # its `def` or `class`
    identity: Identity = field(default_factory=Identity)  # which calls of those functions are its own
    obstacle: str | None = None  # why it cannot be switched off
    label: tuple[str, str] | None = None  # a closure's key or variable, and the module of that
    occurrences: int = 1  # how often `find` matched it
    is_shared: bool = False  # another item of a table had the same name
    maker: tuple[Source, ast.expr] | None = None  # the expression that makes an object
    held: list[tuple[Source, Function]] = field(default_factory=list)  # the functions that an object was given

    def plain_values(self) -> list[object]:
        """Describes the values in the pass's closure or attributes, and those beside it in its item of a table.

        They go into its id where one loop makes many passes from the same source text.
        """
        state = captured_by(self.subject) if isinstance(self.subject, FunctionType) else attributes_of(self.subject)
        values = list(self.match.row or ()) + list(state.values())
        return [plain(value) for value in values]

    @property
    def item(self) -> WrittenItem | None:
        """Where the pass is written in its table, if deleting that item would remove just this pass, and else None.

        That takes a plain function, or something that a call in the item itself makes.
        """
        item = self.match.item
        if item is None or not item.is_deletable:
            return None
        is_own = self.identity.kind == "function" or isinstance(item.part, ast.Call)
        return item if is_own else None

    @cached_property
    def is_rule(self) -> bool:
        """Whether the pass is one item of a table of rewrite rules, so that switching it off means deleting that item.

        `(Add, fold)` is such an item, and so is a lambda. A named function that is listed alone is not: it is switched
        off for every caller.
        """
        match, spec = self.match, self.match.spec
        if match.table is None or spec.fires != "matched" or spec.switch or spec.noop not in _RULES_NOOPS:
            return False
        if not isinstance(match.value, FunctionType) or match.value is not self.subject or len(self.functions) != 1:
            return False
        function = self.functions[0][1]
        is_plain = not (isinstance(function, ast.AsyncFunctionDef) or yields_in(function))
        return is_plain and (match.row is not None or isinstance(function, ast.Lambda))

    @property
    def key(self) -> object:
        """A value that is equal for two matches of the same pass."""
        if self.is_rule and self.item:
            return self.item.node
        if self.identity.kind in ("object", "closure") or not self.functions:
            return id(self.subject)
        return self.identity.class_name, tuple(function for _, function in self.functions)


def code_of(match: Match, variables: Variables) -> PassCode:
    """Works out which code does the work of something that `find` matched, be it a function, a class or an object.

    `variables` indexes what the compiler's modules hold. A copy of an object stands for its original.
    """
    value = match.value
    if isinstance(value, Written):
        return _from_source_alone(match, value)
    if not isinstance(value, type | FunctionType) and (original := variables.original(value)) is not value:
        match = replace(match, value=original, item=None)
        value = original
    is_object = not isinstance(value, FunctionType) and any(hasattr(value, method) for method in match.spec.method)
    subject = value if is_object else unwrap(value)
    if isinstance(subject, MethodType):
        return _from_class_or_object(match, subject.__self__, (subject.__name__,), variables)
    if isinstance(subject, FunctionType) or inspect.isroutine(subject):
        return _with_implementations(_from_function(match, subject, variables), value)
    return _from_class_or_object(match, subject, match.spec.method or ("__call__",), variables)


def _with_implementations(code: PassCode, value: Any) -> PassCode:
    """Adds to the pass the functions that `value` chooses from, if it is a dispatcher such as `singledispatch`."""
    for function in implementations(value):
        if (located := locate(function)) is None:
            code.obstacle = _no_source_message(f"an implementation of {code.name}")
        elif located not in code.functions:
            code.functions.append(located)
    return code


def _no_source_message(name: str) -> str:
    return f"{name} is compiled code or has no source file, so it cannot be switched off; give it a `switch`"


def _from_source_alone(match: Match, written: Written) -> PassCode:
    """The pass for a definition that no live value leads to: a nested one, or one that its decorator swallowed."""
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


def _from_function(match: Match, function: Any, variables: Variables) -> PassCode:
    """The pass for a function that `find` matched.

    Where one `def` has made several closures, as for `make_fold(Add)` and `make_fold(Mul)`, this also records the
    captured values that tell this one's calls from the others', and names it after its key or variable.
    """
    name = getattr(function, "__name__", match.label)
    code = PassCode(match, function, name, getattr(function, "__module__", None) or match.module)
    located = locate(function)
    if located is None:
        code.obstacle = _no_source_message(name)
        return code
    code.functions = [located]
    code.home = located
    source, node = located
    is_nested = source.parents[node] is not source.tree or name == "<lambda>"
    family = variables.closures.get(located, {}) if is_nested else {}
    siblings = [other for other in family.values() if other is not function]
    if siblings:
        traits = variables.traits(function, located, family.values(), captured_by)
        code.identity = Identity("closure", locators=_locators(match, variables), traits=traits)
    if is_nested:
        code.label = _label(match, variables)
        if name == "<lambda>" or any(other.__name__ == name for other in siblings):
            code.name, code.module = code.label
    return code


def _from_class_or_object(match: Match, subject: Any, methods: tuple[str, ...], variables: Variables) -> PassCode:
    """The pass for `subject`, a class or an object whose work is done by `methods`.

    An object that is the only one of its class counts as the class. Otherwise it is named after its variable or key,
    and the attributes are recorded that tell its calls from those of the other objects.
    """
    kind = subject if isinstance(subject, type) else type(subject)
    code = PassCode(match, subject, kind.__name__, kind.__module__)
    code.identity = Identity("class", (kind.__module__, kind.__qualname__))
    bodies = {name: vars(owner)[name] for owner in reversed(kind.__mro__) for name in methods if name in vars(owner)}
    if not bodies and subject is not kind and callable(held := attributes_of(subject).get(methods[0])):
        return _from_function(match, unwrap(held), variables)  # an object that keeps its rule in an attribute
    if not bodies:
        wanted = f"has no method {' or '.join(methods)}" if match.spec.method else "needs `method`, which does its work"
        raise UsageError(f"{kind.__module__}.{kind.__qualname__} {wanted}")
    for name, body in bodies.items():
        if located := locate(unwrap(body, name)):
            code.functions.append(located)
            _with_implementations(code, body)
        else:
            code.obstacle = _no_source_message(f"{kind.__name__}.{name}")
    source = source_of_module(sys.modules.get(kind.__module__))
    node = source.named(kind.__qualname__) if source else None
    code.home = (source, node) if source and node else next(iter(code.functions), None)

    if subject is not kind and any(other is not subject for other in variables.objects(kind)):
        traits = variables.traits(subject, kind, variables.objects(kind), attributes_of)
        code.identity = Identity("object", code.identity.class_name, _locators(match, variables), traits)
        code.name, code.module = _label(match, variables)
    if subject is not kind:
        _add_held_functions(code, variables)
    return code


def _add_held_functions(code: PassCode, variables: Variables) -> None:
    """Records, for a pass such as `Rewriter(fold)`, the functions that the object was given and the call that makes it.

    Where the class is a framework's, those are the pass's code and its place in reports, and the class is not.
    """
    framework = type(code.subject).__module__
    files = {source.file for source, _ in code.functions}
    for function in functions_in(code.subject):
        located = locate(unwrap(getattr(function, "__func__", function)))
        if located is None or located in code.held:
            continue
        if located[0].file not in files or _is_outside_class(located, code):
            code.held.append(located)
    is_foreign = framework.partition(".")[0] != code.match.module.partition(".")[0]
    if code.identity.kind == "object" or code.held or is_foreign:
        code.maker = next(_creating_calls(code, variables), None)


def _is_outside_class(function: tuple[Source, Function], code: PassCode) -> bool:
    """Whether the function is written outside the pass's class, and so is no default that all its objects get."""
    source, node = function
    return code.home is None or not any(outer is code.home[1] for outer in source.ancestors(node))


def _creating_calls(code: PassCode, variables: Variables) -> Iterator[tuple[Source, ast.expr]]:
    """The calls that may have made a pass that is an object, each with its file, the likeliest first.

    They are sought in its item of a table, and in the assignment of each module variable that holds it.
    """
    match = code.match
    if match.item and isinstance(match.item.part, ast.Call):
        yield match.item.source, match.item.node
    for home in variables.homes(match.value):
        source = source_of_module(sys.modules[home.module])
        if source and isinstance(value := source.assigned.get(home.steps[0][1]), ast.Call):
            yield source, value


def _locators(match: Match, variables: Variables) -> tuple[Locator, ...]:
    """The paths by which another process can find the very same object."""
    # A variable is safer than a place in a list, which a test may reorder.
    return tuple(variables.homes(match.value) or filter(None, [match.locator]))


def _label(match: Match, variables: Variables) -> tuple[str, str]:
    """A name and a module for a pass that has no name of its own: its key, or a variable, or else its position."""
    homes = variables.homes(match.value)
    if homes and match.is_in_list:
        return homes[0].steps[0][1], homes[0].module
    return match.label.replace("@", "_"), match.module
