"""The sentences that every kind of report shares."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..kinds import implementation_of
from ..model.catalog import Pass
from ..model.enums import Verdict
from ..model.gate import GateResult, GateStatus
from ..model.result import MutantResult, PassResult, Result
from ..support.text import count, some_of
from .setbacks import advice_on_marks


@dataclass(frozen=True)
class Noun:
    """What a report calls one of the things that it judges, and several of them."""

    one: str
    many: str

    def counted(self, number: int) -> str:
        """Such as "1 pass" or "2,000 rules"."""
        return f"{number:,} {self.one if number == 1 else self.many}"


def noun_for(passes: Iterable[PassResult]) -> Noun:
    """Whether to call these passes, rules, or both."""
    are_rules = {pass_.is_rule for pass_ in passes}
    if True not in are_rules:
        return Noun("pass", "passes")
    return Noun("pass or rule", "passes and rules") if False in are_rules else Noun("rule", "rules")


def rule_text(rule: MutantResult | Pass) -> str | None:
    """A rule's source as one line, with the values that tell it from the others of its loop. None if it has neither."""
    if not isinstance(rule, PassResult | Pass):
        return None
    values = rule.made_with and f"with {rule.made_with}"
    return " ".join(filter(None, (rule.text, values))) or None


def tally(mutants: Iterable[MutantResult]) -> str:
    """Counts the mutants by verdict, as in "18 caught (2 as required steps), 3 missed"."""
    judged = list(mutants)
    counts = Counter(mutant.verdict for mutant in judged)
    notes = {Verdict.CAUGHT: as_required_steps(judged)}
    verdicts = [verdict for verdict in reversed(Verdict) if counts[verdict]]
    return ", ".join(f"{counts[verdict]} {verdict}{notes.get(verdict, '')}" for verdict in verdicts)


def as_required_steps(mutants: Iterable[MutantResult]) -> str:
    """What follows a count of catches to set the lowerings apart, such as " (2 as required steps)". It may be empty."""
    number = sum(mutant.is_required_step for mutant in mutants)
    if not number:
        return ""
    return " (1 as a required step)" if number == 1 else f" ({number:,} as required steps)"


def gaps_worth_a_line(result: Result) -> Iterator[MutantResult]:
    """The gaps that the terminal lists first: uncaught passes, and then caught passes' uncaught places in pipelines.

    Each part has the worst first. Where a pass itself is not caught, its places add nothing. The mutants inside a pass
    have a list of their own.
    """
    passes = sorted(result.passes.values(), key=lambda pass_: pass_.verdict.rank)
    others: list[MutantResult] = []
    for pass_ in passes:
        if pass_.verdict is Verdict.CAUGHT:
            places = [mutant for mutant in pass_.mutants if not mutant.kind.is_inside_pass]
            others += [mutant for mutant in places if mutant.verdict is not Verdict.CAUGHT]
        else:
            yield pass_
    yield from sorted(others, key=lambda mutant: mutant.verdict.rank)


def advice(mutant: MutantResult, result: Result) -> str:
    """One line on what the verdict means, and what to do."""
    if mutant.is_weakly_caught:
        return weak_catch_advice(mutant)
    if mutant.is_lowering:
        return lowering_advice(mutant)
    if mutant.verdict is Verdict.CAUGHT:
        return f"{count(len(mutant.caught_by), 'test')} {'fails' if len(mutant.caught_by) == 1 else 'fail'} without it."
    if mutant.verdict is Verdict.UNKNOWN:
        return f"{mutant.reason}."
    if on_marks := advice_on_marks(mutant, result):
        return on_marks
    if isinstance(mutant, PassResult) and mutant.shadowed_by:
        called, others = count(len(mutant.called_in or ()), "test"), some_of(mutant.shadowed_by)
        return f"it is called in {called}, and shadowed by {others}. Give it an input that reaches it unchanged."
    reached = mutant.fired_in or mutant.called_in or ()
    tests = _green(reached, result) if mutant.verdict is Verdict.MISSED else reached
    callers = mutant.without_pooled(tests or reached)
    cheapest = min(callers, key=lambda test: result.tests.get(test, 0.0), default=None)
    example = mutant.difference.test if mutant.difference else cheapest
    hint = f", as in {example}" if example else ""
    counted = count(len(tests), "test")
    if len(callers) < len(tests):
        counted = f"some of {counted} that ran together"
    return _template(mutant, result).format(tests=counted, hint=hint)


def verdict_of(mutant: MutantResult) -> str:
    """The mutant's verdict as a report words it."""
    if mutant.is_required_step:
        return "caught as a required step"
    return "weakly caught" if mutant.is_weakly_caught else mutant.verdict


def lowering_advice(mutant: MutantResult) -> str:
    """What the verdict of a lowering means. A catch says less than an optimization's does."""
    if mutant.is_required_step:
        return f"{mutant.reason}. That shows that it is needed, and not that its result is checked."
    return f"{mutant.reason}. Assert on its result."


def weak_catch_advice(mutant: MutantResult) -> str:
    """The advice for a mutant that is caught only by tests in which it changes no IR."""
    return (
        f"it changes no IR in {some_of(mutant.idle_catchers)}, which may only look at a counter, a log or its name. "
        "Assert on what it rewrites."
    )


def common_advice(mutant: MutantResult, result: Result) -> str:
    """The advice for an uncaught mutant without its own tests and counts, so that many can be listed under it."""
    if mutant.verdict is Verdict.UNKNOWN:
        return f"{mutant.reason}."
    if mutant.is_lowering:
        return lowering_advice(mutant)
    return advice_on_marks(mutant, result) or _template(mutant, result).format(tests="tests", hint="")


def _template(mutant: MutantResult, result: Result) -> str:
    """The advice for a gap, with `{tests}` left for a count of tests, and `{hint}` for an example of one.

    Each kind of mutant has its own wording. It is replaced where no usable test reaches the mutant, where firing could
    not be seen, or where the IR was not compared, as in a result of an earlier release.
    """
    if mutant.verdict is Verdict.MISSED:
        reached = mutant.fired_in or mutant.called_in
        if reached and not _green(reached, result):
            return "the only tests that could notice it are red or flaky. Repair them{hint}."
        if mutant.why_not_compared:
            cause = mutant.why_not_compared.replace("{", "{{").replace("}", "}}")
            return f"all tests pass with it; the IR could not be compared ({cause}). Assert on what it does{{hint}}."
        if mutant.kind.is_inside_pass and mutant.difference is None:
            return "all tests pass with it; this result did not compare the IR. Assert on what it does{hint}."
        if mutant.fired_in is None:
            return "all tests pass without it; whether it fires could not be seen. Assert on what it does{hint}."
    return implementation_of(mutant.kind).advice[mutant.verdict]


def _green(tests: Iterable[str], result: Result) -> list[str]:
    """The tests that are neither red nor flaky, nor silenced by a skip or an xfail."""
    useless = {*result.red, *result.flaky, *result.marks}
    return [test for test in tests if test not in useless]


def command_for(result: Result, *words: str) -> str:
    """A command for the user to copy, such as `passcov explain fold`, with the run's `--config` if it had one.

    The result has that path only inside its replay command, so it is taken from there.
    """
    config = re.search(r" --(?:passcov-)?config (.+?)(?: --passcov-off)? \{mutant\}", result.replay or "")
    return shlex.join(["passcov", *words]) + (f" --config {config[1]}" if config else "")


def replay_command(result: Result, mutant: MutantResult, test: str) -> str | None:
    """The shell command that shows `test` failing with the mutant.

    If the mutant's proof needs other tests to run before this one, the command has them too.
    """
    if result.replay is None:
        return None
    tests = mutant.proof if mutant.proof[-1:] == (test,) else (test,)
    before, _, rest = result.replay.rpartition("{mutant}")
    return before + shlex.quote(mutant.name) + rest.replace("{tests}", shlex.join(tests))


_AGAINST_LOCK = {
    GateStatus.MOVED: "is no longer proved by its line in {lock}, but {test} catches it; `gate --update` records that.",
    GateStatus.NEW: "is not in {lock}, and {test} catches it; `gate --update` records that.",
    GateStatus.CLOSED: "is a gap in {lock}, but {test} catches it now; `gate --update` records that.",
    GateStatus.STALE: "is in {lock}, but its pass has no such mutant now; `gate --update` drops it.",
    GateStatus.WEAKER: "was caught by an assertion, and now only by {how}, in {test}. Restore the assertion.",
    GateStatus.GONE: "is in {lock}, but no such pass is found. If it was removed on purpose, run `gate --update`.",
}


def against_lock(gate: GateResult, name: str, lock_name: str) -> str | None:
    """Says how a mutant differs from its line in the lock file, and what to do, in words that follow its name.

    None where it is as the lock expects, or where its verdict says it all.
    """
    template = _AGAINST_LOCK.get(gate.statuses[name])
    if template is None:
        return None
    mutant = next((mutant for mutant in gate.result.all_mutants() if mutant.name == name and mutant.proof), None)
    if mutant is None:
        return template.format(test=None, how=None, lock=lock_name)
    if mutant.is_weakly_caught:
        template += " It is weakly caught: that test sees it change no IR."
    if mutant.is_required_step:
        template += " It is a lowering, and so a required step."
    test = mutant.proof[-1]
    return template.format(test=test, how=mutant.how[test], lock=lock_name)
