"""Times the reference compiler's pipeline on 5,000 and on 50,000 nodes. Exits with 1 if it scales badly.

Run from the repository's root: PYTHONPATH=. python benchmarks/compiler_scale.py
"""

import gc
import sys
import time
from collections.abc import Callable
from itertools import cycle

import numpy as np

from graphs import Builder, Graph, Value
from passes.pipeline import optimize_graph

SIZES = (5_000, 50_000)
MAX_RATIO = 15
REPEATS = 3

# The pieces that the graphs are built from. Each keeps the shape [40, 40], and gives some pass work to do.
LINKS: list[Callable[[Builder, Value, Value], Value]] = [
    lambda b, x, w: b.relu(b.add(b.contract(x, w, "ik,jk->ij"), w)),
    lambda b, x, w: b.permute(b.permute(x, (1, 0)), (1, 0)),
    lambda b, x, w: b.mul(x, b.add(b.constant(0.5, "float32"), b.constant(0.5, "float32"))),
    lambda b, x, w: b.concat([b.slice(x, np.s_[20:]), b.slice(b.slice(w, np.s_[:30]), np.s_[:20])]),
    lambda b, x, w: b.sub(b.op("swish", b.neg(x)), w),
    lambda b, x, w: b.concat(b.split(b.reshape(b.reshape(x, (1600,)), (40, 40)), [10, 30])),
    lambda b, x, w: b.cast(b.op("tan", b.cast(x, "float64")), "float32"),
]


def chain(size: int) -> Graph:
    """A graph of about `size` nodes, in which every link reads the one before it."""
    b = Builder()
    x = b.input("x", (40, 40))
    w = b.input("w", (40, 40))
    links = cycle(LINKS)
    while len(b.nodes) < size:
        x = next(links)(b, x, w)
    return b.build(x)


def wide(size: int) -> Graph:
    """A graph of about `size` nodes, in which one split feeds thousands of branches that end in one concat."""
    b = Builder()
    branches = size * len(LINKS) // 30  # One of each link makes 30 nodes, with the neg in front of each.
    w = b.input("w", (40, 40))
    parts = b.split(b.input("x", (40 * branches, 40)), [40] * branches)
    return b.build(b.concat([link(b, b.neg(part), w) for link, part in zip(cycle(LINKS), parts)]))


def elementwise_chain(size: int) -> Graph:
    """A graph of about `size` nodes that is the worst case for fusion: every node could join the kernel before it."""
    b = Builder()
    x = b.input("x", (40, 40))
    w = b.input("w", (40, 40))
    while len(b.nodes) < size:
        x = b.relu(b.add(x, w))
    return b.build(x)


def cpu_seconds(graph: Graph) -> float:
    """The processor time of one run of the pipeline on the graph."""
    fresh = Graph(graph.nodes, graph.outputs)  # Without the indexes that an earlier run cached.
    gc.collect()
    start = time.process_time()
    optimize_graph(fresh)
    return time.process_time() - start


def measure_growth(make_graph: Callable[[int], Graph]) -> float:
    """Prints the best times on a small and a large graph of one shape, and gives their ratio."""
    figures = []
    times = []
    for size in SIZES:
        graph = make_graph(size)
        best = min(cpu_seconds(graph) for _ in range(REPEATS))
        times.append(best)
        figures.append(f"{len(graph.nodes):6} nodes {best:6.2f} s")
    ratio = times[1] / times[0]
    print(f"{make_graph.__name__:18}", *figures, f"ratio {ratio:.1f}", sep="   ", flush=True)
    return ratio


def main() -> int:
    """Measures every shape, and fails if the time of one grows much faster than its graph."""
    ratios = [measure_growth(make_graph) for make_graph in (chain, wide, elementwise_chain)]
    return 1 if max(ratios) > MAX_RATIO else 0


if __name__ == "__main__":
    sys.exit(main())
