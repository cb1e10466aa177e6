"""What is left undone for a pass that is called for every node."""

import sys
from types import SimpleNamespace

from passcov.instrument.repeated_results import RepeatedResults
from passcov.instrument.wiring import CallStack

IR = object()


def call_with(result):
    named = SimpleNamespace(name="fold")
    return SimpleNamespace(pass_=named, site=named, ir=IR, result=result, yielded=None)


def test_of_many_like_results_only_a_few_are_described_in_each_test_and_a_rare_one_still_is():
    repeats = RepeatedResults()

    def described(results, test):
        return sum(not repeats.is_one(call_with(result), idle=False, test=test) for result in results)

    assert described([(IR, False)] * 1000, test=0) == 8
    assert (
        described([(IR, True), (object(), False), SimpleNamespace(changed=1), SimpleNamespace(changed=0)], test=0) == 4
    )
    assert described([(IR, False)] * 1000, test=1) == 8


def recorded_calls(receivers):
    """How many of the nested calls of one method, each on the next of these objects, need a record of their own."""
    stack = CallStack(has_pipelines=False)

    def visit(receiver, *deeper):
        frame = sys._getframe()
        if not stack.recursion(frame, receiver):
            stack.calls[frame] = SimpleNamespace(receiver=receiver, is_off=False)
        if deeper:
            visit(*deeper)

    visit(*receivers)
    return len(stack.calls)


def test_a_visitor_that_calls_itself_has_one_record_and_another_object_in_between_its_own():
    one, other = object(), object()
    assert recorded_calls([one] * 100) == 1
    assert recorded_calls([one, one, other, other, one]) == 3
