"""Puts the verdicts together into a run's result."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from ..model.catalog import Catalog, Observer, Switch
from ..model.enums import How, Kind, pass_of
from ..model.gate import Proof
from ..model.noop import DELETED
from ..model.result import MutantResult, PassResult, Result
from ..model.trial import Event, Remark, WatchLevel
from ..support.text import some_of
from .knowledge import Evidence, Knowledge
from .markers import broken_markers
from .noop_check import idle_tests_for, is_guess, noops_of
from .noop_text import statements
from .trace import silent_tests
from .verdict import judge

_LESS_WATCH_LEVEL = {
    WatchLevel.STRUCTURE: "Printing an IR changed what a test did, so IRs were compared by their attributes.",
    WatchLevel.CALLS: "Looking at an IR changed what a test did, so firing could not be seen there.",
    WatchLevel.UNTUNED: "A test failed with passcov's settings for speed, so trials ran in new processes without them.",
}


def result_of(
    evidence: Mapping[str, Evidence], known: Knowledge, is_whole: bool, checks_markers: bool = True
) -> Result:
    """`is_whole` says that no list of catchers was cut short."""
    catalog, baseline = known.suite.catalog, known.baseline
    judged = {name: judge(catalog.mutant_named[name], shown, known) for name, shown in evidence.items()}
    proofs = {name: Proof(one.proof, one.how[one.proof[-1]]) for name, one in judged.items() if one.proof}
    judged |= {name: replace(judged[name], idle_test=test) for name, test in idle_tests_for(proofs, known).items()}
    passes = grouped_by_pass(judged.values(), catalog)
    settled = {name: result for name, result in judged.items() if evidence[name].is_settled}
    return Result(
        passes={name: _with_details(result, known) for name, result in passes.items()},
        complete=is_whole and len(judged) == len(catalog.mutants),
        cut_short=not is_whole,
        red=tuple(sorted(baseline.red - known.flaky)),
        flaky=tuple(sorted(known.flaky)),
        tests={test: round(baseline.outcomes[test].seconds, 4) for test in sorted(baseline.outcomes)},
        broken_markers=broken_markers(settled, known) if checks_markers else (),
        left_out={m.name: f"skipped: {reason}" for m, reason in catalog.skipped if m.pass_name in passes},
        warnings=tuple(_warnings(passes, evidence, known)),
        order=tuple(catalog.pass_named),
    )


def grouped_by_pass(mutants: Collection[MutantResult], catalog: Catalog) -> dict[str, PassResult]:
    others: dict[str, list[MutantResult]] = defaultdict(list)
    for mutant in mutants:
        if mutant.kind is not Kind.OFF:
            others[pass_of(mutant.name)].append(mutant)
    offs = ((mutant, catalog.pass_named[mutant.name]) for mutant in mutants if mutant.kind is Kind.OFF)
    return {
        off.name: replace(PassResult(**vars(off)), mutants=tuple(others[off.name]), table=pass_.table, text=pass_.text)
        for off, pass_ in offs
    }


def _with_details(result: PassResult, known: Knowledge) -> PassResult:
    baseline, pass_, noops = known.baseline, known.suite.catalog.pass_of(result.name), noops_of(result.name, known)
    learnt = pass_.sites if pass_.switch is Switch.PROBE and pass_.spec.noop == "auto" else ()
    direct = set(baseline.tests_where(result.name, Event.DIRECT)) - set(baseline.tests_where(result.name, Event.WIRED))
    return replace(
        result,
        example=baseline.examples.get(result.name),
        noop={
            site.name: statements(noops[key].shape, site, pass_)
            for site in learnt
            if not site.declines_by_super
            if (key := (pass_.name, site.name)) in noops and noops[key].shape != DELETED
        },
        noop_is_guess=is_guess(result.name, known),
        direct=tuple(test for test in result.caught_by if test in direct and known.suite.config.knows_pipelines),
    )


def _warnings(passes: Collection[str], evidence: Mapping[str, Evidence], known: Knowledge) -> Iterator[str]:
    baseline = known.baseline
    for module, cause in known.suite.catalog.unfound:
        yield f"{module} was not searched for passes: {cause}."
    unseen = {n.pass_name: n.text for n in baseline.notes if isinstance(n, Remark) and n.about is Event.BLIND}
    blind = [name for name in sorted(unseen) if name in passes and not baseline.tests_where(name, Event.FIRED)]
    for cause in dict.fromkeys(map(unseen.__getitem__, blind)):
        names = [name for name in blind if unseen[name] == cause]
        yield f"Whether {some_of(names)} {'fire' if names[1:] else 'fires'} could not be seen: {cause}."
    for remark in {
        n.pass_name: n for n in baseline.notes if isinstance(n, Remark) and n.about is Event.RAISED
    }.values():
        raising = list(filter(known.is_usable, baseline.tests_where(remark.pass_name, Event.RAISED)))
        if raising and remark.pass_name in passes and not baseline.tests_where(remark.pass_name, Event.FIRED):
            yield f"{remark.pass_name} never fires, but raises in {raising[0]}, which still passes: {remark.text}"
    if guessed := [name for name in passes if is_guess(name, known)]:
        yield f"No test shows what these return when idle, so their no-op is a guess: {some_of(guessed)}."
    named = [pass_ for pass_ in known.suite.catalog.passes if pass_.observer is Observer.NONE and pass_.name in passes]
    if len(named) > 1 and not any(evidence[pass_.name].catches for pass_ in named):
        yield "No named pass was caught. Check that its switch really reaches the compiler in these tests."
    for pass_ in named:
        hows = {catch.how for catch in evidence[pass_.name].catches.values()}
        if pass_.is_unchecked and hows and How.ASSERTION not in hows:
            yield f"Without {pass_.name} tests only break, as if the compiler refused that name. Set `known`."
    if known.suite.catalog.traced and known.suite.runner.runs_tests_together and (silent := silent_tests(known)):
        yield f"These have no `hello` in their trace, and were taken not to start the compiler: {some_of(silent)}."
    if baseline.watch_level in _LESS_WATCH_LEVEL:
        yield _LESS_WATCH_LEVEL[baseline.watch_level]
    if baseline.disturbed:
        yield f"These pass only without passcov, so they prove nothing: {', '.join(sorted(baseline.disturbed))}."
    if known.has_met_collision:
        yield "Tests got in each other's way, so trials ran one at a time. Set `jobs = 1` to save the retries."
