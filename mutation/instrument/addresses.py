"""Makes the addresses of new objects differ from one run of a test to the next.

A pass that goes through a set of nodes takes them in the order of their addresses. Forks of one process hand out the
same addresses each time, until a mutant allocates one object less. The new order would then pass for its work.
"""

from functools import cache
from os import urandom

_SIZES = range(0, 480, 16)  # Python has a pool of memory for each of these
_MOST_BLOCKS = 64  # of one size


@cache
def scatter_addresses() -> list[object]:
    """Takes random blocks out of Python's pools of memory, once in a process. The cache keeps them taken."""
    taken: list[object] = []
    for size in _SIZES:
        dice = urandom(_MOST_BLOCKS)
        blocks = [bytes(size + 2) for _ in dice]
        taken += [block for block, die in zip(blocks, dice, strict=True) if die % 2]
    return taken
