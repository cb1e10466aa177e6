"""What verdict follows from the observations and the evidence."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

from ..catalog import Mutant, Pass
from ..files import relative
from ..result import MutantResult
from ..trials import Conduct, Seen
from ..words import How, Kind, Verdict
from .evidence import Evidence
from .observations import Observations

OUT_OF_TIME = "the budget ran out before its trials were done"


def judge(
    mutant: Mutant, found: Pass, seen: Observations, evidence: Evidence, flaky: Collection[str], root: Path
) -> MutantResult:
    is_visible = bool(found.sites)
    called = seen.tests_where(mutant.name, Seen.REACHED) if is_visible else None
    fired = seen.tests_where(mutant.name, Seen.FIRED) if is_visible else None
    if not fired and seen.tests_where(mutant.name, Seen.BLIND):
        fired = None
    catches = evidence.catchers(flaky)
    reason = found.obstacle or noop_doubt(evidence, seen)
    if reason:
        verdict = Verdict.UNKNOWN
    elif evidence.proof and evidence.proof[-1] in catches:
        verdict = Verdict.CAUGHT
    elif reason := _doubt(mutant, found, seen, evidence, flaky):
        verdict = Verdict.UNKNOWN
    elif called == [] and not any(mutant.name in file.seen for file in seen.files):
        verdict = Verdict.NEVER_CALLED
    else:
        fired_at_import = any(file.saw(mutant.name, Seen.FIRED) for file in seen.files)
        verdict = Verdict.NEVER_FIRED if fired == [] and not fired_at_import else Verdict.MISSED
    caught_by = sorted(catches) if verdict is Verdict.CAUGHT else []
    return MutantResult(
        name=mutant.name,
        kind=mutant.kind,
        where=f"{relative(mutant.file, root)}:{mutant.line}",
        verdict=verdict,
        reason=reason,
        called_in=None if called is None else tuple(sorted(called)),
        fired_in=None if fired is None else tuple(sorted(fired)),
        caught_by=tuple(caught_by),
        how={test: catches[test].how for test in caught_by},
        proof=evidence.proof if caught_by else (),
        diff=mutant.diff,
    )


def noop_doubt(evidence: Evidence, seen: Observations) -> str | None:
    """Why the mutant's failures may be the fault of the value that it returns, and not of the missing pass."""
    if failure := evidence.remarks.get(Seen.NO_NOOP):
        return f"{failure}; set `noop` to what it returns when it does nothing"
    if odd := evidence.remarks.get(Seen.ODD_NOOP):
        fired = set(seen.tests_where(evidence.mutant, Seen.FIRED | Seen.BLIND))
        if any(catch.how is not How.ASSERTION or test not in fired for test, catch in evidence.catches.items()):
            return f"{odd}, and its callers fail on that; correct `noop`"
    return None


def _doubt(mutant: Mutant, found: Pass, seen: Observations, evidence: Evidence, flaky: Collection[str]) -> str | None:
    """Why a mutant that no test caught cannot be called uncaught."""
    if not evidence.is_settled:
        return OUT_OF_TIME
    if evidence.catchers(flaky):
        return "the test that confirmed it was then seen to vary"
    if failure := evidence.remarks.get(Seen.SWITCHED):
        return failure
    if found.is_unchecked:
        return (
            "no test failed with it switched off, but it was not checked that the compiler knows this name, "
            "and it may ignore it; `known` can give the names that it accepts"
        )
    if not found.sites:
        return None if evidence.switched_in else "passcov never saw its switch take effect"
    if escapees := seen.tests_that(Conduct.ESCAPES):
        return (
            f"{escapees[0]} runs Python where passcov cannot reach (with -I, -E or -S, with its own PYTHONPATH, "
            "or a file of passes as a script), and may use the pass there"
        )
    if strays := seen.tests_where(found.name, Seen.STRAY):
        return f"{strays[0]} runs a copy of it, or a look-alike, that passcov cannot switch"
    if evidence.spoilt:
        return (
            f"{min(evidence.spoilt)} passed once, and has failed since even with the pass on; "
            'if it keeps results on disk, point that folder at "{tmp}" with `env`'
        )
    if evidence.unswitched:
        return (
            f"{evidence.unswitched} did not call it a second time, so switching it off had no effect there; "
            'if results are cached on disk, point that folder at "{tmp}" with `env`'
        )
    fired = {test for test in seen.tests_where(mutant.name, Seen.FIRED) if test not in seen.red}
    if found.spec.switch and mutant.kind is Kind.OFF and fired and fired <= evidence.fired_anyway:
        return "it still fires under its `switch`"
    needs_trial = Seen.FIRED if mutant.kind in (Kind.GUARD, Kind.BOUNDARY) else Seen.REACHED
    tests = seen.tests_where(mutant.name, needs_trial)
    if not evidence.switched_in and any(test not in seen.red and test not in flaky for test in tests):
        return "passcov never saw its switch take effect"
    return None
