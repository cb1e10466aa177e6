"""Trials with many mutants on at once, for what is unlikely to fail.

A test in which a pass is called and idle can still catch it. So each such test runs once with all its idle passes
off: an *idle trial*. A test that never calls a pass can catch it too, by reading what another test compiled. So the
suite runs once with every uncaught pass off: the *all-off trial*. Either is bisected if it fails.

Bisecting the all-off trial takes many runs of the suite. So each of its passes first gets its few likeliest idle tests,
and if it fails all the same, a few of the tests that failed.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from ..model.enums import pass_of
from ..model.knowledge import Evidence, Knowledge
from ..model.outcome import Event
from ..model.trial import Priority, Purpose, Trial, TrialRun
from ..ways import way_of, way_of_mutant
from .failure import control_for, unexpected_failures
from .idle_catchers import looks_idle
from .knowledge import Experiment
from .minimize import drop_each, halves
from .plan import LIKELIEST_TESTS, Plan, batches, likeliest_idle_tests, without_groups
from .search import Depth, is_satisfied, runs_whole_suite, start_seconds, untried

_FEW_ENOUGH = 2  # mutants, to try one by one
_SHARE_FOR_LIKELIEST = 0.1  # of the suite's time

Groups = Mapping[str, Sequence[str]]  # each test's mutants


def idle_groups(plans: Mapping[str, Plan], evidence: Mapping[str, Evidence], known: Knowledge, depth: Depth) -> Groups:
    """For each test, the mutants whose pass it calls without firing, and which still need it to run.

    Such a test is unlikely to catch them, so it will run once with all of them on together.
    """
    wanted, likely = {}, {}
    for name, plan in plans.items():
        if runs_whole_suite(name, known, depth) or is_satisfied(evidence[name], known, depth):
            continue
        if depth is not Depth.ALL and needs_all_off(evidence[name], known):  # that trial runs its idle tests too
            likely[name] = _likely_catchers(plan, evidence[name], known)
        else:
            wanted[name] = plan.idle
    return _by_test(wanted | _affordable(likely, known))


def _likely_catchers(plan: Plan, evidence: Evidence, known: Knowledge) -> list[str]:
    """The likeliest of the tests in which a mutant is idle, unless they have run with it already."""
    idle = [test for test in plan.suspects if looks_idle(evidence.mutant, test, known)] + list(plan.idle)
    likeliest = likeliest_idle_tests(evidence.mutant, idle, known.baseline)
    return [test for test in untried(likeliest, evidence) if test in plan.idle]


def plan_for_list(plan: Plan, evidence: Evidence, known: Knowledge) -> Plan:
    """The plan by which to complete a mutant's list. One that an idle test has caught, as an analysis, joins no group.

    It would fail most of them, and each would have to be bisected.
    """
    has_idle_catch = any(looks_idle(evidence.mutant, test, known) for test in evidence.catches)
    return without_groups(plan, known.baseline) if has_idle_catch else plan


def _affordable(tests_of: Mapping[str, Sequence[str]], known: Knowledge) -> dict[str, Sequence[str]]:
    """The mutants with their tests, the cheapest first, as far as all of those take a small share of the suite."""
    baseline = known.baseline
    allowance = _SHARE_FOR_LIKELIEST * baseline.cost(baseline.runnable)
    affordable: dict[str, Sequence[str]] = {}
    tests: set[str] = set()
    for name in sorted(tests_of, key=lambda name: baseline.cost(tests_of[name])):
        with_its_own = tests.union(tests_of[name])
        if start_seconds(name, known) + baseline.cost(with_its_own) <= allowance:
            affordable[name] = tests_of[name]
            tests = with_its_own
    return affordable


def groups_among_failures(
    plans: Mapping[str, Plan], failures: Collection[str], evidence: Mapping[str, Evidence], known: Knowledge
) -> Groups:
    """Groups of mutants to try on `failures` of the all-off trial. Each joins the cheapest few in which it is idle."""
    if known.suite.always_runs_whole:  # so a few tests are no cheaper
        return {}
    tests_of = {}
    for name, plan in plans.items():
        failed = [test for test in untried(plan.idle, evidence[name]) if test in failures]
        tests_of[name] = sorted(failed, key=known.baseline.cost_of)[:LIKELIEST_TESTS]
    return _by_test(tests_of)


def _by_test(tests_of: Mapping[str, Iterable[str]]) -> Groups:
    """Turns each mutant's tests into each test's mutants."""
    groups: dict[str, list[str]] = defaultdict(list)
    for name, tests in tests_of.items():
        for test in tests:
            groups[test].append(name)
    return groups


def idle_trials(groups: Groups, known: Knowledge) -> Iterator[Trial]:
    """The trials that run each test with all the mutants on whose passes are idle in it, which `groups` lists.

    Some switches, such as a flag, hold for a whole trial. So only tests that have the same of those can share one.
    """
    catalog, baseline = known.suite.catalog, known.baseline
    mutants = {name for group in groups.values() for name in group}
    lasting = frozenset(name for name in mutants if way_of_mutant(name, catalog).switch.is_lasting)
    tests_with: dict[frozenset[str], list[str]] = defaultdict(list)
    for test in baseline.in_order(groups):
        tests_with[lasting.intersection(groups[test])].append(test)
    for on_throughout, tests in tests_with.items():
        seconds = max(start_seconds(name, known) for name in on_throughout or mutants)
        for batch in batches(tests, baseline, seconds):
            yield Trial(Purpose.SEARCH, batch, on_throughout, {test: frozenset(groups[test]) for test in batch})


def needing_a_closer_look(run: TrialRun) -> list[str]:
    """The tests that ran with all their idle passes off, and then failed or may have run one of those all the same."""
    groups = run.trial.mutants_by_test
    suspects = []
    for test in filter(groups.__contains__, run.tests):
        ran_while_off = any(run.outcomes[test].saw(name, Event.RAN_WHILE_OFF | Event.UNSEEN) for name in groups[test])
        if ran_while_off or not run.passes(test):
            suspects.append(test)
    return suspects


def switched_and_passed(run: TrialRun) -> dict[str, list[str]]:
    """For each mutant of a run with many idle passes off, the tests in which it took effect and did no harm."""
    tests: dict[str, list[str]] = defaultdict(list)
    for test in filter(run.passes, run.outcomes):
        for mutant in run.trial.mutants_by_test.get(test, ()):
            if run.outcomes[test].saw(mutant, Event.SWITCHED):
                tests[mutant].append(test)
    return tests


def narrowed(failed: Groups) -> tuple[Groups, list[Groups]]:
    """One step of finding which mutant is to blame, for tests that each `failed` with a group of mutants on.

    It gives the groups that are small enough to try each mutant alone, and the first and second halves of the others.
    """
    small: dict[str, Sequence[str]] = {}
    first_halves: dict[str, Sequence[str]] = {}
    second_halves: dict[str, Sequence[str]] = {}
    for test, mutants in failed.items():
        if len(mutants) <= _FEW_ENOUGH:
            small[test] = mutants
        else:
            first_halves[test], second_halves[test] = halves(mutants)
    if not first_halves:
        return small, []
    return small, [first_halves, second_halves]


def needs_all_off(evidence: Evidence, known: Knowledge) -> bool:
    """Whether the mutant belongs in the all-off trial, the one run of the suite with every uncaught pass off.

    It does if it removes a pass that tests call, can be on together with others, and is still uncaught.
    """
    name, catalog = evidence.mutant, known.suite.catalog
    pass_ = catalog.pass_of(name)
    if not catalog.mutant_named[name].kind.removes_pass or not way_of(pass_).switch.takes_several:
        return False
    if evidence.met_whole_suite or evidence.catchers(known) or not can_be_switched(evidence, known):
        return False
    return bool(known.baseline.tests_where(name, Event.REACHED)) and not _leaves_nothing_behind(evidence, known)


def can_be_switched(evidence: Evidence, known: Knowledge) -> bool:
    """Whether more trials of the mutant make sense, as nothing has shown that its pass cannot be switched off."""
    is_required = known.suite.catalog.pass_of(evidence.mutant).is_required
    return not is_required and not evidence.ran_while_off and Event.NO_NOOP not in evidence.remarks


def _leaves_nothing_behind(evidence: Evidence, known: Knowledge) -> bool:
    """Whether a pass that reports through a trace can be spared the run of the suite with all uncaught passes off.

    It can if it never fires, its callers have all passed without it, and no other test sees their work.
    """
    name = evidence.mutant
    watch = way_of(known.suite.catalog.pass_of(name)).watch
    if not known.suite.runner.isolates_tests or not watch.is_self_reported:
        return False
    if known.baseline.tests_where(name, Event.FIRED | Event.BLIND):
        return False
    return evidence.switched_in.issuperset(known.usable_tests_where(name, Event.REACHED))


def covered_by_off(uncaught: Collection[str], known: Knowledge) -> list[str]:
    """The `unwired` mutants whose pass's `off` is uncaught too. That switches all their calls, so it does for both."""
    mutants = map(known.suite.catalog.mutant_named.__getitem__, uncaught)
    return [m.name for m in mutants if m.kind.is_like_off_in_pipelines and pass_of(m.name) in uncaught]


def all_off_trial(mutants: Iterable[str], tests: tuple[str, ...]) -> Trial:
    """The trial with all these mutants on at once. It is among the longest, so it goes ahead of others."""
    return Trial(Purpose.SEARCH, tests, frozenset(mutants), priority=Priority.LONG_RUN)


def smallest_cover(mutants: Sequence[str], tests: tuple[str, ...], known: Knowledge) -> Experiment[tuple[str, ...]]:
    """Finds passes that do each other's work: the fewest of the mutants that fail one of the tests together.

    It gives none if the test fails its control too.
    """

    def fails(some: tuple[str, ...]) -> Experiment[bool]:
        run = yield all_off_trial(some, tests)
        return any(outcome.failed for outcome in unexpected_failures(run, known))

    needed = yield from drop_each(mutants, fails, least=2)
    run = yield all_off_trial(needed, tests)
    control = control_for(run, fresh=False, known=known)
    if control is None:
        return ()
    control_run = yield control.trial()
    if all(control_run.passes(failure.test) for failure in unexpected_failures(run, known)):
        return needed
    return ()
