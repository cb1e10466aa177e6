"""Where `passcov suggest` looks for an input that a pass rewrites. Each parameter lists its simplest value first."""

from itertools import cycle, islice

from graphs import Builder
from passcov.sweep import Space

from .compiler_checks import assert_device_agrees
from .scatter_graphs import slice_concat_reshape_concat


def slices_through_a_reshape(count, widths):
    """`count` slices, which take turns in having these widths, joined, reshaped and joined again."""
    return slice_concat_reshape_concat(list(islice(cycle(widths), count)))


def concat_of_inputs(count, rank):
    b = Builder()
    return b.build(b.concat([b.input(f"x{i}", (2,) * rank) for i in range(count)]))


def split_into_parts(count, rank):
    b = Builder()
    return b.build(*b.split(b.input("x", (count, *(2,) * (rank - 1))), [1] * count))


COUNTS = range(2, 141)

SLICES = Space(count=COUNTS, widths=[(4,), (3, 5), (1, 2, 7)]).building(slices_through_a_reshape, assert_device_agrees)
CONCATS = Space(count=COUNTS, rank=[1, 2, 3]).building(concat_of_inputs, assert_device_agrees)
SPLITS = Space(count=COUNTS, rank=[1, 2, 3]).building(split_into_parts, assert_device_agrees)

SPACES = [SLICES, CONCATS, SPLITS]
