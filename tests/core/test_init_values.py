"""How `init`'s tracer tells what a call did with a value."""

import copy
from dataclasses import dataclass, field
from functools import cached_property

import msgspec
import pytest

from passcov.init.in_test_process.values import Snapshot, kind_of
from passcov.init.observations import Effect


@dataclass
class Node:
    op: str
    inputs: list = field(default_factory=list)

    @cached_property
    def depth(self):
        return len(self.inputs)


class Constant(Node):
    pass


@dataclass
class Outcome:
    node: Node
    changed: bool


@pytest.mark.parametrize(
    ("call", "effect"),
    [
        pytest.param(lambda node: node.inputs[0].inputs.clear(), Effect.CHANGED, id="a deep edit"),
        pytest.param(lambda node: setattr(node, "op", "sub"), Effect.CHANGED, id="an attribute"),
        pytest.param(lambda node: Constant("0"), Effect.REPLACED, id="a node of a subclass"),
        pytest.param(lambda node: (Node("sub", node.inputs), True), Effect.REPLACED, id="a pair with a flag"),
        pytest.param(lambda node: Outcome(Node("sub"), True), Effect.REPLACED, id="a result object"),
        pytest.param(lambda node: node, Effect.KEPT, id="itself"),
        pytest.param(copy.deepcopy, Effect.KEPT, id="a copy"),
        pytest.param(lambda node: node.inputs[0], Effect.PICKED, id="a getter"),
        pytest.param(lambda node: Node("neg", [node]), Effect.WRAPPED, id="a constructor"),
        pytest.param(repr, Effect.NONE, id="a printer"),
        pytest.param(lambda node: node.depth, Effect.NONE, id="a cached property"),
        pytest.param(lambda node: setattr(node, "_size", 3), Effect.NONE, id="a private memo"),
    ],
)
def test_each_kind_of_call_has_its_effect(call, effect):
    node = Node("add", [Node("neg", [Node("x")])])
    before = Snapshot(node, most=100)
    assert before.effect(call(node)) is effect


def test_an_ir_with_a_cycle_is_looked_at_once():
    node = Node("phi")
    node.inputs.append(node)
    assert Snapshot(node, most=100).effect(copy.deepcopy(node)) is Effect.KEPT


def test_nodes_their_subclasses_and_lists_of_them_are_of_one_kind():
    assert kind_of(Node("x")) == kind_of(Constant("0")) == kind_of([Node("x")]) != kind_of(["x"])


@pytest.mark.parametrize(
    "analysis",
    [
        pytest.param(lambda nodes: {node.op: node for node in nodes}, id="an index of them"),
        pytest.param(lambda nodes: ([], {}), id="a pair with no findings"),
    ],
)
def test_what_an_analysis_gives_is_no_new_list_of_nodes(analysis):
    nodes = [Node("x"), Node("y")]
    assert not Snapshot(nodes, most=100).effect(analysis(nodes)).is_work


def test_a_new_function_does_not_wrap_the_old_one_by_sharing_a_scope_that_lists_it():
    scope = {}
    scope["f"] = function = Node("def", [Node("x"), scope])
    assert Snapshot(function, most=100).effect(Node("def", [Node("y"), scope])) is Effect.REPLACED


def test_a_compiled_ir_is_compared_by_its_own_equality():
    program = msgspec.Raw(b"add nop")  # a compiled class that shows Python nothing of its content
    effects = [Snapshot(program, most=100).effect(msgspec.Raw(text)) for text in (b"add nop", b"add")]
    assert effects == [Effect.KEPT, Effect.REPLACED]
