"""Goes through texts, a space or a strategy until the pass makes a difference, and then shrinks that input."""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

from ..sweep import Space
from ..sweep.axes import Choice
from .codegen import Code, UnspellableError, spell
from .compare import Comparator
from .recipes import Input

_SHORT_ENOUGH = 12  # lines
_NAME = r"[%$@^]?[\w.:]*\w"
_DEFINITION = re.compile(rf"\s*(?:({_NAME}):\s*(?:[;#/].*)?$|(.*?)\s=\s)")


def explore_texts(texts: Sequence[str], differs: Comparator) -> None:
    text = next((text for text in texts if differs(Input(text=text))), None)
    if text is not None:
        trim(text, lambda shorter: differs(Input(text=shorter)))


def trim(text: str, holds: Callable[[str], bool]) -> str:
    """Drops runs of lines for as long as `holds`, but never one that defines a name which the rest still uses."""
    lines = text.splitlines(keepends=True)
    size = len(lines) // 2 if len(lines) > _SHORT_ENOUGH else 0
    while size:
        length = len(lines)
        # From the end, since uses come after definitions. Short runs are tried at every line, as blocks start anywhere.
        start = length - size
        while start >= 0:
            cut, rest = lines[start : start + size], lines[:start] + lines[start + size :]
            if rest and not (_defined(cut) - _defined(rest)) & _named(rest) and holds("".join(rest)):
                lines = rest
            start = min(start - max(1, size // 4), len(lines) - size)
        if len(lines) == length:
            size = _next_step(size)
    return "".join(lines)


def _named(lines: Sequence[str]) -> set[str]:
    return {name.lstrip("@^") for line in lines for name in re.findall(_NAME, line)}


def _defined(lines: Sequence[str]) -> set[str]:
    """Labels, and the last name before each comma or `=` on the left of an assignment."""
    sides = (match[1] or match[2] for line in lines if (match := _DEFINITION.match(line)))
    parts = (re.findall(_NAME, part.partition(": ")[0]) for side in sides for part in side.split(", "))
    return {names[-1].lstrip("@^") for names in parts if names}


def explore_space(space: Space, name: Code, differs: Comparator, tries: int) -> None:
    """`name` is how a test would get the space."""

    def spelt(choice: Choice) -> Code:
        try:
            return spell(choice.value)
        except UnspellableError:
            return name.then(".value").call(spell(choice.name), spell(choice.label))

    def function(attribute: str) -> Code:
        try:
            return spell(getattr(space, attribute))
        except UnspellableError:
            return name.then(f".{attribute}")

    def input_at(rows: Sequence[int]) -> Input | None:
        vector = space.at(rows)
        if vector.invalid is not None or vector.xfail is not None:
            return None
        code = function("build").call(**{choice.name: spelt(choice) for choice in vector.choices})
        return Input(code, check=function("check") if space.check else None)

    def holds(rows: Sequence[int]) -> bool:
        return (given := input_at(rows)) is not None and differs(given)

    first = next(filter(holds, _in_random_order([len(axis) for axis in space.axes], tries)), None)
    if first is None:
        return
    smallest = shrink(first, holds)
    assert differs.witness
    near_misses = []
    for index, row in enumerate(smallest):
        neighbour = input_at(_moved(smallest, index, row - 1)) if row else None
        if neighbour and neighbour not in differs.failed:
            near_misses.append(" and ".join(f"{c.name}={_shown(c)}" for c in space.axes[index][row - 1]))
    differs.witness = replace(differs.witness, near_misses=tuple(near_misses))


def _shown(choice: Choice) -> str:
    try:
        return spell(choice.value).source
    except UnspellableError:
        return choice.label


def _in_random_order(lengths: Sequence[int], tries: int) -> Iterator[tuple[int, ...]]:
    """All the vectors of a small space, and a sample of a large one; the same on every run."""
    rng = random.Random(0)
    everything = [rows for rows, _ in zip(product(*map(range, lengths)), range(tries + 1), strict=False)]
    if len(everything) <= tries:
        return iter(rng.sample(everything, len(everything)))
    return (tuple(map(rng.randrange, lengths)) for _ in range(tries))


def shrink(rows: tuple[int, ...], holds: Callable[[tuple[int, ...]], bool]) -> tuple[int, ...]:
    """Moves each parameter to as early a value as it can, until none moves. The step halves down to one."""
    while True:
        start = rows
        for index in range(len(rows)):
            step = rows[index]
            while step:
                earlier = _moved(rows, index, rows[index] - step)
                rows, step = (earlier, min(step, earlier[index])) if holds(earlier) else (rows, _next_step(step))
        if rows == start:
            return rows


def _next_step(step: int) -> int:
    """Near values are all tried, since what lies between two catches_to_confirm need not be one."""
    return step - 1 if step <= 8 else step // 2


def _moved(rows: tuple[int, ...], index: int, row: int) -> tuple[int, ...]:
    return (*rows[:index], row, *rows[index + 1 :])


def explore_strategy(strategy: Any, text_of: Callable[[Any], str], differs: Comparator, tries: int) -> None:
    import hypothesis

    def holds(value: Any) -> bool:
        if isinstance(value, str):
            return differs(Input(spell(value), text=value))
        try:
            return differs(Input(spell(value)))
        except UnspellableError:
            return differs(Input(text=text_of(value)))

    phases = hypothesis.Phase.generate, hypothesis.Phase.shrink
    settings = hypothesis.settings(
        max_examples=tries,
        phases=phases,
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    with suppress(hypothesis.errors.NoSuchExample, hypothesis.errors.Unsatisfiable):
        hypothesis.find(strategy, holds, settings=settings, random=random.Random(0))
