"""One small use of each op that has operands."""

from graphs import OPS, Builder, Step
from graphs.ops_elementwise import ELEMENTWISE_OPS

_EVERYTHING = (None, None, 1)

# op -> its operands' shapes, and its attributes.
EXAMPLES = {op: ([(2, 1), (1, 3), (2, 3)][-rules.arity :], {}) for op, rules in ELEMENTWISE_OPS.items()} | {
    "polygamma": ([(2, 3)], {"order": 1}),
    "cast": ([(2, 3)], {"dtype": "float64"}),
    "slice": ([(5, 2)], {"ranges": [(3, None, -2), _EVERYTHING]}),
    "unslice": ([(2,)], {"ranges": [(3, None, -2)], "shape": [5]}),
    "split": ([(2, 5)], {"axis": 1, "sizes": [2, 0, 3]}),
    "concat": ([(2, 1), (2, 3)], {"axis": 1}),
    "reshape": ([(2, 3)], {"shape": [3, 2]}),
    "permute": ([(2, 3, 4)], {"order": [1, 2, 0]}),
    "broadcast": ([(3, 1)], {"shape": [2, 3, 2]}),
    "sum": ([(2, 3, 2)], {"axes": [2, 0]}),
    "matmul": ([(2, 1, 2, 3), (2, 3, 2)], {}),
    "contract": ([(2, 1, 3, 2), (3, 2, 2)], {"modes": "abkl,kjb->jba"}),
    "concat_into": ([(6,), (2,), (1,)], {"axis": 0, "offset": 2}),
    "slice_scatter": ([(6,), (4,)], {"axis": 0, "offset": 1, "ranges": [[(None, None, -2)]]}),
    "slice_reshape_scatter": (
        [(2, 5), (3, 1)],
        {"axis": 1, "offset": 1, "ranges": [[_EVERYTHING] * 2], "view": [3, 2], "window": [1, 1, 3]},
    ),
    "fused_elementwise": ([(2, 3), (3,)], {"steps": [Step("sub", (1, 0)), Step("relu", (2,))]}),
    "fused_matmul": ([(2, 3), (3, 2)], {"steps": [Step("matmul", (0, 1)), Step("neg", (2,))]}),
}
DIFFERENTIABLE = [op for op in EXAMPLES if OPS[op].gradient]


def example_graph(op, dtype="float32"):
    shapes, attrs = EXAMPLES[op]
    b = Builder()
    dtypes = ["bool", dtype, dtype] if op == "select" else [dtype] * len(shapes)
    b.op(op, *(b.input(f"x{i}", shape, dtypes[i]) for i, shape in enumerate(shapes)), **attrs)
    return b.build(*b.nodes[-1].outputs)
