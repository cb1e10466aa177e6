"""Confirms a catch: after off and on, once more off and on, with nothing else running."""

from __future__ import annotations

from ..trials import Trial, is_test
from ..words import How
from .bench import Bench
from .evidence import Catch, Evidence, failures_after_switch

_FEW_CATCHERS = 3
_CHEAP_SECONDS = 0.25
_MOST_CUTS = 6  # of one size, before a smaller is tried


async def prove(bench: Bench, evidence: Evidence) -> None:
    """Finds the best catch that stands. Those that do not are struck out on the way."""
    await _try_few_again(bench, evidence)
    if evidence.proof and evidence.proof[-1] in bench.flaky:
        evidence.proof, evidence.proved_how = (), None
    catches = evidence.catchers(bench.flaky).values()
    for catch in sorted(catches, key=lambda c: (c.how.rank, bench.seen.cost([c.test]), c.test)):
        if evidence.proved_how is not None and evidence.proved_how.rank <= catch.how.rank:
            return
        if proof := await _Proof(bench, evidence.mutant, catch).attempt():
            evidence.proof, evidence.proved_how = proof, catch.how
        else:
            del evidence.catches[catch.test]


async def _try_few_again(bench: Bench, evidence: Evidence) -> None:
    """A flake is a likelier cause of few catches than of many, so where it costs little, they must fail once more."""
    catches = evidence.catchers(bench.flaky).values()
    doubted = [c for c in catches if len(catches) <= _FEW_CATCHERS and c.test not in evidence.repeated]
    for tests in {catch.trial for catch in doubted}:
        together = [catch for catch in doubted if catch.trial == tests]
        if bench.seen.cost(tests) < _CHEAP_SECONDS and not any(c.fresh or c.how.ends_process for c in together):
            run = await bench.run(Trial(tests, frozenset([evidence.mutant])))
            evidence.repeated.update(catch.test for catch in together)
            bench.flaky.update(catch.test for catch in together if catch.test in tests and run.passes(catch.test))


class _Proof:
    def __init__(self, bench: Bench, mutant: str, catch: Catch) -> None:
        self._bench, self._mutant, self._catch = bench, mutant, catch
        self._fresh = catch.fresh
        self._has_failed_off = False

    async def attempt(self) -> tuple[str, ...] | None:
        """The tests that prove the catch, or None."""
        catch = self._catch
        alone = (catch.test,)
        if catch.sequence != alone:
            self._fresh = catch.fresh and catch.how.ends_process  # a fork is quicker, and its control will tell
            if await self._holds(alone):
                return alone
        self._fresh = catch.fresh
        # A second try must not be a flake's second chance.
        is_second_try = catch.sequence != alone and catch.how is not How.TIMEOUT
        if (not is_second_try or await self._fails_off(catch.sequence)) and await self._holds(catch.sequence):
            return await self._shortened(catch.sequence)
        if catch.how is not How.TIMEOUT or self._has_failed_off:  # or else it is only slow
            self._bench.flaky.add(catch.test)
        return None

    async def _holds(self, tests: tuple[str, ...]) -> bool:
        # A control from before the mutant's trial does not count as its "on".
        steps = ["on"] * self._catch.control_came_first + ["off", "on"]
        self._has_failed_off = False
        for step in steps:
            if not await (self._fails_off(tests) if step == "off" else self._passes_on(tests)):
                return False
            self._has_failed_off |= step == "off"
        return True

    async def _fails_off(self, tests: tuple[str, ...]) -> bool:
        trial = Trial(tuple(filter(is_test, tests)), frozenset([self._mutant]))
        is_timeout = self._catch.how is How.TIMEOUT
        run = await self._bench.run(trial, alone=True, fresh=self._fresh, generous=True, patient=is_timeout)
        failure = run.outcome_of(self._catch.test)
        is_caused = any(failure is caused for caused in failures_after_switch(run, self._mutant)[0])
        return failure is not None and is_caused and (is_timeout or failure.how is not How.TIMEOUT)

    async def _passes_on(self, tests: tuple[str, ...]) -> bool:
        fresh = self._fresh or not is_test(self._catch.test)
        run = await self._bench.run(Trial(tuple(filter(is_test, tests))), alone=True, fresh=fresh)
        return run.passes(self._catch.test)

    async def _shortened(self, tests: tuple[str, ...]) -> tuple[str, ...]:
        """Drops runs of earlier tests that the catch does not need, so that the lock's line stays short."""
        size = len(tests) // 2
        while size and len(tests) > 2 and self._catch.how is not How.TIMEOUT:
            *earlier, last = tests
            for start in range(0, len(earlier), size)[:_MOST_CUTS]:
                fewer = (*earlier[:start], *earlier[start + size :], last)
                if len(fewer) > 1 and await self._holds(fewer):
                    tests, size = fewer, len(fewer) // 2
                    break
            else:
                size //= 2
        return tests
