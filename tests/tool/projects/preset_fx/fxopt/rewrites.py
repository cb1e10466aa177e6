import operator

import torch
from torch import fx
from torch.fx.passes.infra.pass_base import PassBase, PassResult
from torch.fx.passes.infra.pass_manager import PassManager


class DropClones(PassBase):
    def call(self, graph_module):
        clones = graph_module.graph.find_nodes(op="call_function", target=torch.clone)
        for node in clones:
            _bypass(node)
        return PassResult(graph_module, bool(clones))


def drop_times_one(graph: fx.Graph) -> None:
    for node in graph.find_nodes(op="call_function", target=operator.mul):
        if node.args[1] == 1:
            _bypass(node)


def number_nodes(gm):
    for index, node in enumerate(gm.graph.nodes):
        if node.op == "call_function":
            node.name = f"step{index}"
    return gm


def halve_weights(gm: fx.GraphModule) -> PassResult:
    for weight in gm.parameters():
        weight.data = weight.data / 2
    return PassResult(gm, True)


def count_calls(gm: fx.GraphModule) -> int:
    return sum(node.op == "call_function" for node in gm.graph.nodes)


def optimize(gm: fx.GraphModule) -> fx.GraphModule:
    gm = PassManager([DropClones(), halve_weights])(gm).graph_module
    drop_times_one(gm.graph)
    number_nodes(gm).recompile()
    return gm


def _bypass(node):
    node.replace_all_uses_with(node.args[0])
    node.graph.erase_node(node)
