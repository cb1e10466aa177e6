"""Reads what a command of passcov has left in `.passcov/`: where its time went, and what it found."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

_START = re.compile(r"^\S+ (?:found|added|collected|checked) .* in ([\d.]+) s", re.MULTILINE)
_TRIAL = re.compile(r"^\S+ ([a-z][-a-z ]*?) with .*, in a .* of job \d+: .* in ([\d.]+) s", re.MULTILINE)
_ESTIMATE = re.compile(r"^(\S+) the rest is estimated at ([\d.]+) s", re.MULTILINE)
_CLOCK = re.compile(r"^\d\d:\d\d:\d\d(?= )", re.MULTILINE)
_SECONDS_IN_A_DAY = 24 * 60 * 60


@dataclass(frozen=True)
class Account:
    """What one command did. All is empty for a command that keeps no journal."""

    work: Counter[str] = field(default_factory=Counter)  # the seconds for each purpose, if every job were always busy
    trials: int = 0
    estimate: str | None = None  # in words, beside the time that the rest of the run then took
    verdicts: str | None = None  # in words


def account_in(root: Path, jobs: int) -> Account:
    """The account of the last command in this project, which ran with so many jobs."""
    journal = root / ".passcov/journal/trials.log"
    if not journal.exists():
        return Account()
    text = journal.read_text(encoding="utf-8")
    trials = _TRIAL.findall(text)
    # The start is not divided by the jobs, since nothing else can run before the passes and the tests are known.
    work: Counter[str] = Counter(start=sum(map(float, _START.findall(text))))
    for purpose, seconds in trials:
        work[purpose] += float(seconds) / jobs
    return Account(work, len(trials), _estimate_in(text), _verdicts_in(root / ".passcov/last.json"))


def _estimate_in(journal: str) -> str | None:
    """What `run` estimated after its baseline, and how long it was from then to the journal's last line."""
    estimate = _ESTIMATE.search(journal)
    if not estimate:
        return None
    last_clock = _CLOCK.findall(journal)[-1]
    taken = (_seconds_of(last_clock) - _seconds_of(estimate[1])) % _SECONDS_IN_A_DAY
    return f"after the baseline it estimated {float(estimate[2]):.0f} s, and took {taken} s"


def _seconds_of(clock: str) -> int:
    hours, minutes, seconds = map(int, clock.split(":"))
    return (hours * 60 + minutes) * 60 + seconds


def _verdicts_in(result_file: Path) -> str | None:
    """The numbers of passes and tests in a run's result, and of each verdict."""
    if not result_file.exists():
        return None
    result = json.loads(result_file.read_text(encoding="utf-8"))
    verdicts = Counter(pass_["verdict"] for pass_ in result["passes"].values())
    tally = ", ".join(f"{number} {verdict}" for verdict, number in sorted(verdicts.items()))
    return f"{len(result['passes'])} passes, {len(result['tests'])} tests: {tally}"
