"""One call of a pass: what it was given, what it returned, and what it returns when it is off."""

import ast
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, reduce
from inspect import CO_ASYNC_GENERATOR, CO_GENERATOR, CO_VARARGS, CO_VARKEYWORDS
from types import FrameType
from typing import Any

from ..discovery.objects import load, unwrap
from ..model.catalog import Pass
from ..model.noop import (
    GENERATOR_KEYS,
    INHERITED,
    INPUT,
    LOWERING,
    NONE,
    OTHER,
    Field,
    Noop,
    Product,
    Replacement,
    Shape,
    Sketch,
)
from ..model.site import Resets, Site
from .later_use import may_be_used_later
from .noop_value import build
from .products import is_ordinary_result, is_record, near_parts, replaces_a_part
from .replacements import is_code_like, returned_replacement, yielded_replacement
from .returns import MISSING, Given, NoNoopError, better_ir, ir_in, is_like, is_refusal, is_subclass_of
from .structure import UnseeableError, is_atom

_load = cache(load)
_OPTION_TYPES = (bool, int, float)  # such as a level, which stands before the IR


class Call:
    """One call of a pass while it lasts. `ir` is the argument that it works on, or MISSING if there is none."""

    def __init__(self, pass_: Pass, site: Site, frame: FrameType, arguments: dict[str, Any]) -> None:
        """Starts the record of a call that has just been entered, and makes a first guess at which argument is the IR.

        `site` is the pass's `def` or lambda, which `frame` is running, and `arguments` holds its parameters by name.
        """
        self.pass_ = pass_
        self.site = site
        self.frame = frame
        self.arguments = arguments
        self.is_off = False
        self.switched_by: list[int] = []  # the numbers of the mutants that would switch it off
        self.stand_in: Shape | None = None  # it stays on, and then returns this around the IR that it has made
        self.is_in_place = False  # a generator was seen to change the list that it was given
        self.result: Any = None
        # What a generator has yielded, with MISSING for items that could not be seen. None for any other function.
        self.yielded: list[Any] | None = [] if frame.f_code.co_flags & (CO_GENERATOR | CO_ASYNC_GENERATOR) else None
        self.ir_name: str | None = None  # where the IR has turned out not to be the first parameter
        self.ir = self.find_ir()
        if not pass_.spec.ir and site.ir_by_source:
            self.move_ir(site.ir_by_source)
        if not pass_.spec.ir and type(self.ir) in _OPTION_TYPES and (others := self.other_arguments()):
            self.move_ir(next(iter(others)))

    def positional(self) -> list[Any]:
        """The positional arguments with which to make this call again, `self` and `*args` included."""
        code = self.frame.f_code
        values = [self.arguments.get(name) for name in code.co_varnames[: code.co_argcount]]
        if code.co_flags & CO_VARARGS:
            values += self.arguments[code.co_varnames[code.co_argcount + code.co_kwonlyargcount]]
        return values

    def keywords(self) -> dict[str, Any]:
        """The keyword-only arguments with which to make this call again, `**kwargs` included."""
        code = self.frame.f_code
        end = code.co_argcount + code.co_kwonlyargcount
        keywords = {name: self.arguments[name] for name in code.co_varnames[code.co_argcount : end]}
        if code.co_flags & CO_VARKEYWORDS:
            position = end + 1 if code.co_flags & CO_VARARGS else end  # `*args` comes before `**kwargs`
            keywords.update(self.arguments[code.co_varnames[position]])
        return keywords

    def other_arguments(self) -> dict[str, Any]:
        """The arguments that could be the IR, if `ir` is not: all by name but `self` and plain values."""
        named = list(self.arguments.items())[self.site.is_method : len(self.site.parameters)]
        return {name: held for name, held in named if held is not self.ir and not is_atom(held)}

    def operands(self) -> list[str]:
        """The names of the other arguments that are the same sort of code as its IR."""
        return [name for name, held in self.other_arguments().items() if is_code_like(held, self.ir)]

    @property
    def receiver(self) -> Any:
        """A method's `self`, or None for a function."""
        return next(iter(self.arguments.values()), None) if self.site.is_method else None

    def is_its_ir_among(self, parameters: Iterable[str]) -> bool:
        """Whether one of these parameters was given its IR."""
        return any(self.arguments.get(name) is self.ir for name in parameters)

    def likelier_ir(self, others: Mapping[str, Any]) -> str | None:
        """The name of the one among these other arguments that its result shows to be the real IR, if any.

        A function that edits an object in place may well take one table and return another, so no dict replaces that.
        """
        if others and self.can_write_to_its_ir and is_record(self.ir):
            others = {name: held for name, held in others.items() if type(held) is not dict}
        return better_ir(self.result, self.ir, others)

    def move_ir(self, name: str) -> None:
        """Corrects the guess at where the IR is: from now on it is the argument of this name."""
        self.ir_name = name
        self.ir = self.arguments[name]

    def find_ir(self) -> Any:
        """Fetches the IR from the arguments again, since the pass may have replaced it. MISSING if there is none.

        The config key `ir` lists paths to it, such as `self.graph`, and the first that leads anywhere counts. A path
        starts with a parameter's name, or with `$N` for the Nth argument. The default is `$1`.
        """
        if self.ir_name:
            return self.ir
        code, first_index = self.frame.f_code, int(self.site.is_method)
        if not self.pass_.spec.ir and first_index < code.co_argcount:  # the usual case, at each of many calls
            return self.arguments.get(code.co_varnames[first_index])
        for path in self.pass_.spec.ir or ("$1",):
            first, *rest = path.split(".")
            with suppress(Exception):
                if first.startswith("$"):
                    values = [*self.positional(), *self.keywords().values()]
                    start = values[int(first[1:]) - 1 + self.site.is_method]  # `self` is not counted
                else:
                    start = self.arguments[first]
                return reduce(getattr, rest, start)
        return MISSING

    def require_its_ir(self) -> None:
        """Raises UnseeableError if the caller has left the IR out, as in `fold()` for `def fold(graph=None)`.

        The pass then works on one that it finds by itself, such as a current graph in a global. That is no obstacle
        where its result alone tells whether it fires, or where a `fingerprint` function of the user's may find the IR.
        """
        lacks_ir = self.ir is None and any(self.arguments.get(name) is None for name in self.site.none_by_default)
        has_own_fingerprint = ":" in self.pass_.spec.fingerprint
        if lacks_ir and self.fires != "matched" and not has_own_fingerprint:
            raise UnseeableError("it is called without its IR; set `fingerprint` to a function that finds that")

    @property
    def fires(self) -> str:
        """How to tell whether this call fires: the config key `fires`, such as `changed` or `matched`.

        `auto` becomes `matched`, which goes by the result alone, for a function named `match...` that returns a value.
        """
        fires = self.pass_.spec.fires
        is_matcher = self.site.name.strip("_").startswith("match") and self.site.returns != {"none"}
        return "matched" if fires == "auto" and is_matcher else fires

    @property
    def inherits_noop(self) -> bool:
        """Whether the pass is switched off by calling the method that it overrides."""
        return self.pass_.spec.noop == "super" or (self.pass_.spec.noop == "auto" and self.site.declines_by_super)

    @property
    def declines_in_list(self) -> bool:
        """Whether it returns or yields nodes to put in place of its IR, and just that where it has nothing to do."""
        name = self.site.declines_in_list
        return bool(name) and self.arguments.get(name) is self.ir

    @property
    def is_rule_on_operands(self) -> bool:
        """Whether it is given a node's operands and declines with None, so that to return one of them is a rewrite."""
        if not self.site.ends_with_none or self.site.returns == {"none"} or self.can_write_to_its_ir:
            return False
        return not self.pass_.spec.ir and self.pass_.spec.noop in ("auto", "none") and bool(self.operands())

    @property
    def has_returned_a_new_self(self) -> bool:
        """Whether a method has returned a new version of its `self`, where something else was taken for its IR."""
        if self.pass_.spec.ir or self.ir_name or self.receiver is None or self.result is self.receiver:
            return False
        if not is_like(self.result, self.receiver) or is_like(self.result, self.ir):
            return False
        # A pass and its report may share a base class too, but only a node holds others like itself.
        is_node = any(is_like(part, self.receiver) for part in near_parts(self.receiver))
        return is_node or type(self.result) is type(self.receiver)

    @property
    def is_in_ast_transformer(self) -> bool:
        """Whether it visits for an `ast.NodeTransformer`, which keeps what is returned and deletes for None."""
        return self.site.name.startswith("visit") and issubclass(type(self.receiver), ast.NodeTransformer)

    @property
    def is_plainly_idle(self) -> bool:
        """Whether the result is None, False or the IR itself, which any pass might return when it does nothing.

        Such a result shows what to return when the pass is off, even if this call fired.
        """
        if self.yielded is not None or self.deletes_its_node:
            return False
        return self.result is None or self.result is False or self.has_handed_back_its_ir

    @property
    def has_handed_back_its_ir(self) -> bool:
        """Whether it has returned the very IR that it was given, and not as one operand in place of their node."""
        return self.result is self.ir and not self.is_rule_on_operands

    @property
    def deletes_its_node(self) -> bool:
        """Whether it has returned None where doing nothing is to return the IR, as a transformer's handler may.

        Outside an `ast.NodeTransformer`, a function that can return nothing else is taken to work in place.
        """
        if self.result is not None or self.ir is None or self.yielded is not None:
            return False
        if self.is_in_ast_transformer:
            return not issubclass(type(self.ir), ast.mod)  # nothing holds the root
        return self.pass_.spec.noop == "input" and self.site.returns != {"none"}

    @property
    def is_stream(self) -> bool:
        """Whether it is a generator that takes a sequence of instructions, and yields the new sequence.

        That is told by the type of its first item. Where there is none to go by, it is one if its source returns
        nothing.
        """
        if self.yielded is None or self.result is not None or self.is_in_place:
            return False
        if not isinstance(self.ir, list | tuple | Iterator | AsyncIterator):
            return False
        if not isinstance(self.ir, list | tuple) or not self.yielded or self.yielded[0] is MISSING:
            return self.site.returns == {"none"}
        return any(type(item) is type(self.yielded[0]) for item in self.ir)

    @property
    def ir_source(self) -> Shape:
        """The recipe for the argument that is its IR."""
        return ("parameter", self.ir_name) if self.ir_name else INPUT

    @property
    def may_be_lowering(self) -> bool:
        """Whether it may have returned another kind of IR, for all that its result, source and configuration show.

        A function that can return None, False or its input has a way of doing nothing, and a lowering has none.
        """
        spec = self.pass_.spec
        if spec.noop not in ("auto", "input", LOWERING) or spec.after != "auto" or self.inherits_noop:
            return False
        if self.fires == "matched" or self.yielded is not None or self.can_decline or self.declines_in_list:
            return False
        if self.can_write_to_its_ir:
            return False
        if is_ordinary_result(self.result, self.ir):
            return False
        if any(replaces_a_part(self.result, held) for held in self.other_arguments().values()):
            return False
        others = [held for held in self.arguments.values() if held is not self.ir]
        return not any(map(self._returned_version_of, others))

    def replacement(self) -> Replacement | None:
        """Describes its result if that may be nodes to put in place of its IR, and nothing shows how it declines."""
        if self.fires != "auto" or self.declines_in_list:
            return None
        if self.yielded is not None:
            is_all_it_gives = self.result is None and not self.is_stream
            return yielded_replacement(self.yielded, self.ir, self.ir_source) if is_all_it_gives else None
        if self.can_decline or self.can_write_to_its_ir:
            return None
        return returned_replacement(self.result, self.ir, self.ir_source)

    def marked_if_plan(self, product: Product) -> Product:
        """What it builds, with a note of whether that may only be a plan which its caller applies to the same IR."""
        may_be_plan = bool(product.empty_results) and may_be_used_later(self.ir, self.frame)
        return replace(product, may_be_plan=may_be_plan)

    def _returned_version_of(self, argument: Any) -> bool:
        """Whether the call has returned this very argument, or an object like it."""
        return argument is self.result or (is_record(argument) and is_like(self.result, argument))

    @property
    def can_decline(self) -> bool:
        """Whether the function's source can return None, False or the IR that it was given."""
        return self.site.can_refuse or self.can_decline_with_its_ir

    @property
    def can_decline_with_its_ir(self) -> bool:
        """Whether the function's source can return the IR that it was given."""
        return any(f"name:{name}" in self.site.returns for name, value in self.arguments.items() if value is self.ir)

    @property
    def declines_only_with_its_ir(self) -> bool:
        """Whether to return the IR is its one way to do nothing, by its source or by the rules of its base class."""
        if self.yielded is not None:
            return False
        return self.is_in_ast_transformer or (self.can_decline_with_its_ir and not self.site.can_refuse)

    @property
    def can_write_to_its_object(self) -> bool:
        """Whether a method's own statements can change its `self`."""
        return self.site.is_method and not self.site.writes_to.isdisjoint(self.site.parameters[:1])

    @property
    def can_write_to_its_ir(self) -> bool:
        """Whether the function's own statements can change its IR in place."""
        return self.is_its_ir_among(self.site.writes_to)

    def sketch(self, idle: bool) -> Sketch:
        """Describes this call's result, so that passcov can learn what the pass should return when it is off.

        The description, a sketch, says where each part may have come from, as in "a tuple of the IR and False". `idle`
        says that the call left the IR as it was.
        """
        if not is_refusal(self.result) and self.is_rule_on_operands:  # no operand is its no-op
            return Field()
        returned = Given(self.ir, self.ir_source, self.arguments).sketch(self.result, idle)
        if self.yielded is None:
            return returned
        return generator_sketch(self._sketch_of_yields(self.ir_source, idle), returned)

    def _sketch_of_yields(self, ir_source: Shape, idle: bool) -> Field:
        """Describes all that a generator yielded as one value, to learn what it should yield when it is off.

        One that takes instructions and yields the new ones should then yield those that it was given. `ir_source` names
        the argument that is the IR, and `idle` says that the call left it as it was.
        """
        just_ir = frozenset([ir_source])
        exact = OTHER if self.yielded else NONE
        if self.is_stream and not isinstance(self.ir, list | tuple):
            # An iterator cannot be looked into, and whoever reads the generator needs its items.
            return Field(same=just_ir, ir=ir_source)
        if self.is_stream and (self.yielded or not self.ir):
            return Field(exact, NONE, same=just_ir if idle else frozenset(), ir=ir_source)
        may_be_items = self.result is None and not self.is_in_place and isinstance(self.ir, Iterable)
        return Field(exact, NONE, like=just_ir if may_be_items else frozenset())

    def noop(self, learnt: Noop) -> Any:
        """The value to return in place of running the pass, when it is off.

        It comes from the overridden method, or from the function that the config names, or else is built as `learnt`
        from the pass's real results. For a generator it is `{"yields": items, "returns": value}`.
        """
        if self.inherits_noop or learnt.shape == INHERITED:
            receiver, *positional = self.positional()
            value = self._inherited(receiver)(*positional, **self.keywords())
        elif ":" in self.pass_.spec.noop:
            value = _load(self.pass_.spec.noop)(*self.positional(), **self.keywords())
        else:
            value = build(learnt.shape, self.ir, self.arguments)
            if learnt.shape[:2] == ("parts", "generator"):
                return value
        if self.yielded is None:
            return value
        # This is one value, and a generator has two. It is the one returned, if the generator's source returns any.
        returns_nothing = self.site.returns <= {"none", "super"}
        parts = (value, None) if returns_nothing else (None, value)
        return dict(zip(GENERATOR_KEYS, parts, strict=True))

    def make_resets(self, resets: Resets) -> None:
        """Sets these flags, counts and logs on the pass's object back, as a call does that has nothing to do."""
        for name, text in resets:
            setattr(self.receiver, name, ast.literal_eval(text))

    def with_stand_in(self, result: Any) -> Any:
        """What the call returns in place of its real `result`, if it has a `stand_in`.

        Of that result only the new IR is kept. One of a subclass is not, since a pass that is off has no such thing.
        """
        if self.stand_in is None:
            return result
        made = self.ir_made_in(result)
        if is_subclass_of(made, self.ir):
            made = self.ir
        return build(self.stand_in, made, self.arguments_with(made))

    def ir_made_in(self, result: Any) -> Any:
        """The new IR that this result of the call is or carries, or else the one that it was given to work on."""
        made = ir_in(result, self.ir, strictly=True)
        return self.ir if made is MISSING else made

    def arguments_with(self, new_ir: Any) -> dict[str, Any]:
        """Its arguments by name, with this one in place of its IR."""
        return {name: new_ir if held is self.ir else held for name, held in self.arguments.items()}

    def _inherited(self, receiver: Any) -> Any:
        """The method of `receiver` that would run if this one were deleted, as `super()` in it would find it."""
        name = self.site.name
        own_class = receiver if isinstance(receiver, type) else type(receiver)
        for kind in own_class.__mro__:
            method = unwrap(vars(kind).get(name), name)
            if getattr(method, "__code__", None) is self.frame.f_code:
                with suppress(AttributeError):
                    return getattr(super(kind, receiver), name)
        if self.site.is_handler and hasattr(receiver, "generic_visit"):
            return receiver.generic_visit
        raise NoNoopError(f"{name} overrides no method")


def generator_sketch(yielded: Sketch, returned: Sketch) -> Sketch:
    """Joins the descriptions of what a generator yields and of what it returns into one."""
    return "parts", "generator", GENERATOR_KEYS, (yielded, returned)
