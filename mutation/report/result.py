"""Puts what `decide/` has found into a `Result`, with every reason in words."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from ..decide.caveats import caveats
from ..decide.idle_catchers import is_idle_proof
from ..decide.idle_tests import idle_tests_for
from ..decide.markers import marker_faults
from ..decide.noop_check import is_guess, learnt_noops
from ..decide.verdict import Judgement, calls_and_firings, judge, required_step
from ..model.catalog import Catalog, Mutant
from ..model.enums import Verdict, pass_of
from ..model.gate import Proof
from ..model.knowledge import Evidence, Knowledge
from ..model.outcome import Event, Outcome
from ..model.reason import Doubt, Omission, Reason
from ..model.result import BrokenMarker, MutantResult, PassResult, Result
from ..model.suite import Suite
from .noop_text import statements
from .reasons import sentence

Entry = TypeVar("Entry", bound=MutantResult)


def result_of(
    evidence: Mapping[str, Evidence],
    known: Knowledge,
    is_whole: bool,
    checks_markers: bool = True,
    unlisted: Collection[str] = (),
) -> Result:
    """Judges each mutant by the `evidence` of its trials, and puts the verdicts into the result that a user gets.

    `known` has the suite and its baseline. `is_whole` says that the search looked for every catcher, and did not stop
    early, but for the `unlisted` mutants.
    """
    catalog, baseline = known.suite.catalog, known.baseline
    judgements = {name: judge(catalog.mutant_named[name], shown, known) for name, shown in evidence.items()}
    entries = [_marked_if_cut(entry, unlisted, evidence, known) for entry in _mutant_results(judgements, known)]
    passes = _grouped_by_pass(entries, catalog)
    settled = {name: judgement for name, judgement in judgements.items() if evidence[name].is_settled}
    detailed = {name: _with_details(result, known) for name, result in passes.items()}
    seconds = {test: round(baseline.outcomes[test].seconds, 4) for test in sorted(baseline.outcomes)}
    not_judged = catalog.mutant_named.keys() - judgements.keys()
    return Result(
        passes=detailed,
        complete=is_whole and all(catalog.pass_of(name).is_required for name in not_judged),
        cut_short=not is_whole,
        red=tuple(sorted(baseline.red - known.flaky)),
        flaky=tuple(sorted(known.flaky)),
        tests=seconds,
        marks=marks_in([*known.suite.collection.files, *baseline.outcomes.values()]),
        broken_markers=_broken_markers(settled, known) if checks_markers else (),
        left_out=_skipped_by_comments(passes, catalog),
        warnings=tuple(map(sentence, caveats(passes, evidence, known))),
        order=tuple(catalog.pass_named),
    )


def _marked_if_cut(
    entry: MutantResult, unlisted: Collection[str], evidence: Mapping[str, Evidence], known: Knowledge
) -> MutantResult:
    """Has the entry of a mutant that needed only one catch say so, if a test that calls its pass was never tried."""
    if entry.name not in unlisted or not entry.caught_by:
        return entry
    callers = known.usable_tests_where(entry.name, Event.REACHED)
    return replace(entry, cut_short=not evidence[entry.name].tried.issuperset(callers))


def marks_in(outcomes: Iterable[Outcome]) -> dict[str, str]:
    """The skip or xfail of each test or file that has one, sorted by name."""
    return dict(sorted((outcome.test, outcome.mark) for outcome in outcomes if outcome.mark))


def leaving_out(result: Result, omissions: Mapping[str, Reason]) -> Result:
    """Adds to the result's `left_out` these passes, which did not run, each with its reason in words."""
    worded = {name: sentence(reason) for name, reason in omissions.items()}
    return replace(result, left_out=worded | dict(result.left_out))


def leaving_out_required(result: Result, catalog: Catalog) -> Result:
    """Adds to the result of a whole run which passes it has not tried because nothing can switch them off."""
    required = tuple(pass_.name for pass_ in catalog.passes if pass_.is_required and pass_.name not in result.passes)
    return leaving_out(replace(result, required=required), dict.fromkeys(required, Reason(Omission.REQUIRED)))


def mutant_result(mutant: Mutant, judgement: Judgement, suite: Suite) -> MutantResult:
    """One mutant's entry in a result: its verdict and the tests behind it, with any doubt put into words."""
    result = MutantResult(
        name=mutant.name,
        id=suite.catalog.id_of(mutant.name),
        kind=mutant.kind,
        where=mutant.where(suite.config.root),
        verdict=judgement.verdict,
        called_in=judgement.called_in,
        fired_in=judgement.fired_in,
        caught_by=tuple(judgement.caught_by),
        how=dict(judgement.caught_by),
        diff=mutant.diff,
        idle_catchers=judgement.idle_catchers,
    )
    if reason := judgement.doubt or judgement.lowering:
        result = replace(result, reason=sentence(reason), reason_code=str(reason.code))
    if proof := judgement.proof:
        result = replace(result, proof=proof.tests, idle_test=proof.idle)
    if comparison := judgement.comparison:
        why_not = sentence(comparison.obstacle) if comparison.obstacle else None
        result = replace(result, difference=comparison.example, why_not_compared=why_not)
    return result


def _mutant_results(judgements: Mapping[str, Judgement], known: Knowledge) -> list[MutantResult]:
    """The result's entry for each judged mutant.

    The gate runs only a proof's tests, and from those must learn what the pass returns when it is off. Where they would
    mislead it, the entry names an `idle_test` that shows the right value.
    """
    proofs = {name: judgement.proof for name, judgement in judgements.items() if judgement.proof}
    idle_tests = idle_tests_for(proofs, known)
    results = []
    for name, judgement in judgements.items():
        result = mutant_result(known.suite.catalog.mutant_named[name], judgement, known.suite)
        pooled_in = tuple(sorted(known.baseline.tests_where(name, Event.POOLED)))
        results.append(replace(result, idle_test=idle_tests.get(name), pooled_in=pooled_in))
    return results


def _grouped_by_pass(mutants: Collection[MutantResult], catalog: Catalog) -> dict[str, PassResult]:
    """Makes each `off` mutant the entry of its pass, with the pass's other mutants under it."""
    others: dict[str, list[MutantResult]] = defaultdict(list)
    for mutant in mutants:
        if not mutant.kind.stands_for_pass:
            others[pass_of(mutant.name)].append(mutant)
    passes = {}
    for off in mutants:
        if off.kind.stands_for_pass:
            pass_ = catalog.pass_named[off.name]
            entry = PassResult(**vars(off))
            passes[off.name] = replace(
                entry,
                mutants=tuple(others[off.name]),
                table=pass_.table,
                text=pass_.text,
                is_rule=pass_.is_called_a_rule,
                made_with=pass_.made_with,
            )
    return passes


def _with_details(result: PassResult, known: Knowledge) -> PassResult:
    """Adds what the baseline has shown of the pass: an example of its work, its no-op, and who calls it directly."""
    pass_ = known.suite.catalog.pass_named[result.name]
    noops = {site.name: statements(noop, site, pass_) for site, noop in learnt_noops(pass_, known).items()}
    return replace(
        result,
        example=known.baseline.examples.get(result.name),
        noop=noops,
        noop_is_guess=is_guess(result.name, known),
        direct=_direct_catchers(result, known),
    )


def _direct_catchers(result: PassResult, known: Knowledge) -> tuple[str, ...]:
    """The catchers that call the pass only themselves, and never through a pipeline."""
    if not known.suite.config.knows_pipelines:
        return ()
    direct = set(known.baseline.tests_where(result.name, Event.DIRECT))
    direct.difference_update(known.baseline.tests_where(result.name, Event.WIRED))
    return tuple(test for test in result.caught_by if test in direct)


def _broken_markers(settled: Mapping[str, Judgement], known: Knowledge) -> tuple[BrokenMarker, ...]:
    """The tests that are marked `catches(mutant)` and do not. `settled` has the mutants whose search has ended."""
    return tuple(BrokenMarker(fault.test, fault.names[0], sentence(fault)) for fault in marker_faults(settled, known))


def _skipped_by_comments(passes: Collection[str], catalog: Catalog) -> dict[str, str]:
    """The mutants of these passes that a `# passcov: skip` comment leaves out, each with its reason."""
    return {
        mutant.name: sentence(Reason(Omission.SKIPPED_BY_COMMENT, detail=comment))
        for mutant, comment in catalog.skipped
        if mutant.pass_name in passes
    }


# The gate mostly runs single tests, and then cannot say which tests call a pass.


def proved_result(
    mutant: Mutant, proof: Proof, suite: Suite, is_idle: bool = False, lowering: Reason | None = None
) -> MutantResult:
    """The gate's entry for a caught mutant of which only the proof ran, so that its other tests are not known.

    `is_idle` says that the pass changes no IR in the catcher, and `lowering` that it is a required step.
    """
    catcher = proof.tests[-1]
    idle_catchers = (catcher,) if is_idle else ()
    judgement = Judgement(
        Verdict.CAUGHT,
        called_in=None,
        fired_in=None,
        caught_by={catcher: proof.how},
        proof=proof,
        idle_catchers=idle_catchers,
        lowering=lowering,
    )
    return replace(mutant_result(mutant, judgement, suite), diff=())


def untried_result(mutant: Mutant, why: Reason, suite: Suite) -> MutantResult:
    """The entry of a mutant that the gate could not try."""
    judgement = Judgement(Verdict.UNKNOWN, called_in=None, fired_in=None, doubt=why)
    return replace(mutant_result(mutant, judgement, suite), diff=())


def rechecked_result(mutant: Mutant, answer: Proof | Reason, known: Knowledge) -> MutantResult:
    """The gate's entry for a mutant whose proof in the lock file was run again.

    `answer` is the proof as it holds today, or the reason why it could not be tried here.
    """
    if isinstance(answer, Reason):
        return untried_result(mutant, answer, known.suite)
    is_idle = is_idle_proof(mutant.name, answer, known)
    return proved_result(mutant, answer, known.suite, is_idle, required_step(mutant.name, known))


def gate_result(
    mutants: Sequence[Mutant], found: Mapping[str, MutantResult], searched: Result | None, suite: Suite
) -> Result:
    """The gate's result for these mutants. Any that is not among those `found` is a known gap, for which nothing ran.

    What is said of the suite, such as its red tests, comes from the search, if there was one.
    """
    not_tried = Reason(Doubt.KNOWN_GAP_NOT_TRIED)
    entries = [found.get(mutant.name) or untried_result(mutant, not_tried, suite) for mutant in mutants]
    result = searched or Result(passes={}, order=tuple(suite.catalog.pass_named))
    return replace(result, passes=_grouped_by_pass(entries, suite.catalog), complete=False, cut_short=True)


def with_firings(result: Result, known: Knowledge) -> Result:
    """Adds to the gate's result the tests that call and fire each pass, if its search has watched the whole suite.

    That costs nothing more, and lets `--base` tell that a pass has stopped firing in a test though its proof holds.
    """
    if not known.baseline.outcomes.keys() >= set(known.suite.collection.tests):
        return result

    def completed(entry: Entry) -> Entry:
        if entry.called_in is not None or not entry.kind.removes_pass:
            return entry
        called_in, fired_in = calls_and_firings(known.suite.catalog.mutant_named[entry.name], known)
        pooled_in = tuple(sorted(known.baseline.tests_where(entry.name, Event.POOLED)))
        return replace(entry, called_in=called_in, fired_in=fired_in, pooled_in=pooled_in)

    passes = {}
    for name, pass_ in result.passes.items():
        passes[name] = replace(completed(pass_), mutants=tuple(map(completed, pass_.mutants)))
    return replace(result, passes=passes)
