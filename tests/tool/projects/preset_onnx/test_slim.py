import numpy as np
import onnx_ir as ir
from slim import PIPELINE


def test_identities_go():
    x = ir.Value(name="x")
    weight = ir.Value(name="w", const_value=ir.tensor(np.full(2000, 1.25, np.float32), name="w"))
    same = ir.node("Identity", [x])
    total = ir.node("Add", [same.outputs[0], weight])
    graph = ir.Graph([x], total.outputs, nodes=[same, total], initializers=[weight], opset_imports={"": 20})
    assert [node.op_type for node in PIPELINE(ir.Model(graph, ir_version=10)).model.graph] == ["Add"]
