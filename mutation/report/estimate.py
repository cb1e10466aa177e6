"""What `passcov run` says after the baseline: how long the rest will take, and how to shorten it."""

import shlex

from ..decide.estimate import Forecast, Shortcut, Way
from ..support.text import some_of

_SECONDS_WORTH_A_LINE = 15
_SECONDS_WORTH_ADVICE = 60


def estimate_lines(forecast: Forecast, cores: int, seconds_of_budget: float | None = None) -> list[str]:
    """The estimate and its shortcuts, a line for each. A short run gets only the first line, and a very short one none.

    `seconds_of_budget` is what is left of the run's budget, if it has one.
    """
    if forecast.seconds < _SECONDS_WORTH_A_LINE:
        return []
    headline = f"the baseline is done, and the rest will take roughly {rough_duration(forecast.seconds)}"
    if seconds_of_budget is not None and seconds_of_budget < forecast.seconds:
        headline += f", but the budget ends in {rough_duration(seconds_of_budget)}"
    shortcuts = forecast.shortcuts(cores) if forecast.seconds >= _SECONDS_WORTH_ADVICE else []
    if not shortcuts:
        return [headline]
    lines = [f"{headline}. To shorten it:"]
    for shortcut in shortcuts:
        lines.append(f"{rough_duration(shortcut.seconds):>8} {_advice(shortcut)}")
    return lines


def rough_duration(seconds: float) -> str:
    """A time with no more digits than an estimate has, such as "40 s", "7 min", "25 min" or "1.5 h"."""
    if seconds < 57.5:
        return f"{_rounded(seconds, step=1 if seconds < 10 else 5):g} s"
    minutes = seconds / 60
    if minutes < 3:
        return f"{_rounded(minutes, step=0.5):g} min"
    if minutes < 57.5:
        return f"{_rounded(minutes, step=1 if minutes < 10 else 5):g} min"
    hours = minutes / 60
    return f"{_rounded(hours, step=0.5 if hours < 3 else 1):,g} h"


def _rounded(number: float, step: float) -> float:
    """The nearest multiple of the step, and never zero."""
    return max(1, round(number / step)) * step


def _advice(shortcut: Shortcut) -> str:
    """What the user would do for a shortcut, in words that follow its time."""
    names = some_of(shortcut.names)
    match shortcut.way:
        case Way.FIRST:
            return "with --first, which gives the same verdicts, and stops at one catcher for each"
        case Way.ONLY_OFF:
            return "with --mutants off, which only switches whole passes off"
        case Way.WITHOUT_FILES:
            return f"without the tests of {names}, which cost the most; --tests chooses others"
        case Way.WITHOUT_PASSES:
            return f"without {names}, whose trials cost the most; name the passes that you want"
        case Way.ONE_PASS:
            return f"for one pass, as in `passcov run {shlex.join(shortcut.names)}`"
        case Way.INDEPENDENT_FILES:
            return "with `independent_files = true`, if no test depends on one in another file"
        case Way.MORE_JOBS:
            return f"with --jobs {shortcut.jobs}, one for each core"
