"""The passes, in the order in which they run."""

from collections.abc import Callable

from graphs import Graph

from .eliminate_dead_code import eliminate_dead_code
from .fuse_slice_reshape_scatter import fuse_slice_reshape_scatter
from .fuse_slice_scatter import fuse_slice_scatter
from .move_view_before_concat import move_view_before_concat
from .remove_no_ops import remove_no_ops
from .split_large_concat import split_large_concat
from .split_large_slice_scatter import split_large_slice_scatter
from .split_large_split import split_large_split

Pass = Callable[[Graph], Graph]

PIPELINE: tuple[Pass, ...] = (
    remove_no_ops,
    eliminate_dead_code,
    move_view_before_concat,
    fuse_slice_reshape_scatter,
    fuse_slice_scatter,
    split_large_slice_scatter,
    split_large_concat,
    split_large_split,
)


def optimize_graph(graph: Graph) -> Graph:
    for run_pass in PIPELINE:
        graph = run_pass(graph)
    return graph
