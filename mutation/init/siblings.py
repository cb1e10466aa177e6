"""Widens from the functions that are known to be passes to those that no test showed: in a pipeline, or beside them."""

import ast
from collections import Counter
from collections.abc import Collection, Iterator, Sequence, Set
from functools import cached_property

from .entry import ProposedEntry
from .entry_keys import StepsBySymbol
from .families.family import Family, Tie
from .index import Index, Symbol
from .name_patterns import is_about_passes, says_it_reads, says_it_runs_passes
from .syntax import FunctionNode, assignments, dotted, is_abstract, names_in, parameters, statements
from .wrappers import functions_held_by_objects

_HOMES_IN_A_FOLDER = 4  # modules with passes, which make it a folder of passes whatever its name
_TRUTHS = ("True", "False")
_FLAGS = ("None", "bool", "int")


def applied_in_turn(index: Index, function: Symbol) -> dict[Symbol, bool]:
    """The functions that a function's source applies to its IR, in order, each with whether its result is the new IR.

    The IR is taken to be the variable that is handed to the most functions. `graph1` and `graph2` count as one.
    """
    assert function.node
    by_variable: dict[str, dict[Symbol, bool]] = {}
    for statement in statements(function.node):
        for variable, call, is_threaded in _applications(statement):
            step = index.resolve(function, call.func)
            if step and step.is_function and step != function:
                by_variable.setdefault(variable.rstrip("0123456789"), {}).setdefault(step, is_threaded)
    return max(by_variable.values(), key=len, default={})


def threaded_in(index: Index, function: Symbol) -> set[Symbol]:
    """The functions whose result replaces the variable that they are given, whichever that is, as in `x = fold(x)`."""
    assert function.node
    applications = (each for statement in statements(function.node) for each in _applications(statement))
    steps = (index.resolve(function, call.func) for _, call, is_threaded in applications if is_threaded)
    return set(filter(None, steps))


def _applications(statement: ast.stmt) -> Iterator[tuple[str, ast.Call, bool]]:
    """The calls by which a statement may transform a variable, innermost first, as `applied_in_turn` needs them."""
    if not isinstance(statement, ast.Expr | ast.Assign | ast.AugAssign | ast.Return) or statement.value is None:
        return
    nested = _nested_calls(statement.value)
    variable = dotted(nested[-1].args[0]) if nested else ""
    if not variable:
        return
    targets = statement.targets if isinstance(statement, ast.Assign) else []
    assigned = {name.rstrip("0123456789") for target in targets for name in names_in(target)}
    is_threaded = variable.rstrip("0123456789") in assigned
    for call in reversed(nested):
        yield variable, call, is_threaded or call is not nested[0]


def _nested_calls(value: ast.expr) -> list[ast.Call]:
    """The calls that are nested through first arguments, outermost first: both calls of `f(g(ir)) or changed`."""
    if isinstance(value, ast.BoolOp):
        return _nested_calls(value.values[0])
    if isinstance(value, ast.Call) and value.args:
        return [value, *_nested_calls(value.args[0])]
    return []


class Siblings:
    """Says which other functions are written like some known passes, and lie where they do."""

    def __init__(self, index: Index, passes: Collection[Symbol], seen: StepsBySymbol, tested: Set[str]) -> None:
        """`tested` are the words in the project's tests."""
        self._index = index
        self._passes = passes
        self._seen = seen
        self._tested = tested
        self._functions = [symbol for symbol in passes if symbol.is_function and symbol.parameters]
        self._modules = {symbol.module for symbol in passes}
        homes = Counter(index.modules[module].package for module in self._modules)
        crowded = {folder for folder, number in homes.items() if number >= _HOMES_IN_A_FOLDER and "." in folder}
        self._folders = crowded | set(filter(is_about_passes, homes))

    def is_pass(self, function: Symbol) -> bool:
        """Whether it is one of the known passes."""
        return function in self._passes

    def is_at_home(self, function: Symbol) -> bool:
        """Whether a function shares its module with a pass, or lies in a folder that is for passes."""
        return function.module in self._modules or self._index.package_of(function) in self._folders

    def may_be_pass(self, function: Symbol) -> bool:
        """Whether nothing speaks against a function: neither its name nor what it was seen to do."""
        steps = self._seen.get(function, ())
        if any(step.makes_something_else or step.builds_nodes for step in steps):
            return False
        if self.is_a_measure(function):
            return False
        return not function.is_private and not says_it_reads(function.short_name) and bool(function.parameters)

    def is_a_measure(self, function: Symbol) -> bool:
        """Whether a function returns only a number or a truth value, where passes work by returning a new IR."""
        has_fired = any(step.has_fired for step in self._seen.get(function, ()))
        return self._leave_their_input and not has_fired and bool(function.parameters) and _style(function) == "flag"

    @cached_property
    def _leave_their_input(self) -> bool:
        """Whether passes have been seen to fire, and none by changing its IR in place."""
        fired = [step for symbol in self._passes for step in self._seen.get(symbol, ()) if step.has_fired]
        in_place = [step for step in fired if step.has_worked_silently]
        return bool(fired) and not in_place

    def beside_them(self) -> list[Symbol]:
        """The public functions at the passes' home that take and return what they do, and are no mere helpers."""
        nearby = [symbol for symbol in self._index.functions if symbol.is_top_level and self.is_at_home(symbol)]
        alike = [symbol for symbol in nearby if self.may_be_pass(symbol) and self._is_written_alike(symbol)]
        candidates = [symbol for symbol in alike if symbol not in self._passes and not self._runs_passes(symbol)]
        users = [symbol for symbol in self._index.definitions if symbol.is_top_level and self.is_at_home(symbol)]
        used = {other for user in users for other in self._index.references(user)}
        held = functions_held_by_objects(self._index)
        return [symbol for symbol in candidates if symbol in held or self._is_offered(symbol, symbol in used)]

    def _runs_passes(self, function: Symbol) -> bool:
        """Whether a function names a list, or several passes, and is named like a pipeline or unknown to the tests."""
        named = self._index.references(function)
        lists = [other for other in named if not other.is_definition]
        held = [item for variable in lists for item in self._index.references(variable)]
        number = sum(other in self._passes for other in (*named, *held))
        if says_it_runs_passes(function.name):
            return number > 0
        return number > 1 and function.name not in self._tested

    def _is_offered(self, function: Symbol, is_used_at_home: bool) -> bool:
        """Whether a function is there to be run on its own: the tests name it, or nothing beside it uses it."""
        if not is_about_passes(function.module) and self._index.package_of(function) not in self._folders:
            return not is_used_at_home and function.name not in self._index.imported_names
        return not is_used_at_home or function.name in self._tested or self._is_exported(function)

    def _is_exported(self, function: Symbol) -> bool:
        top = function.top_package
        return (
            top != function.module
            and top in self._index.modules
            and self._index.look_up(top, function.name) == function
        )

    def _is_written_alike(self, function: Symbol) -> bool:
        """Whether a function has the first parameter of some pass, by name or by type, and returns what that does."""
        name, annotation = _first_parameter(function)
        for known in self._functions:
            known_name, known_annotation = _first_parameter(known)
            is_same = annotation == known_annotation if annotation and known_annotation else name == known_name
            if (is_same or name == known_name) and _style(function) == _style(known) != "other":
                return True
        return False


def gives_value(function: Symbol) -> bool:
    """Whether a function's source returns more than a flag."""
    return bool(function.parameters) and _style(function) in ("ir", "other")


def _first_parameter(function: Symbol) -> tuple[str, str]:
    """The name of a function's first parameter, and its annotation if it has one."""
    assert isinstance(function.node, FunctionNode)
    name = function.parameters[0]
    arguments = function.node.args.posonlyargs + function.node.args.args
    annotation = next(argument.annotation for argument in arguments if argument.arg == name)
    return name, ast.unparse(annotation).strip("'\"") if annotation else ""


def _style(function: Symbol) -> str:
    """What a function's source says that it returns: "nothing", a "flag", an "ir", or something "other"."""
    assert isinstance(function.node, FunctionNode)
    declared = ast.unparse(function.node.returns).strip("'\"") if function.node.returns else ""
    _, annotation = _first_parameter(function)
    if declared in _FLAGS:
        return "nothing" if declared == "None" else "flag"
    if declared and annotation:
        is_stream = "Iter" in declared or "Generator" in declared
        is_like_its_parameter = annotation in declared or declared in annotation
        return "ir" if is_like_its_parameter and not is_stream else "other"
    if any(isinstance(node, ast.Yield | ast.YieldFrom) for node in ast.walk(function.node)):
        return "other"
    returned = [node.value for node in statements(function.node) if isinstance(node, ast.Return) and node.value]
    if not returned:
        return "nothing"
    flags = {dotted(target) for target, value in assignments(function.node) if ast.unparse(value) in _TRUTHS} - {""}
    if all(isinstance(value, ast.Constant | ast.Compare | ast.BoolOp) or dotted(value) in flags for value in returned):
        return "flag"
    return "other" if any(isinstance(value, ast.JoinedStr | ast.Dict | ast.DictComp) for value in returned) else "ir"


def families_beside(index: Index, families: Sequence[Family], entries: Sequence[ProposedEntry]) -> list[Family]:
    """The classes under other bases that lie in the folder of some passes, and are called just as those are.

    A compiler may have a `Placer`, a `Router` and an `Optimizer`, each with `__call__(circuit)` and no common base.
    """
    ways = set()
    for entry in entries:
        for member in entry.members:
            if member.is_class and isinstance(method := entry.keys.get("method"), str):
                ways.add(_way_of_calling(index, member, method))

    def is_called_alike(symbol: Symbol, method: str) -> bool:
        folder, _, first_parameter = way = _way_of_calling(index, symbol, method)
        return way in ways and "." in folder and first_parameter is not None

    beside = []
    for family in families:
        hooks = [name for name, node in family.holder.methods.items() if is_abstract(node)]
        if family.tie is Tie.BASE and any(all(is_called_alike(one, hook) for one in family.members) for hook in hooks):
            beside.append(family)
    return beside


def _way_of_calling(index: Index, symbol: Symbol, method: str) -> tuple[str, str, str | None]:
    """What passes of one sort share: their package, a method, and the name of its first parameter."""
    return index.package_of(symbol), method, next(iter(parameters(index.method(symbol, method))), None)
