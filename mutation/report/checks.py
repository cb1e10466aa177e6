"""A result or the gate as CI sees it: one check for each mutant, which passes, fails or is skipped."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from enum import Enum

from ..decide.gap_evidence import has_sunk
from ..model.enums import Verdict, pass_of
from ..model.gate import GateResult, GateStatus
from ..model.result import BrokenMarker, MutantResult, Result
from ..runners import file_of
from ..support.errors import Exit
from ..support.text import count
from .insights import strongest_catcher
from .messages import advice, against_lock, as_required_steps, noun_for, replay_command, rule_text, tally, verdict_of
from .setbacks import setback_against_lock

_MOST_LINE_DIGITS = 9
_GATE_VERBS = {Exit.DONE: "holds", Exit.NOT_CAUGHT: "fails"}


class CheckStatus(Enum):
    """How CI is to count a check, the worst first."""

    FAILED = 0
    UNSURE = 1
    SKIPPED = 2
    PASSED = 3

    @staticmethod
    def of_verdict(verdict: Verdict) -> CheckStatus:
        """The status of a mutant where no lock excuses it."""
        if verdict.is_gap:
            return CheckStatus.FAILED
        return CheckStatus.PASSED if verdict is Verdict.CAUGHT else CheckStatus.UNSURE

    @staticmethod
    def of_difference(status: GateStatus) -> CheckStatus:
        """How CI counts a mutant that differs from its line in the lock file.

        A loss fails, a line for a mutant that its pass no longer has is skipped, and a new catch passes.
        """
        if status.fails:
            return CheckStatus.FAILED
        return CheckStatus.SKIPPED if status is GateStatus.STALE else CheckStatus.PASSED


@dataclass(frozen=True, kw_only=True)
class Check:
    """What CI is told of one mutant, or of one broken marker."""

    name: str
    group: str  # its pass
    where: str
    status: CheckStatus
    label: str  # its verdict, or how it stands against the lock
    message: str  # follows the name
    diff: tuple[str, ...] = ()
    replay: str | None = None
    is_news: bool = False  # it does not fail, but the lock is behind it
    is_setback: bool = False  # it does not fail, but has got worse

    @property
    def is_of_pass(self) -> bool:
        """Whether it checks a pass itself, and not one of its other mutants or a marker."""
        return self.name == self.group


@dataclass(frozen=True)
class Checklist:
    """All the checks of a result or of the gate. JUnit XML, Markdown and annotations are each written from one."""

    headline: str
    checks: tuple[Check, ...]
    result: Result
    is_gate: bool = False

    def problems(self) -> list[Check]:
        """The checks that fail or are unsure: those of passes before the others, and in each part the worst first.

        Where a pass itself is a problem, its other mutants add little, and so come last.
        """
        found = [check for check in self.checks if check.status in (CheckStatus.FAILED, CheckStatus.UNSURE)]
        found.sort(key=lambda check: check.status.value)
        passes = [check for check in found if check.is_of_pass]
        others = [check for check in found if not check.is_of_pass]
        bad_passes = {check.name for check in passes}
        return passes + sorted(others, key=lambda check: check.group in bad_passes)

    def setbacks(self) -> list[Check]:
        """The checks that have got worse without failing, such as a known gap that has sunk."""
        return [check for check in self.checks if check.is_setback]


def place(where: str) -> tuple[str, int | None]:
    """Splits FILE:LINE into the file and the line. A pass that is only a name has no line."""
    file, _, line = where.rpartition(":")
    if not (file and line.isdecimal() and len(line) <= _MOST_LINE_DIGITS):
        return where, None
    return file, int(line) or None


def checklist_of_result(result: Result) -> Checklist:
    """The result as CI's reports show it: a check for each mutant, which passes or fails by its verdict alone."""
    passes = list(result.passes.values())
    others = [mutant for pass_ in passes for mutant in pass_.mutants]
    headline = f"{noun_for(passes).counted(len(passes))}: {tally(passes) or 'none ran'}."
    if others:
        headline += f" {count(len(others), 'other mutant')}: {tally(others)}."
    return Checklist(headline, tuple(_checks_by_name(result).values()), result)


def checklist_of_gate(gate: GateResult, lock_name: str) -> Checklist:
    """A check for each mutant as it stands against the lock, and one for each broken marker."""
    judged = _checks_by_name(gate.result)
    checks = [_against_lock(judged.get(name) or _not_run(name, lock_name), gate, lock_name) for name in gate.statuses]
    mutants = {mutant.name: mutant for mutant in gate.result.all_mutants()}
    checks = [_with_setback(check, setback_against_lock(gate, mutants.get(check.name), lock_name)) for check in checks]
    checks += map(_marker_check, gate.result.broken_markers)
    return Checklist(_gate_headline(gate, checks), tuple(checks), gate.result, is_gate=True)


def _gate_headline(gate: GateResult, checks: list[Check]) -> str:
    """The gate's answer in one sentence, such as "The gate holds: 18 mutants caught, 1 known gap"."""
    statuses = Counter(check.status for check in checks)
    others = {
        "known gap": list(gate.statuses.values()).count(GateStatus.ACCEPTED),
        "failure": statuses[CheckStatus.FAILED],
        "unknown verdict": statuses[CheckStatus.UNSURE],
    }
    names = {check.name for check in checks if check.status is CheckStatus.PASSED}
    passed = [mutant for mutant in gate.result.all_mutants() if mutant.name in names]
    counts = [f"{count(statuses[CheckStatus.PASSED], 'mutant')} caught{as_required_steps(passed)}"]
    counts += [count(number, noun) for noun, number in others.items() if number]
    headline = f"The gate {_GATE_VERBS.get(gate.exit_code, 'cannot tell')}: {', '.join(counts)}."
    sunk = sum(has_sunk(mutant, gate.lock.gap_evidence.get(mutant.name)) for mutant in gate.result.all_mutants())
    return f"{headline} {count(sunk, 'known gap')} sank." if sunk else headline


def _checks_by_name(result: Result) -> dict[str, Check]:
    """A check for each mutant of the result, by its verdict alone."""
    checks = {}
    for pass_ in result.passes.values():
        for mutant in (pass_, *pass_.mutants):
            checks[mutant.name] = _check(mutant, pass_.name, result)
    return checks


def _check(mutant: MutantResult, group: str, result: Result) -> Check:
    """What CI is told of one mutant of the pass named `group`: its status, a sentence, and how to replay a catch.

    A rewrite rule, whose name may say little, shows its source where another mutant shows the line that it changes.
    """
    catcher = strongest_catcher(mutant)
    source = rule_text(mutant)
    return Check(
        name=mutant.name,
        group=group,
        where=mutant.where,
        status=CheckStatus.of_verdict(mutant.verdict),
        label=mutant.verdict,
        message=_message(mutant, catcher, result),
        diff=(source,) if source else mutant.diff,
        replay=replay_command(result, mutant, catcher) if catcher else None,
    )


def _message(mutant: MutantResult, catcher: str | None, result: Result) -> str:
    """What a check says after the mutant's name: its verdict, with its catcher or with advice."""
    if catcher is None:
        return f"is {mutant.verdict}: {advice(mutant, result)}"
    catch = f"is {verdict_of(mutant)} by {catcher} ({mutant.how[catcher]})"
    needs_a_word = mutant.is_weakly_caught or mutant.is_required_step
    return f"{catch}: {advice(mutant, result)}" if needs_a_word else f"{catch}."


def _not_run(name: str, lock_name: str) -> Check:
    """A stand-in check for a mutant that is in the lock file and not in the result, as when its pass was removed."""
    return Check(
        name=name,
        group=pass_of(name),
        where=lock_name,
        status=CheckStatus.UNSURE,
        label="unknown",
        message="did not run.",
    )


def _against_lock(check: Check, gate: GateResult, lock_name: str) -> Check:
    """Revises a mutant's check, which went by its verdict alone, by what the lock file expects of the mutant.

    A gap that the lock accepts is skipped, and no failure. Any difference from the lock is put into words.
    """
    name = check.name
    status = gate.statuses[name]
    if status is GateStatus.ACCEPTED:
        reason = gate.lock.gaps[name]
        return replace(check, status=CheckStatus.SKIPPED, label="known gap", message=f"is a known gap: {reason}")
    if status is GateStatus.UNCAUGHT and name in gate.lock.caught:
        return replace(check, message=f"{check.message} It used to be caught by {gate.lock.caught[name].tests[-1]}.")
    difference = against_lock(gate, name, lock_name)
    if difference is None:
        return check
    return replace(
        check,
        status=CheckStatus.of_difference(status),
        label=status.name.lower(),
        message=difference,
        is_news=not status.fails,
    )


def _with_setback(check: Check, setback: str | None) -> Check:
    """Has a check tell what has got worse, if anything has, in place of its usual message. Its status stays."""
    if setback is None:
        return check
    is_problem = check.status in (CheckStatus.FAILED, CheckStatus.UNSURE)
    return replace(check, message=setback, is_news=False, is_setback=not is_problem)


def _marker_check(marker: BrokenMarker) -> Check:
    """The failing check of a test that does not catch what its marker says."""
    return Check(
        name=marker.test,
        group=pass_of(marker.mutant),
        where=file_of(marker.test),
        status=CheckStatus.FAILED,
        label="broken marker",
        message=f"is marked catches({marker.mutant!r}), and does not: {marker.reason}",
    )
