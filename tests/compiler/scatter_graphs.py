"""The graphs in which slices are concatenated."""

import numpy as np

from graphs import Builder


def joined_slices(b, widths):
    """One slice of each width, each of an input of its own, side by side."""
    sources = [b.input(f"x{i}", (4, width + 2)) for i, width in enumerate(widths)]
    return b.concat([b.slice(x, np.s_[:, 1:-1]) for x in sources], axis=1)


def slice_concat_reshape_concat(widths):
    """slices -> concat -> reshape -> concat, which is what slice_reshape_scatter does."""
    b = Builder()
    reshaped = b.reshape(joined_slices(b, widths), (4, sum(widths), 1))
    return b.build(b.concat([b.input("head", (4, 3, 1)), reshaped], axis=1))
