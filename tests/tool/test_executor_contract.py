"""What the engine may expect of an `Executor`. Each test runs on the simulator, and on real test processes.

Each class has a table. The simulator answers from it, and the real executor runs it as a project, in one session.
"""

import asyncio
import os
from contextlib import AsyncExitStack, ExitStack
from dataclasses import replace
from pathlib import PurePath

import pytest
from harness import Project
from table_projects import write_project

from passcov.config_file.load import load_config
from passcov.model.enums import How
from passcov.model.noop import DELETED, FALSE, NONE, Noop, doubled
from passcov.model.notes import Detour, Launched, Opened
from passcov.model.outcome import Event, SideEffect, Status
from passcov.model.trial import Limits, Live, Purpose, Trial
from passcov.processes.guard.guard import guarding_project
from passcov.processes.guarded_pool import GuardedPool
from passcov.processes.pool import ProcessPool
from passcov.runners import RUNNERS
from passcov.ways import way_of
from tests.core.simulation import Flaw, Row, RuleTable, Table, TableExecutor, TracedTable, catching
from tests.core.simulation.commands import SimulatedLoop

REACHED, SWITCHED, WIRED, DIRECT = Event.REACHED, Event.SWITCHED, Event.WIRED, Event.DIRECT
FIRED = REACHED | Event.FIRED
IDLE = Event.IDLE  # a function that works in place shows what it returns when idle in every call, also where it fires
PASSED = None  # in place of how a test failed


class Session:
    """An executor with its event loop, for tests that are plain functions."""

    def __init__(self, executor, loop, cache):
        self.executor = executor
        self.cache = cache  # the folder of the cache on disk, with a final slash
        self._loop = loop

    def run(self, *tests, off="", live=None, **options):
        """Runs these tests, or else all, with the mutants in `off`. `options` are fields of the `Trial`."""
        options.setdefault("limits", Limits(other_seconds=120))
        trial = Trial(Purpose.SEARCH, tests or None, frozenset(off.split()), **options)
        run = self._loop.run(self.executor.run(trial, 0, live or Live()))
        assert run.trial == trial
        return run

    def hide(self, *places):
        self._loop.run(self.executor.hide(places))


@pytest.fixture(scope="class", params=["simulated", pytest.param("real", marks=pytest.mark.slow)])
def session(request, tmp_path_factory):
    """A session on the table of the test's class."""
    table = request.cls.table
    if request.param == "simulated":
        with asyncio.Runner(loop_factory=SimulatedLoop) as loop:
            yield Session(TableExecutor(table), loop, "/cache/")
        return
    folder = tmp_path_factory.mktemp("table").resolve()
    project = Project(folder / "project")
    write_project(project, table)
    config = load_config(project.root)
    with ExitStack() as stack:
        _use_environment(project.env, stack.enter_context(pytest.MonkeyPatch.context()))
        guard = stack.enter_context(guarding_project(config))
        loop = stack.enter_context(asyncio.Runner())
        processes = AsyncExitStack()
        stack.callback(lambda: loop.run(processes.aclose()))
        pool = ProcessPool(config, RUNNERS[config.runner], guard, frozenset(), continues_journal=False)
        loop.run(processes.enter_async_context(pool))
        loop.run(pool.start())
        pool.suite.require_tests()
        yield Session(GuardedPool(pool, guard), loop, f"{folder}/cache/")


def _use_environment(variables, monkeypatch):
    """Has the processes that start from now on get just these variables."""
    for name in os.environ.keys() - variables.keys():
        monkeypatch.delenv(name)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)


def endings(run):
    """Each test that ran, in order, with how it failed."""
    return [(test, run.outcomes[test].how) for test in run.tests]


def events(run, test):
    return {mutant: Event(bits) for mutant, bits in run.outcomes[test].events.items()}


def detours(run):
    """The test and the mutant of each detour, and whether it failed."""
    return [(note.outcome.test, note.mutant, note.outcome.failed) for note in notes(run, Detour)]


def notes(run, kind):
    return [note for note in run.notes if isinstance(note, kind)]


def all_that_decisions_ask(suite):
    """What the engine can tell of a suite before any trial, apart from names of files and times."""
    passes = []
    for pass_ in suite.catalog.passes:
        way = way_of(pass_)
        how = type(way.switch), type(way.watch), pass_.declines_with[:1], pass_.item is not None
        passes.append((pass_.name, [site.name for site in pass_.sites], how, pass_.is_required, pass_.real_names))
    mutants = [(mutant.name, mutant.kind) for mutant in suite.catalog.mutants]
    return suite.runner, passes, mutants, suite.collection.tests, suite.collection.forkable


class World:
    """The tests for every table."""

    def test_it_finds_the_tables_passes_and_tests(self, session):
        assert all_that_decisions_ask(session.executor.suite) == all_that_decisions_ask(self.table.suite(jobs=2))


GREEN, ASSERTS, RAISES, CRASHES, HANGS, TIMES_OUT, DIRECTLY, RED, SHARES = (
    f"test_a.py::test_{name}"
    for name in ("green", "asserts", "raises", "crashes", "hangs", "times_out", "directly", "red", "shares")
)
NEEDY, MASKED, PRIMED, SKIPS, FILLS, READS = (
    f"test_b.py::test_{name}" for name in ("needy", "masked", "primed", "skips", "fills", "reads")
)


class TestFunctions(World):
    table = Table(
        ("p", "q"),
        {
            GREEN: Row(),
            ASSERTS: replace(catching("p"), calls=frozenset("pq")),
            RAISES: catching("q", how="exception"),
            CRASHES: catching("p", how="crash"),
            HANGS: catching("p", how="hang"),
            TIMES_OUT: catching("q", how="own timeout"),
            DIRECTLY: catching("p", is_wired=False),
            RED: Row(is_red=True),
            SHARES: Row(shares=True),
            NEEDY: Row(needs=GREEN),
            MASKED: catching("p", masked_by=GREEN),
            PRIMED: catching("p", primed_by=GREEN),
            SKIPS: Row(skips_in_fork=True),
            FILLS: replace(catching("p", in_memory="key"), catches={}),
            READS: catching("p", in_memory="key"),
        },
    )

    # Outcomes

    def test_a_trial_without_a_list_runs_the_whole_suite_in_its_order(self, session):
        run = session.run()
        assert (run.tests, run.failures, run.rest) == (tuple(self.table.rows), {RED}, ())

    def test_tests_run_once_in_the_order_given_and_fail_in_their_own_way(self, session):
        run = session.run(RAISES, GREEN, ASSERTS, RAISES, off="p q")
        assert endings(run) == [(RAISES, How.EXCEPTION), (GREEN, PASSED), (ASSERTS, How.ASSERTION)]

    def test_a_test_that_is_gone_has_no_outcome_and_no_stand_in(self, session):
        run = session.run("test_a.py::test_gone", GREEN)
        assert (run.tests, run.rest, run.stand_ins) == ((GREEN,), (), {"test_a.py::test_gone": []})

    def test_unwired_leaves_a_tests_own_call_alone(self, session):
        run = session.run(ASSERTS, DIRECTLY, off="p@unwired")
        assert endings(run) == [(ASSERTS, How.ASSERTION), (DIRECTLY, PASSED)]

    def test_a_test_finds_what_its_own_trial_has_left_and_nothing_of_an_earlier_one(self, session):
        assert session.run(GREEN, NEEDY, MASKED, PRIMED, off="p").failures == {PRIMED}
        assert session.run(NEEDY, MASKED, PRIMED, off="p").failures == {NEEDY, MASKED}

    # Events

    def test_a_watched_trial_sees_calls_firings_and_who_made_them(self, session):
        run = session.run(GREEN, ASSERTS, DIRECTLY, watch=True)
        assert events(run, GREEN) == {}
        assert events(run, ASSERTS) == {
            "p": FIRED | WIRED | IDLE,
            "p@unwired": FIRED,
            "q": REACHED | WIRED | IDLE,
            "q@unwired": REACHED,
        }
        assert events(run, DIRECTLY) == {"p": FIRED | DIRECT | IDLE}

    def test_an_unwatched_pass_is_seen_to_be_called_and_not_to_fire(self, session):
        run = session.run(DIRECTLY, watch=True, unwatched=frozenset("p"))
        assert events(run, DIRECTLY) == {"p": REACHED | DIRECT}

    def test_any_other_trial_sees_only_where_its_mutants_act(self, session):
        run = session.run(ASSERTS, DIRECTLY, off="p@unwired")
        assert (events(run, ASSERTS), events(run, DIRECTLY)) == ({"p@unwired": SWITCHED}, {})

    def test_a_watched_pass_that_is_off_is_reached_and_does_not_fire(self, session):
        run = session.run(RAISES, off="q", watch=True)
        assert events(run, RAISES) == {"q": REACHED | SWITCHED, "q@unwired": REACHED}

    @pytest.mark.parametrize(("watch", "seen"), [(True, SideEffect.SHARES), (False, SideEffect.NOTHING)])
    def test_a_fixed_path_is_seen_only_in_a_watched_trial(self, session, watch, seen):
        run = session.run(SHARES, GREEN, watch=watch)
        assert [run.outcomes[test].side_effects for test in run.tests] == [seen, SideEffect.NOTHING]

    # Trials that end early

    @pytest.mark.parametrize(("test", "how"), [(CRASHES, How.CRASH), (HANGS, How.TIMEOUT)])
    def test_a_test_that_ends_its_process_keeps_its_events_and_leaves_the_rest(self, session, test, how):
        run = session.run(GREEN, test, ASSERTS, RAISES, off="p", limits=Limits({HANGS: 0.5}, 120))
        assert (endings(run), run.rest) == ([(GREEN, PASSED), (test, how)], (ASSERTS, RAISES))
        assert events(run, test) == {"p": SWITCHED}

    def test_the_runners_own_timeout_does_not_end_the_process(self, session):
        run = session.run(TIMES_OUT, GREEN, off="q")
        assert (endings(run), run.rest) == ([(TIMES_OUT, How.TIMEOUT), (GREEN, PASSED)], ())

    def test_stop_at_failure_leaves_the_rest(self, session):
        run = session.run(GREEN, ASSERTS, RAISES, off="p", stop_at_failure=True)
        assert (endings(run), run.rest) == ([(GREEN, PASSED), (ASSERTS, How.ASSERTION)], (RAISES,))

    def test_live_shows_each_outcome_and_whether_a_process_runs(self, session):
        told = []
        live = Live(told.append)
        run = session.run(GREEN, ASSERTS, off="p", live=live)
        assert told == list(live.outcomes.values()) == list(run.outcomes.values())
        assert live.started is None

    def test_tests_that_live_drops_neither_run_nor_are_left(self, session):
        """The second test waits for a second, during which the first one's outcome arrives."""
        live = Live(lambda _: live.end_after(3))
        run = session.run(GREEN, TIMES_OUT, ASSERTS, RAISES, RED, off="q", live=live)
        assert (run.tests, run.rest) == ((GREEN, TIMES_OUT, ASSERTS), ())

    def test_off_tells_where_it_switches_a_call_that_no_pipeline_made(self, session):
        run = session.run(ASSERTS, DIRECTLY, off="p")
        assert (events(run, ASSERTS), events(run, DIRECTLY)) == ({"p": SWITCHED}, {"p": SWITCHED | DIRECT})

    # Mutants for one test

    def test_a_tests_own_mutants_add_to_the_trials_and_end_with_the_test(self, session):
        run = session.run(ASSERTS, DIRECTLY, RAISES, off="q", mutants_by_test={ASSERTS: frozenset("p")})
        assert run.failures == {ASSERTS, RAISES}
        assert (events(run, ASSERTS), events(run, DIRECTLY)) == ({"p": SWITCHED, "q": SWITCHED}, {})

    def test_a_detour_has_one_mutant_alone_and_finds_what_earlier_tests_have_left(self, session):
        run = session.run(
            GREEN, MASKED, PRIMED, RAISES, off="q", detours=dict.fromkeys([MASKED, PRIMED, RAISES], ("p",))
        )
        assert detours(run) == [(MASKED, "p", False), (PRIMED, "p", True), (RAISES, "p", False)]
        assert notes(run, Detour)[1].outcome.saw("p", SWITCHED)
        assert (run.failures, events(run, PRIMED)) == ({RAISES}, {})

    def test_a_detour_leaves_nothing_in_memory(self, session):
        run = session.run(READS, detours={READS: ("p", "q")})
        assert (detours(run), run.failures) == ([(READS, "p", True), (READS, "q", False)], set())

    def test_a_detour_that_crashes_leaves_no_note_and_the_trial_goes_on(self, session):
        run = session.run(CRASHES, GREEN, detours={CRASHES: ("p", "q")})
        assert (detours(run), endings(run)) == ([(CRASHES, "q", False)], [(CRASHES, PASSED), (GREEN, PASSED)])

    def test_a_detour_that_hangs_is_its_tests_timeout(self, session):
        run = session.run(HANGS, GREEN, detours={HANGS: ("p",)}, limits=Limits({HANGS: 0.5}, 120))
        assert (notes(run, Detour), endings(run), run.rest) == ([], [(HANGS, How.TIMEOUT)], (GREEN,))

    # New processes and forks

    def test_a_fork_collects_nothing_and_a_test_can_tell_that_it_is_one(self, session):
        run = session.run(SKIPS)
        assert (run.outcomes[SKIPS].status, run.outcomes[SKIPS].skipped_itself, run.files) == (Status.SKIPPED, True, {})

    def test_a_new_process_reports_its_collection_first_and_takes_its_detours_itself(self, session):
        run = session.run(SKIPS, READS, fresh=True, detours={READS: ("p",)})
        assert run.files
        assert list(run.outcomes) == [*run.files, SKIPS, READS]
        assert (run.outcomes[SKIPS].status, run.failures) == (Status.PASSED, {READS})

    # A cache in memory

    def test_a_test_that_reads_a_cached_result_calls_no_pass(self, session):
        run = session.run(FILLS, READS, watch=True)
        assert (events(run, FILLS), events(run, READS)) == ({"p": FIRED | WIRED | IDLE, "p@unwired": FIRED}, {})

    @pytest.mark.parametrize(("switched_for", "failures"), [(FILLS, {READS}), (READS, set())])
    def test_a_reader_fails_by_the_mutant_under_which_the_cache_was_filled(self, session, switched_for, failures):
        run = session.run(FILLS, READS, mutants_by_test={switched_for: frozenset("p")})
        assert (run.failures, events(run, READS)) == (failures, {})


WARM, COLD, POISONED, UNTOUCHED = (f"test_a.py::test_{name}" for name in ("warm", "cold", "poisoned", "untouched"))


def opened(run):
    """The position of the test, the file's name and whether it is new, for each time that a data file was opened."""
    return [(note.position, PurePath(note.path).name, note.is_new) for note in notes(run, Opened)]


class TestCacheOnDisk(World):
    """The cache outlasts a trial, so each test that writes to the real one has an entry of its own."""

    table = Table(
        ("p",),
        {test: catching("p", on_disk=test.partition("::test_")[2]) for test in (WARM, COLD, POISONED, UNTOUCHED)},
        warm=frozenset(["warm"]),
    )

    def test_an_entry_from_before_the_run_hides_the_pass_and_its_mutant(self, session):
        run = session.run(WARM, off="p", watch=True)
        assert (run.failures, events(run, WARM), opened(run)) == (set(), {}, [(0, "warm", False)])
        [note] = notes(run, Opened)
        assert (note.path, note.own_folder) == (session.cache + "warm", session.cache)
        assert run.outcomes[WARM].side_effects == SideEffect.NOTHING

    def test_a_miss_writes_an_entry_that_later_trials_find(self, session):
        miss = session.run(WARM, COLD, watch=True)
        assert opened(miss) == [(0, "warm", False), (1, "cold", True), (1, "cold", True)]
        reader, writer, reader_again = (note.opener for note in notes(miss, Opened))
        assert reader == reader_again != writer
        assert (events(miss, COLD)["p@unwired"], miss.outcomes[COLD].side_effects) == (FIRED, SideEffect.SHARES)
        hit = session.run(COLD, watch=True)
        assert (events(hit, COLD), opened(hit)) == ({}, [(0, "cold", True)])
        assert hit.outcomes[COLD].side_effects == SideEffect.NOTHING

    def test_a_mutants_result_stays_in_a_cache_that_is_not_hidden(self, session):
        assert opened(session.run(POISONED, off="p")) == []
        assert session.run(POISONED).failures == {POISONED}

    @pytest.mark.parametrize("name", ["", "warm"], ids=["folder", "file"])
    def test_a_trial_finds_a_hidden_place_empty_and_leaves_the_real_one_as_it_was(self, session, name):
        run = session.run(WARM, off="p", watch=True, hidden=(session.cache + name,))
        assert (run.failures, opened(run)) == ({WARM}, [(0, "warm", True), (0, "warm", True)])
        assert notes(run, Opened)[0].path == session.cache + "warm"
        assert run.outcomes[WARM].side_effects == SideEffect.NOTHING
        assert session.run(WARM).failures == set()

    def test_after_hide_every_trial_starts_with_an_empty_cache(self, session):
        session.hide(session.cache)
        try:
            assert session.executor.suite.hidden == (session.cache,)
            assert session.run(WARM, UNTOUCHED, off="p").failures == {WARM, UNTOUCHED}
            assert session.run(WARM, UNTOUCHED).failures == set()
            assert session.run(WARM, off="p", fresh=True).failures == {WARM}
        finally:
            session.hide()


ALONE, BACKED_UP, STOPS, SHIELDS, LOOKS = (
    f"test_a.py::test_{name}" for name in ("alone", "backed_up", "stops", "shields", "looks")
)
REWROTE = FIRED | Event.RETURNED_OTHER


def with_shape(shape):
    """The no-ops by which the rule `p` is off in this way."""
    return {("p", "p"): Noop(shape)}


class TestRules(World):
    table = RuleTable(
        ("p", "q"),
        {
            ALONE: catching("p"),
            BACKED_UP: catching("p", "q"),
            STOPS: catching("p", "q", stops_at_first_match=True),
            SHIELDS: replace(catching("p", "q", stops_at_first_match=True), fires=frozenset("q")),
            LOOKS: Row(looks_up=frozenset("p")),
        },
    )

    def test_a_rule_is_seen_where_the_matcher_comes_to_it(self, session):
        run = session.run(watch=True)
        assert (run.failures, events(run, BACKED_UP)) == (set(), {"p": REWROTE})
        assert (events(run, SHIELDS), events(run, LOOKS)) == ({"p": REACHED}, {})

    def test_a_rule_that_declines_keeps_its_item_and_still_stops_a_matcher_that_stops(self, session):
        run = session.run(off="p", watch=True, noops=with_shape(NONE))
        assert (run.failures, events(run, STOPS)) == ({ALONE, STOPS}, {"p": REACHED | SWITCHED})
        assert events(run, BACKED_UP) == {"p": REACHED | SWITCHED, "q": REWROTE}

    def test_a_value_that_the_matcher_does_not_take_for_no_ends_the_match(self, session):
        run = session.run(BACKED_UP, off="p", noops=with_shape(FALSE))
        assert (run.failures, events(run, BACKED_UP)) == ({BACKED_UP}, {"p": SWITCHED})

    def test_a_deleted_rule_is_switched_at_import_and_uncovers_the_next(self, session):
        run = session.run(off="p", watch=True, fresh=True, noops=with_shape(DELETED))
        assert run.failures == self.table.catchers("p").keys() == {ALONE, SHIELDS, LOOKS}
        assert [events(run, name) for name, file in run.files.items() if file.events] == [{"p": SWITCHED}]
        assert (events(run, ALONE), events(run, STOPS)) == ({}, {"q": REWROTE})

    def test_a_fork_cannot_delete_so_the_rule_declines(self, session):
        assert session.run(off="p", noops=with_shape(DELETED)).failures == {ALONE, STOPS}

    def test_a_decoy_shows_whether_the_matcher_goes_on_to_the_rule(self, session):
        run = session.run(off="p", watch=True, fresh=True, noops=with_shape(doubled(NONE)))
        assert (events(run, ALONE), events(run, STOPS)) == ({"p": SWITCHED | REWROTE}, {"p": SWITCHED})
        assert run.failures == {STOPS}


CHECKS, DIRECT_CALL, FLAWED, NO_COMPILER, NO_TRACE = (
    f"suite :: {name}.test" for name in ("checks", "direct_call", "flawed", "no_compiler", "no_trace")
)
STARTS_A_PROGRAM = SideEffect.SPAWNS | SideEffect.RUNS_PROGRAM


class TestTrace(World):
    table = TracedTable(
        ("p", "q", *map(str, Flaw)),
        {
            CHECKS: replace(catching("p"), calls=frozenset("pq")),
            DIRECT_CALL: catching("p", is_wired=False),
            FLAWED: catching(*map(str, Flaw)),
            NO_COMPILER: Row(),
            NO_TRACE: catching("p", has_trace=False),
        },
        flaws={str(flaw): flaw for flaw in Flaw},
    )

    def test_called_and_fired_become_events(self, session):
        run = session.run(watch=True)
        assert run.failures == set()
        assert events(run, CHECKS) == {
            "p": FIRED | WIRED,
            "p@unwired": FIRED,
            "q": REACHED | WIRED,
            "q@unwired": REACHED,
        }
        assert (events(run, DIRECT_CALL), events(run, NO_TRACE)) == ({"p": FIRED | DIRECT}, {})

    def test_a_test_that_starts_the_compiler_and_says_no_hello_can_be_told_from_one_that_starts_none(self, session):
        run = session.run(CHECKS, NO_TRACE, NO_COMPILER, watch=True)
        side_effects = [run.outcomes[test].side_effects for test in run.tests]
        assert side_effects[:2] == [STARTS_A_PROGRAM | SideEffect.REPORTS, STARTS_A_PROGRAM]
        assert SideEffect.REPORTS not in side_effects[2]
        started = {(note.position, program) for note in notes(run, Launched) for program in note.programs}
        assert started == {(0, "cc"), (1, "cc")}

    @pytest.mark.parametrize(("mutant", "failures"), [("p", {CHECKS, DIRECT_CALL}), ("p@unwired", {CHECKS})])
    def test_skipped_shows_where_a_mutant_has_acted(self, session, mutant, failures):
        run = session.run(CHECKS, DIRECT_CALL, NO_TRACE, off=mutant)
        assert {test: run.outcomes[test].how for test in run.failures} == dict.fromkeys(failures, How.ASSERTION)
        for test in run.tests:
            assert events(run, test) == ({mutant: SWITCHED} if test in failures else {})

    def test_the_switch_can_change_from_test_to_test(self, session):
        run = session.run(CHECKS, DIRECT_CALL, mutants_by_test={CHECKS: frozenset("p")})
        assert endings(run) == [(CHECKS, How.ASSERTION), (DIRECT_CALL, PASSED)]

    @pytest.mark.parametrize(
        ("flaw", "how", "seen"),
        [
            (Flaw.REQUIRED, PASSED, Event.RAN_WHILE_OFF),
            (Flaw.IGNORES_SWITCH, PASSED, Event.RAN_WHILE_OFF),
            (Flaw.SKIPS_SILENTLY, How.ASSERTION, Event.NOTHING),
            (Flaw.REFUSES_SWITCH, How.EXCEPTION, Event.NOTHING),
        ],
    )
    def test_a_flawed_switch_is_never_seen_to_act(self, session, flaw, how, seen):
        run = session.run(FLAWED, off=flaw)
        assert (endings(run), events(run, FLAWED).get(flaw, Event.NOTHING)) == ([(FLAWED, how)], seen)
