"""The passes, in the order in which they run."""

from collections.abc import Callable

from graphs import Graph, parse

from .eliminate_common_subexpressions import eliminate_common_subexpressions
from .eliminate_dead_code import eliminate_dead_code
from .eliminate_split_concat import eliminate_split_concat
from .fold_constants import fold_constants
from .fuse_elementwise import fuse_elementwise
from .fuse_matmul_epilogue import fuse_matmul_epilogue
from .fuse_slice_reshape_scatter import fuse_slice_reshape_scatter
from .fuse_slice_scatter import fuse_slice_scatter
from .lower_contraction import lower_contraction
from .mark_for_clustering import mark_for_clustering
from .merge_permutes import merge_permutes
from .merge_slices import merge_slices
from .merge_views import merge_views
from .move_view_before_concat import move_view_before_concat
from .plan_memory import plan_memory
from .remove_no_ops import remove_no_ops
from .shard_elementwise import shard_elementwise
from .simplify_algebra import simplify_algebra
from .split_large_concat import split_large_concat
from .split_large_slice_scatter import split_large_slice_scatter
from .split_large_split import split_large_split

Pass = Callable[[Graph], Graph]

PIPELINE: tuple[Pass, ...] = (
    # Simplify.
    lower_contraction,
    fold_constants,
    remove_no_ops,
    simplify_algebra,
    eliminate_split_concat,
    merge_views,
    merge_permutes,
    merge_slices,
    eliminate_common_subexpressions,
    eliminate_dead_code,
    # Fuse.
    move_view_before_concat,
    fuse_slice_reshape_scatter,
    fuse_slice_scatter,
    fuse_matmul_epilogue,
    fuse_elementwise,
    # Fit the kernels to the device.
    split_large_slice_scatter,
    split_large_concat,
    split_large_split,
    # Place them. Any later rewrite would drop the clusters and buffers.
    mark_for_clustering,
    shard_elementwise,
    plan_memory,
)


def optimize_graph(graph: Graph) -> Graph:
    for run_pass in PIPELINE:
        graph = run_pass(graph)
    return graph


def replay(pass_function: Pass, text: str) -> str:
    """Apply one pass to a graph in text form."""
    return str(pass_function(parse(text)))
