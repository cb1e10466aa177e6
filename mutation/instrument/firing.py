"""Tells whether one call of a pass fired, and what it left."""

from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import suppress
from functools import reduce
from numbers import Number
from typing import Any, NamedTuple

from . import fingerprint
from .call import Call
from .fingerprint import Fingerprint
from .place_in_tree import PlaceInTree
from .returns import MISSING, are_sequences, ir_in, is_like, is_refusal
from .structure import Fields, UnseeableError, glance, structure
from .surroundings import Surroundings

_STREAMS = list | Iterator | AsyncIterator  # type: ignore[type-arg]
_NOT_TAKEN = fingerprint.Printed("not taken", text=None)  # a fingerprint that equals that of no IR
_DELETED = fingerprint.Printed("deleted", text="")
_ITEMS_UNSEEN = "it delegates to another generator, or is not read to its end"


class Left(NamedTuple):
    """What one call of a pass has left."""

    fingerprint: object
    # It is of a result that is unlike the IR, which is untouched: the code of a lowering, or else only statistics.
    may_be_report: bool = False


class Look:
    """The IR's fingerprint before one call of a pass, and the comparison with what the call has made of it.

    Making one, and asking it, raises UnseeableError where the IR cannot be compared.
    """

    def __init__(self, call: Call, by_structure: bool, is_wide: bool, is_for_comparing: bool = False) -> None:
        """Takes the IR's fingerprint before the call runs. With `by_structure`, that is a hash and not its text.

        A look that `is_wide` also hashes the other arguments and the IR's caches, to notice if the pass changes those
        instead. passcov may then have taken the wrong argument for the IR. One that `is_for_comparing` with another run
        also looks at the IR of a pass whose result alone tells whether it fires.
        """
        self._call = call
        self._by_structure = by_structure
        self.before: object = MISSING  # the IR's fingerprints
        self.after: object = MISSING
        self._fingerprint: Fingerprint = repr
        self._place: PlaceInTree | None = None  # unless the user says how to compare IRs
        self._declined: bool | None = None  # set where it hands over to the inherited method
        # Only a wide look has the next three.
        self._surroundings: Surroundings | None = None
        self._own_glance: int | None = None  # a digest of the IR with its caches
        self._behind_text: int | None = None  # or of its public fields, where its text is one line
        self._others_before: dict[str, tuple[Fingerprint, object]] = {}  # if it is also for comparing
        if call.fires == "matched" and (call.ir is MISSING or not is_for_comparing):
            return
        if call.ir is MISSING:
            raise UnseeableError("no IR is where `ir` says" if call.pass_.spec.ir else "it takes no IR; set `ir`")
        if is_wide and not (call.pass_.spec.ir or call.ir_name):
            self._surroundings = Surroundings(call)
            if is_for_comparing:
                self._look_at_others(self._surroundings.small_arguments())
        self._look_at(call.ir)
        if is_wide and type(self.before) is int:  # a digest of its structure
            self._own_glance = glance(call.ir)
        if is_wide and self._is_one_line():
            self._behind_text = glance(call.ir, Fields.PUBLIC)

    def _is_one_line(self) -> bool:
        """Whether passcov has chosen to compare the IR by a text of one line, which may leave out some field."""
        is_own_choice = self._call.pass_.spec.fingerprint == "auto"
        return is_own_choice and type(self.before) is str and "\n" not in self.before

    def _look_at(self, ir: Any) -> None:
        """Chooses how to compare this IR, and takes its fingerprint as `before`."""
        self._fingerprint, self.before = self._first_fingerprint(ir)
        if self._call.pass_.spec.fingerprint == "auto":
            self._place = PlaceInTree(ir)

    def _first_fingerprint(self, ir: Any) -> tuple[Fingerprint, object]:
        """The function by which to compare this IR, and the IR's fingerprint by it."""
        name = self._call.pass_.spec.fingerprint
        if name == "auto" and not self._by_structure:
            return fingerprint.automatic(ir)
        function = structure if self._by_structure else fingerprint.configured(name)
        return function, function(ir)

    def _look_at_others(self, arguments: dict[str, Any]) -> None:
        """Takes the fingerprints of these other arguments, in case one turns out to be the IR."""
        for name, held in arguments.items():
            with suppress(Exception):  # the user's `fingerprint` need take nothing but an IR
                self._others_before[name] = self._first_fingerprint(held)

    @property
    def _others(self) -> dict[str, Any]:
        """The other arguments that may yet turn out to be the IR, by name."""
        return self._surroundings.arguments if self._surroundings else {}

    def note_forwarding(self) -> None:
        """Notes whether the pass has changed nothing so far, as it comes to `return super().method(...)`.

        If so, this call does just what the inherited method would do alone, and has not fired.
        """
        call = self._call
        if not call.inherits_noop:  # only then does it matter, and the look may be costly
            return
        now = call.frame.f_locals
        is_untouched = all(now.get(name) is value for name, value in call.arguments.items())
        self._declined = is_untouched and (self.before is MISSING or self._fingerprint(call.ir) == self.before)

    def changed_arguments(self) -> list[str]:
        """The names of what else the call has changed, and may be the real IR. Only a wide look can tell."""
        return self._surroundings.changed() if self._surroundings else []

    def changed_a_cache(self) -> bool:
        """Whether the call changed an attribute of the IR that is named like a cache, and so is not compared."""
        return self._own_glance is not None and self._own_glance != glance(self._call.ir)

    def left_its_ir_alone(self) -> bool:
        """Whether the IR that the call was given is still as it was, whatever the call has returned."""
        return self.before is not MISSING and bool(self._fingerprint(self._call.find_ir()) == self.before)

    def fired(self) -> bool:
        """Whether the call, which has now returned, did something to its IR or to the tree around that."""
        if self._did_something_to_its_ir() or self._changed_tree_around():
            return True
        if self._changed_behind_text():
            fingerprint.distrust(type(self._call.ir), self._fingerprint)
            return True
        return False

    def _changed_behind_text(self) -> bool:
        """Whether the call has changed a public field of its IR, though the IR's one-line text is as it was."""
        if self._behind_text is None or self._call.inherits_noop:
            return False
        return self._behind_text != glance(self._call.ir, Fields.PUBLIC)

    def _did_something_to_its_ir(self) -> bool:
        """Whether the call has changed its IR, or has given another in its place."""
        call = self._call
        if call.inherits_noop:
            return not self._declined
        if call.deletes_its_node:
            return True
        if call.declines_in_list and type(nodes := call.result if call.yielded is None else call.yielded) is list:
            return self._are_other_nodes(nodes)
        if name := self._likelier_ir():
            has_changed = name in self.changed_arguments()
            self._move_to(name)
            if has_changed:
                return True
        if call.yielded is not None and call.result is None and not call.is_stream:  # it yields its rewrites
            return bool(call.yielded) or self._changed(call.find_ir())
        is_something = not is_refusal(call.result) and not call.has_handed_back_its_ir
        if call.fires == "matched":
            return is_something
        if is_something and call.fires == "auto" and call.is_rule_on_operands:
            return True
        after = self._ir_after()
        if after is not MISSING:
            return self._changed(after)
        if self._changed(call.find_ir()):
            return True
        return call.fires == "auto" and is_something and self._is_replacement()

    def _are_other_nodes(self, nodes: list[Any]) -> bool:
        """Whether the nodes that the call gave to put in place of its IR are anything but that IR as it was."""
        seen = [node for node in nodes if node is not MISSING]
        if len(seen) != 1 or self._changed(seen[0]):
            return True
        if len(seen) < len(nodes):
            raise UnseeableError(_ITEMS_UNSEEN)
        return False

    def what_is_left(self) -> Left:
        """What the call, which has now returned, has left. Its fingerprint equals `before` if the call was idle.

        That is the IR that it returned, or else the one that it changed, or else whatever it made of that, such as a
        list of new nodes or another kind of IR. If it has changed the tree around its IR, that counts too.
        """
        call = self._call
        self._settle_which_is_the_ir()
        call.require_its_ir()
        left = self._left_of_its_ir()
        if self._place is None or not self._changed_tree_around():
            return left
        tree = fingerprint.of_any(self._place.root(), "auto", self._by_structure)
        return Left(fingerprint.Printed((tree, left.fingerprint), fingerprint.text_of(tree)))

    def _left_of_its_ir(self) -> Left:
        """What the call has made of the IR itself, whatever it has done to the tree around that."""
        call = self._call
        if call.deletes_its_node:
            return Left(_DELETED)
        was_given_an_ir = self.before is not MISSING
        if was_given_an_ir and call.declines_in_list and not self._did_something_to_its_ir():
            return Left(self.before)
        if was_given_an_ir:
            returned = self._ir_after()
            has_returned_an_ir = returned is not MISSING
            ir = returned if has_returned_an_ir else call.find_ir()
            if self._changed(ir):
                return Left(self._whole_fingerprint(ir))
            if has_returned_an_ir:
                return Left(self.before)
        return self._what_was_made()

    def _changed_tree_around(self) -> bool:
        """Whether the call has moved the node that it was given, or changed its siblings.

        That does not count for a pass that returns a new IR, or whose result alone tells whether it fires.
        """
        call = self._call
        if self._place is None or call.inherits_noop or call.fires == "matched" or not self._place.has_changed():
            return False
        after = self._ir_after()
        return after is MISSING or after is call.ir

    def _what_was_made(self) -> Left:
        """What a call has left that neither changed its IR nor returned a new one: its result, if that is its work."""
        call = self._call
        if any(item is MISSING for item in call.yielded or ()):
            raise UnseeableError(_ITEMS_UNSEEN)
        product = call.yielded or call.result
        if not self._is_work(product):
            return Left(self.before)
        is_rewrite = call.fires == "matched" or bool(call.yielded) or self._is_replacement()
        made = fingerprint.of_any(product, call.pass_.spec.fingerprint, self._by_structure)
        return Left(made, may_be_report=not is_rewrite)

    def _settle_which_is_the_ir(self) -> None:
        """Takes another argument for the IR if the result shows that it is, with `before` as that was at the start."""
        name = self._likelier_ir()
        if name is None:
            return
        self._move_to(name)
        # The call may have changed it, so what it holds now will not do.
        self._fingerprint, self.before = self._others_before.get(name, (self._fingerprint, _NOT_TAKEN))

    def _whole_fingerprint(self, ir: Any) -> object:
        """The fingerprint of an IR that `_changed` has just found changed, taken again if `after` may not show it all.

        The way to take it was chosen for the IR before the call, and the pass may have made what that cannot print.
        """
        name = self._call.pass_.spec.fingerprint
        is_same_kind = self.after is not MISSING and type(ir) is type(self._call.ir)
        is_cut = name == "auto" and isinstance(self.after, str) and fingerprint.omits_something(self.after)
        if is_same_kind and not is_cut:
            return self.after
        return fingerprint.of_any(ir, name, self._by_structure)

    def _is_work(self, product: Any) -> bool:
        """Whether the result of a call that left its IR alone is what the pass made of it, and no flag or count."""
        call = self._call
        if is_refusal(product):
            return False
        if call.fires == "matched":
            return True
        if isinstance(product, Number):  # a constant that it folded, if it can also hand back the node itself
            return product is not True and bool(call.site.passes_on)
        return True

    def _likelier_ir(self) -> str | None:
        """The name of another argument that the call's result shows to be its IR, if there is one."""
        return self._call.likelier_ir(self._others) or self._stream_among_others()

    def _move_to(self, name: str) -> None:
        """Takes this argument's fingerprint as `before`, since the call has shown that it is the real IR."""
        self._call.move_ir(name)
        self._surroundings = None
        self._own_glance = self._behind_text = None
        self._look_at(self._call.ir)

    def _stream_among_others(self) -> str | None:
        """The name of the argument that a generator really rewrites, where the one taken for its IR is no sequence.

        In `def peephole(options, instructions): yield ...` that is `instructions`. None if there is no such argument.
        """
        call = self._call
        if call.yielded is None or call.result is not None or isinstance(call.ir, _STREAMS | tuple):
            return None
        streams = [name for name, held in self._others.items() if isinstance(held, _STREAMS)]
        if not streams:
            return None
        # A collection that the pass changes is what it works on. One that it leaves alone may be only its options.
        is_worked_on = isinstance(call.ir, Iterable) and self._changed(call.ir)
        return None if is_worked_on else streams[0]

    def _is_replacement(self) -> bool:
        """Whether a result that is no IR still means that the pass fired, as where a rule gives a list of new nodes.

        It does if it is no flag and not empty, and the function has another way to say "no": its source can also return
        None, False or the IR that it was given. Where it can only hand that back, an empty list deletes the node.
        """
        call = self._call
        if call.declines_in_list or (call.declines_only_with_its_ir and type(call.result) is list):
            return True
        is_empty = isinstance(call.result, list | tuple | dict) and not call.result
        return call.can_decline and not isinstance(call.result, bool) and not is_empty

    def _ir_after(self) -> Any:
        """The IR that the call has produced, to compare with the one before. MISSING if it gave none.

        The config key `after` says where it is, such as `return.graph`. By default it is looked for in the result.
        """
        call = self._call
        if call.is_stream and call.yielded is not None:
            return self._stream_after(call.yielded)
        first, *attributes = call.pass_.spec.after.split(".")
        if first == "auto":
            return self._in_own_sequence(ir_in(call.result, call.ir))
        if first == "return":
            if call.result is None:
                return MISSING
            start = call.result
        else:
            start = call.find_ir() if first == "ir" else call.arguments[first]
        return reduce(getattr, attributes, start)

    def _in_own_sequence(self, returned: Any) -> Any:
        """The returned IR in a list or a tuple, as the given one is. Another container alone is no change."""
        kind = type(self._call.ir)
        is_other_sequence = (
            kind in (list, tuple) and type(returned) is not kind and are_sequences(returned, self._call.ir)
        )
        return kind(returned) if is_other_sequence else returned

    def _stream_after(self, yielded: list[Any]) -> Any:
        """The IR after a generator that rewrites instructions: what it yielded, in the type of sequence it was given.

        If it changed the given sequence instead, that is the IR. Raises UnseeableError if some items went unseen.
        """
        call = self._call
        if any(item is MISSING for item in yielded):
            raise UnseeableError(_ITEMS_UNSEEN)
        if self._changed(call.ir):  # it works in place, and yields something else
            call.is_in_place = True
            return call.ir
        return type(call.ir)(yielded)

    def _changed(self, after: Any) -> bool:
        """Whether this IR differs from the one before the call. Its fingerprint is kept as `after`."""
        try:
            self.after = self._fingerprint(after)
        except Exception:
            if after is not self._call.ir and not is_like(after, self._call.ir):
                raise
            return True  # it could be printed before
        return bool(self.after != self.before)
