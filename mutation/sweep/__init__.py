"""Parameter spaces for ordinary pytest tests. `passcov sweep` runs such tests and sums them up.

    SPACE = Space(op=["tan", "swish"], dtype=["float16", "int32"]).invalid("needs floats", dtype="int32")

    @SPACE.parametrize
    def test_op(op, dtype): ...

Importing this needs only the standard library and pytest.
"""

from .axes import SpaceError
from .space import Space, Vector
from .toml_form import load

__all__ = ["Space", "SpaceError", "Vector", "load"]
