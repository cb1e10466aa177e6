"""What `passcov suggest` says beside the test, or in place of one."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from ..model.config import Config, relative
from ..model.enums import How
from ..runners import file_of
from ..support.text import count
from .compare import Attempt
from .run import Gap, Suggestion


def remarks(suggestion: Suggestion, config: Config) -> Iterator[str]:
    gap = suggestion.gap
    if not gap.open:
        yield f"{gap.pass_.name} is already caught, by {gap.judged.proof[-1]}."
    elif suggestion.source is not None:
        yield from _about_the_test(suggestion, config)
    else:
        yield from _about_the_search(suggestion)


def _about_the_test(suggestion: Suggestion, config: Config) -> Iterator[str]:
    gap = suggestion.gap
    yield f"This test catches {' and '.join(suggestion.caught)}: it ran off, on, off, on, and failed only when off."
    if How.ASSERTION not in suggestion.caught.values():
        yield "Without the pass, the compiler fails before the test gets to its assertion."
    for name in gap.open:
        if name not in suggestion.caught:
            yield f"It does not catch {name}: that takes a test through a pipeline, and none was found."
    yield "It pins today's behaviour, right or wrong, so read what it expects before you merge it."
    if suggestion.written:
        yield f"Wrote {relative(str(suggestion.written), config.root)}."
        if not _is_covered(suggestion.written, config):
            yield "It is outside the tests that just ran, so check that the configured `tests` reach it."


def _is_covered(file: Path, config: Config) -> bool:
    paths = [path for argument in config.tests if argument and (path := config.root / file_of(argument)).exists()]
    return not paths or any(file.is_relative_to(path.resolve()) for path in paths)


def _about_the_search(suggestion: Suggestion) -> Iterator[str]:
    gap = suggestion.gap
    yield f"Found no test that catches {gap.open[0]}."
    yield from map(_attempt, suggestion.attempts)
    yield from (f"  A draft failed its proof: {objection}." for objection in suggestion.objections)
    yield from _what_is_lacking(gap)
    if gap.cheapest:
        yield f"The cheapest test to add an assertion to is {gap.cheapest}."
    yield f"To learn more: passcov explain {shlex.quote(gap.pass_.name)}"


def _attempt(attempt: Attempt) -> str:
    parts = [f"{attempt.tried - attempt.errors:,} ran"] * attempt.has_worked
    parts += [f"{attempt.errors:,} failed, the first with: {attempt.first_error}"] * bool(attempt.errors)
    parts += ["then its time ran out"] * attempt.ran_out_of_time
    tried = count(attempt.tried, "input")
    return f"  Tried {attempt.way} on {tried} from {attempt.inputs}: {'; '.join(parts) or 'none is valid'}."


def _what_is_lacking(gap: Gap) -> Iterator[str]:
    spec, fires = gap.pass_.spec, bool(gap.judged.fired_in)
    if fires and not spec.replay:
        yield (
            'To write a test from an input on which it fires, set `replay = "module:function"`:'
            " it takes the pass and an IR's text, and returns the text afterwards."
        )
    elif fires and not gap.texts:
        yield "Its IR has no text for `replay` to read. Set `fingerprint` to a function that gives one."
    elif not spec.search:
        yield 'To look for a new input, set `search = "module:name"`: a sweep space or a Hypothesis strategy.'
