"""A sweep's summary, for a person and as JSON."""

from __future__ import annotations

import json
import math
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from rich.text import Text

from ..report.terminal import line
from ..report.wording import count
from .regions import Region
from .tally import Ending, Shot, Sweep, rate_of, region

FORMAT = 1

_MOST_VALUES = 8
_MOST_MESSAGES = 3
_FAILURES = {Ending.FAIL: "failure", Ending.CRASH: "crash", Ending.HANG: "hang"}


def sweep_lines(sweep: Sweep, with_vectors: bool) -> Iterator[Text]:
    counts = ", ".join(f"{number:,} {ending}" for ending, number in sweep.counts.items())
    yield line((sweep.test, "bold"))
    rate = f"Pass rate {_percent(sweep.pass_rate)}.", "bold red" if sweep.failures else "green"
    yield line(f"  {count(len(sweep.shots), 'vector')}: {counts}. ", rate)
    if with_vectors:
        yield from map(_vector_line, sweep.shots)
    sentences = (*_reasons(sweep), *_firing(sweep), *_failures(sweep), *_cures(sweep), *_rates(sweep))
    yield from (line(f"  {sentence}") for sentence in sentences)
    if sweep.failures:
        yield line("  To replay one: ", (f"pytest {shlex.quote(sweep.failures[0].point.test)}", "bold"))


def _vector_line(shot: Shot) -> Text:
    fired = f"  fired: {', '.join(shot.fired)}" if shot.fired else ""
    return line("    ", (f"{shot.ending:<8}", "red" if shot.ending.is_failure else ""), shot.point.test, (fired, "dim"))


def _percent(rate: float | None) -> str:
    """Rounded down, so 100 means all."""
    return "none" if rate is None else f"{math.floor(round(100 * rate, 9))}%"


def _reasons(sweep: Sweep) -> Iterator[str]:
    for ending in (Ending.INVALID, Ending.XFAIL, Ending.XPASS):
        for reason, number in Counter(shot.message for shot in sweep.ending_in(ending)).most_common():
            yield f"{number:,} {ending}: {reason or 'no reason is given'}"


def _having(shots: Sequence[Shot], found: Region | None, others: str) -> str:
    """The end of a sentence about these vectors."""
    if found is None or not found.condition:
        return "no condition on the parameters tells them from the rest."
    subject = "it has" if len(shots) == 1 else f"all {len(shots):,} have"
    return f"{subject} {found.condition}" + (f", as do {found.others:,} {others}." if found.others else ".")


def _firing(sweep: Sweep) -> Iterator[str]:
    if sweep.target is None:
        return
    idle, firing = sweep.idle, sweep.firing
    if unseen := sum(sweep.target in shot.unseen for shot in sweep.shots):
        yield f"Whether {sweep.target} fired could not be seen in {count(unseen, 'vector')}."
    if not firing and not unseen:
        yield f"{sweep.target} never fired in any vector. To learn why: passcov explain {shlex.quote(sweep.target)}"
    elif idle:
        where = _having(idle, region(idle, firing), "where it fired")
        yield f"{sweep.target} fired in {len(firing):,}, and never in {len(idle):,}: {where}"
    elif firing:
        yield f"{sweep.target} fired in {count(len(firing), 'vector')}, and was idle in none that passes."


def _failures(sweep: Sweep) -> Iterator[str]:
    for ending, noun in _FAILURES.items():
        if shots := sweep.ending_in(ending):
            others = [shot for shot in (*sweep.successes, *sweep.failures) if shot.ending is not ending]
            heading = f"{len(shots):,} crashes" if ending is Ending.CRASH and shots[1:] else count(len(shots), noun)
            yield f"{heading}: {_having(shots, region(shots, others), 'others')}" if others else f"{heading}."
            for message, number in Counter(shot.message for shot in shots).most_common(_MOST_MESSAGES):
                yield f"  {number:,} with {message}"


def _cures(sweep: Sweep) -> Iterator[str]:
    if sweep.unsteady:
        yield f"{len(sweep.unsteady):,} passed when run again, so chance or test order has a part: {sweep.unsteady[0]}"
    for cure in sweep.cures or ():
        share = "all" if len(cure.tests) == cure.tried else f"{len(cure.tests):,} of"
        which = "failing" if cure.tried == len(sweep.failures) else "retried"
        outcome = "it passes" if len(sweep.failures) == 1 else f"{share} {count(cure.tried, f'{which} vector')} pass"
        yield f"With {cure.pass_name} off, {outcome}."
    if sweep.cures == () and len(sweep.unsteady) < len(sweep.failures):
        yield "Switching off any one pass does not make them pass."


def _rates(sweep: Sweep) -> Iterator[str]:
    """Of each value, for the parameters where that matters."""
    for name, rates in rates_by_value(sweep).items():
        if len(set(rates.values())) > 1:
            worst = sorted(rates, key=rates.__getitem__)
            shown = ", ".join(f"{label} {_percent(rates[label])}" for label in worst[:_MOST_VALUES])
            yield f"Pass rate by {name}: {shown}{', ...' if worst[_MOST_VALUES:] else ''}"


def rates_by_value(sweep: Sweep) -> dict[str, dict[str, float]]:
    groups: dict[str, dict[str, list[Shot]]] = defaultdict(lambda: defaultdict(list))
    for shot in sweep.shots:
        for name, label in shot.point.labels.items():
            groups[name][label].append(shot)
    return {
        name: {label: rate for label, shots in by_label.items() if (rate := rate_of(shots)) is not None}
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
        "cured_by": {cure.pass_name: sorted(cure.tests) for cure in sweep.cures or ()},
        "unsteady": sweep.unsteady,
        "vectors": {
            shot.point.test: {
                "parameters": shot.point.labels,
                "status": shot.ending,
                "message": shot.message,
                "seconds": round(shot.seconds, 4),
                "fired": shot.fired,
            }
            for shot in sweep.shots
        },
    }
