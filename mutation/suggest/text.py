"""What `passcov suggest` says beside a test or a patch, or in place of one."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..explain.firings import Fate
from ..explain.text import shadow_lines
from ..model.config import Config, relative
from ..model.enums import How, Kind, Verdict
from ..model.result import MutantResult
from ..runners import file_of
from ..support.text import count, some_of
from .compare import Attempt
from .gaps import Gap
from .new_file import NewFile
from .patch.edits import Edit
from .run import Suggestion

_PINS = "It pins today's behaviour, right or wrong, so read what it expects before you merge it."
_PROOF = "ran off, on, off, on, and failed only when off"
_NO_SEARCH = "it never fires, and no `search` is set to find an input on which it does"


def remarks(suggestion: Suggestion) -> Iterator[str]:
    """On one pass."""
    (gap,) = suggestion.gaps
    closed = [mutant.name for mutant in gap.open if mutant.name in suggestion.edits]
    new = suggestion.new_files.get(gap.pass_.name, NewFile())
    if not gap.open:
        yield f"{gap.pass_.name} is already caught, by {gap.judged.proof[-1]}."
    elif closed:
        yield f"This {'patch' if new.source is None else 'test'} catches {' and '.join(closed)}: it {_PROOF}."
        if new.caught and How.ASSERTION not in new.caught.values():
            yield "Without the pass, the compiler fails before the test gets to its assertion."
        for mutant in (mutant for mutant in gap.open if mutant.name not in closed):
            yield _not_caught(mutant, gap, suggestion)
        yield _PINS
        yield from _objections(new) if new.source is None else ()
        if new.written:
            yield f"Wrote {relative(str(new.written), suggestion.suite.config.root)}."
        yield from _on_new_tests(suggestion)
    else:
        yield f"Found no test that catches {gap.open[0].name}, as {why_open(gap.open[0], gap, suggestion)}."
        yield from map(_attempt, new.attempts)
        yield from _objections(new)
        yield from (text.plain for text in shadow_lines(gap.shadow)) if gap.shadow else ()
        yield from _what_is_lacking(gap)
        if gap.targets:
            yield f"The cheapest test to add an assertion to is {gap.targets[0].tests[0]}."
        yield f"To learn more: passcov explain {shlex.quote(gap.pass_.name)}"


def _not_caught(mutant: MutantResult, gap: Gap, suggestion: Suggestion) -> str:
    if reason := suggestion.unknown.get(mutant.name):
        return f"Whether it catches {mutant.name} is unknown: {reason}."
    if mutant.kind is Kind.UNWIRED:
        return f"It does not catch {mutant.name}: that takes a test through a pipeline, and none was found."
    return f"It does not catch {mutant.name}, as {why_open(mutant, gap, suggestion)}."


def remarks_on_all(suggestion: Suggestion) -> Iterator[str]:
    left = defaultdict(list)
    gaps = [(mutant, gap) for gap in suggestion.gaps for mutant in gap.open]
    for mutant, gap in sorted(gaps, key=lambda pair: -pair[0].verdict.rank):
        if mutant.name in suggestion.unknown:
            left[f"Whether the patch closes these is unknown: {suggestion.unknown[mutant.name]}"].append(mutant.name)
        elif mutant.name not in suggestion.edits:
            left[f"Left open, as {why_open(mutant, gap, suggestion)}"].append(mutant.name)
    closed = {mutant.name: suggestion.edits[mutant.name] for mutant, _ in gaps if mutant.name in suggestion.edits}
    if closed:
        yield f"The patch closes {len(closed):,} of {count(len(gaps), 'gap')}. Each test {_PROOF}."
        for name, edit in closed.items():
            yield f"  {name}: {'the new' if edit.adds_test else 'in'} {edit.test}"
        yield _PINS
        yield from _on_new_tests(suggestion)
    else:
        yield f"Found no test for any of {count(len(gaps), 'gap')}." if gaps else "There is no gap."
    for heading, names in left.items():
        yield from ("", f"{heading}:", f"  {some_of(names, 30)}")
    if unknown := [gap.judged.name for gap in suggestion.gaps if gap.judged.verdict is Verdict.UNKNOWN]:
        yield from ("", "Not tried, as the verdict is unknown:", f"  {some_of(unknown, 30)}")


def why_open(mutant: MutantResult, gap: Gap, suggestion: Suggestion) -> str:
    if reason := suggestion.unknown.get(mutant.name):
        return f"it is unknown whether the patch for the other gaps catches it: {reason}"
    if reason := suggestion.reasons.get(mutant.name):
        is_redone = gap.firing and gap.firing.fate is Fate.REDONE and mutant is gap.judged
        return f"{reason}; {' and '.join(gap.firing.by)} can redo its work" if gap.firing and is_redone else reason
    if gap.pass_.name in suggestion.new_files and not mutant.kind.is_inside_pass:
        return "none of the inputs that were tried gave a test"
    if mutant.verdict is Verdict.MISSED:
        is_green = any(target.mutant == mutant.name for target in gap.targets)
        return "passcov cannot edit the tests of a command" if is_green else "it fires only in red or flaky tests"
    if mutant.verdict is Verdict.NEVER_CALLED:
        return "no test reaches it"
    return _NO_SEARCH if mutant is gap.judged else "no test has an input on which it makes a difference"


def not_selected(tests: Sequence[str]) -> str:
    return f"`tests` does not select the new {some_of(tests)}, so a gap stays in passcov's verdicts until it does."


def _on_new_tests(suggestion: Suggestion) -> Iterator[str]:
    edits = dict.fromkeys(suggestion.edits.values())
    if unselected := [edit.test for edit in edits if edit.test in suggestion.unselected]:
        yield not_selected(unselected)
    new_files = [edit for edit in edits if edit.original is None]
    if outside := [edit.test for edit in new_files if not _is_covered(edit, suggestion.suite.config)]:
        yield f"{some_of(outside)} may be outside the tests that just ran, so check that `tests` reaches there."


def _is_covered(edit: Edit, config: Config) -> bool:
    """Whether `tests` surely selects a new file. That cannot be tried without writing the file."""
    named = [argument for argument in config.tests if argument and (config.root / file_of(argument)).exists()]
    paths = [(config.root / argument).resolve() for argument in named]
    is_filtered = any(argument.startswith(("-k", "-m")) for argument in config.tests)
    return not is_filtered and (not paths or any(map(Path(edit.file).is_relative_to, paths)))


def _objections(new: NewFile) -> Iterator[str]:
    return (f"  A draft failed its proof: {objection}." for objection in new.objections)


def _attempt(attempt: Attempt) -> str:
    parts = [f"{attempt.tried - attempt.errors:,} ran"] * attempt.has_worked
    parts += [f"{attempt.errors:,} failed, the first with: {attempt.first_error}"] * bool(attempt.errors)
    parts += ["then its time ran out"] * attempt.ran_out_of_time
    tried = count(attempt.tried, "input")
    return f"  Tried {attempt.way} on {tried} from {attempt.inputs}: {'; '.join(parts) or 'none is valid'}."


def _what_is_lacking(gap: Gap) -> Iterator[str]:
    spec, fires = gap.pass_.spec, bool(gap.judged.fired_in)
    if fires and not spec.replay and gap.pass_.sites:
        yield (
            'To write a test from an input on which it fires, set `replay = "module:function"`:'
            " it takes the pass and an IR's text, and returns the text afterwards."
        )
    elif fires and spec.replay and not gap.texts:
        yield "Its IR has no text for `replay` to read. Set `fingerprint` to a function that gives one."
    elif not spec.search and gap.pass_.sites:
        yield 'To look for a new input, set `search = "module:name"`: a sweep space or a Hypothesis strategy.'
