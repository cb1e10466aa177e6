"""What `passcov suggest` says beside a test or a patch, or in place of one."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..explain.firings import Fate
from ..explain.text import shadow_lines
from ..model.config import Config, relative
from ..model.enums import How, Verdict
from ..model.result import MutantResult
from ..runners import file_of
from ..support.text import count, some_of
from .gaps import Gap
from .suggestion import Suggestion

_READ_BEFORE_MERGING = "It pins today's behaviour, right or wrong, so read what it expects before you merge it."
_PROOF = "ran off, on, off, on, and failed only when off"
_PROOF_INSIDE = "ran twice with the mutant and twice without, and failed only with it"
_NO_SEARCH = "it never fires, and no `search` is set to find an input on which it does"
_NEEDS_INPUT = "it never fires; write a test with an input on which it does, as there is nothing to check in the others"
_MOST_NAMES = 30  # in one list


def remarks(suggestion: Suggestion) -> Iterator[str]:
    """What `passcov suggest PASS` says beside the test or the patch that it found, or in place of one."""
    (gap,) = suggestion.gaps
    if not gap.open:
        yield f"{gap.subject.name} is already caught, by {gap.subject.proof[-1]}."
    elif any(mutant.name in suggestion.additions for mutant in gap.open):
        yield from _on_closed_gap(gap, suggestion)
    else:
        yield from _on_open_gap(gap, suggestion)


def _on_closed_gap(gap: Gap, suggestion: Suggestion) -> Iterator[str]:
    """Says which of the pass's mutants the new test or patch catches, and what to know before merging it."""
    closed = [mutant.name for mutant in gap.open if mutant.name in suggestion.additions]
    by_new_file = [mutant for mutant in closed if suggestion.additions[mutant].is_new_file]
    proof = _PROOF_INSIDE if gap.inside else _PROOF
    yield f"This {'test' if by_new_file else 'patch'} catches {' and '.join(closed)}: it {proof}."
    if by_new_file and How.ASSERTION not in map(suggestion.how.get, by_new_file):
        condition = "With the mutant" if gap.inside else "Without the pass"
        yield f"{condition}, the compiler fails before the test gets to its assertion."
    for mutant in gap.open:
        if mutant.name not in closed:
            yield _not_caught(mutant, gap, suggestion)
    yield _READ_BEFORE_MERGING
    if not by_new_file:
        yield from _on_rejected_files(suggestion)
    if suggestion.written:
        yield f"Wrote {relative(str(suggestion.written), suggestion.suite.config.root)}."
    yield from _on_new_tests(suggestion)


def _on_open_gap(gap: Gap, suggestion: Suggestion) -> Iterator[str]:
    """Says why the pass got no test, what was tried, and what the user can do next."""
    yield f"Found no test that catches {gap.open[0].name}, as {why_open(gap.open[0], gap, suggestion)}."
    for attempt in suggestion.attempts:
        yield f"  {attempt}"
    yield from _on_rejected_files(suggestion)
    if gap.shadow:
        yield from (line.plain for line in shadow_lines(gap.shadow))
    yield from _on_missing_keys(gap)
    if gap.targets:
        yield f"The cheapest test to add an assertion to is {gap.targets[0].tests[0]}."
    yield f"To learn more: passcov explain {shlex.quote(gap.subject.name)}"


def _not_caught(mutant: MutantResult, gap: Gap, suggestion: Suggestion) -> str:
    """The sentence on a mutant that the new test or patch does not catch, though it catches another of its pass."""
    if reason := suggestion.unknown.get(mutant.name):
        return f"Whether it catches {mutant.name} is unknown: {reason}."
    if mutant.kind.is_like_off_in_pipelines:
        return f"It does not catch {mutant.name}: that takes a test through a pipeline, and none was found."
    return f"It does not catch {mutant.name}, as {why_open(mutant, gap, suggestion)}."


def remarks_on_all(suggestion: Suggestion) -> Iterator[str]:
    """What `passcov suggest` says on many gaps: which gaps its patch closes, and which it leaves and why."""
    mutants = [mutant.name for gap in suggestion.gaps for mutant in gap.open]
    closed = [mutant for mutant in mutants if mutant in suggestion.additions]
    if closed:
        has_inside = any(suggestion.suite.catalog.mutant_named[name].kind.is_inside_pass for name in closed)
        proof = _PROOF_INSIDE if has_inside else _PROOF
        yield f"The patch closes {len(closed):,} of {count(len(mutants), 'gap')}. Each test {proof}."
        for mutant in closed:
            addition = suggestion.additions[mutant]
            yield f"  {mutant}: {'the new' if addition.adds_test else 'in'} {addition.test}"
        yield _READ_BEFORE_MERGING
        yield from _on_new_tests(suggestion)
    elif mutants:
        yield f"Found no test for any of {count(len(mutants), 'gap')}."
    else:
        yield "There is no gap."
    for heading, names in _left_by_cause(suggestion).items():
        yield from ("", f"{heading}:", f"  {some_of(names, _MOST_NAMES)}")


def _left_by_cause(suggestion: Suggestion) -> dict[str, list[str]]:
    """The mutants that the patch is not known to catch, under a heading for each cause. `missed` ones come first."""
    left = defaultdict(list)
    with_gaps = [(mutant, gap) for gap in suggestion.gaps for mutant in gap.open]
    for mutant, gap in sorted(with_gaps, key=lambda pair: -pair[0].verdict.rank):
        if mutant.name in suggestion.unknown:
            left[f"Whether the patch closes these is unknown: {suggestion.unknown[mutant.name]}"].append(mutant.name)
        elif mutant.name not in suggestion.additions:
            left[f"Left open, as {why_open(mutant, gap, suggestion)}"].append(mutant.name)
    for gap in suggestion.gaps:
        unknown = [mutant.name for mutant in gap.mutants if mutant.verdict is Verdict.UNKNOWN]
        if gap.judged.verdict is Verdict.UNKNOWN:
            unknown = [gap.judged.name]  # its mutants mostly share the cause
        if unknown:
            left["Not tried, as the verdict is unknown"] += unknown
    return left


def why_open(mutant: MutantResult, gap: Gap, suggestion: Suggestion) -> str:
    """Why `suggest` has no check that catches this mutant of the gap's pass, as a clause."""
    if reason := suggestion.unknown.get(mutant.name):
        return f"it is unknown whether the patch for the other gaps catches it: {reason}"
    reason = suggestion.reasons.get(mutant.name)
    if not reason:
        return _why_not_tried(mutant, gap)
    if mutant is gap.judged and gap.firing and gap.firing.fate is Fate.REDONE and gap.pass_.sites:
        return f"{reason}; {' and '.join(gap.firing.by)} can redo its work"
    return reason


def _why_not_tried(mutant: MutantResult, gap: Gap) -> str:
    """Why `suggest` could not even try a check for this mutant, as a clause."""
    if mutant.verdict is Verdict.MISSED:
        has_passing_test = any(target.mutant == mutant.name for target in gap.targets)
        if has_passing_test:
            return "passcov cannot edit the tests of this runner"
        return "it fires only in red or flaky tests"
    if mutant.verdict is Verdict.NEVER_CALLED:
        return "no test reaches it" if gap.pass_.sites else "no test reaches it; write one that runs it"
    if mutant.kind.is_inside_pass:
        has_search = bool(gap.pass_.spec.search)
        hint = "`search` is only tried where the pass is named" if has_search else "no `search` is set to find one"
        return f"no test has an input on which it changes the IR, and {hint}"
    if mutant is gap.judged and not gap.pass_.sites:
        return _NEEDS_INPUT
    return _NO_SEARCH if mutant is gap.judged else "no test has an input on which it makes a difference"


def not_selected(tests: Sequence[str]) -> str:
    """The warning that the configuration leaves these new tests out."""
    return f"`tests` does not select the new {some_of(tests)}, so a gap stays in passcov's verdicts until it does."


def _on_new_tests(suggestion: Suggestion) -> Iterator[str]:
    """Warns of the new tests and files that the configuration's `tests` does not select, or may not."""
    additions = dict.fromkeys(suggestion.additions.values())
    if unselected := [addition.test for addition in additions if addition.test in suggestion.unselected]:
        yield not_selected(unselected)
    new_files = [addition for addition in additions if addition.is_new_file]
    outside = [new.test for new in new_files if not _is_surely_selected(Path(new.file), suggestion.suite.config)]
    if outside:
        yield f"{some_of(outside)} may be outside the tests that just ran, so check that `tests` reaches there."


def _is_surely_selected(file: Path, config: Config) -> bool:
    """Whether the arguments in `tests` show that they select a new file. To try that, it would have to be written."""
    if any(argument.startswith(("-k", "-m")) for argument in config.tests):
        return False
    named = [argument for argument in config.tests if argument and (config.root / file_of(argument)).exists()]
    return not named or any(file.is_relative_to((config.root / argument).resolve()) for argument in named)


def _on_rejected_files(suggestion: Suggestion) -> Iterator[str]:
    """Says why each new test file that was tried and thrown away failed its proof."""
    for rejection in suggestion.rejections:
        if rejection.addition.is_new_file:
            yield f"  A draft failed its proof: {rejection.objection}."


def _on_missing_keys(gap: Gap) -> Iterator[str]:
    """Names the key of the configuration that would give `suggest` another way to close this gap, if one would."""
    spec = gap.pass_.spec
    fires = bool(gap.subject.fired_in)
    has_code = bool(gap.pass_.sites)
    if fires and has_code and not spec.replay:
        yield (
            'To write a test from an input on which it fires, set `replay = "module:function"`:'
            " it takes the pass and an IR's text, and returns the text afterwards."
        )
    elif fires and spec.replay and not (gap.texts or gap.inside):
        yield "Its IR has no text for `replay` to read. Set `fingerprint` to a function that gives one."
    elif has_code and not spec.search:
        yield 'To look for a new input, set `search = "module:name"`: a sweep space or a Hypothesis strategy.'
