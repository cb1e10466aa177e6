import pytensor.tensor as pt
from pytensor.graph.rewriting.basic import PatternNodeRewriter, in2out, node_rewriter
from pytensor.graph.rewriting.db import SequenceDB


@node_rewriter([pt.neg])
def double_negation(fgraph, node):
    inner = node.inputs[0].owner
    return inner.inputs if inner and inner.op == pt.neg else None


database = SequenceDB()
database.register("double_negation", in2out(double_negation), "all", position=0)
for outer, inner, name in ((pt.log, pt.exp, "log_exp"), (pt.sinh, pt.arcsinh, "sinh_arcsinh")):
    database.register(name, in2out(PatternNodeRewriter((outer, (inner, "x")), "x", name=name)), "all", position=1)
