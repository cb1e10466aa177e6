"""The life of a test process, whatever its test runner: collect, take an order, run the tests, report."""

import atexit
import gc
import os
import resource
import tempfile
import traceback
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from threading import Thread
from typing import Any, NoReturn, Protocol

from ..instrument.addresses import scatter_addresses
from ..instrument.first_probe import Belongings, FirstProbe
from ..instrument.late_probes import LateProbes
from ..instrument.probes import Probes, Setup
from ..instrument.site.sitecustomize import collect_garbage_as_usual
from ..model.catalog import Catalog
from ..model.outcome import Event, Outcome
from ..model.suite import Collected, Runner
from ..model.trial import Trial, WatchLevel
from ..protocol import HIDDEN_STORE
from ..protocol.messages import (
    AddProbes,
    CleanUp,
    FindPasses,
    Finished,
    ForkOnce,
    Launch,
    Order,
    Paused,
    Preload,
    ProbesAdded,
    Started,
)
from ..protocol.shared_flags import KEEPS_TEXT, RECORDING, WATCH_LEVEL
from ..ways import way_of_mutant
from .channel import Channel, ForkRequests
from .descriptors import redirect
from .detour import take_detour
from .find_passes import add_probes, answer_with_catalog
from .fork_server import fork_once, has_children, has_native_threads, is_forkable, leave_fork_server
from .late_imports import LateImports, preload


class Driver(Protocol):
    """A test runner that has collected its tests."""

    runner: Runner

    def begin(self, order: Order, tests: Sequence[str]) -> None:
        """Gets ready for a trial that will run these tests, in this order."""

    def run(self, test: str, following: str | None) -> Outcome:
        """Runs one test. `following` is the one that will come next, if any."""

    def run_aside(self, test: str, following: str | None) -> Outcome:
        """As `run`, for a detour: a failure does not count against the session."""

    def end(self) -> None:
        """Finishes the trial, after the last of its tests that ran."""

    def end_session(self) -> None:
        """Undoes what the runner and its plugins have set up for all the tests."""


class Worker:
    """The part of a test process that all runners share.

    It puts the probes in place as it is made. A runner's driver then collects the tests, and calls `serve`.
    """

    def __init__(self, launch: Launch, channel: Channel, fork_requests: ForkRequests) -> None:
        """Puts the probes in place as `launch` says. `channel` is the line to passcov.

        `fork_requests` is the line on which passcov asks for forks of this process, one for each trial.
        """
        self.launch = launch
        self.channel = channel
        self._fork_requests = fork_requests
        self.probes = _probes_for_collection(launch)
        self._late_probes = (
            LateProbes(self.probes.import_hook, self.probes.audit_hook) if launch.awaits_catalog else None
        )
        self._write = os.write  # bound now, since a test may mock it
        self._start_up_output = os.fstat(1)
        self.output = 1  # the descriptor of the trial's output
        self._switches = ExitStack()  # the compiler's own context managers, which the trial has entered
        self._switched: dict[str, Event] = {}  # for each mutant that the compiler makes: what to add to every outcome
        self._spare_threads: Collection[Thread] = ()
        self._has_left_fork_server = False
        self._use_catalog: Callable[[Catalog], None] = lambda _: None
        self._first_probe: FirstProbe | None = None
        if launch.pauses:
            belongings = Belongings(self.probes.audit_hook, (*launch.own_folders, launch.temp))
            self._first_probe = FirstProbe(partial(self._pause, belongings))

    def _pause(self, belongings: Belongings) -> None:
        """Leaves a copy of this process, in the midst of its imports, to fork trials from. It returns in each of those.

        Where a fork would not be as good as a new process, it returns at once, and the collection goes on.
        """
        has_temporary_files = bool(set(os.listdir(self.launch.temp)) - {HIDDEN_STORE})
        if belongings.exist or has_temporary_files or not self._may_fork_trials():
            return
        channel = leave_fork_server(self._fork_requests)
        if channel is None:
            self.channel.send(Paused())
            self.channel.receive()
            os._exit(0)
        self.channel = channel
        self.launch = launch = channel.receive()
        self.probes.move_to(launch.folder, _setup_for(launch), watch=False)
        self.probes.shared.bytes[WATCH_LEVEL] = launch.watch_level
        self.probes.choose(launch.mutants)
        os.environ["TMPDIR"] = tempfile.tempdir = launch.temp

    def with_catalog(self, use: Callable[[Catalog], None]) -> None:
        """Has `use` called with the catalog before any trial is forked, which may be later than the collection."""
        self._use_catalog = use

    def serve(self, collection: Collected, driver: Driver, spare_threads: Collection[Thread] = ()) -> NoReturn:
        """Tells passcov what was collected, carries out one order, such as to run a trial, and ends the process.

        If the launch asks for it, a copy stays behind to fork further trials from, and each fork goes on from here with
        an order of its own. No test needs the `spare_threads`, so a fork may lose them.
        """
        self._spare_threads = spare_threads
        forkable = self._may_fork_trials()
        if self._first_probe:
            self._first_probe.withdraw()
        if self._late_probes:
            self._late_probes.stop_recording()
        self.channel.send(replace(collection, forkable=forkable))
        collected = dict.fromkeys(collection.tests)  # made before forking, since it takes a large suite's fork long
        if self._late_probes:
            order = self._await_catalog(self._late_probes)
        else:
            order = self._first_order(serves_forks=self.launch.serve and forkable)
        if isinstance(order, Preload):
            order = self._serve_preloaded_forks(order)
        if isinstance(order, FindPasses):
            answer_with_catalog(self.channel, order)
        if isinstance(order, CleanUp):
            _clean_up(driver)
        try:
            late_imports = self._run(order, collected, driver)
        except BaseException:  # such as `pytest.exit`; passcov sees a crash
            traceback.print_exc()
            os._exit(1)
        peak_memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        self.channel.send(Finished(peak_memory, has_children(), late_imports))
        # Waiting to be ended keeps this process's id ours until its children are gone too.
        self.channel.receive()
        _clean_up(driver)

    def _first_order(self, serves_forks: bool) -> Any:
        """Waits for what passcov wants of this process. One that `serves_forks` also returns in each of those."""
        self._use_catalog(self.launch.catalog)
        if serves_forks:
            self._has_left_fork_server = True
            self.channel = leave_fork_server(self._fork_requests) or self.channel
        return self.channel.receive()

    def _await_catalog(self, late_probes: LateProbes) -> Any:
        """Lets a fork find the passes, and adds their probes. Gives the first order that is about something else."""
        while True:
            order = self.channel.receive()
            if isinstance(order, ForkOnce):
                self.channel = fork_once(self._fork_requests) or self.channel
            elif not isinstance(order, AddProbes):
                return order
            elif obstacle := add_probes(self.probes, late_probes, order):
                self.channel.send(ProbesAdded(obstacle))
            else:
                self.launch = replace(self.launch, catalog=order.catalog, code_cache=order.code_cache)
                self.channel.send(ProbesAdded())
                return self._first_order(serves_forks=True)

    def _serve_preloaded_forks(self, request: Preload) -> Any:
        """Imports some libraries, and leaves a copy to fork trials from. It returns only in those, with their order."""
        self.probes.move_to(request.folder, self.probes.setup, watch=True)
        has_worked = preload(request.modules, self.probes.import_hook)
        is_usable = has_worked and not self.probes.shared.take_events() and is_forkable(self._spare_threads)
        self.channel.send(is_usable)
        channel = leave_fork_server(self.channel.as_fork_requests()) if is_usable else None
        if channel is None:
            os._exit(0)
        self.channel = channel
        return channel.receive()

    def _may_fork_trials(self) -> bool:
        """Whether trials can be forks of this process, now that it has collected its tests."""
        if self.probes.hidden.holds_files():  # forks would share a cache that was opened at import
            return False
        isolation = self.launch.config.isolation
        return isolation == "fork" or (isolation == "auto" and is_forkable(self._spare_threads))

    def _run(self, order: Order, collected: Mapping[str, None], driver: Driver) -> tuple[str, ...]:
        """Runs the order's trial, and appends each test's outcome to the trial's records.

        It gives the installed modules that the tests have imported.
        """
        trial = order.trial
        self._prepare(order)
        shared = self.probes.shared
        started = _tests_to_run(trial, collected, driver.runner)
        self.channel.send(started)
        self.output = redirect(self._start_up_output, order.output)
        self.enter_switches(trial.mutants, trial.switch_as)
        tests = started.tests
        driver.begin(order, tests)
        late_imports = LateImports(self.probes.import_hook)
        for index, test in enumerate(tests):
            if 0 < shared.limit <= index:  # passcov has cut the trial short
                break
            shared.position = index
            following = tests[index + 1] if index + 1 < len(tests) else None
            for mutant in trial.detours.get(test, ()):
                run_aside = partial(driver.run_aside, test, following)
                take_detour(self.probes, mutant, run_aside, self._may_fork_detour(trial))
            if trial.mutants_by_test or test in trial.detours:
                self.probes.choose(trial.mutants | trial.mutants_by_test.get(test, frozenset()))
            outcome = self._with_switches(driver.run(test, following))
            shared.outcomes.append(outcome)
            if outcome.failed and trial.stop_at_failure:
                break
        driver.end()
        self._switches.close()
        return late_imports.names()

    def _may_fork_detour(self, trial: Trial) -> bool:
        """Whether a test's extra run with one mutant, a detour, can be made in a fork, where it leaves no state.

        The trial's earlier tests may have started threads or children, which a fork would lack.
        """
        return not trial.fresh and is_forkable(self._spare_threads) and not has_native_threads()

    def _with_switches(self, outcome: Outcome) -> Outcome:
        """Adds to a test's outcome that mutants were on by the compiler's own switch, such as a flag or a variable.

        No probe sees such a switch act, so the mutants would otherwise seem never to have been made.
        """
        if not self._switched:
            return outcome
        events = dict(outcome.events)
        for name, event in self._switched.items():
            events[name] = events.get(name, 0) | event.value
        return replace(outcome, events=events)

    def _prepare(self, order: Order) -> None:
        """Points the probes at the trial's own flags and folders, and sets what the trial switches and watches."""
        trial = order.trial
        own_folders = (*self.launch.own_folders, order.temp)
        setup = replace(self.probes.setup, noops=trial.noops, own_folders=own_folders, hidden=trial.hidden)
        if self._has_left_fork_server:  # each fork copies the store, so that must stay as the collection left it
            setup = replace(setup, hidden_store=os.path.join(order.temp, HIDDEN_STORE))
        self.probes.move_to(order.folder, setup, trial.watch, trial.listener)
        shared = self.probes.shared
        shared.bytes[WATCH_LEVEL] = trial.watch_level
        shared.bytes[RECORDING] = bool(trial.recorded)
        shared.bytes[KEEPS_TEXT] = trial.keeps_text
        shared.choose(shared.recorded, trial.recorded)
        shared.choose(shared.captured, trial.capture)
        self.probes.choose(trial.mutants)
        shared.choose(shared.unwatched, trial.unwatched)
        if trial.recorded:
            scatter_addresses()
        if trial.watch_level is not WatchLevel.PLAIN:
            os.environ["TMPDIR"] = tempfile.tempdir = order.temp
        if trial.watch:
            self.probes.record_side_effects()
            self.probes.record_reads()

    def print(self, text: str) -> None:
        """Writes a line into the trial's output, whatever the test has made of `sys.stdout`."""
        with suppress(OSError):
            self._write(self.output, f"{text}\n".encode(errors="backslashreplace"))

    def enter_switches(self, mutants: Iterable[str], switch_as: str | None) -> None:
        """Switches off those of the passes that the compiler's own switch must, and remembers them for each outcome.

        A context manager is entered here, and only once. A variable or a flag was set when the process started.
        `switch_as` is a name to give the switch in place of the pass's own.
        """
        catalog = self.launch.catalog
        for name in set(mutants) - self._switched.keys():
            way = way_of_mutant(name, catalog)
            # Where the compiler reports what it does, only that shows that a switch has acted.
            acted = Event.NOTHING if way.watch.is_self_reported else Event.SWITCHED
            if way.switch.needs_new_process:
                self._switched[name] = acted
            elif way.switch.is_entered:
                before = dict(os.environ)
                if self.probes.enter_switch(self._switches, catalog.pass_named[name], switch_as):
                    self._switched[name] = acted if os.environ == before else acted | Event.INHERITED


def _setup_for(launch: Launch) -> Setup:
    """What the probes of a process with this launch, and those of its children, go by."""
    return Setup(
        launch.catalog,
        launch.code_cache,
        launch.changed_files,
        launch.own_folders,
        launch.noops,
        hidden=launch.hidden,
        hidden_store=os.path.join(launch.temp, HIDDEN_STORE),
        old=launch.config.old,
    )


def _probes_for_collection(launch: Launch) -> Probes:
    """Sets this process up as the launch asks, before anything of the project's is imported."""
    probes = Probes(_setup_for(launch), launch.folder)
    probes.shared.bytes[WATCH_LEVEL] = launch.watch_level
    if launch.watch_level >= WatchLevel.UNTUNED:
        collect_garbage_as_usual()
    if launch.watch_level is not WatchLevel.PLAIN:
        probes.patch()
        probes.invite_children(watch=not launch.mutants)
    if launch.watch:
        probes.record_reads()
    probes.choose(launch.mutants)
    return probes


def _clean_up(driver: Driver) -> NoReturn:
    """Ends the runner's session and runs the `atexit` functions, as a plain run would, and then ends the process."""
    gc.freeze()  # pytest would collect garbage five times over, to warn of what nobody will read
    try:
        driver.end_session()
        atexit._run_exitfuncs()
    except Exception:  # pytest's driver leaves by another kind, to let pytest end the session
        traceback.print_exc()
    os._exit(0)


def _tests_to_run(trial: Trial, collected: Mapping[str, None], runner: Runner) -> Started:
    """The message that tells passcov which tests will really run for this trial, each once.

    A test whose id this process has not collected is replaced by all the cases of its function.
    """
    if trial.tests is None:
        return Started(tuple(collected), {})
    stand_ins = _stand_ins(trial.tests, collected, runner)
    cases = (case for test in trial.tests for case in stand_ins.get(test, [test]))
    return Started(tuple(dict.fromkeys(cases)), stand_ins)


def _stand_ins(wanted: Sequence[str], collected: Mapping[str, None], runner: Runner) -> dict[str, list[str]]:
    """For each wanted test that this process has not collected: all the cases of its function, to run in its place.

    A test's parameters can differ from one process to the next, and its id with them.
    """
    absent = [test for test in wanted if test not in collected]
    if not absent:
        return {}
    cases: dict[str, list[str]] = defaultdict(list)
    for test in collected:
        cases[runner.function_of(test)].append(test)
    return {test: cases[runner.function_of(test)] for test in absent}
