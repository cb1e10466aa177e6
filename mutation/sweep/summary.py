"""A sweep's summary, for a person and as JSON."""

import json
import math
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from rich.text import Text

from ..report.terminal import line
from ..support.text import count
from .results import Cure, Sweep, VectorResult, VectorStatus, region

FORMAT = 1

_MOST_VALUES = 8
_MOST_MESSAGES = 3
# The singular and the plural for each kind of failure.
_FAILURE_NOUNS = {
    VectorStatus.FAIL: ("failure", "failures"),
    VectorStatus.CRASH: ("crash", "crashes"),
    VectorStatus.HANG: ("hang", "hangs"),
}


def sweep_lines(sweep: Sweep, with_vectors: bool) -> Iterator[Text]:
    """The summary of one sweep for the terminal. `with_vectors` adds a line for each vector."""
    yield line((sweep.function, "bold"))
    yield totals_line(sweep)
    if with_vectors:
        yield from map(_vector_line, sweep.results)
    for sentence in findings(sweep):
        yield line(f"  {sentence}")
    if sweep.failures:
        yield line("  To replay one: ", (replay_command(sweep.failures[0]), "bold"))


def findings(sweep: Sweep) -> Iterator[str]:
    """The sentences that sum a sweep up. One that gives a detail of the one before it is indented."""
    for section in (_about_reasons, _about_firing, _about_failures, _about_cures, _about_pass_rates):
        yield from section(sweep)


def replay_command(result: VectorResult) -> str:
    """The command that runs one vector by itself."""
    return f"pytest {shlex.quote(result.test.id)}"


def totals_line(sweep: Sweep) -> Text:
    """The line such as "24 vectors: 16 pass, 4 fail, 4 invalid. Pass rate 80%"."""
    counts = ", ".join(f"{number:,} {status}" for status, number in sweep.counts.items())
    style = "bold red" if sweep.failures else "green"
    rate = f"Pass rate {_percent(sweep.pass_rate)}."
    return line(f"  {count(len(sweep.results), 'vector')}: {counts}. ", (rate, style))


def _vector_line(result: VectorResult) -> Text:
    """The line with one test case's status, its id and the passes that fired in it."""
    style = "red" if result.status.is_failure else ""
    fired = f"  fired: {', '.join(result.fired)}" if result.fired else ""
    return line("    ", (f"{result.status:<8}", style), result.test.id, (fired, "dim"))


def _percent(rate: float | None) -> str:
    """A rate as a percentage. It is rounded down, so that 100% means all."""
    if rate is None:
        return "none"
    exact = round(100 * rate, 9)  # 100 * 0.29 is a little under 29 in floating point
    return f"{math.floor(exact)}%"


def _about_reasons(sweep: Sweep) -> Iterator[str]:
    """Says how many vectors are invalid or expected to fail for each reason."""
    for status in (VectorStatus.INVALID, VectorStatus.XFAIL, VectorStatus.XPASS):
        reasons = Counter(result.message for result in sweep.with_status(status))
        for reason, number in reasons.most_common():
            yield f"{number:,} {status}: {reason or 'no reason is given'}"


def _what_sets_apart(results: Sequence[VectorResult], others: Sequence[VectorResult], word_for_others: str) -> str:
    """The end of a sentence that tells these test cases from the others: "all 4 have size >= 16, as do 2 others"."""
    found = region(results, others)
    if found is None or not found.condition:
        return "no condition on the parameters tells them from the rest."
    subject = "it has" if len(results) == 1 else f"all {len(results):,} have"
    exceptions = f", as do {found.others:,} {word_for_others}" if found.others else ""
    return f"{subject} {found.condition}{exceptions}."


def _about_firing(sweep: Sweep) -> Iterator[str]:
    """Says where the pass under test fired and where it did not, if the sweep has such a pass."""
    if sweep.target is None:
        return
    idle = sweep.idle
    firing = sweep.firing
    unseen = sum(sweep.target in result.unseen for result in sweep.results)
    if unseen:
        yield f"Whether {sweep.target} fired could not be seen in {count(unseen, 'vector')}."
    if not firing and not unseen:
        yield f"{sweep.target} never fired in any vector. To learn why: passcov explain {shlex.quote(sweep.target)}"
    elif idle:
        where = _what_sets_apart(idle, firing, "where it fired")
        yield f"{sweep.target} fired in {len(firing):,}, and never in {len(idle):,}: {where}"
    elif firing:
        yield f"{sweep.target} fired in {count(len(firing), 'vector')}, and was idle in none that passes."


def _about_failures(sweep: Sweep) -> Iterator[str]:
    """Says, for each kind of failure, where in the space it lies and what its commonest messages are."""
    for status, (singular, plural) in _FAILURE_NOUNS.items():
        results = sweep.with_status(status)
        if not results:
            continue
        heading = f"{len(results):,} {singular if len(results) == 1 else plural}"
        others = [result for result in sweep.successes + sweep.failures if result.status is not status]
        yield f"{heading}: {_what_sets_apart(results, others, 'others')}" if others else f"{heading}."
        for message, number in Counter(result.message for result in results).most_common(_MOST_MESSAGES):
            yield f"  {number:,} with {message}"


def _about_cures(sweep: Sweep) -> Iterator[str]:
    """Says whether the failing tests pass when they simply run again, and which passes make them pass by being off."""
    failures = len(sweep.failures)
    if sweep.unsteady:
        yield f"{len(sweep.unsteady):,} passed when run again, so chance or test order has a part: {sweep.unsteady[0]}"
    for cure in sweep.cures:
        yield f"With {cure.pass_name} off, {_what_passes(cure, failures)}."
    if not sweep.cures and len(sweep.unsteady) < failures:
        yield "Switching off any one pass does not make them pass."


def _what_passes(cure: Cure, failures: int) -> str:
    """How many tests pass once one pass is off, as in "3 of 4 failing vectors pass".

    The sweep has this many `failures` in all, of which some may not have been retried.
    """
    if failures == 1:
        return "it passes"
    share = "all" if len(cure.tests) == cure.tried else f"{len(cure.tests):,} of"
    noun = "failing vector" if cure.tried == failures else "retried vector"
    return f"{share} {count(cure.tried, noun)} pass"


def _about_pass_rates(sweep: Sweep) -> Iterator[str]:
    """Gives the pass rate of each value, worst first, for the parameters whose values differ in it."""
    for name, rates in sweep.pass_rates_by_value().items():
        if len(set(rates.values())) < 2:
            continue
        worst_first = sorted(rates, key=rates.__getitem__)
        shown = [f"{label} {_percent(rates[label])}" for label in worst_first[:_MOST_VALUES]]
        if len(worst_first) > _MOST_VALUES:
            shown.append("...")
        yield f"Pass rate by {name}: {', '.join(shown)}"


def to_json(sweeps: Sequence[Sweep]) -> str:
    """The text of the file that `passcov sweep --json` writes."""
    document = {"format": FORMAT, "sweeps": {sweep.function: _sweep_as_json(sweep) for sweep in sweeps}}
    return json.dumps(document, indent=1) + "\n"


def _sweep_as_json(sweep: Sweep) -> dict[str, Any]:
    """One test function's entry in the file that `passcov sweep --json` writes."""
    failing = region(sweep.failures, sweep.successes)
    idle = region(sweep.idle, sweep.firing)
    cured_by = {cure.pass_name: sorted(cure.tests) for cure in sweep.cures}
    vectors = {result.test.id: _vector_as_json(result) for result in sweep.results}
    return {
        "pass": sweep.target,
        "counts": sweep.counts,
        "pass_rate": sweep.pass_rate,
        "pass_rates": sweep.pass_rates_by_value(),
        "failures": asdict(failing) if failing else None,
        "never_fired": asdict(idle) if idle else None,
        "cured_by": cured_by,
        "unsteady": sweep.unsteady,
        "vectors": vectors,
    }


def _vector_as_json(result: VectorResult) -> dict[str, Any]:
    """One test case's entry in the file that `passcov sweep --json` writes."""
    return {
        "parameters": result.test.labels,
        "status": result.status,
        "message": result.message,
        "seconds": round(result.seconds, 4),
        "fired": result.fired,
    }
