"""Ops that run a short list of steps as one kernel. The last step gives the result."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from .ir import Node, Step
from .op import Op, require
from .ops_elementwise import ELEMENTWISE_OPS
from .ops_reducing import REDUCING_OPS
from .tensors import Array, TensorType

T = TypeVar("T")

MAX_STEPS = 16
_STEP_OPS = ELEMENTWISE_OPS | {"matmul": REDUCING_OPS["matmul"]}


def steps_of(node: Node) -> tuple[Step, ...]:
    """What a node computes, as steps. An op that is not fused is one step."""
    steps: tuple[Step, ...] = node.attrs.get("steps") or (Step(node.op, tuple(range(len(node.inputs))), node.attrs),)
    return steps


def run_steps(steps: Sequence[Step], operands: Sequence[T], apply: Callable[[Step, list[T]], T]) -> list[T]:
    """The operands, followed by what `apply` gives for each step."""
    slots = list(operands)
    for step in steps:
        slots.append(apply(step, [slots[arg] for arg in step.args]))
    return slots


def step_types(steps: Sequence[Step], operands: Sequence[TensorType]) -> list[TensorType]:
    return run_steps(steps, operands, lambda step, args: _STEP_OPS[step.op].result_types(args, step.attrs)[0])


def _infer(operands: Sequence[TensorType], steps: Sequence[Step], first_elementwise: int) -> TensorType:
    require(1 <= len(steps) <= MAX_STEPS, f"needs 1 to {MAX_STEPS} steps")
    for step in steps[first_elementwise:]:
        require(step.op in ELEMENTWISE_OPS, f"the step {step.op} is not elementwise")
    for known, step in enumerate(steps, len(operands)):
        require(all(arg in range(known) for arg in step.args), f"the step {step.op} reads a result that comes later")
    read = {arg for step in steps for arg in step.args}
    require(len(read) == len(operands) + len(steps) - 1, "an operand or a step is never read")
    return step_types(steps, operands)[-1]


def _infer_fused_matmul(*operands: TensorType, steps: Sequence[Step]) -> TensorType:
    require(bool(steps) and steps[0].op == "matmul", "the first step must be a matmul")
    return _infer(operands, steps, first_elementwise=1)


def _evaluate(*operands: Array, steps: Sequence[Step]) -> Array:
    return run_steps(steps, operands, lambda step, args: _STEP_OPS[step.op].results(args, step.attrs)[0])[-1]


FUSED_OPS = {
    "fused_elementwise": Op(
        lambda *operands, steps: _infer(operands, steps, first_elementwise=0),
        _evaluate,
        arity=None,
        attrs={"steps": [Step]},
        elementwise=True,
    ),
    "fused_matmul": Op(_infer_fused_matmul, _evaluate, arity=None, attrs={"steps": [Step]}),
}
