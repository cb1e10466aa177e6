"""Goes through texts, a space or a strategy until the pass makes a difference, and then shrinks that input.

Each `explore_` function leaves the smallest input that it found in the comparator's `last_find`.
"""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Any

from ...sweep import Space
from ...sweep.axes import Choice
from .codegen import Code, UnspellableError, spell
from .compare import Comparator
from .recipes import Input

Rows = tuple[int, ...]  # a vector of a space, as the index of its value on each axis

_MOST_LINES_LEFT_UNTRIMMED = 12
_LONGEST_SINGLE_STEP = 8
_NAME = r"[%$@^]?[\w.:]*\w"
_DEFINITION = re.compile(rf"\s*(?:(?P<label>{_NAME}):\s*(?:[;#/].*)?$|(?P<left_side>.*?)\s=\s)")


def explore_texts(texts: Sequence[str], comparator: Comparator) -> None:
    """Finds the first IR text on which the pass makes a difference, and drops the lines that this does not need.

    The result is left in the comparator's `last_find`.
    """

    def differs(text: str) -> bool:
        return comparator.differs(Input(text=text))

    first = next(filter(differs, texts), None)
    if first is not None:
        trim(first, differs)


def trim(text: str, holds: Callable[[str], bool]) -> str:
    """Shrinks an IR's text for a test, by dropping lines for as long as `holds` stays true of the rest.

    It drops long chunks first, and leaves a short text be.
    """
    lines = text.splitlines(keepends=True)
    if len(lines) <= _MOST_LINES_LEFT_UNTRIMMED:
        return text
    size = len(lines) // 2
    while size:
        kept = _without_chunks(lines, size, holds)
        if len(kept) == len(lines):
            size = _next_step(size)
        lines = kept
    return "".join(lines)


def _without_chunks(lines: list[str], size: int, holds: Callable[[str], bool]) -> list[str]:
    """Goes once through an IR's lines, and drops each chunk of `size` lines without which `holds` is still true.

    It goes from the end, since uses come after definitions, and keeps a chunk that defines a name which the rest uses.
    Short chunks are tried at every line, as a block can start anywhere.
    """
    start = len(lines) - size
    while start >= 0:
        cut = lines[start : start + size]
        rest = lines[:start] + lines[start + size :]
        undefined = (_defined(cut) - _defined(rest)) & _named(rest)
        if rest and not undefined and holds("".join(rest)):
            lines = rest
        start = min(start - max(1, size // 4), len(lines) - size)
    return lines


def _named(lines: Sequence[str]) -> set[str]:
    """All the names in these lines of an IR. A label counts as the same with and without its `@` or `^`."""
    return {name.lstrip("@^") for line in lines for name in re.findall(_NAME, line)}


def _defined(lines: Sequence[str]) -> set[str]:
    """The names that these lines of an IR seem to define, so that a line is not dropped while another uses its name.

    They are labels, and on the left of an `=` the last name before each comma or type.
    """
    defined = set()
    for match in filter(None, map(_DEFINITION.match, lines)):
        for target in (match["label"] or match["left_side"]).split(", "):
            if names := re.findall(_NAME, target.partition(": ")[0]):
                defined.add(names[-1].lstrip("@^"))
    return defined


@dataclass(frozen=True)
class _SpaceInputs:
    """Writes the vectors of a space as calls of its builder."""

    space: Space
    code: Code  # how a test would get the space

    def at(self, rows: Rows) -> Input | None:
        """The source that builds a test's input from one point of the space, such as `build(op="tan", size=8)`.

        `rows` has the index of the value on each axis. It is None if that point is invalid or expected to fail.
        """
        vector = self.space.at(rows)
        if vector.invalid is not None or vector.xfail is not None:
            return None
        arguments = {choice.name: self._value(choice) for choice in vector.choices}
        check = self._function("check") if self.space.check else None
        return Input(self._function("build").call(**arguments), check=check)

    def _value(self, choice: Choice) -> Code:
        """Source for a parameter's value: a literal, a name, or a call like `SPACE.value("op", "tan")`."""
        try:
            return spell(choice.value)
        except UnspellableError:
            return self.code.then(".value").call(spell(choice.name), spell(choice.label))

    def _function(self, attribute: str) -> Code:
        """Source for the space's `build` or `check` function: its own name, or for a lambda `SPACE.build`."""
        try:
            return spell(getattr(self.space, attribute))
        except UnspellableError:
            return self.code.then(f".{attribute}")


def explore_space(space: Space, code: Code, tries: int, comparator: Comparator) -> None:
    """Searches a space of parameters for an input on which the pass makes a difference, and shrinks that input.

    The result is left in the comparator's `last_find`, with its near misses: changes of one value with which the pass
    makes no difference. `code` is how a test would get the space.
    """
    inputs = _SpaceInputs(space, code)

    def differs(rows: Rows) -> bool:
        given = inputs.at(rows)
        return given is not None and comparator.differs(given)

    vectors = _in_random_order([len(axis) for axis in space.axes], tries)
    first = next(filter(differs, vectors), None)
    if first is None:
        return
    smallest = shrink(first, differs)
    # Shrinking has tried the value before each, so those that ran without an error made no difference.
    near_misses = []
    for index, row in enumerate(smallest):
        neighbour = inputs.at(_moved(smallest, index, row - 1)) if row else None
        if neighbour and neighbour not in comparator.failed:
            near_misses.append(" and ".join(map(_shown, space.axes[index][row - 1])))
    assert comparator.last_find
    comparator.last_find = replace(comparator.last_find, near_misses=tuple(near_misses))


def _shown(choice: Choice) -> str:
    """`name=value` for a comment in a generated test, with the value's label if it cannot be written as source."""
    try:
        return f"{choice.name}={spell(choice.value).source}"
    except UnspellableError:
        return f"{choice.name}={choice.label}"


def _in_random_order(lengths: Sequence[int], tries: int) -> Iterator[Rows]:
    """The points of a space to try, as an index on each axis: all if there are at most `tries`, or else a sample.

    `lengths` has the number of values on each axis. The order is the same on every run.
    """
    generator = random.Random(0)
    if prod(lengths) <= tries:
        everything = list(product(*map(range, lengths)))
        yield from generator.sample(everything, len(everything))
        return
    for _ in range(tries):
        yield tuple(map(generator.randrange, lengths))


def shrink(rows: Rows, holds: Callable[[Rows], bool]) -> Rows:
    """Simplifies a point of a space: moves each parameter to as early a value as keeps `holds` true, until none moves.

    `rows` has the index of the value on each axis.
    """
    while True:
        start = rows
        for index in range(len(rows)):
            step = rows[index]
            while step:
                earlier = _moved(rows, index, rows[index] - step)
                if holds(earlier):
                    rows = earlier
                    step = min(step, rows[index])
                else:
                    step = _next_step(step)
        if rows == start:
            return rows


def _next_step(step: int) -> int:
    """The size of the cut to try next in shrinking an input, after one of `step` has failed.

    Large sizes are halved. Small ones are all tried, since a cut may work where a smaller and a larger one do not.
    """
    return step - 1 if step <= _LONGEST_SINGLE_STEP else step // 2


def _moved(rows: Rows, index: int, row: int) -> Rows:
    """The same point of a space, but with value number `row` on axis number `index`."""
    return (*rows[:index], row, *rows[index + 1 :])


def explore_strategy(strategy: Any, text_of: Callable[[Any], str], tries: int, comparator: Comparator) -> None:
    """Has Hypothesis find and shrink a value on which the pass makes a difference. `text_of` prints an IR."""
    import hypothesis

    def differs(value: Any) -> bool:
        """Tries the value as a literal, or as an IR's text if it cannot be spelt. A string may be either."""
        if isinstance(value, str):
            return comparator.differs(Input(spell(value), text=value))
        try:
            return comparator.differs(Input(spell(value)))
        except UnspellableError:
            return comparator.differs(Input(text=text_of(value)))

    settings = hypothesis.settings(
        max_examples=tries,
        phases=(hypothesis.Phase.generate, hypothesis.Phase.shrink),
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    with suppress(hypothesis.errors.NoSuchExample, hypothesis.errors.Unsatisfiable):
        hypothesis.find(strategy, differs, settings=settings, random=random.Random(0))
