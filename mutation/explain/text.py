"""An explanation, for a person."""

import shlex
from collections.abc import Iterator, Mapping, Sequence

from rich.text import Text

from ..model.config import relative
from ..model.enums import How, Verdict
from ..report.insights import idle_catchers_text
from ..report.terminal import STYLES, gap_lines, line
from ..support.text import count
from .blocked_branches import Obstacle
from .firings import Fate, Firing
from .run import Explanation
from .shadows import Shadow

_MOST_TESTS = 10
_MOST_DIFF_LINES, _MOST_IR_LINES = 24, 60
_MOST_COLUMNS = 160
_DIFF_STYLES = {"-": "red", "+": "green"}

_OBSTACLES = {
    Obstacle.ALWAYS_TRUE: "this is true every time",
    Obstacle.NEVER_TRUE: "this is never true",
    Obstacle.EMPTY_LOOP: "this loop is always empty",
    Obstacle.NEVER_MATCHES: "this case never matches",
}
_FATES = {
    Fate.REDONE: "Its work is redone by {by}: with it off, the IR comes out the same.",
    Fate.TAKEN_UP: "With it off, {by} can fire instead, though the IR does not come out the same.",
    Fate.LASTS: "No later pass redoes this: with it off, the IR stays different.",
    Fate.LAST: "No later pass redoes this: none runs after it.",
    Fate.UNSEEN: "No other pass fires in its place.",
}


def explanation_lines(explanation: Explanation) -> Iterator[Text]:
    command = f"passcov suggest {shlex.quote(explanation.judged.name)}", "bold"
    yield from _findings(explanation)
    yield from map(line, explanation.result.warnings)
    if explanation.may_get_test:
        yield from (Text(), line("To get a test that catches it: ", command))
    elif _with_input(explanation):
        yield from (Text(), line("To see the IR that it needs to receive: ", command))


def as_text(explanation: Explanation) -> str:
    """For a result, whose reader has the verdict already."""
    _, *findings = _findings(explanation)
    shadow = _with_input(explanation)
    return "\n".join(text.plain for text in (*findings, *(_input_lines(shadow) if shadow else ()))).strip()


def shadow_lines(shadow: Shadow) -> Iterator[Text]:
    yield _fires_once(shadow)
    yield from _input_lines(shadow)


def _with_input(explanation: Explanation) -> Shadow | None:
    found = explanation.shadows.found if explanation.shadows else ()
    return next((shadow for shadow in found if shadow.received is not None), None)


def _fires_once(shadow: Shadow) -> Text:
    verb = "is" if len(shadow.passes) == 1 else "are"
    return line("It fires once ", (" and ".join(shadow.passes), "bold"), f" {verb} off, in {shadow.test}.")


def _input_lines(shadow: Shadow) -> Iterator[Text]:
    if shadow.received is not None:
        yield line("A test must hand it an IR like the one that it then receives:")
        yield from _indented(shadow.received.splitlines(), _MOST_IR_LINES, {})


def _indented(lines: Sequence[str], most: int, styles: Mapping[str, str]) -> Iterator[Text]:
    for text in lines[:most]:
        shown = text if len(text) <= _MOST_COLUMNS else f"{text[:_MOST_COLUMNS]} ..."
        yield line("    ", (shown.expandtabs(), styles.get(text[:1], "dim")))
    if len(lines) > most:
        yield line((f"    and {count(len(lines) - most, 'more line')}", "dim"))


def _findings(explanation: Explanation) -> Iterator[Text]:
    judged = explanation.judged
    verdict = judged.verdict, STYLES[judged.verdict]
    opening, *rest = _BY_VERDICT[judged.verdict](explanation)
    yield line((f"{judged.where}: ", "dim"), (judged.name, "bold"), " is ", verdict, ": ") + opening
    yield from rest
    if explanation.is_cut_short:
        yield line("The budget ran out before the experiments ended.")


def _never_called(explanation: Explanation) -> Iterator[Text]:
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
        yield from _listed(wiring.tests)


def _never_fired(explanation: Explanation) -> Iterator[Text]:
    yield line(f"it is called in {count(len(explanation.judged.called_in or ()), 'test')} and changes nothing.")
    yield Text()
    for end in explanation.blocked_branches:
        where = f"{relative(end.file, explanation.root)}:{end.line}"
        yield line("It gives up at ", (where, "bold"), f", where {_OBSTACLES[end.obstacle]}:")
        yield line(f"    {end.code}")
    if explanation.has_code and not explanation.blocked_branches:
        yield line("No branch of its own code keeps it from its work: it runs through, and the IR stays the same.")
    shadows = explanation.shadows
    if shadows is None:
        return
    yield Text()
    yield from map(_fires_once, shadows.found)
    if shadows.found:
        yield line("So it is shadowed: it needs an input that reaches it unchanged.")
    elif shadows.tried and shadows.is_partial:
        yield line("Whether a pass shadows it is unknown, as only the quickest of those tests were tried.")
        yield line(f"There it stays idle with any of these off: {', '.join(shadows.tried)}.")
    elif shadows.tried:
        tried = ", ".join(shadows.tried)
        yield line(f"No pass shadows it: it stays idle in those tests with any of these off: {tried}.")
    else:
        yield line("No pass shadows it: no other fires in those tests.")


def _missed(explanation: Explanation) -> Iterator[Text]:
    is_seen = explanation.judged.fired_in is not None
    tests = count(len(explanation.tests), "test")
    yield line(
        f"it fires in {tests}, and none fails without it."
        if is_seen
        else "no test fails without it, and whether it fires could not be seen."
    )
    for firing in explanation.firings:
        yield Text()
        yield from _firing(firing, explanation.result.tests.get(firing.test, 0.0), explanation.has_code)
    if others := explanation.tests[len(explanation.firings) :]:
        yield Text()
        yield line(f"It {'also fires' if explanation.firings else 'runs'} in, cheapest first:")
        yield from _listed(others)


def _firing(firing: Firing, seconds: float, has_code: bool) -> Iterator[Text]:
    hint = " To see that, set `fingerprint` to a function that gives text." if has_code else ""
    change = "this:" if firing.diff else f"its change.{hint}"
    yield line((firing.test, "bold"), f" ({seconds:.2f} s) does not notice {change}")
    yield from _indented(firing.diff, _MOST_DIFF_LINES, _DIFF_STYLES)
    yield line("  ", _FATES[firing.fate].format(by=" and ".join(firing.by)))


def _caught(explanation: Explanation) -> Iterator[Text]:
    judged, result = explanation.judged, explanation.result
    yield line(f"without it, {count(len(judged.caught_by), 'test')} {'fail' if judged.caught_by[1:] else 'fails'}.")
    strongest_first = sorted(explanation.tests, key=lambda test: judged.how[test].rank)
    yield from _listed([f"{judged.how[test]:<10}{test}" for test in strongest_first])
    warning = "Warning: ", "bold yellow"
    if How.ASSERTION not in judged.how.values():
        yield line(warning, "no assertion catches it. The tests show that it is needed, not that it is right.")
    if set(judged.direct) == set(judged.caught_by):
        yield line(warning, "only tests that call it directly catch it, so it could leave the pipeline unnoticed.")
    if judged.idle_catchers:
        yield line(warning, idle_catchers_text(judged))
    for mutant in judged.mutants:
        if mutant.verdict is not Verdict.CAUGHT:
            yield from gap_lines(mutant, result)


def _unknown(explanation: Explanation) -> Iterator[Text]:
    yield line(f"{explanation.judged.reason}.")


def _listed(rows: Sequence[str]) -> Iterator[Text]:
    yield from (line(f"  {row}") for row in rows[:_MOST_TESTS])
    if len(rows) > _MOST_TESTS:
        yield line(f"  and {len(rows) - _MOST_TESTS:,} more")


_BY_VERDICT = {
    Verdict.NEVER_CALLED: _never_called,
    Verdict.NEVER_FIRED: _never_fired,
    Verdict.MISSED: _missed,
    Verdict.CAUGHT: _caught,
    Verdict.UNKNOWN: _unknown,
}
