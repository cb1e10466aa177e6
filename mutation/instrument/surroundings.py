"""Notices whether a call changes something beside its IR, in which case passcov may have taken the wrong IR."""

from typing import Any

from ..discovery.objects import attributes_of
from .call import Call
from .products import code_in
from .returns import is_like
from .structure import glance, is_atom


class Surroundings:
    """Digests of a call's other arguments, and of what its `self` holds, from before the call."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self.arguments = call.other_arguments()
        self._glances = {name: glance(held) for name, held in self.arguments.items()}
        self._glances_at_self = {name: glance(held) for name, held in self._parts_of_self().items()}

    def small_arguments(self) -> dict[str, Any]:
        """Those of the other arguments that could be hashed at a glance, by name."""
        return {name: held for name, held in self.arguments.items() if self._glances[name] is not None}

    def changed(self) -> list[str]:
        """The names of what the call has changed by now: arguments, and code that `self` holds."""
        changed = [name for name, held in self.arguments.items() if self._glances[name] not in (None, glance(held))]
        parts = self._parts_of_self() if self._glances_at_self else {}
        for name, held in parts.items():
            if self._glances_at_self.get(name) not in (None, glance(held)) and self._may_be_worked_on(held):
                changed.append(f"self.{name}")
        return changed

    def _may_be_worked_on(self, part_of_self: Any) -> bool:
        """Whether an attribute holds code, and not other passes or what this one has found out about its graph."""
        ir = self._call.ir
        nodes = [node for node in code_in(part_of_self) if not is_like(node, self._call.receiver)]
        if not nodes:
            return False
        if any(is_like(node, ir) for node in nodes):
            return True
        was_given_a_graph = bool(code_in(ir))
        return not was_given_a_graph

    def _parts_of_self(self) -> dict[str, Any]:
        """The attributes of a method's object that have parts, other than the IR itself and tables to look in."""
        call = self._call
        attributes = {} if call.receiver is None else attributes_of(call.receiver)
        with_parts = {name: held for name, held in attributes.items() if held is not call.ir and not is_atom(held)}
        return {name: held for name, held in with_parts.items() if not issubclass(type(held), dict | set)}
