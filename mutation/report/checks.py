"""A result or the gate as CI sees it: one check for each mutant, which passes, fails or is skipped."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from enum import Enum

from ..model.enums import Verdict, pass_of
from ..model.gate import GateResult, GateStatus
from ..model.result import BrokenMarker, MutantResult, PassResult, Result
from ..runners import file_of
from ..support.errors import Exit
from ..support.text import count
from .insights import strongest_catcher
from .messages import advice, against_lock, replay_command, tally, verdict_of


class CheckStatus(Enum):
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
    status: CheckStatus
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
        found = [check for check in self.checks if check.status in (CheckStatus.FAILED, CheckStatus.UNSURE)]
        passes = {check.name for check in found if check.name == check.group}
        return sorted(found, key=lambda c: (c.name != c.group, c.name != c.group and c.group in passes, c.status.value))


def place(where: str) -> tuple[str, int | None]:
    """The file and the line in FILE:LINE. A pass that is only a name has no line."""
    file, _, line = where.rpartition(":")
    return (file, int(line) or None) if file and line.isdecimal() and len(line) < 10 else (where, None)


def checklist_of_result(result: Result) -> Checklist:
    passes = list(result.passes.values())
    others = [mutant for pass_ in passes for mutant in pass_.mutants]
    headline = f"{count(len(passes), 'pass')}: {tally(passes) or 'none ran'}."
    if others:
        headline += f" {count(len(others), 'other mutant')}: {tally(others)}."
    return Checklist(headline, tuple(_checks_by_name(result).values()), result)


def checklist_of_gate(gate: GateResult, lock_name: str) -> Checklist:
    judged = _checks_by_name(gate.result)
    checks = [_against_lock(name, judged.get(name), gate, lock_name) for name in gate.statuses]
    checks += map(_marker_check, gate.result.broken_markers)
    statuses = Counter(check.status for check in checks)
    counts = [f"{count(statuses[CheckStatus.PASSED], 'mutant')} caught"] + [
        count(number, noun)
        for number, noun in (
            (list(gate.statuses.values()).count(GateStatus.ACCEPTED), "known gap"),
            (statuses[CheckStatus.FAILED], "failure"),
            (statuses[CheckStatus.UNSURE], "unknown verdict"),
        )
        if number
    ]
    word = {Exit.DONE: "holds", Exit.NOT_CAUGHT: "fails"}.get(gate.exit_code, "cannot tell")
    return Checklist(f"The gate {word}: {', '.join(counts)}.", tuple(checks), gate.result, is_gate=True)


def _checks_by_name(result: Result) -> dict[str, Check]:
    return {
        mutant.name: _check(mutant, pass_.name, result)
        for pass_ in result.passes.values()
        for mutant in (pass_, *pass_.mutants)
    }


def _check(mutant: MutantResult, group: str, result: Result) -> Check:
    catcher = strongest_catcher(mutant)
    return Check(
        name=mutant.name,
        group=group,
        where=mutant.where,
        status={Verdict.CAUGHT: CheckStatus.PASSED, Verdict.UNKNOWN: CheckStatus.UNSURE}.get(
            mutant.verdict, CheckStatus.FAILED
        ),
        label=mutant.verdict,
        message=_message(mutant, catcher, result),
        diff=(mutant.text,) if isinstance(mutant, PassResult) and mutant.text else mutant.diff,
        replay=replay_command(result, mutant, catcher) if catcher else None,
    )


def _message(mutant: MutantResult, catcher: str | None, result: Result) -> str:
    if catcher is None:
        return f"is {mutant.verdict}: {advice(mutant, result)}"
    catch = f"is {verdict_of(mutant)} by {catcher} ({mutant.how[catcher]})"
    return f"{catch}: {advice(mutant, result)}" if mutant.is_weakly_caught else f"{catch}."


def _against_lock(name: str, check: Check | None, gate: GateResult, lock_name: str) -> Check:
    status, sentence = gate.statuses[name], against_lock(gate, name, lock_name)
    check = check or Check(
        name=name,
        group=pass_of(name),
        where=lock_name,
        status=CheckStatus.UNSURE,
        label="unknown",
        message="did not run.",
    )
    if status is GateStatus.ACCEPTED:
        reason = gate.lock.gaps[name]
        return replace(check, status=CheckStatus.SKIPPED, label="known gap", message=f"is a known gap: {reason}")
    if status is GateStatus.UNCAUGHT and name in gate.lock.caught:
        return replace(check, message=f"{check.message} It used to be caught by {gate.lock.caught[name].tests[-1]}.")
    if sentence is None:
        return check
    outcome = (
        CheckStatus.FAILED
        if status.fails
        else CheckStatus.SKIPPED
        if status is GateStatus.STALE
        else CheckStatus.PASSED
    )
    return replace(check, status=outcome, label=status.name.lower(), message=sentence, is_news=not status.fails)


def _marker_check(marker: BrokenMarker) -> Check:
    return Check(
        name=marker.test,
        group=pass_of(marker.mutant),
        where=file_of(marker.test),
        status=CheckStatus.FAILED,
        label="broken marker",
        message=f"is marked catches({marker.mutant!r}), and does not: {marker.reason}",
    )
