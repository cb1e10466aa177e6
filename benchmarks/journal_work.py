"""Sums the work that a command's journal records."""

import re
from collections import Counter
from pathlib import Path

_START = re.compile(r"^\S+ (?:found|collected|checked) .* in ([\d.]+) s", re.MULTILINE)
_TRIAL = re.compile(r"^\S+ ([a-z][-a-z ]*?) with .*, in a .* of job \d+: .* in ([\d.]+) s", re.MULTILINE)


def least_seconds(root: Path, jobs: int) -> Counter[str]:
    """By purpose, if the trials kept every job busy. Nothing can run before the passes and the tests are known."""
    text = (root / ".passcov/journal/trials.log").read_text(encoding="utf-8")
    work: Counter[str] = Counter({"start": sum(map(float, _START.findall(text)))})
    for purpose, seconds in _TRIAL.findall(text):
        work[purpose] += float(seconds) / jobs
    return work
