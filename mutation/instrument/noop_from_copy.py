"""Learns a pass's no-op in a test process that has no baseline, by running the pass once on a copy of its arguments."""

import copy
from contextlib import suppress

from ..decide.noop import choose_noop
from ..model.noop import INPUT, Basis, Field, Noop
from ..model.notes import Returned
from .call import Call, generator_sketch
from .products import product_in
from .repetition import run_again
from .returns import PLAIN_SKETCHES
from .signs_of_noop import with_signs_of_noop
from .structure import glance


def noop_from_copy(call: Call) -> Noop:
    """Learns what a pass should return when it is off, where no baseline has shown that.

    The pass is run once on a copy of this call's arguments, so that the test's own IR stays untouched.
    """
    must_be_learnt = call.pass_.spec.noop == "auto" and not call.inherits_noop
    gives_something = call.site.returns != {"none"} or call.yielded is not None
    seen = []
    if must_be_learnt and gives_something:
        with suppress(Exception):  # it cannot be copied, so its source must do
            seen = [_returned_by_copy(call)]
    noop = choose_noop(call.pass_, call.site, seen, idle_elsewhere=())
    if noop.basis is Basis.MAY_BE_LOWERING:  # no trial can settle that here, and a catch holds with an empty result too
        return Noop(noop.rivals[0], Basis.GUESS)
    return noop


def _returned_by_copy(call: Call) -> Returned:
    """Describes what the pass returns for a copy of this call's arguments, to learn its value when off from.

    A generator that returns nothing need not be run for that.
    """
    name, function = call.pass_.name, call.site.name
    if call.yielded is not None and call.site.returns == {"none"}:
        items = Field(same=frozenset([INPUT])) if call.is_stream else PLAIN_SKETCHES[None]
        return Returned(name, function, generator_sketch(items, PLAIN_SKETCHES[None]), idle=True)
    again = Call(call.pass_, call.site, call.frame, copy.deepcopy(call.arguments))
    before = glance(again.ir)
    run_again(again)
    others = {} if call.pass_.spec.ir else again.other_arguments()
    if ir_name := again.likelier_ir(others):
        again.move_ir(ir_name)
    product = None
    if again.may_be_lowering and glance(again.ir) == before:
        product = product_in(again.result, again.ir, again.ir_source)
    if product:
        product = call.marked_if_plan(product)
    returned = Returned(name, function, again.sketch(idle=False), again.is_plainly_idle, product)
    return with_signs_of_noop(returned, again, look=None, idle=False)
