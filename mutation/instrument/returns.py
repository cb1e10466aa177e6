"""Reads what a pass returned: finds the IR in it, and sketches it so that a no-op can be learnt."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

from ..discovery.objects import attributes_of, is_instance
from ..model.noop import FALSE, LENGTH, NONE, OTHER, TRUE, Field, Shape, Sketch
from ..support.packages import is_general_module
from .structure import glance, words_in

MISSING: Any = object()  # in place of an IR or an item that is not there, since None can be one

_CONTAINERS = (list, tuple, dict, set, frozenset)
_MOST_FIELDS = 8
_MOST_DEPTH = 3
_LONGEST_WORD = 40

PLAIN_SKETCHES = {None: Field(NONE, NONE), False: Field(FALSE, FALSE), True: Field(TRUE, FALSE)}


class NoNoopError(Exception):
    """There is no value for the pass to return when it is off."""


def is_like(value: Any, ir: Any) -> bool:
    """Whether `value` is an IR of the same sort as `ir`: of its class, or sharing a base class of the compiler's."""
    if ir is MISSING or value is None or isinstance(value, bool):
        return False
    if type(value) is type(ir):
        return True
    return any(not is_general_module(str(base.__module__)) and is_instance(ir, base) for base in type(value).__mro__)


def are_sequences(value: Any, ir: Any) -> bool:
    """Whether the IR is a sequence of instructions or the like, and `value` may be a new one, of whatever class."""
    is_sequence = isinstance(value, list | tuple) and not hasattr(type(value), "_fields")  # a named tuple is a record
    return is_sequence and isinstance(ir, list | tuple | Iterator) and not _is_expansion(value, ir)


def is_instruction(value: Any) -> bool:
    """Whether a value is a plain tuple that starts with an opcode, as `("inc", 2)` does."""
    return type(value) is tuple and bool(value) and issubclass(type(value[0]), str | Enum)


def _is_expansion(value: Sequence[Any], ir: Any) -> bool:
    """Whether the IR is one such instruction, and `value` is a list of them."""
    return is_instruction(ir) and type(value) is list and bool(value) and is_instruction(value[0])


def is_subclass_of(value: Any, ir: Any) -> bool:
    """Whether `value` is of a subclass of the IR's class, and so may have what its callers need and the IR lacks."""
    return type(value) is not type(ir) and isinstance(value, type(ir)) and not are_sequences(value, ir)


def _is_kin(value: Any, ir: Any) -> bool:
    """Whether `value` may be a node of the same IR, because its class is from the same module.

    Nodes of one IR need not share a base class. Enums, and classes that are named like results, are no nodes.
    """
    kind = type(value)
    is_node = kind.__module__ == type(ir).__module__ != "builtins" and not isinstance(value, Enum)
    return is_node and "result" not in kind.__name__.lower()


def _fields(value: Any) -> dict[Any, Any]:
    """The parts of a small tuple, list, dict or object that a pass returned, by index, key or attribute.

    A result such as `(graph, changed)` is searched and described part by part. Any other value has no parts.
    """
    fields: Iterable[tuple[Any, Any]] = ()
    if isinstance(value, tuple | list):
        fields = enumerate(value[: _MOST_FIELDS + 1])
    elif type(value) is dict:
        if len(value) <= _MOST_FIELDS and all(type(key) is str for key in value):
            fields = value.items()
    elif type(value).__module__ != "builtins" and not isinstance(value, Enum | Mapping | Set | type):
        fields = attributes_of(value).items()
    found = dict(fields)
    return found if len(found) <= _MOST_FIELDS else {}


def _is_wrapper(value: Any, ir: Any) -> bool:
    """Whether a result carries an IR as one of its fields, as `(graph, changed)` does, and is no IR itself."""
    if value is ir or (is_like(value, ir) and type(value) not in (tuple, list)):
        return False
    fields = list(_fields(value).values())
    if not any(is_like(held, ir) for held in fields):
        return False
    has_flag = any(isinstance(held, bool) for held in fields)
    if type(value) is type(ir):
        return _is_sequence_with_extra(fields, has_flag, ir)
    return has_flag or not (_is_kin(value, ir) or type(value) is list)


def _is_sequence_with_extra(fields: list[Any], has_flag: bool, ir: Any) -> bool:
    """Where the IR is itself a tuple or a list: whether a result of that type is `(new_ir, extra)`, and no new IR.

    `fields` are the result's items, and `has_flag` says that one is a bool. The extra may be that, or a count.
    """
    if has_flag and len(fields) == 2:
        return True
    if len(fields) < 2 or not is_like(fields[0], ir):
        return False
    is_flat = not any(is_like(item, ir) for item in ir[:_MOST_FIELDS])
    return is_flat and len(ir) > 0 and type(fields[1]) is not type(ir[0])


def is_refusal(result: Any) -> bool:
    """Whether a result can only mean that nothing was done: None, False, `(False, None)` or `(None, False)`."""
    if type(result) is tuple and len(result) == 2:
        first, second = result
        if first is False:
            return second is None
        return first is None and second is False
    return result is None or result is False


def ir_in(result: Any, ir: Any, strictly: bool = False) -> Any:
    """The new version of `ir` that a pass's result is, or carries as `(graph, changed)` does. Else MISSING.

    An object whose class merely comes from the same module as the IR's counts too, unless `strictly`.
    """
    if is_refusal(result):  # a rule for any value may be offered a tuple, and its refusal is no new version of that
        return MISSING
    if _is_wrapper(result, ir):
        return next(held for held in _fields(result).values() if is_like(held, ir))
    if are_sequences(result, ir) or is_like(result, ir):
        return result
    return result if _is_kin(result, ir) and not strictly else MISSING


def better_ir(result: Any, ir: Any, others: Mapping[str, Any]) -> str | None:
    """The name of the argument that is the real IR, if a pass's result shows that the guess, `ir`, was wrong.

    That is the one among `others` that the result resembles most, if it does so more than it resembles `ir`.
    """
    if not others:  # as at nearly every call of a pass
        return None
    own_version = ir_in(result, ir, strictly=True)

    def resemblance(argument: Any) -> float:
        """The share of strings that the result has in common with the argument, or -1 if it is no version of that."""
        carried = ir_in(result, argument, strictly=True)
        if carried is MISSING:
            return -1.0
        if carried is argument:  # a part of the result that is only handed through says nothing
            return -1.0 if argument is not ir else 1.0
        is_beside_own_version = own_version is not MISSING and own_version is not carried
        if is_beside_own_version and is_copy(carried, argument):  # as in `return new_graph, dict(bindings)`
            return -1.0
        new, old = words_in(carried), words_in(argument)
        return len(new & old) / (len(new | old) or 1)

    scores = {name: resemblance(held) for name, held in others.items()}
    best = max(scores, key=scores.__getitem__)
    if scores[best] < 0:
        return None
    return best if scores[best] > resemblance(ir) else None


def is_copy(value: Any, original: Any) -> bool:
    """Whether two small values hold just the same. Large ones are not compared."""
    digest = glance(value)
    return digest is not None and digest == glance(original)


@dataclass(frozen=True)
class Given:
    """The arguments of one call of a pass, by which its result is described.

    The description, a sketch, says where each part may have come from: the IR, another argument or a constant. From the
    sketches of several calls, passcov learns what the pass should return when it is off.
    """

    ir: Any
    ir_source: Shape  # the argument that the IR is
    arguments: Mapping[str, Any]

    def sketch(self, result: Any, idle: bool) -> Sketch:
        """Describes a pass's result by where each part may have come from, to learn what it should return when off.

        `idle` says that the call left the IR as it was.
        """
        if result is None or type(result) is bool:
            return PLAIN_SKETCHES[result]
        carried = ir_in(result, self.ir)
        unchanged = carried if idle else MISSING
        if carried is not result:
            return self._of_value(result, unchanged, depth=0)
        is_only_kin = _is_kin(result, self.ir) and not (is_like(result, self.ir) or are_sequences(result, self.ir))
        if result is not self.ir and is_only_kin:
            return self._of_kin(result)
        return self._of_ir(result, unchanged)

    def _of_kin(self, result: Any) -> Field:
        """Describes a result whose class is not the IR's, but comes from the same module.

        It may be another sort of node, and so the new IR. If it holds an IR, it may also be a wrapper around that. Both
        readings are kept.
        """
        holds_ir = any(is_like(held, self.ir) for held in _fields(result).values())
        wrapper = self._of_parts(result, unchanged=MISSING, depth=1) if holds_ir else None
        return Field(ir=self.ir_source, is_only_kin=True, as_wrapper=wrapper)

    def _of_ir(self, value: Any, unchanged: Any) -> Field:
        """Describes a returned value that is a new version of the IR, and notes if it equals an argument.

        `unchanged` is the part of the result that is known to equal the IR that was given, or MISSING.
        """
        same = self._equal_arguments(value)
        if value is self.ir or value is unchanged:
            same.add(self.ir_source)
        exact, neutral = _plain_shapes(value) if type(value) in _CONTAINERS else (OTHER, OTHER)
        new_ir = Field(exact, neutral, frozenset(same), self._arguments_like(value), self.ir_source)
        if are_sequences(value, self.ir) and "<locals>" not in type(value).__qualname__:
            return replace(new_ir, sequence=_name_of(type(value)), is_converted=type(value) is not type(self.ir))
        return replace(new_ir, is_only_kin=is_subclass_of(value, self.ir))

    def _of_value(self, value: Any, unchanged: Any, depth: int) -> Sketch:
        """Describes a pass's result that is no IR, or a part of one, by the arguments and constants that it equals.

        A small tuple or object is described part by part, and `depth` counts those levels. `unchanged` is the part of
        the result that is known to equal the IR that was given, or MISSING.
        """
        if value is None or type(value) is bool:
            return PLAIN_SKETCHES[value]
        if depth and is_like(value, self.ir):
            return self._of_ir(value, unchanged)
        kind = type(value)
        same = self._equal_arguments(value) | self._equal_attributes(value)
        has_parts = _fields(value) and (kind is not list or _is_wrapper(value, self.ir))
        can_be_imported = "<locals>" not in kind.__qualname__
        stands_for_an_argument = bool(same) or (depth > 0 and self._is_new_version_of_an_argument(value))
        if has_parts and can_be_imported and not stands_for_an_argument and depth < _MOST_DEPTH:
            return self._of_parts(value, unchanged, depth + 1)
        if kind is int and type(self.ir) in _CONTAINERS and value == len(self.ir):
            same.add(LENGTH)
        exact, neutral = _plain_shapes(value)
        return Field(exact, neutral, frozenset(same), self._arguments_like(value))

    def _of_parts(self, value: Any, unchanged: Any, depth: int) -> Shape:
        """Describes a returned tuple, list, dict or object by its class and each field, so that one can be built again.

        `unchanged` is the part of the result that is known to equal the IR that was given, or MISSING.
        """
        fields = _fields(value)
        sketches = tuple(self._of_value(held, unchanged, depth) for held in fields.values())
        return "parts", _name_of(type(value)), tuple(fields), sketches

    def _is_new_version_of_an_argument(self, value: Any) -> bool:
        """Whether a returned object or dict has the class of another argument, and some of its fields or keys.

        In `return new_nodes, new_root`, the no-op is to hand `root` back, and not to make a node with blank fields.
        """
        if type(value) in (tuple, list):  # any two share their indexes
            return False
        alike = [held for _, held in self._others() if type(held) is type(value)]
        keys = _fields(value).keys()
        return any(not keys.isdisjoint(held if type(held) is dict else _fields(held)) for held in alike)

    def _others(self) -> Iterator[tuple[str, Any]]:
        """The name and the value of each argument but the IR."""
        return ((name, held) for name, held in self.arguments.items() if held is not self.ir)

    def _equal_arguments(self, value: Any) -> set[Shape]:
        """The arguments, other than the IR, that a returned value equals, so that the pass may only hand it through."""
        return {
            ("parameter", name) for name, held in self._others() if _is_same(held, value) or _is_same_dict(held, value)
        }

    def _equal_attributes(self, value: Any) -> set[Shape]:
        """The attributes of arguments, such as `self.stats`, that a returned value equals and so may have come from."""
        return {("attribute", name, path) for name, path, held in self._attributes() if _is_same(held, value)}

    def _attributes(self) -> Iterator[tuple[str, str, Any]]:
        """Each attribute of an argument, as the argument's name, the path from there, and the value.

        Where the IR is no argument but such an attribute, as `self.graph`, its own follow, as `graph.nodes`.
        """
        is_ir_an_argument = any(argument is self.ir for argument in self.arguments.values())
        for name, argument in self.arguments.items():
            if callable(argument):
                continue
            for key, held in attributes_of(argument).items():
                yield name, key, held
                if held is self.ir and not is_ir_an_argument:
                    yield from ((name, f"{key}.{inner}", part) for inner, part in attributes_of(held).items())

    def _arguments_like(self, value: Any) -> frozenset[Shape]:
        """The arguments, other than the IR, of a returned value's type. One may replace it when the pass is off."""
        return frozenset(("parameter", name) for name, held in self._others() if type(held) is type(value))


def _name_of(kind: type) -> str:
    """The name by which a no-op refers to a class: `list` for a builtin container, and else `module:Class`."""
    return kind.__name__ if kind in _CONTAINERS else f"{kind.__module__}:{kind.__qualname__}"


def _plain_shapes(value: Any) -> tuple[Shape, Shape]:
    """Two recipes for a value that a pass returned: one builds just this value, and one the "nothing" of its type.

    For 3 they are `("constant", 3)` and `("constant", 0)`. Each is OTHER where there is no such recipe.
    """
    kind = type(value)
    if kind in (int, float, str):
        is_short = kind is not str or len(value) < _LONGEST_WORD
        exact = ("constant", value) if is_short else OTHER
        return exact, ("constant", kind())
    if kind in _CONTAINERS:
        empty = "empty", kind.__name__
        return (OTHER if value else empty), empty
    if isinstance(value, Enum):
        return ("member", kind.__module__, kind.__qualname__, value.name), OTHER
    return OTHER, OTHER


def _is_same(held: Any, value: Any) -> bool:
    """Whether both are one object, or are equal numbers or strings."""
    return held is value or (type(held) is type(value) and type(value) in (int, float, str) and held == value)


def _is_same_dict(held: Any, value: Any) -> bool:
    """Whether both are plain dicts with the same items in the same order. Empty ones may be so by chance."""
    if type(held) is not dict or type(value) is not dict or not value or len(held) != len(value):
        return False
    return all(map(_is_same, held, value)) and all(map(_is_same, held.values(), value.values()))
