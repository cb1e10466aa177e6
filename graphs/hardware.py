"""The limits of the simulated device, which the passes compile for."""

MAX_PARAMETER_BYTES = 4096
TILE = 32
CORE_GRID = (4, 8)
CORE_MEMORY_BYTES = 256 * 1024


def tensor_parameter_bytes(rank: int) -> int:
    """What one tensor adds to a kernel's parameters: a fixed record, and a size and a stride for each axis."""
    return 72 + 16 * rank


def max_kernel_tensors(rank: int) -> int:
    """How many tensors of this rank one kernel can take."""
    return MAX_PARAMETER_BYTES // tensor_parameter_bytes(rank)
