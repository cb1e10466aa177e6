"""A sweep's summary, for a person and as JSON."""

import json
import math
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from rich.text import Text

from ..report.terminal import line
from ..support.text import count
from .regions import Region
from .tally import Sweep, VectorResult, VectorStatus, rate_of, region

FORMAT = 1

_MOST_VALUES = 8
_MOST_MESSAGES = 3
_FAILURES = {VectorStatus.FAIL: "failure", VectorStatus.CRASH: "crash", VectorStatus.HANG: "hang"}


def sweep_lines(sweep: Sweep, with_vectors: bool) -> Iterator[Text]:
    counts = ", ".join(f"{number:,} {status}" for status, number in sweep.counts.items())
    yield line((sweep.test, "bold"))
    rate = f"Pass rate {_percent(sweep.pass_rate)}.", "bold red" if sweep.failures else "green"
    yield line(f"  {count(len(sweep.results), 'vector')}: {counts}. ", rate)
    if with_vectors:
        yield from map(_vector_line, sweep.results)
    sentences = (*_reasons(sweep), *_firing(sweep), *_failures(sweep), *_fixes(sweep), *_rates(sweep))
    yield from (line(f"  {sentence}") for sentence in sentences)
    if sweep.failures:
        yield line("  To replay one: ", (f"pytest {shlex.quote(sweep.failures[0].point.test)}", "bold"))


def _vector_line(result: VectorResult) -> Text:
    fired = f"  fired: {', '.join(result.fired)}" if result.fired else ""
    return line(
        "    ", (f"{result.status:<8}", "red" if result.status.is_failure else ""), result.point.test, (fired, "dim")
    )


def _percent(rate: float | None) -> str:
    """Rounded down, so 100 means all."""
    return "none" if rate is None else f"{math.floor(round(100 * rate, 9))}%"


def _reasons(sweep: Sweep) -> Iterator[str]:
    for status in (VectorStatus.INVALID, VectorStatus.XFAIL, VectorStatus.XPASS):
        for reason, number in Counter(result.message for result in sweep.with_status(status)).most_common():
            yield f"{number:,} {status}: {reason or 'no reason is given'}"


def _having(results: Sequence[VectorResult], found: Region | None, others: str) -> str:
    """The end of a sentence about these vectors."""
    if found is None or not found.condition:
        return "no condition on the parameters tells them from the rest."
    subject = "it has" if len(results) == 1 else f"all {len(results):,} have"
    return f"{subject} {found.condition}" + (f", as do {found.others:,} {others}." if found.others else ".")


def _firing(sweep: Sweep) -> Iterator[str]:
    if sweep.target is None:
        return
    idle, firing = sweep.idle, sweep.firing
    if unseen := sum(sweep.target in result.unseen for result in sweep.results):
        yield f"Whether {sweep.target} fired could not be seen in {count(unseen, 'vector')}."
    if not firing and not unseen:
        yield f"{sweep.target} never fired in any vector. To learn why: passcov explain {shlex.quote(sweep.target)}"
    elif idle:
        where = _having(idle, region(idle, firing), "where it fired")
        yield f"{sweep.target} fired in {len(firing):,}, and never in {len(idle):,}: {where}"
    elif firing:
        yield f"{sweep.target} fired in {count(len(firing), 'vector')}, and was idle in none that passes."


def _failures(sweep: Sweep) -> Iterator[str]:
    for status, noun in _FAILURES.items():
        if results := sweep.with_status(status):
            others = [result for result in (*sweep.successes, *sweep.failures) if result.status is not status]
            heading = (
                f"{len(results):,} crashes"
                if status is VectorStatus.CRASH and results[1:]
                else count(len(results), noun)
            )
            yield f"{heading}: {_having(results, region(results, others), 'others')}" if others else f"{heading}."
            for message, number in Counter(result.message for result in results).most_common(_MOST_MESSAGES):
                yield f"  {number:,} with {message}"


def _fixes(sweep: Sweep) -> Iterator[str]:
    if sweep.unsteady:
        yield f"{len(sweep.unsteady):,} passed when run again, so chance or test order has a part: {sweep.unsteady[0]}"
    for fix in sweep.fixes or ():
        share = "all" if len(fix.tests) == fix.tried else f"{len(fix.tests):,} of"
        which = "failing" if fix.tried == len(sweep.failures) else "retried"
        outcome = "it passes" if len(sweep.failures) == 1 else f"{share} {count(fix.tried, f'{which} vector')} pass"
        yield f"With {fix.pass_name} off, {outcome}."
    if sweep.fixes == () and len(sweep.unsteady) < len(sweep.failures):
        yield "Switching off any one pass does not make them pass."


def _rates(sweep: Sweep) -> Iterator[str]:
    """Of each value, for the parameters where that matters."""
    for name, rates in rates_by_value(sweep).items():
        if len(set(rates.values())) > 1:
            worst = sorted(rates, key=rates.__getitem__)
            shown = ", ".join(f"{label} {_percent(rates[label])}" for label in worst[:_MOST_VALUES])
            yield f"Pass rate by {name}: {shown}{', ...' if worst[_MOST_VALUES:] else ''}"


def rates_by_value(sweep: Sweep) -> dict[str, dict[str, float]]:
    groups: dict[str, dict[str, list[VectorResult]]] = defaultdict(lambda: defaultdict(list))
    for result in sweep.results:
        for name, label in result.point.labels.items():
            groups[name][label].append(result)
    return {
        name: {label: rate for label, results in by_label.items() if (rate := rate_of(results)) is not None}
        for name, by_label in groups.items()
    }


def to_json(sweeps: Sequence[Sweep]) -> str:
    return json.dumps({"format": FORMAT, "sweeps": {sweep.test: _plain(sweep) for sweep in sweeps}}, indent=1) + "\n"


def _plain(sweep: Sweep) -> dict[str, Any]:
    failing, idle = region(sweep.failures, sweep.successes), region(sweep.idle, sweep.firing)
    return {
        "pass": sweep.target,
        "counts": sweep.counts,
        "pass_rate": sweep.pass_rate,
        "pass_rates": rates_by_value(sweep),
        "failures": asdict(failing) if failing else None,
        "never_fired": asdict(idle) if idle else None,
        "cured_by": {fix.pass_name: sorted(fix.tests) for fix in sweep.fixes or ()},
        "unsteady": sweep.unsteady,
        "vectors": {
            result.point.test: {
                "parameters": result.point.labels,
                "status": result.status,
                "message": result.message,
                "seconds": round(result.seconds, 4),
                "fired": result.fired,
            }
            for result in sweep.results
        },
    }
