from collections import defaultdict
from dataclasses import replace
from itertools import count

from graphs import OPS, Graph, Mode, Node, Storage, Value
from graphs.ops_scatter import SCATTER_OPS
from graphs.verifier import can_add_to


def plan_memory(graph: Graph) -> Graph:
    """Give each computed value a buffer, and use a buffer again once its value has been read for the last time.

    before: a = sum(x);        b = sum(y);         c = add(a, b);        relu(c)
    after:  a writes buffer 0  b is added to it    c has nothing to do   relu runs in place
    """
    last_use = {value: index for index, node in enumerate(graph.nodes) for value in node.outputs + node.inputs}
    last_use.update(dict.fromkeys(graph.outputs, len(graph.nodes)))
    accumulators = _accumulators(graph)
    held: dict[Value, int] = {}
    free: dict[int, list[int]] = defaultdict(list)  # By size in bytes.
    unused = count()
    nodes = []
    for index, node in enumerate(graph.nodes):
        if _is_supplied(node):
            nodes.append(node)
            continue
        dying = [value for value in dict.fromkeys(node.inputs) if last_use[value] == index and value in held]
        mode, donor = _mode_and_donor(node, dying, accumulators)
        for value in node.outputs:
            spare = free[value.type.nbytes]
            held[value] = held.pop(donor) if donor else spare.pop() if spare else next(unused)
        nodes.append(replace(node, storage=Storage(tuple(held[value] for value in node.outputs), mode)))
        for value in (*dying, *node.outputs):
            if last_use[value] == index and value in held:
                free[value.type.nbytes].append(held.pop(value))
    return Graph(tuple(nodes), graph.outputs)


def _is_supplied(node: Node) -> bool:
    return node.op in ("input", "constant")


def _mode_and_donor(node: Node, dying: list[Value], accumulators: dict[Value, Value]) -> tuple[Mode, Value | None]:
    """How the node writes, and the value whose buffer it takes over."""
    if node.output in accumulators:
        return Mode.ADD_TO, accumulators[node.output]
    for value in dying:
        if value in accumulators:
            return Mode.ADDED, value
        if _can_overwrite(node, value):
            return Mode.IN_PLACE, value
    return Mode.WRITE, None


def _can_overwrite(node: Node, operand: Value) -> bool:
    if node.op in SCATTER_OPS:
        return operand not in node.inputs[1:]
    return OPS[node.op].elementwise and operand.type == node.output.type


def _accumulators(graph: Graph) -> dict[Value, Value]:
    """For each add that can be left out: its later operand, and the earlier one, to whose buffer that is added."""
    accumulators: dict[Value, Value] = {}
    left_out: set[Value] = set()
    for node in graph.find("add"):
        earlier, later = sorted(node.inputs, key=graph.position)
        if any(value.type != node.output.type or graph.use_count(value) != 1 for value in node.inputs):
            continue
        if _is_supplied(graph.producer(earlier)) or not can_add_to(graph.producer(later)) or later in left_out:
            continue
        accumulators[later] = earlier
        left_out.add(node.output)
    return accumulators
