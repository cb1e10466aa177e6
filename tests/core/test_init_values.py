"""How `init`'s tracer tells what a call did with a value."""

import copy
from dataclasses import dataclass, field
from functools import cached_property

import msgspec
import pytest

from passcov.init.in_test_process.values import Snapshot, kind_of
from passcov.init.observations import Change, Effect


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


def effect_of(call, value):
    before = Snapshot(value, most=100)
    result = call(value)
    return before.effect(result, before.change())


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
    assert effect_of(call, node) is effect


def test_an_ir_with_a_cycle_is_looked_at_once():
    node = Node("phi")
    node.inputs.append(node)
    assert effect_of(copy.deepcopy, node) is Effect.KEPT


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
    assert not effect_of(analysis, nodes).is_work


def test_a_new_function_does_not_wrap_the_old_one_by_sharing_a_scope_that_lists_it():
    scope = {}
    scope["f"] = function = Node("def", [Node("x"), scope])
    assert effect_of(lambda _: Node("def", [Node("y"), scope]), function) is Effect.REPLACED


def test_a_compiled_ir_is_compared_by_its_own_equality():
    compiled = pytest.importorskip("rpds").List  # it shows Python nothing of its content
    program = compiled(["add", "nop"])
    assert effect_of(lambda _: compiled(["add", "nop"]), program) is Effect.KEPT
    assert effect_of(lambda _: compiled(["add"]), program) is Effect.REPLACED


def test_records_are_not_of_one_kind_by_the_library_that_they_are_made_with():
    class Query(msgspec.Struct):
        tables: list

    class Advice(msgspec.Struct):
        text: str

    assert kind_of(Query([])) != kind_of(Advice(""))
    assert effect_of(lambda _: Advice("add an index"), Query(["t"])) is Effect.NONE


@pytest.mark.parametrize(
    ("call", "change"),
    [
        pytest.param(lambda node: None, Change.NONE, id="nothing"),
        pytest.param(lambda node: setattr(node, "inputs", list(node.inputs)), Change.REBUILT, id="the same items"),
        pytest.param(lambda node: node.inputs.append(Node("y")), Change.GROWN, id="a further item"),
        pytest.param(lambda node: node.inputs.insert(0, Node("y")), Change.EDITED, id="an item in front"),
        pytest.param(lambda node: setattr(node, "inputs", []), Change.EDITED, id="fewer items"),
    ],
)
def test_a_change_in_place_has_its_extent(call, change):
    node = Node("add", [Node("x")])
    before = Snapshot(node, most=100)
    call(node)
    assert before.change() is change
