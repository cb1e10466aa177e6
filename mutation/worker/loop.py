"""The life of a test process, whatever its test runner: collect, take an order, run the tests, report."""

import atexit
import gc
import os
import resource
import tempfile
import traceback
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from threading import Thread
from typing import NoReturn, Protocol

from ..discovery.build import find_catalog
from ..instrument.import_hook import ImportHook
from ..instrument.probes import Probes, Setup
from ..instrument.site.sitecustomize import collect_garbage_as_usual
from ..model.catalog import Switch
from ..model.suite import Collected, Runner
from ..model.trial import Event, Outcome, Trial, WatchLevel
from ..protocol.messages import CleanUp, FindPasses, Finished, Launch, Order, Started
from ..protocol.shared_flags import TRACING, WATCH_LEVEL
from ..support.errors import UsageError
from .channel import Channel, ForkRequests
from .descriptors import redirect
from .detour import take_detour
from .fork_server import has_children, has_native_threads, is_forkable, leave_fork_server
from .guessed_imports import confining_guesses


class Driver(Protocol):
    """A test runner that has collected its tests."""

    runner: Runner

    def begin(self, order: Order, tests: Sequence[str]) -> None: ...

    def run(self, test: str, following: str | None) -> Outcome:
        """Runs one test. `following` is the one that will come next, if any."""

    def run_aside(self, test: str, following: str | None) -> Outcome:
        """As `run`, for a detour: a failure does not count against the session."""

    def end(self) -> None: ...

    def end_session(self) -> None:
        """Undoes what the runner and its plugins have set up for all the tests."""


def answer_with_catalog(channel: Channel, request: FindPasses, is_guess: bool = False) -> NoReturn:
    try:
        with confining_guesses(request.config):
            catalog = find_catalog(request.config, request.test_files)
        channel.send(catalog)
        if is_guess:  # the test process is still starting, and will find the probed code in the cache
            ImportHook(catalog, request.changed_files, request.code_cache).fill_cache()
    except UsageError as error:
        channel.send(error)
    except BaseException:
        traceback.print_exc()
    os._exit(0)


class Worker:
    def __init__(self, launch: Launch, channel: Channel, fork_requests: ForkRequests) -> None:
        self.launch = launch
        self.channel = channel
        self._fork_requests = fork_requests
        setup = Setup(launch.catalog, launch.code_cache, launch.changed_files, launch.own_folders, launch.noops)
        setup = replace(setup, hidden=launch.hidden, hidden_store=os.path.join(launch.temp, "hidden"))
        self.probes = Probes(setup, launch.folder)
        self.probes.shared.bytes[WATCH_LEVEL] = launch.watch_level
        if launch.watch_level >= WatchLevel.UNTUNED:
            collect_garbage_as_usual()
        if launch.watch_level is not WatchLevel.PLAIN:
            self.probes.patch()
            self.probes.invite_children(watch=not launch.mutants)
        if launch.watch:
            self.probes.record_reads()
        self.probes.choose(launch.mutants)
        self._write = os.write  # bound now, since a test may mock it
        self._start_up_output = os.fstat(1)
        self.output = 1  # the descriptor of the trial's output
        self._switches = ExitStack()
        self._switched: dict[str, Event] = {}
        self._spare_threads: Collection[Thread] = ()

    def serve(self, collection: Collected, driver: Driver, spare_threads: Collection[Thread] = ()) -> NoReturn:
        """No test needs the `spare_threads`, so a fork may lose them."""
        config, self._spare_threads = self.launch.config, spare_threads
        forkable = config.isolation == "fork" or (config.isolation == "auto" and is_forkable(spare_threads))
        forkable &= not self.probes.hidden.holds_files()  # forks would share a cache that was opened at import
        self.channel.send(replace(collection, forkable=forkable))
        collected = dict.fromkeys(collection.tests)  # made before forking, since it takes a large suite's fork long
        if self.launch.serve and forkable:
            self.channel = leave_fork_server(self._fork_requests) or self.channel
        order = self.channel.receive()
        if isinstance(order, FindPasses):
            answer_with_catalog(self.channel, order)
        if isinstance(order, CleanUp):
            _clean_up(driver)
        try:
            self._run(order, collected, driver)
        except BaseException:  # such as `pytest.exit`; passcov sees a crash
            traceback.print_exc()
            os._exit(1)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        self.channel.send(Finished(peak, has_children()))
        # Waiting to be ended keeps this process's id ours until its children are gone too.
        self.channel.receive()
        _clean_up(driver)

    def _run(self, order: Order, collected: Mapping[str, None], driver: Driver) -> None:
        trial = order.trial
        self._prepare(order)
        shared = self.probes.shared
        stand_ins = _stand_ins(trial.tests or (), collected, driver.runner)
        chosen = (case for test in trial.tests or () for case in stand_ins.get(test, [test]))
        tests = tuple(collected if trial.tests is None else dict.fromkeys(chosen))
        self.channel.send(Started(tests, stand_ins))
        self.output = redirect(self._start_up_output, order.output)
        self.enter_switches(trial.mutants, trial.switch_as)
        driver.begin(order, tests)
        for index, test in enumerate(tests):
            if 0 < shared.limit <= index:
                break
            shared.position = index
            following = tests[index + 1] if index + 1 < len(tests) else None
            for mutant in trial.detours.get(test, ()):
                may_fork = not trial.fresh and is_forkable(self._spare_threads) and not has_native_threads()
                take_detour(self.probes, mutant, test, partial(driver.run_aside, test, following), may_fork)
            if trial.mutants_by_test or test in trial.detours:
                self.probes.choose(trial.mutants | trial.mutants_by_test.get(test, frozenset()))
            outcome = driver.run(test, following)
            if self._switched:
                switched = {name: outcome.events.get(name, 0) | events.value for name, events in self._switched.items()}
                outcome = replace(outcome, events={**outcome.events, **switched})
            shared.outcomes.append(outcome)
            if outcome.failed and trial.stop_at_failure:
                break
        driver.end()
        self._switches.close()

    def _prepare(self, order: Order) -> None:
        trial: Trial = order.trial
        own_folders = (*self.launch.own_folders, order.temp)
        setup = replace(self.probes.setup, noops=trial.noops, own_folders=own_folders, hidden=trial.hidden)
        if not trial.fresh:
            setup = replace(setup, hidden_store=os.path.join(order.temp, "hidden"))
        self.probes.move_to(order.folder, setup, trial.watch, trial.listener)
        shared = self.probes.shared
        shared.bytes[WATCH_LEVEL], shared.bytes[TRACING] = trial.watch_level, trial.traces_callers
        self.probes.choose(trial.mutants)
        shared.choose(shared.captured, trial.capture)
        shared.choose(shared.unwatched, trial.unwatched)
        if trial.watch_level is not WatchLevel.PLAIN:
            os.environ["TMPDIR"] = tempfile.tempdir = order.temp
        if trial.watch:
            self.probes.record_side_effects()
            self.probes.record_reads()

    def print(self, text: str) -> None:
        """Into the trial's output, whatever the test has made of `sys.stdout`."""
        with suppress(OSError):
            self._write(self.output, f"{text}\n".encode(errors="backslashreplace"))

    def enter_switches(self, mutants: Iterable[str], switch_as: str | None) -> None:
        """Switches off those of the passes that the compiler's own means do."""
        catalog = self.launch.catalog
        for name in set(mutants) - self._switched.keys():
            # Where there is a trace, only that shows that a switch has acted.
            acted = Event.NOTHING if catalog.pass_of(name).spec.trace else Event.SWITCHED
            if catalog.switch_of(name) is Switch.LAUNCH:
                self._switched[name] = acted
            elif catalog.switch_of(name) is Switch.CONTEXT:
                before = dict(os.environ)
                if self.probes.enter_switch(self._switches, catalog.pass_named[name], switch_as):
                    self._switched[name] = acted if os.environ == before else acted | Event.INHERITED


def _clean_up(driver: Driver) -> NoReturn:
    gc.freeze()  # pytest would collect garbage five times over, to warn of what nobody will read
    try:
        driver.end_session()
        atexit._run_exitfuncs()
    except Exception:  # pytest's driver leaves by another kind, to let pytest end the session
        traceback.print_exc()
    os._exit(0)


def _stand_ins(wanted: Sequence[str], collected: Mapping[str, None], runner: Runner) -> dict[str, list[str]]:
    """All the cases of its function stand in for a test whose parameters differ in this process."""
    absent = [test for test in wanted if test not in collected]
    cases: dict[str, list[str]] = defaultdict(list)
    for test in collected if absent else ():
        cases[runner.function_of(test)].append(test)
    return {test: cases[runner.function_of(test)] for test in absent}
