"""The table of ops: each one's shape rule, NumPy meaning and gradient."""

from collections.abc import Sequence
from difflib import get_close_matches

from .ir import Attrs, GraphError
from .op import Op
from .ops_elementwise import ELEMENTWISE_OPS
from .ops_fused import FUSED_OPS
from .ops_layout import LAYOUT_OPS
from .ops_reducing import REDUCING_OPS
from .ops_scatter import SCATTER_OPS
from .tensors import TensorType, Value

OPS: dict[str, Op] = LAYOUT_OPS | ELEMENTWISE_OPS | REDUCING_OPS | SCATTER_OPS | FUSED_OPS


def infer_types(op: str, inputs: Sequence[Value], attrs: Attrs) -> list[TensorType]:
    if op not in OPS:
        raise GraphError("unknown op" + "".join(f"; did you mean {near}?" for near in get_close_matches(op, OPS, 1)))
    return OPS[op].result_types([value.type for value in inputs], attrs)
