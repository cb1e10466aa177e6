"""Random graphs, grown from motifs: small patterns that a pass rewrites, or that only look as if it could.

A recipe is a list of (motif, seed). Hypothesis draws recipes, and shrinks them by leaving motifs out.
"""

import math
from random import Random

import numpy as np
from compiler_checks import sample_array

from graphs import Builder
from graphs.op import resized
from graphs.ops_reducing import REDUCING_OPS
from graphs.tensors import DTYPES, FLOATS, INTEGERS, NUMBERS

SIZES = (0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 6)
MAX_REUSED_SIZE = 3000
SPECIALS = (np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 1.0, -1.0)


class Grower(Builder):
    """A builder that picks operands at random, from earlier values or from new inputs."""

    def __init__(self, differentiable):
        super().__init__()
        self.differentiable = differentiable
        self.rng = Random(0)
        self.rounded = set()

    def node(self, op, inputs, attrs, name=None):
        node = super().node(op, inputs, attrs, name)
        if (op in REDUCING_OPS and node.output.dtype in FLOATS) or self.rounded.intersection(inputs):
            self.rounded.update(node.outputs)
        return node

    def chance(self, probability):
        return self.rng.random() < probability

    def shape(self, min_rank=0):
        return tuple(self.rng.choices(SIZES, k=self.rng.randint(min_rank, 3)))

    def shuffled(self, items):
        return self.rng.sample(list(items), len(items))

    def pick(self, dtypes=DTYPES, shape=None, min_rank=0, exact=False):
        """`exact` leaves out what follows a floating-point reduction, for ops that would magnify its rounding."""
        fitting = [
            value
            for node in self.nodes
            for value in node.outputs[:3]
            if value.dtype in dtypes and value.rank >= min_rank and shape in (None, value.shape)
            if value.type.size <= MAX_REUSED_SIZE and node.op != "empty" and not (exact and value in self.rounded)
        ]
        if fitting and self.chance(0.75):
            return fitting[-1] if self.chance(0.5) else self.rng.choice(fitting)
        dtype = self.rng.choice([*dtypes, *(dtype for dtype in dtypes if dtype in FLOATS)])
        return self.input(f"in{len(self.nodes)}", self.shape(min_rank) if shape is None else shape, dtype)

    def narrower(self, shape):
        """A shape that broadcasts to `shape`."""
        if self.chance(0.6):
            return shape
        return tuple(1 if self.chance(0.4) else size for size in shape[self.rng.randint(0, len(shape)) :])

    def partner(self, x, exact=False):
        return self.pick([x.dtype], self.narrower(x.shape), exact=exact)

    def beside(self, x, axis):
        """A value that can be concatenated with `x`."""
        return self.pick([x.dtype], resized(x.shape, axis, self.rng.choice(SIZES)))

    def index(self):
        """Any slice: open, negative, reversed or out of range."""
        start, stop = (None if self.chance(0.65) else self.rng.randint(-7, 7) for _ in range(2))
        return slice(start, stop, self.rng.choice((1, 1, 1, -1, -1, 2, -2, 3)))

    def refactored(self, shape):
        """Another shape with as many elements."""
        size, factors = math.prod(shape), []
        for _ in range(self.rng.randint(0, 2)):
            factors.append(self.rng.choice([n for n in range(1, 7) if size % n == 0]))
            size //= factors[-1]
        return self.shuffled([*factors, size])

    def cuts(self, size, count):
        ends = sorted(self.rng.randint(0, size) for _ in range(count - 1))
        return [stop - start for start, stop in zip([0, *ends], [*ends, size], strict=True)]

    def data(self, shape, dtype):
        return self.constant(_with_specials(np.random.default_rng(self.rng.getrandbits(32)), shape, dtype, 0.2))


def elementwise(g, x=None):
    x = x or g.pick(NUMBERS)
    # A kink in the forward graph is a jump in the backward graph.
    kinks = [] if g.differentiable and x in g.rounded else ["relu", "maximum", "minimum"]
    choices = ["add", "sub", "mul", "neg", *kinks]
    if x.dtype in FLOATS:
        choices += ["sigmoid", "softsign", "swish", *([] if x in g.rounded else ["div", "tan", "polygamma"])]
    op = g.rng.choice(choices)
    if op == "polygamma":  # SciPy takes one step for each unit below zero.
        return g.op(op, g.op("maximum", x, g.constant(-9.5, x.dtype)), order=g.rng.randint(0, 2))
    if op in ("add", "sub", "mul", "div", "maximum", "minimum"):
        return g.op(op, *g.shuffled([x, g.partner(x, exact=op not in ("add", "sub"))]))
    return g.op(op, x)


def elementwise_chain(g):
    return elementwise(g, elementwise(g, elementwise(g)))


def tiled(g):
    shape = g.rng.choice([(33, 5), (3, 70), (40, 45), (2, 35, 33), (1100,), (130, 1), (64, 32), (0, 40)])
    return elementwise(g, g.pick(NUMBERS, shape))


def selection(g):
    x = g.pick(NUMBERS, exact=True)
    condition = g.op("signbit", x) if g.chance(0.5) else g.op("greater", x, g.partner(x, exact=True))
    return g.op("select", condition, g.partner(x), g.partner(x))


def casts(g):
    x = g.pick(exact=True)
    return g.cast(g.cast(x, g.rng.choice(DTYPES)), g.rng.choice([x.dtype, *DTYPES]))


def near_identity(g):
    x = g.pick(NUMBERS, exact=True)
    if g.chance(0.2):
        op = g.rng.choice(["neg", "relu"])
        return g.op(op, g.op(op, x))
    op, neutral = g.rng.choice([("add", -0.0), ("sub", 0.0), ("mul", 1), ("mul" if x.dtype in INTEGERS else "div", 1)])
    element = neutral if g.chance(0.6) else g.rng.choice([0.0, -0.0, 1, -1])
    shape = (2, *x.shape) if x.rank < 4 and g.chance(0.2) else g.narrower(x.shape)
    return g.op(op, *g.shuffled([x, g.constant(np.full(shape, element), x.dtype)]))


def constants(g):
    x = g.data(g.shape(), g.rng.choice(NUMBERS))
    return elementwise(g, g.op(g.rng.choice(["add", "mul", "minimum"]), x, g.data(g.narrower(x.shape), x.dtype)))


def signed_zeros(g):
    x = g.pick(FLOATS, exact=True)
    return [g.mul(x, g.constant(zero, x.dtype)) for zero in (0.0, -0.0)]


def duplicate(g):
    elementwise(g)
    node = g.nodes[-1]
    return [node.output, g.node(node.op, node.inputs if g.chance(0.8) else node.inputs[::-1], node.attrs).output]


def dead(g):
    elementwise(g)
    return []


def no_op(g):
    x = g.pick()
    return g.rng.choice([g.reshape, g.broadcast])(x, x.shape) if g.chance(0.5) else g.permute(x, range(x.rank))


def broadcasts(g):
    shape = g.shape()
    x = g.broadcast(g.pick(NUMBERS, g.narrower(shape)), shape)
    return g.broadcast(x, (2, *shape)) if g.chance(0.3) else g.add(x, g.partner(x))


def reshapes(g):
    x = g.pick()
    return g.reshape(g.reshape(x, g.refactored(x.shape)), g.refactored(x.shape))


def permutes(g):
    x = g.pick(min_rank=g.rng.choice([0, 3]))
    return g.permute(g.permute(x, g.shuffled(range(x.rank))), g.shuffled(range(x.rank)))


def slices(g):
    x = g.pick(min_rank=1)
    for _ in range(2):
        x = g.slice(x, tuple(g.index() for _ in x.shape))
    return x


def split_then_concat(g):
    x = g.pick(min_rank=1)
    axis = g.rng.randrange(x.rank)
    parts = list(g.split(x, g.cuts(x.shape[axis], g.rng.randint(1, 4)), axis))
    if g.chance(0.3):
        parts = g.shuffled(parts)
    if g.chance(0.4):
        parts.insert(g.rng.randint(0, len(parts)), g.beside(x, axis))
    return g.concat(parts, g.rng.randrange(x.rank) if len({part.shape for part in parts}) == 1 else axis)


def concat_then_split(g):
    x = g.pick(min_rank=1)
    axis = g.rng.randrange(x.rank)
    parts = [x, g.beside(x, axis), g.beside(x, axis)]
    sizes = [part.shape[axis] for part in parts]
    return list(g.split(g.concat(parts, axis), sizes if g.chance(0.6) else g.shuffled(sizes), axis))


def joined_slices(g, count=None):
    x = g.pick(min_rank=1)
    axis = g.rng.randrange(x.rank)
    pieces = [g.slice(source, (*[slice(None)] * axis, g.index())) for source in (x, x, g.beside(x, axis))]
    return g.concat(g.rng.choices(pieces, k=count or g.rng.randint(1, 4)), axis)


def _concat_again(g, view):
    axis = g.rng.randrange(view.rank)
    return g.concat(g.shuffled([view, *(g.beside(view, axis) for _ in range(g.rng.randint(1, 2)))]), axis)


def reshaped_slices(g, count=None):
    inner = joined_slices(g, count)
    return _concat_again(g, g.reshape(inner, g.refactored(inner.shape)))


def reshaped_concat(g):
    x = g.pick(min_rank=1)
    inner = g.concat([x, g.pick([x.dtype], x.shape)], g.rng.choice([0, x.rank - 1]))
    view = g.reshape(inner, g.rng.choice([[inner.type.size], [*inner.shape, 1], g.refactored(inner.shape)]))
    return _concat_again(g, view)


def _around_the_limit(g):
    return g.rng.choice([34, 35, 39, 40, 46, 47, 50, 70])


def wide_scatter(g):
    """The fused op is built directly where it can be, since the pass that splits it is also tested alone."""
    if g.differentiable or g.chance(0.5):
        return g.rng.choice([joined_slices, reshaped_slices])(g, _around_the_limit(g))
    x = g.pick(min_rank=1)
    count = _around_the_limit(g)
    destination = g.pick([x.dtype], resized(x.shape, 0, count * x.shape[0] + 2))
    ranges = [[(None, None, g.rng.choice([1, -1, 2])), *[(None, None, 1)] * (x.rank - 1)] for _ in range(count)]
    return g.op("slice_scatter", destination, *[x] * count, axis=0, offset=1, ranges=ranges)


def wide_concat(g):
    x = g.pick(min_rank=1)
    axis = g.rng.randrange(x.rank)
    return g.concat(g.rng.choices([x, g.beside(x, axis), g.beside(x, axis)], k=_around_the_limit(g)), axis)


def wide_split(g):
    x = g.pick(shape=(g.rng.randint(1, 2), 90))
    return g.rng.sample(g.split(x, g.cuts(90, _around_the_limit(g)), axis=1), 4)


def reduction(g):
    x = g.pick(NUMBERS)
    return g.sum(x, [axis for axis in g.shuffled(range(x.rank)) if g.chance(0.5)])


def accumulation(g):
    x = g.pick(NUMBERS, min_rank=1)
    total = g.sum(x, [0])
    for _ in range(g.rng.randint(1, 3)):
        total = g.add(*g.shuffled([total, g.sum(g.beside(x, 0), [0])]))
    return total


def matmul(g):
    x = g.pick(NUMBERS, min_rank=2)
    y = g.pick([x.dtype], (*g.narrower(x.shape[:-2]), x.shape[-1], g.rng.choice(SIZES)))
    if g.chance(0.3):
        y = g.permute(y, range(y.rank))
    return elementwise(g, elementwise(g, g.matmul(x, y)))


def contraction(g):
    sizes = {mode: g.rng.choice(SIZES) for mode in "abcde"}
    left, right = ("".join(g.rng.sample("abcde", g.rng.randint(0, 4))) for _ in range(2))
    result = "".join(mode for mode in g.shuffled(sorted(set(left + right))) if g.chance(0.6))
    x_shape, y_shape = (tuple(1 if g.chance(0.1) else sizes[mode] for mode in modes) for modes in (left, right))
    x = g.pick(NUMBERS, x_shape)
    return g.contract(x, g.pick([x.dtype], y_shape), f"{left},{right}->{result}")


# The motif that gives each pass its work.
MOTIF_FOR_PASS = {
    "lower_contraction": contraction,
    "fold_constants": constants,
    "remove_no_ops": no_op,
    "simplify_algebra": near_identity,
    "eliminate_split_concat": split_then_concat,
    "merge_views": reshapes,
    "merge_permutes": permutes,
    "merge_slices": slices,
    "eliminate_common_subexpressions": duplicate,
    "eliminate_dead_code": dead,
    "move_view_before_concat": reshaped_concat,
    "fuse_slice_reshape_scatter": reshaped_slices,
    "fuse_slice_scatter": joined_slices,
    "fuse_matmul_epilogue": matmul,
    "fuse_elementwise": elementwise_chain,
    "split_large_slice_scatter": wide_scatter,
    "split_large_concat": wide_concat,
    "split_large_split": wide_split,
    "shard_elementwise": tiled,
    "plan_memory": accumulation,
}
MOTIFS = [elementwise, selection, casts, signed_zeros, broadcasts, concat_then_split, reduction]
MOTIFS += MOTIF_FOR_PASS.values()


def grow(recipe, differentiable=False):
    g = Grower(differentiable)
    results = []
    for motif, seed in recipe:
        g.rng.seed(seed)
        start = len(g.nodes)
        made = motif(g)
        results += made if isinstance(made, list) else [made]
        if g.chance(0.15) and (inner := g.rng.choice(g.nodes[start:])).op != "empty":
            results.append(inner.output)  # A second user for something in the middle of a pattern.
    read = {value for node in g.nodes for value in node.inputs}
    return g.build(*(value for value in results if value not in read or g.chance(0.6)))


def awkward_inputs(graph, seed):
    """Inputs in every memory layout, some of them aliased. Half of the seeds give NaN, infinities and -0.0."""
    rng = np.random.default_rng(seed)
    share_of_specials = rng.choice([0, 0.3])
    inputs, by_type = {}, {}
    for value in graph.inputs:
        array = _with_specials(rng, value.shape, value.dtype, share_of_specials)
        match rng.choice(["c", "fortran", "sliced", "aliased"]):
            case "fortran":
                array = array.copy(order="F")
            case "sliced" if value.rank:
                array = np.repeat(array, 2, axis=-1)[..., ::-2]
            case "aliased":
                array = by_type.get(value.type, array)
        inputs[value.name] = by_type[value.type] = array
    return inputs


def _with_specials(rng, shape, dtype, share):
    array = sample_array(rng, shape, dtype)
    if dtype == "bool":
        return array
    specials = SPECIALS if dtype in FLOATS else (np.iinfo(dtype).min, np.iinfo(dtype).max, 0, 1, -1)
    return np.where(rng.random(shape) < share, rng.choice(np.array(specials, dtype), shape), array)
