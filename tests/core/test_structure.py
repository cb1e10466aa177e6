"""The hash by which IRs without a text are compared, and what it costs."""

from dataclasses import dataclass, field
from itertools import combinations
from types import SimpleNamespace

import pytest

from passcov.instrument.structure import glance, structure


@dataclass
class Node:
    op: object
    inputs: list = field(default_factory=list)
    _hash_cache: int = 0


@dataclass(slots=True)
class SlottedNode:
    op: object
    inputs: list = field(default_factory=list)
    _hash_cache: int = 0


def test_values_that_python_hashes_alike_are_told_apart():
    values = [None, "None", "", b"", 0, False, 0.0, -0.0, 1, True, 1.0, "1", b"1", -1, -2, 2**61, 2**61 - 1, [], (), {}]
    assert all(structure(Node(one)) != structure(Node(other)) for one, other in combinations(values, 2))


@pytest.mark.parametrize("node", [Node, SlottedNode])
def test_a_change_at_any_depth_shows_and_a_cache_or_sharing_does_not(node):
    leaf = node("x")
    graph = node("add", [leaf, leaf, {"to": {1, 2}}])
    before, with_caches = structure(graph), glance(graph)
    assert structure(node("add", [node("x"), node("x"), {"to": {2, 1}}])) == before
    leaf._hash_cache = 7
    assert (structure(graph), glance(graph) == with_caches) == (before, False)
    graph.inputs[2]["to"].add(3)
    assert structure(graph) != before


def test_objects_of_one_class_with_other_attributes_differ():
    assert structure(SimpleNamespace(left=1)) != structure(SimpleNamespace(right=1))


def test_a_cycle_counts_by_where_it_leads():
    def ring(back_to):
        nodes = [Node("x"), Node("x"), Node("x")]
        for node, following in zip(nodes, [*nodes[1:], nodes[back_to]], strict=True):
            node.inputs.append(following)
        return nodes[0]

    assert structure(ring(0)) == structure(ring(0)) != structure(ring(1))


@pytest.mark.parametrize("node", [Node, SlottedNode])
def test_a_class_is_studied_once_and_not_for_each_of_its_objects(node, monkeypatch):
    asked = []
    monkeypatch.setattr("passcov.instrument.structure._READERS", {})
    monkeypatch.setattr("passcov.instrument.structure._is_state", lambda *question: asked.append(question) or True)
    structure([node(number) for number in range(1000)])
    assert len(asked) == 3


def test_a_function_that_is_the_ir_is_compared_by_its_code_and_one_that_a_node_holds_by_its_name():
    def size():
        return 2 * len("ab")

    as_ir, in_a_node = structure(size), structure([size])
    size.__code__ = size.__code__.replace(co_firstlineno=1)
    assert structure(size) == as_ir
    size.__code__ = (lambda: 4).__code__
    assert structure(size) != as_ir
    assert structure([size]) == in_a_node
