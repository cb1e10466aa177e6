"""Whether a pass leaves another IR in one run of a test than in another.

That tells a mutant inside a pass that nobody notices from one that changes nothing. It also tells whether a change
made a difference. A difference counts only if it can be repeated, since some passes and inputs vary by themselves.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from ..model.baseline import Baseline
from ..model.catalog import Catalog, Mutant, Span
from ..model.comparison import Work
from ..model.knowledge import Evidence, Knowledge
from ..model.notes import Remark, Rewrite, Unrecorded
from ..model.outcome import Event
from ..model.reason import Incomparable, Reason
from ..model.result import Difference
from ..model.trial import Patience, Purpose, Trial, TrialRun, WatchLevel
from ..support.text import without_colours
from .plan import batches

Change = tuple[str, str, str]  # a pass's name, and the digests of its IR before and after a call that changed it


def needs_comparison(evidence: Evidence, known: Knowledge, lists_all: bool) -> bool:
    """Whether the mutant is inside a pass and uncaught, so that its verdict depends on what it does to the IR.

    With `lists_all`, an earlier comparison that ended at the first difference is not enough.
    """
    if not known.suite.catalog.mutant_named[evidence.mutant].kind.is_inside_pass or evidence.catchers(known):
        return False
    return evidence.comparison is None or (lists_all and evidence.comparison.is_cut_short)


def passes_changed_by(mutant: Mutant, catalog: Catalog) -> frozenset[str]:
    """The passes whose code a mutant changes: its own, and any other that uses the same helper."""
    line = Span(mutant.file, mutant.line, mutant.line)
    sharing = (pass_.name for pass_ in catalog.passes if any(span.holds(line) for span in pass_.own_code))
    return frozenset([mutant.pass_name, *sharing])


def tests_where_it_acts(mutant: str, known: Knowledge) -> tuple[str, ...]:
    """The tests in which the mutant makes its pass take another path."""
    return _comparable(known.baseline.tests_where(mutant, Event.FIRED), known)


def tests_with_dropped_call(mutant: Mutant, known: Knowledge) -> tuple[str, ...]:
    """The tests in which the mutant changes no path, but drops a condition that may have had an effect."""
    if not mutant.may_have_effects:
        return ()
    acts_in = set(known.baseline.tests_where(mutant.name, Event.FIRED))
    reached = known.baseline.tests_where(mutant.name, Event.REACHED)
    return _comparable([test for test in reached if test not in acts_in], known)


def _comparable(tests: Iterable[str], known: Knowledge) -> tuple[str, ...]:
    """Those of the tests that run to their end. A red one shows what a pass leaves as well as any other."""
    return tuple(test for test in tests if not known.baseline.outcomes[test].ended_process)


def obstacle_at_import(mutant: Mutant, known: Knowledge) -> Reason | None:
    """The obstacle that the mutant acts while the tests are imported, where nothing is recorded. Else None."""
    if any(file.saw(mutant.name, Event.FIRED) for file in known.baseline.files):
        return Reason(Incomparable.RUNS_AT_IMPORT)
    return None


def unseen_ir(pass_name: str, known: Knowledge) -> Reason | None:
    """Why passcov cannot look at this pass's IR at all, or None if it can."""
    baseline = known.baseline
    if baseline.watch_level >= WatchLevel.CALLS:
        return Reason(Incomparable.LOOKING_DISTURBS)
    if baseline.tests_where(pass_name, Event.FIRED):
        return None
    remarks = (note for note in baseline.notes if isinstance(note, Remark) and note.about is Event.BLIND)
    cause = next((remark.text for remark in remarks if remark.pass_name == pass_name), None)
    return Reason(Incomparable.NOT_SEEN, detail=cause) if cause else None


def recording_trial(
    tests: tuple[str, ...], passes: frozenset[str], mutants: Iterable[str] = (), keeps_text: bool = False
) -> Trial:
    """The trial that records what these passes make of their IRs. With `keeps_text`, it has the IRs themselves."""
    return Trial(
        Purpose.COMPARISON,
        tests,
        frozenset(mutants),
        recorded=passes,
        keeps_text=keeps_text,
        patience=Patience.GENEROUS,
    )


def group_trials(
    tests_of: Mapping[str, Sequence[str]], passes_of: Mapping[str, frozenset[str]], baseline: Baseline
) -> list[Trial]:
    """The recording trials that run each test once, with all the mutants on for which `tests_of` lists it.

    `passes_of` has the passes to record for each mutant.
    """
    mutants_in: dict[str, frozenset[str]] = defaultdict(frozenset)
    for name, tests in tests_of.items():
        for test in tests:
            mutants_in[test] |= {name}
    trials = []
    for batch in batches(baseline.in_order(mutants_in), baseline):
        by_test = {test: mutants_in[test] for test in batch}
        mutants = set(chain.from_iterable(by_test.values()))
        passes = frozenset(chain.from_iterable(passes_of[name] for name in mutants))
        trials.append(replace(recording_trial(batch, passes), mutants_by_test=by_test))
    return trials


def without_mutants(trial: Trial) -> Trial:
    """The control of a recording trial."""
    return replace(trial, mutants=frozenset(), mutants_by_test={})


def work_in(runs: Iterable[TrialRun], known: Knowledge, may_fail: bool = False) -> dict[str, Work]:
    """What the recorded passes did in each test of these runs.

    A green test that fails here has ended early, so its record is not whole, unless it `may_fail`.
    """
    work = {}
    for run in runs:
        rewrites: dict[int, list[Rewrite]] = defaultdict(list)
        unrecorded: dict[int, dict[str, Reason]] = defaultdict(dict)
        for note in run.notes:
            if isinstance(note, Rewrite):
                rewrites[note.position].append(_without_report(note, known))
            elif isinstance(note, Unrecorded):
                unrecorded[note.position][note.pass_name] = Reason(Incomparable.NOT_SEEN, detail=note.cause)
        for position, test in enumerate(run.tests):
            if not (may_fail or run.passes(test)) and known.is_usable(test):
                unrecorded[position] = dict.fromkeys(run.trial.recorded, Reason(Incomparable.TEST_FAILED, test))
            work[test] = Work(tuple(rewrites[position]), unrecorded[position])
    return work


def _without_report(rewrite: Rewrite, known: Knowledge) -> Rewrite:
    """The call as an idle one, if all that it made is a report, such as how many nodes it looked at.

    A result that is unlike the IR is the work of a lowering. It is a report if the pass elsewhere changes the IR.
    """
    if rewrite.may_be_report and known.baseline.tests_where(rewrite.pass_name, Event.FIRED):
        return replace(rewrite, after=rewrite.before, after_text=rewrite.before_text)
    return rewrite


def changes_in(work: Work | None, passes: Collection[str]) -> frozenset[Change]:
    """What these passes changed in a test. Two runs of it leave the same IRs if this is equal.

    Calls that changed nothing do not count, so neither does one more idle round of a loop.
    """
    rewrites = work.rewrites if work else ()
    return frozenset((r.pass_name, r.before, r.after) for r in rewrites if r.pass_name in passes and not r.is_idle)


def gap_in(test: str, records: Iterable[Mapping[str, Work]], passes: Collection[str]) -> Reason | None:
    """Why one of these records does not have all that the passes did in the test. None if each is whole."""
    for work_by_test in records:
        if test not in work_by_test:
            return Reason(Incomparable.TEST_FAILED, test)
        for name, reason in work_by_test[test].unrecorded.items():
            if name in passes:
                return reason
    return None


def agree(test: str, records: Sequence[Mapping[str, Work]], passes: Collection[str]) -> bool:
    """Whether these records of a test are all whole, and the passes left the same IRs in each."""
    if gap_in(test, records, passes):
        return False
    return len({changes_in(record[test], passes) for record in records}) == 1


def rewriting_differently(one: Work, other: Work) -> set[str]:
    """The passes that were given the same IR in two runs of a test, and made something else of it."""
    results, other_results = _results_by_input(one), _results_by_input(other)
    shared = results.keys() & other_results.keys()
    return {name for name, before in shared if results[name, before] != other_results[name, before]}


def inputs_treated_differently(one: Work, other: Work) -> set[str]:
    """The digests of the IRs that a pass changed in one run of a test, and not in the same way in the other."""
    passes = {rewrite.pass_name for rewrite in one.rewrites + other.rewrites}
    results, other_results = _results_by_input(one), _results_by_input(other)
    shared = results.keys() & other_results.keys()
    differing = {before for name, before in shared if results[name, before] != other_results[name, before]}
    # A rule that declines leaves no record, so then only one run has the call.
    return differing or {before for _, before, _ in changes_in(one, passes) ^ changes_in(other, passes)}


def _results_by_input(work: Work) -> dict[tuple[str, str], set[str]]:
    """For each pass and each IR that it was given, the IRs that it left."""
    results: dict[tuple[str, str], set[str]] = defaultdict(set)
    for rewrite in work.rewrites:
        results[rewrite.pass_name, rewrite.before].add(rewrite.after)
    return results


def example_rank(test: str, usual: Work, mutated: Work, known: Knowledge) -> tuple[bool, bool, float, str]:
    """A key that sorts the tests with a difference so that the best to show comes first.

    Where the pass was given another IR to begin with, the difference may only be inherited from an earlier test, as
    through a counter of names. After that a green test is best, since an assertion can go into it, and a quick one.
    """
    may_be_inherited = not rewriting_differently(usual, mutated)
    return may_be_inherited, not known.is_usable(test), known.baseline.cost_of(test), test


def first_difference(test: str, usual: Work, changed: Work) -> Difference:
    """The first call in which two runs of a test left different IRs, with the texts that the runs have kept."""
    for rewrite in usual.rewrites:
        rivals = [r for r in changed.rewrites if (r.pass_name, r.before) == (rewrite.pass_name, rewrite.before)]
        if rivals and all(rival.after != rewrite.after for rival in rivals):
            return _difference(test, rewrite.before_text, rewrite.after_text, rivals[0].after_text)
    # Only one run has such a call, as when a rule declines in the other, and so leaves its input as it was.
    passes = {rewrite.pass_name for rewrite in usual.rewrites + changed.rewrites}
    if lost := _first_not_among(usual, changes_in(changed, passes)):
        return _difference(test, lost.before_text, lost.after_text, lost.before_text)
    if gained := _first_not_among(changed, changes_in(usual, passes)):
        return _difference(test, gained.before_text, gained.before_text, gained.after_text)
    return Difference(test)


def _difference(test: str, *texts: str | None) -> Difference:
    """A `Difference` with these texts of the IR, as they are to be shown."""
    return Difference(test, *(text and without_colours(text) for text in texts))


def _first_not_among(work: Work, changes: frozenset[Change]) -> Rewrite | None:
    """The first call that changed the IR in a way that is not one of these."""
    changing = (rewrite for rewrite in work.rewrites if not rewrite.is_idle)
    return next((r for r in changing if (r.pass_name, r.before, r.after) not in changes), None)
