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

# Each keeps the shape [40, 40], and gives some pass work to do.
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
    """Every link reads the one before it."""
    b = Builder()
    x, w = b.input("x", (40, 40)), b.input("w", (40, 40))
    links = cycle(LINKS)
    while len(b.nodes) < size:
        x = next(links)(b, x, w)
    return b.build(x)


def wide(size: int) -> Graph:
    """One split feeds thousands of branches, which end in one concat."""
    b = Builder()
    branches = size * len(LINKS) // 30  # One of each link makes 30 nodes, with the neg in front of each.
    w = b.input("w", (40, 40))
    parts = b.split(b.input("x", (40 * branches, 40)), [40] * branches)
    return b.build(b.concat([link(b, b.neg(part), w) for link, part in zip(cycle(LINKS), parts)]))


def elementwise_chain(size: int) -> Graph:
    """The worst case for fusion: every node could join the kernel before it."""
    b = Builder()
    x, w = b.input("x", (40, 40)), b.input("w", (40, 40))
    while len(b.nodes) < size:
        x = b.relu(b.add(x, w))
    return b.build(x)


def seconds(graph: Graph) -> float:
    fresh = Graph(graph.nodes, graph.outputs)  # Without the indexes that an earlier run cached.
    gc.collect()
    start = time.process_time()
    optimize_graph(fresh)
    return time.process_time() - start


def main() -> int:
    worst = 0.0
    for make in (chain, wide, elementwise_chain):
        figures, times = [], []
        for size in SIZES:
            graph = make(size)
            times.append(min(seconds(graph) for _ in range(REPEATS)))
            figures.append(f"{len(graph.nodes):6} nodes {times[-1]:6.2f} s")
        ratio = times[1] / times[0]
        worst = max(worst, ratio)
        print(f"{make.__name__:18}", *figures, f"ratio {ratio:.1f}", sep="   ", flush=True)
    return int(worst > MAX_RATIO)


if __name__ == "__main__":
    sys.exit(main())
