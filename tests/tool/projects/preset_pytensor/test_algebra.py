import pytensor.tensor as pt
from algebra import database
from pytensor.graph import FunctionGraph

x = pt.dscalar("x")


def simplified(value):
    graph = FunctionGraph([x], [pt.cos(value)], clone=False)
    database.query("+all").rewrite(graph)
    return graph.outputs[0].owner.inputs[0]


def test_negations():
    assert simplified(pt.neg(-x)) is x


def test_type():
    assert simplified(pt.log(pt.exp(x))).dtype == "float64"
