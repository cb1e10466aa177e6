"""Puts the verdicts together into a run's result."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from ..model.enums import How, Kind, pass_of
from ..model.result import MutantResult, PassResult, Result
from ..model.trial import Event, Remark
from .knowledge import Evidence, Knowledge
from .markers import broken_markers
from .verdict import judge


def result_of(
    evidence: Mapping[str, Evidence], known: Knowledge, is_whole: bool, checks_markers: bool = True
) -> Result:
    """`is_whole` says that no list of catchers was cut short."""
    catalog, baseline = known.suite.catalog, known.baseline
    judged = {name: judge(catalog.mutant_named[name], shown, known) for name, shown in evidence.items()}
    passes = grouped_by_pass(judged.values())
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


def grouped_by_pass(mutants: Collection[MutantResult]) -> dict[str, PassResult]:
    others: dict[str, list[MutantResult]] = defaultdict(list)
    for mutant in mutants:
        if mutant.kind is not Kind.OFF:
            others[pass_of(mutant.name)].append(mutant)
    offs = (mutant for mutant in mutants if mutant.kind is Kind.OFF)
    return {off.name: PassResult(**{**vars(off), "mutants": tuple(others[off.name])}) for off in offs}


def _with_details(result: PassResult, known: Knowledge) -> PassResult:
    baseline = known.baseline
    direct = set(baseline.tests_where(result.name, Event.DIRECT)) - set(baseline.tests_where(result.name, Event.WIRED))
    return replace(
        result,
        example=baseline.examples.get(result.name),
        direct=tuple(test for test in result.caught_by if test in direct and known.suite.catalog.pipelines),
    )


def _warnings(passes: Collection[str], evidence: Mapping[str, Evidence], known: Knowledge) -> Iterator[str]:
    baseline = known.baseline
    unseen = {n.pass_name: n.text for n in baseline.notes if isinstance(n, Remark) and n.about is Event.BLIND}
    for name, cause in sorted(unseen.items()):
        if name in passes and not baseline.tests_where(name, Event.FIRED):
            yield f"Whether {name} fires could not be seen: {cause}."
    named = [pass_ for pass_ in known.suite.catalog.passes if pass_.spec.names and pass_.name in passes]
    if len(named) > 1 and not any(evidence[pass_.name].catches for pass_ in named):
        yield "No named pass was caught. Check that its switch really reaches the compiler in these tests."
    for pass_ in named:
        hows = {catch.how for catch in evidence[pass_.name].catches.values()}
        if pass_.is_unchecked and hows and How.ASSERTION not in hows:
            yield f"Without {pass_.name} tests only break, as if the compiler refused that name. Set `known`."
    if baseline.by_structure:
        yield "Printing an IR changed what a test did, so IRs were compared by their attributes."
    if known.has_met_collision:
        yield "Tests got in each other's way, so trials ran one at a time. Set `jobs = 1` to save the retries."
