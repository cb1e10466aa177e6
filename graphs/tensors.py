"""Tensor types, SSA values and constant data."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]

FLOATS = ("float16", "float32", "float64")
INTEGERS = ("int32", "int64")
NUMBERS = INTEGERS + FLOATS
DTYPES = ("bool", *NUMBERS)


class TensorType(NamedTuple):
    dtype: str
    shape: Shape

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * np.dtype(self.dtype).itemsize

    def __str__(self) -> str:
        return f"{self.dtype}[{', '.join(map(str, self.shape))}]"


class Value(NamedTuple):
    """A tensor that one node defines and any number of nodes read."""

    name: str
    type: TensorType

    @property
    def dtype(self) -> str:
        return self.type.dtype

    @property
    def shape(self) -> Shape:
        return self.type.shape

    @property
    def rank(self) -> int:
        return len(self.type.shape)

    def __str__(self) -> str:
        return f"%{self.name}"


@dataclass(frozen=True)
class Literal:
    """The data of a constant. It is compared as bytes, so 0.0 differs from -0.0, and NaN equals NaN."""

    type: TensorType
    data: bytes

    @staticmethod
    def of(values: ArrayLike, dtype: str | None = None) -> "Literal":
        array = np.array(values, dtype=dtype)
        if array.dtype.kind == "f":
            array[np.isnan(array)] = np.nan  # The text form has only one NaN.
        return Literal(TensorType(array.dtype.name, array.shape), array.astype(array.dtype.name).tobytes())

    @property
    def array(self) -> Array:
        return np.frombuffer(self.data, self.type.dtype).reshape(self.type.shape)

    def __str__(self) -> str:
        return f"{self.type}{{{', '.join(map(_format_element, self.array.flat))}}}"


def _format_element(element: Any) -> str:
    if element.dtype.kind != "f":
        return str(element.item()).lower()
    # The shortest digits are read back through float64, which in rare cases rounds to a neighbour.
    short = float(np.format_float_scientific(element, unique=True))
    return repr(short if element.dtype.type(short) == element else float(element))
