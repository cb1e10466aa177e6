"""The life of a test process, whatever its test runner: collect, take an order, run the tests, report."""

from __future__ import annotations

import os
import resource
import sys
import tempfile
import traceback
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from typing import NoReturn, Protocol

from ..errors import UsageError
from ..find.cataloguing import find_catalog
from ..trials import Collection, FindPasses, Finished, Launch, Order, Outcome, Remark, Seen, Started, Trial, function_of
from .board import BY_STRUCTURE
from .channel import Channel, ForkRequests
from .forking import has_children, is_forkable, leave_fork_server
from .loader import Loader
from .probes import Probes, Setup, switch_for


class Suite(Protocol):
    """A test runner that has collected its tests."""

    def begin(self, order: Order, tests: Sequence[str]) -> None: ...

    def run(self, test: str, following: str | None) -> Outcome:
        """Runs one test. `following` is the one that will come next, if any."""

    def end(self) -> None: ...


def answer_with_catalog(channel: Channel, request: FindPasses, is_guess: bool = False) -> NoReturn:
    try:
        catalog = find_catalog(request.config, request.test_files)
        channel.send(catalog)
        if is_guess:  # the test process is still starting, and will find the probed code in the cache
            Loader(catalog, request.changed_files, request.code_cache).fill_cache()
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
        self.probes = Probes(setup, launch.folder)
        self.probes.move_to(launch.folder, setup, watch=not launch.mutants)
        self.probes.board.choose(self.probes.board.active, launch.mutants)
        self._switches = ExitStack()
        self._switched: set[str] = set()

    def serve(self, collection: Collection, suite: Suite) -> NoReturn:
        config = self.launch.config
        forkable = config.isolation == "fork" or (config.isolation == "auto" and is_forkable())
        self.channel.send(replace(collection, forkable=forkable))
        collected = dict.fromkeys(collection.tests)  # made before forking, since it takes a large suite's fork long
        if self.launch.serve and forkable:
            self.channel = leave_fork_server(self._fork_requests) or self.channel
        order = self.channel.receive()
        if isinstance(order, FindPasses):
            answer_with_catalog(self.channel, order)
        try:
            self._run(order, collected, suite)
        except BaseException:  # such as `pytest.exit`; passcov sees a crash
            traceback.print_exc()
            os._exit(1)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        self.channel.send(Finished(peak, has_children()))
        # Waiting to be ended keeps this process's id ours until its children are gone too.
        self.channel.receive()
        os._exit(0)

    def _run(self, order: Order, collected: Mapping[str, None], suite: Suite) -> None:
        trial = order.trial
        self._prepare(order)
        board = self.probes.board
        tests = list(collected if trial.tests is None else _select(trial.tests, collected))
        self.channel.send(Started(tuple(tests)))
        self.enter_switches(trial.mutants)
        suite.begin(order, tests)
        for index, test in enumerate(tests):
            if 0 < board.limit <= index:
                break
            board.position = index
            if trial.mutants_by_test:
                board.choose(board.active, trial.mutants | trial.mutants_by_test.get(test, frozenset()))
            outcome = suite.run(test, tests[index + 1] if index + 1 < len(tests) else None)
            if self._switched:
                switched = {name: outcome.seen.get(name, 0) | Seen.SWITCHED.value for name in self._switched}
                outcome = replace(outcome, seen={**outcome.seen, **switched})
            board.outcomes.append(outcome)
            if outcome.failed and trial.stop_at_failure:
                break
        suite.end()
        self._switches.close()

    def _prepare(self, order: Order) -> None:
        trial: Trial = order.trial
        own_folders = (*self.launch.own_folders, order.temp)
        self.probes.move_to(
            order.folder, replace(self.probes.setup, noops=order.noops, own_folders=own_folders), trial.watch
        )
        board = self.probes.board
        board.bytes[BY_STRUCTURE] = trial.by_structure
        board.choose(board.active, trial.mutants)
        board.choose(board.captured, trial.capture)
        os.environ["TMPDIR"] = tempfile.tempdir = order.temp
        if trial.watch:
            self.probes.audit()

    def enter_switches(self, mutants: Iterable[str]) -> None:
        """Switches off, by the compiler's own means, those of the passes that have a `switch`."""
        for name in set(mutants) - self._switched:
            found = self.launch.catalog.pass_named.get(name)
            if found and found.spec.switches_at_launch:
                self._switched.add(name)
            elif found and found.spec.switch:
                try:
                    self._switches.enter_context(switch_for(found))
                    self._switched.add(name)
                except Exception as error:
                    text = f"its `switch` failed: {type(error).__name__}: {error}"
                    self.probes.board.notes.append(Remark(name, Seen.SWITCHED, text))


def _select(wanted: Sequence[str], collected: Mapping[str, None]) -> Iterator[str]:
    """A test whose parameters differ in this process stands for all the cases of its function."""
    cases: dict[str, list[str]] = {}
    if not all(test in collected for test in wanted):
        for test in collected:
            cases.setdefault(function_of(test), []).append(test)
    chosen = ([test] if test in collected else cases.get(function_of(test), []) for test in wanted)
    return iter(dict.fromkeys(chain.from_iterable(chosen)))
