"""A result or a ruling as CI sees it: one check for each mutant, which passes, fails or is skipped."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from enum import Enum

from ..errors import Exit
from ..result import BrokenMarker, MutantResult, Result
from ..study.ruling import Ruling, Standing
from ..trials import file_of
from ..words import Verdict, pass_of
from .insights import strongest_catcher
from .wording import advice, count, replay_command, tally


class Status(Enum):
    """The worst first."""

    FAILED = 0
    UNSURE = 1
    SKIPPED = 2
    PASSED = 3


@dataclass(frozen=True, kw_only=True)
class Check:
    name: str
    group: str  # its pass
    where: str
    status: Status
    label: str  # its verdict, or how it stands against the lock
    message: str  # follows the name
    diff: tuple[str, ...] = ()
    replay: str | None = None
    is_news: bool = False  # it does not fail, but the lock is behind it


@dataclass(frozen=True)
class Checklist:
    headline: str
    checks: tuple[Check, ...]
    result: Result
    is_gate: bool = False

    def problems(self) -> list[Check]:
        """The worst first. Where a pass itself is a problem, its other mutants add little, and come last."""
        found = [check for check in self.checks if check.status in (Status.FAILED, Status.UNSURE)]
        passes = {check.name for check in found if check.name == check.group}
        return sorted(found, key=lambda c: (c.name != c.group, c.name != c.group and c.group in passes, c.status.value))


def place(where: str) -> tuple[str, int | None]:
    """The file and the line in FILE:LINE. A pass that is only a name has no line."""
    file, _, line = where.rpartition(":")
    return (file, int(line) or None) if file and line.isdecimal() else (where, None)


def checklist_of_result(result: Result) -> Checklist:
    passes = list(result.passes.values())
    others = [mutant for found in passes for mutant in found.mutants]
    headline = f"{count(len(passes), 'pass')}: {tally(passes) or 'none ran'}."
    if others:
        headline += f" {count(len(others), 'other mutant')}: {tally(others)}."
    return Checklist(headline, tuple(_checks_by_name(result).values()), result)


def checklist_of_ruling(ruling: Ruling, lock_name: str) -> Checklist:
    judged = _checks_by_name(ruling.result)
    checks = [_against_lock(name, judged.get(name), ruling, lock_name) for name in ruling.standings]
    checks += map(_marker_check, ruling.result.broken_markers)
    statuses = Counter(check.status for check in checks)
    counts = [f"{count(statuses[Status.PASSED], 'mutant')} caught"] + [
        count(number, noun)
        for number, noun in (
            (list(ruling.standings.values()).count(Standing.ACCEPTED), "known gap"),
            (statuses[Status.FAILED], "failure"),
            (statuses[Status.UNSURE], "unknown verdict"),
        )
        if number
    ]
    word = {Exit.DONE: "holds", Exit.NOT_CAUGHT: "fails"}.get(ruling.exit_code, "cannot tell")
    return Checklist(f"The gate {word}: {', '.join(counts)}.", tuple(checks), ruling.result, is_gate=True)


def _checks_by_name(result: Result) -> dict[str, Check]:
    return {
        mutant.name: _check(mutant, found.name, result)
        for found in result.passes.values()
        for mutant in (found, *found.mutants)
    }


def _check(mutant: MutantResult, group: str, result: Result) -> Check:
    catcher = strongest_catcher(mutant)
    return Check(
        name=mutant.name,
        group=group,
        where=mutant.where,
        status={Verdict.CAUGHT: Status.PASSED, Verdict.UNKNOWN: Status.UNSURE}.get(mutant.verdict, Status.FAILED),
        label=mutant.verdict,
        message=(
            f"is caught by {catcher} ({mutant.how[catcher]})."
            if catcher
            else f"is {mutant.verdict}: {advice(mutant, result)}"
        ),
        diff=mutant.diff,
        replay=replay_command(result, mutant, catcher) if catcher else None,
    )


def _against_lock(name: str, check: Check | None, ruling: Ruling, lock_name: str) -> Check:
    standing, sentence = ruling.standings[name], ruling.sentence(name, lock_name)
    check = check or Check(
        name=name, group=pass_of(name), where=lock_name, status=Status.UNSURE, label="unknown", message="did not run."
    )
    if standing is Standing.ACCEPTED:
        reason = ruling.lock.gaps[name]
        return replace(check, status=Status.SKIPPED, label="known gap", message=f"is a known gap: {reason}")
    if standing is Standing.UNCAUGHT and name in ruling.lock.caught:
        return replace(check, message=f"{check.message} It used to be caught by {ruling.lock.caught[name].tests[-1]}.")
    if sentence is None:
        return check
    status = Status.FAILED if standing.fails else Status.SKIPPED if standing is Standing.STALE else Status.PASSED
    return replace(check, status=status, label=standing.name.lower(), message=sentence, is_news=not standing.fails)


def _marker_check(marker: BrokenMarker) -> Check:
    return Check(
        name=marker.test,
        group=pass_of(marker.mutant),
        where=file_of(marker.test),
        status=Status.FAILED,
        label="broken marker",
        message=f"is marked catches({marker.mutant!r}), and does not: {marker.reason}",
    )
