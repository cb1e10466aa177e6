"""What the fusing passes share: merging a node into the one that reads it."""

from typing import NamedTuple

from .hardware import MAX_PARAMETER_BYTES, tensor_parameter_bytes
from .ir import Node, Step
from .ops_fused import MAX_STEPS, steps_of
from .tensors import Value


class Program(NamedTuple):
    """The operands and steps of a fused kernel."""

    operands: tuple[Value, ...]
    steps: tuple[Step, ...]

    @staticmethod
    def of(node: Node) -> "Program":
        return Program(node.inputs, steps_of(node))

    def fits_one_kernel(self) -> bool:
        parameters = sum(tensor_parameter_bytes(value.rank) for value in self.operands)
        return len(self.steps) <= MAX_STEPS and parameters <= MAX_PARAMETER_BYTES

    def after(self, producer: Node) -> "Program":
        """This program, with the steps of `producer` in front, in place of the operand that it defines."""
        first = Program.of(producer)
        operands = tuple(dict.fromkeys(value for value in first.operands + self.operands if value != producer.output))
        slots = {value: slot for slot, value in enumerate(operands)}
        slots[producer.output] = len(operands) + len(first.steps) - 1
        steps = first._renumbered(slots, len(operands)) + self._renumbered(slots, len(operands) + len(first.steps))
        return Program(operands, steps)

    def _renumbered(self, slots: dict[Value, int], first_step: int) -> tuple[Step, ...]:
        new = [*(slots[value] for value in self.operands), *range(first_step, first_step + len(self.steps))]
        return tuple(Step(step.op, tuple(new[arg] for arg in step.args), step.attrs) for step in self.steps)
