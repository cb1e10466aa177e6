"""Works out an entry's keys `method`, `ir` and `fires`: from what its members were seen to do, or from their source."""

import ast
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .index import Index, Symbol
from .name_patterns import METHODS_AFTER_A_MATCH, USUAL_METHODS, handler_prefix, is_beside_the_ir, is_private_method
from .steps import Step
from .syntax import FunctionNode, assignments, dotted, is_abstract, parameters, required_parameters, statements

_FIRST_PARAMETER = "$1"

StepsBySymbol = Mapping[Symbol, Sequence[Step]]


def work_methods(index: Index, classes: Sequence[Symbol], seen: StepsBySymbol) -> tuple[str, ...]:
    """The value of `method` for classes that work alike. It is empty if nothing tells."""
    steps = [step for symbol in classes for step in seen.get(symbol, ())]
    method = _seen_method(index, steps) or _written_method(index, classes)
    if method and 2 * sum(method in symbol.methods for symbol in classes) < len(classes):
        method = _hook_under(index, classes, method)
    if method is None:
        return ()
    prefix = handler_prefix(method)
    if prefix and not index.method(classes[0], prefix.rstrip("_")):
        # Another library calls the handlers, as from its `visit`. With each of the project's off, it changes nothing.
        holders = {holder for symbol in classes for holder in index.lineage(symbol)}
        return tuple(sorted({name for holder in holders for name in holder.methods if name.startswith(prefix)}))
    # A rule that does not match is off, whatever its caller expects of the method that rewrites.
    return ("match",) if _match_first(index, classes, method) else (method, *_hooks_beside(index, classes, method))


def _match_first(index: Index, classes: Sequence[Symbol], method: str) -> bool:
    """Whether these classes are rules whose `method` is only called on what their `match` has found."""
    return method in METHODS_AFTER_A_MATCH and all(index.method(symbol, "match") for symbol in classes)


def _hooks_beside(index: Index, classes: Sequence[Symbol], method: str) -> list[str]:
    """The other methods through which a base has these classes work, as `run_on_module` beside `run_on_function`.

    With only one of them off, a pass would go on doing a part of its work.
    """
    start = method.rpartition("_")[0] + "_"
    if start == "_":  # a name of one word
        return []
    written = {name for symbol in classes for name in symbol.methods}
    for holder in index.lineage(classes[0]):
        hooks = [name for name, node in holder.methods.items() if name.startswith(start) and is_abstract(node)]
        if method in hooks:
            others = written.intersection(hooks) - {method}
            return sorted(name for name in others if _takes_an_ir(holder.methods[name]))
    return []


def _takes_an_ir(method: FunctionNode) -> bool:
    """Whether a method's first parameter may be an IR, and is not named like options or a context."""
    return any(not is_beside_the_ir(name) for name in parameters(method)[:1])


def _seen_method(index: Index, steps: Sequence[Step]) -> str | None:
    """The method that was seen to change an IR on the most classes.

    One that a base leaves abstract comes first, since callers can bypass a wrapper around it such as `__call__`.
    A private one comes last, since tests may call it more often than the public one that it is a part of.
    """
    fired = [step for step in steps if step.has_fired and step.place != "self"]
    counts = Counter(step.function.short_name for step in fired if not step.is_internal)
    depths = {}  # of the most general class that declares each abstract method
    for step in fired:
        name = step.function.short_name
        for holder in index.lineage(step.receiver) if step.receiver else ():
            if is_abstract(holder.methods.get(name)) and (not step.is_internal or _is_written_by_most(name, fired)):
                depths[name] = len(index.lineage(holder))
    # One that only a branch of the family has would leave the other classes on.
    classes = {step.receiver for step in fired if step.receiver}
    shared = [name for name in depths if 2 * sum(bool(index.method(each, name)) for each in classes) >= len(classes)]
    if shared:
        return min(shared, key=lambda name: (depths[name], -counts[name]))
    public = [name for name in counts if not is_private_method(name)]
    return max(public or counts, key=counts.__getitem__, default=None)


def _hook_under(index: Index, classes: Sequence[Symbol], method: str) -> str:
    """The abstract `run` or the like that an inherited method wraps, or else that method.

    Where the IR lives in native code, only a wrapper that converts it is seen to change anything.
    """
    declared = {
        name for holder in index.lineage(classes[0]) for name in holder.methods if is_abstract(holder.methods[name])
    }
    if method in declared:
        return method
    hooks = [name for name in USUAL_METHODS if name in declared]
    return next((name for name in hooks if 2 * sum(name in each.methods for each in classes) > len(classes)), method)


def _is_written_by_most(method: str, steps: Sequence[Step]) -> bool:
    classes = {step.receiver for step in steps if step.receiver}
    return 2 * sum(method in symbol.methods for symbol in classes) > len(classes)


def _written_method(index: Index, classes: Sequence[Symbol]) -> str | None:
    """Guesses the method that does the work: one that a base leaves to these classes, a usual one, or the only one."""
    holders = dict.fromkeys(holder for symbol in classes for holder in reversed(index.lineage(symbol)))
    abstract = [name for holder in holders for name, node in holder.methods.items() if is_abstract(node)]
    written = Counter(name for symbol in classes for name, node in symbol.methods.items() if not node.decorator_list)
    common = [name for name, number in written.most_common() if 2 * number > len(classes)]
    inherited = [name for holder in holders for name in holder.methods]
    for names in (abstract, common, inherited):
        if usual := [name for name in USUAL_METHODS if name in names]:
            return usual[0]
    public = [name for name in common if not name.startswith("_")]
    if any(name.startswith("visit") for name in written):
        return "visit"
    declared = [name for name in abstract if name in written]
    return declared[0] if declared else public[0] if len(public) == 1 else None


def keys_for(index: Index, members: Sequence[Symbol], methods: Sequence[str], seen: StepsBySymbol) -> dict[str, Any]:
    """The keys of a `[[passes]]` entry for these functions, or these classes with their `methods`, but for defaults."""
    if methods and all(method.startswith("visit_") for method in methods):
        return {"method": list(methods), "noop": "input"}
    keys: dict[str, Any] = {"method": methods[0] if len(methods) == 1 else list(methods)} if methods else {}
    if _are_rules(index, members, methods, seen):
        return {**keys, "fires": "matched"}
    if "match" in methods:
        return keys
    counts = Counter(place_of_ir(index, member, methods, seen) for member in members)
    places = [place for place, _ in counts.most_common()]
    # Of a list, the first that exists counts. Only attributes can be missing.
    attributes = [place for place in places if place.startswith("self.")]
    places = attributes if places[:1] == attributes[:1] else places[:1]
    if places and places != [_FIRST_PARAMETER]:
        keys["ir"] = places if len(places) > 1 else places[0]
    return keys


def _work_function(index: Index, member: Symbol, methods: Sequence[str]) -> FunctionNode | None:
    """The code that does a member's work: a function itself, or the method of a class if the project has it."""
    node = index.method(member, methods[0]) if methods and member.is_class else member.node
    return node if isinstance(node, FunctionNode) else None


def _are_rules(index: Index, members: Sequence[Symbol], methods: Sequence[str], seen: StepsBySymbol) -> bool:
    """Whether most of these either give a replacement or decline, and the result alone has told whether one fired."""
    steps = [step for member in members for step in seen.get(member, ())]
    if "visit" in methods or any(step.has_worked_silently or step.has_returned_a_copy for step in steps):
        return False
    functions = list(filter(None, (_work_function(index, member, methods) for member in members)))
    return 2 * sum(map(_can_replace_or_decline, functions)) > len(functions)


def _can_replace_or_decline(function: FunctionNode) -> bool:
    returned = [statement.value for statement in statements(function) if isinstance(statement, ast.Return)]
    nothings = [value for value in returned if value is None or ast.unparse(value) == "None"]
    can_run_off_its_end = isinstance(function.body[-1], ast.If) and not function.body[-1].orelse
    replacements = [value for value in returned if value and not isinstance(value, ast.Constant)]
    return bool(replacements) and (bool(nothings) or can_run_off_its_end)


def place_of_ir(index: Index, member: Symbol, methods: Sequence[str], seen: StepsBySymbol) -> str:
    """Where a pass has its IR, as the key `ir` says it: where it was seen at work, or else by its source."""
    steps = [step for step in seen.get(member, ()) if not methods or step.function.short_name in methods]
    for step in steps:
        if step.has_fired and step.place != "self":
            return step.place
    function = _work_function(index, member, methods)
    required = required_parameters(function)
    # What a base keeps is what all its passes work on. A subclass adds its settings.
    kept = (list(_given_attributes(holder)) for holder in reversed(index.lineage(member)))
    attributes = next(filter(None, kept), [])
    was_seen_without = any(step.place.startswith("self") for step in steps)
    if attributes and function and (was_seen_without or not required):
        return f"self.{_likeliest_ir(attributes)}"
    return f"${required.index(_likeliest_ir(required)) + 1}" if required else _FIRST_PARAMETER


def _likeliest_ir(names: Sequence[str]) -> str:
    """The first name that is not that of a context or the like. If all are, a context is likeliest to hold it."""
    contexts = [name for name in names if name.endswith(("ctx", "context"))]
    return next((name for name in names if not is_beside_the_ir(name)), (contexts or names)[-1])


def _given_attributes(symbol: Symbol) -> Iterator[str]:
    """The attributes that an object of this class is given when it is made: by `self.x = x`, or as its fields."""
    if not isinstance(symbol.node, ast.ClassDef):
        return
    constructor = symbol.methods.get("__init__")
    if constructor is None:
        if symbol.node.decorator_list:
            yield from (dotted(field.target) for field in symbol.node.body if isinstance(field, ast.AnnAssign))
        return
    required = required_parameters(constructor)
    for target, value in assignments(constructor):
        if dotted(value) in required and isinstance(target, ast.Attribute) and dotted(target.value) == "self":
            yield target.attr
