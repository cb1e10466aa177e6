"""Puts an explanation into words."""

from collections.abc import Iterator
from dataclasses import replace

from rich.text import Text

from ..model.config import relative
from ..model.enums import Verdict
from ..report.insights import idle_catchers_text
from ..report.messages import command_for, lowering_advice, tally
from ..report.terminal import gap_lines, line
from ..support.text import count
from .common_text import OBSTACLES, WARNING, catcher_lines, diff_lines, failing, heading, indented, listed, marked_lines
from .explanation import Explanation
from .firings import Fate, Firing
from .inside_text import inside_lines
from .shadows import Shadow, Shadows

_MOST_IR_LINES = 60
_CUT_SHORT = "The budget ran out before the experiments ended."

_FATES = {
    Fate.REDONE: "Its work is redone by {by}: with it off, the IR comes out the same.",
    Fate.VANISHES: "Its work is redone or discarded later: with it off, the output comes out the same.",
    Fate.TAKEN_UP: "With it off, {by} can fire instead, though the IR does not come out the same.",
    Fate.LASTS: "No later pass redoes this: with it off, the IR stays different.",
    Fate.LAST: "No later pass redoes this: none runs after it.",
    Fate.UNSEEN: "No other pass fires in its place.",
}


def explanation_lines(explanation: Explanation) -> Iterator[Text]:
    """What `passcov explain` prints: the findings, the run's warnings, and the command to run next."""
    if explanation.is_only_inside:
        yield from inside_lines(explanation.inside[0], explanation.root)
        if explanation.is_cut_short:
            yield line(_CUT_SHORT)
    else:
        yield from _findings(explanation)
        yield from _on_ir_files(explanation)
        yield from _mutants_inside(explanation)
    yield from map(line, explanation.result.warnings)
    if next_step := _next_step(explanation):
        yield Text()
        yield next_step


def _on_ir_files(explanation: Explanation) -> Iterator[Text]:
    """Says where the whole IR before and after the pass has been saved, if it has."""
    if explanation.ir_files:
        before, after = (relative(str(file), explanation.root) for file in explanation.ir_files)
        yield Text()
        yield line(f"The whole IR before it is in {before}, and after it in {after}.")


def _mutants_inside(explanation: Explanation) -> Iterator[Text]:
    """Counts the mutants inside the pass, if any were judged, and explains the uncaught ones, `missed` first."""
    if not explanation.inside:
        return
    yield Text()
    yield line(f"Inside it: {tally(inside.judged for inside in explanation.inside)}.")
    for inside in sorted(explanation.inside, key=lambda inside: -inside.judged.verdict.rank):
        if inside.judged.verdict is not Verdict.CAUGHT:
            yield Text()
            # The skipped tests that are not settled would be the same for each.
            settled = replace(inside, marked=replace(inside.marked, unsettled=()))
            yield from inside_lines(settled, explanation.root)


def _next_step(explanation: Explanation) -> Text | None:
    """The `passcov suggest` command to run next, where that has something to start from."""
    subject = explanation.inside[0].judged if explanation.is_only_inside else explanation.judged
    command = command_for(explanation.result, "suggest", subject.name)
    missed = [inside.judged for inside in explanation.inside if inside.judged.verdict is Verdict.MISSED]
    if missed and not explanation.is_only_inside:
        kinds = ",".join(sorted({mutant.kind for mutant in missed}))
        return line("To get tests that catch the missed ones: ", (f"{command} --mutants {kinds}", "bold"))
    if explanation.may_get_test:
        return line("To get a test that catches it: ", (command, "bold"))
    if _shadow_with_input(explanation):
        return line("To see the IR that it needs to receive: ", (command, "bold"))
    return None


def as_text(explanation: Explanation) -> str:
    """The explanation as a result stores it: plain, and without the first line, which only states the verdict."""
    # A run does not try the skipped tests, so to list those as unsettled would say nothing.
    _, *lines = _findings(replace(explanation, marked=replace(explanation.marked, unsettled=())))
    if shadow := _shadow_with_input(explanation):
        lines += _input_lines(shadow)
    return "\n".join(text.plain for text in lines).strip()


def shadow_lines(shadow: Shadow) -> Iterator[Text]:
    """Says which other passes must be off for a never-fired pass to fire, and what IR a test must hand it."""
    yield _fires_once(shadow)
    yield from _input_lines(shadow)


def _shadow_with_input(explanation: Explanation) -> Shadow | None:
    """The experiment that can show the user an input on which a never-fired pass would fire, if there is one.

    In such an experiment (a shadow), the pass fired because the passes that take its work away were off. The IR that it
    received is not recorded in all of them.
    """
    found = explanation.shadows.found if explanation.shadows else ()
    return next((shadow for shadow in found if shadow.received is not None), None)


def _fires_once(shadow: Shadow) -> Text:
    """The sentence such as "It fires once fold is off, in test_add.", on passes that take another's work away."""
    verb = "is" if len(shadow.passes) == 1 else "are"
    return line("It fires once ", (" and ".join(shadow.passes), "bold"), f" {verb} off, in {shadow.test}.")


def _input_lines(shadow: Shadow) -> Iterator[Text]:
    """Shows the IR that a never-fired pass rewrote once the passes that take its work were off, if it was recorded."""
    if shadow.received is not None:
        yield line("A test must hand it an IR like the one that it then receives:")
        yield from indented(shadow.received.splitlines(), _MOST_IR_LINES, {})


def _findings(explanation: Explanation) -> Iterator[Text]:
    """States the verdict, and then what was found out about it.

    The function for each verdict yields the end of that first sentence, and then whole lines.
    """
    judged = explanation.judged
    opening, *rest = _BY_VERDICT[judged.verdict](explanation)
    yield heading(judged) + opening
    yield from rest
    if judged.verdict.is_gap:
        yield from marked_lines(explanation.marked, "the pass fires")
    if explanation.is_cut_short:
        yield line(_CUT_SHORT)


def _never_called(explanation: Explanation) -> Iterator[Text]:
    """Says whether a pass that no test calls is wired in, and what to test."""
    yield line(f"none of {count(len(explanation.result.tests), 'test')} reaches it.")
    yield Text()
    wiring = explanation.wiring
    if not explanation.has_code:
        yield line("Add a test that runs it, and check that the trace gives it this name.")
    elif wiring is None:
        yield line("Set `pipelines` to learn whether it is wired in.")
    elif not wiring.places:
        yield line("No pipeline names it. Wire it in, or remove it.")
    elif not wiring.tests:
        yield line(f"It stands at {', '.join(wiring.places)}, and no test runs a pipeline. Test it through one.")
    else:
        yield line(f"It stands at {', '.join(wiring.places)}. Test the settings that lead there.")
        yield line(f"A pipeline runs in {count(len(wiring.tests), 'test')} without getting there:")
        yield from listed(wiring.tests)


def _never_fired(explanation: Explanation) -> Iterator[Text]:
    """Says where a pass that never fires gives up, and whether another pass takes its work away first."""
    yield line(f"it is called in {count(len(explanation.judged.called_in or ()), 'test')} and changes nothing.")
    yield Text()
    for branch in explanation.blocked_branches:
        where = f"{relative(branch.file, explanation.root)}:{branch.line}"
        yield line("It gives up at ", (where, "bold"), f", where {OBSTACLES[branch.obstacle]}:")
        yield line(f"    {branch.code}")
    if explanation.has_code and not explanation.blocked_branches:
        yield line("No branch of its own code keeps it from its work: it runs through, and the IR stays the same.")
    if explanation.shadows is not None:
        yield Text()
        yield from _shadowing(explanation.shadows)


def _shadowing(shadows: Shadows) -> Iterator[Text]:
    """Says which passes take a never-fired pass's work away first (shadow it), or how sure it is that none does."""
    tried = ", ".join(shadows.tried)
    if shadows.found:
        yield from map(_fires_once, shadows.found)
        yield line("So it is shadowed: it needs an input that reaches it unchanged.")
    elif not shadows.tried:
        yield line("No pass shadows it: no other fires in those tests.")
    elif shadows.is_partial:
        yield line("Whether a pass shadows it is unknown, as only the quickest of those tests were tried.")
        yield line(f"There it stays idle with any of these off: {tried}.")
    else:
        yield line(f"No pass shadows it: it stays idle in those tests with any of these off: {tried}.")


def _missed(explanation: Explanation) -> Iterator[Text]:
    """Shows what a missed pass does in its cheapest tests, and lists the others."""
    if explanation.judged.is_lowering:
        yield line(lowering_advice(explanation.judged))
    elif explanation.judged.fired_in is None:
        yield line("no test fails without it, and whether it fires could not be seen.")
    elif explanation.judged.pooled_in:
        together = count(len(explanation.judged.fired_in), "test")
        yield line(f"it fires in some of {together} that ran together, and none fails without it.")
    else:
        yield line(f"it fires in {count(len(explanation.tests), 'test')}, and none fails without it.")
    for firing in explanation.firings:
        yield Text()
        yield from _firing(firing, explanation.result.tests.get(firing.test, 0.0), explanation.has_code)
    if others := explanation.tests[len(explanation.firings) :]:
        yield Text()
        yield line(f"It {'also fires' if explanation.firings else 'runs'} in, cheapest first:")
        yield from listed(others)


def _firing(firing: Firing, seconds: float, has_code: bool) -> Iterator[Text]:
    """Shows the change to the IR that one test overlooks, and whether later passes do that work when the pass is off.

    `seconds` is the test's time. `has_code` is false for a pass that is only a name, where `fingerprint` is no help.
    """
    hint = " To see that, set `fingerprint` to a function that gives text." if has_code else ""
    change = "this:" if firing.diff else f"its change.{hint}"
    if firing.is_of_output:
        change = "this change to the output:"
    yield line((firing.test, "bold"), f" ({seconds:.2f} s) does not notice {change}")
    yield from diff_lines(firing.diff)
    yield line("  ", _FATES[firing.fate].format(by=" and ".join(firing.by)))


def _caught(explanation: Explanation) -> Iterator[Text]:
    """Lists the tests that catch a pass, warns of what makes them weak, and gives its uncaught mutants."""
    judged, result = explanation.judged, explanation.result
    yield line(lowering_advice(judged) if judged.is_required_step else f"without it, {failing(judged)}.")
    yield from catcher_lines(judged, explanation.tests)
    if set(judged.direct) == set(judged.caught_by):
        yield line(WARNING, "only tests that call it directly catch it, so it could leave the pipeline unnoticed.")
    if judged.idle_catchers:
        yield line(WARNING, idle_catchers_text(judged))
    for mutant in judged.mutants:
        if mutant.verdict is not Verdict.CAUGHT and not mutant.kind.is_inside_pass:
            yield from gap_lines(mutant, result)
    for firing in explanation.firings:
        if firing.diff:
            yield Text()
            yield line("In ", (firing.test, "bold"), f" it does this{' to the output' if firing.is_of_output else ''}:")
            yield from diff_lines(firing.diff)


def _unknown(explanation: Explanation) -> Iterator[Text]:
    """Gives the reason why the pass has no verdict."""
    yield line(f"{explanation.judged.reason}.")


_BY_VERDICT = {
    Verdict.NEVER_CALLED: _never_called,
    Verdict.NEVER_FIRED: _never_fired,
    Verdict.MISSED: _missed,
    Verdict.CAUGHT: _caught,
    Verdict.UNKNOWN: _unknown,
}
