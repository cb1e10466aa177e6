"""Sets a process up with everything that the probes need, and has its Python children do the same."""

from __future__ import annotations

import os
import pickle
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

from ..discovery.objects import import_module, load
from ..model.catalog import Catalog, Pass, Switch
from ..model.noop import Noops
from ..model.trial import Event, Listener, Remark, SideEffect
from ..patches.for_multiprocessing import before_each_process
from ..patches.for_subprocess import passing_on
from ..protocol import trace
from ..protocol.shared_flags import WATCHING, SharedFlags
from .hidden_files import HiddenFiles
from .import_hook import ImportHook
from .opened_files import OpenedFileRecorder
from .probe_ids import TRIAL_VARIABLE
from .reads import ReadRecorder
from .runtime import Runtime
from .side_effects import SideEffectRecorder
from .unseen_readers import HiddenReaders, SourceReaders

_SITE = os.path.join(os.path.dirname(__file__), "site")


@dataclass(frozen=True)
class Setup:
    """What a child process must know to join a trial."""

    catalog: Catalog
    code_cache: str
    changed_files: frozenset[str]
    own_folders: tuple[str, ...]
    noops: Noops
    hidden: tuple[str, ...] = ()  # the files and folders that the trial goes without
    hidden_store: str = ""  # the folder that takes what it writes there


class Probes:
    of_process: ClassVar[Probes | None] = None

    def __init__(self, setup: Setup, folder: str, catalog_file: str | None = None) -> None:
        """A child process has read its catalog from `catalog_file`."""
        Probes.of_process = self
        self.setup = setup
        self.import_hook = ImportHook(setup.catalog, setup.changed_files, setup.code_cache)
        self._runtime = Runtime(setup.catalog, SharedFlags(folder, setup.catalog), setup.noops, bool(catalog_file))
        self.lasting = ExitStack()  # holds what stays entered for the life of the process
        self._patches = ExitStack()
        self._users = 0
        self.hidden = HiddenFiles()
        self.hidden.hide(setup.hidden, setup.hidden_store)
        self._is_test_process = catalog_file is None
        self._catalog_file = catalog_file or os.path.join(folder, "catalog")
        if catalog_file is None:  # once, and not for each trial, whose cost would then grow with it
            with open(self._catalog_file, "wb") as file:
                pickle.dump(setup.catalog, file)

    @property
    def shared(self) -> SharedFlags:
        return self._runtime.shared

    def patch(self) -> None:
        """From now on, imports get probes, and children find the trial's folder and our `sitecustomize`."""
        self._users += 1
        if self._users == 1:
            self._patches.enter_context(self.import_hook.installed())
            ours = self._variables(None).keys() - {"PYTHONPATH"}
            self._patches.callback(_restore_variables, {name: os.environ.get(name) for name in ours})
            self._patches.enter_context(passing_on(self._variables))
            self._export()

    @contextmanager
    def patched(self) -> Iterator[None]:
        self.patch()
        try:
            yield
        finally:
            self._users -= 1
            if not self._users:
                self._patches.close()

    @contextmanager
    def switched_on(self, mutants: Sequence[str]) -> Iterator[None]:
        catalog, shared = self.setup.catalog, self.shared
        with ExitStack() as switches:
            for name in mutants:
                if catalog.switch_of(name) is Switch.CONTEXT:
                    switches.enter_context(switch_for(catalog.pass_named[name]))
            before = shared.chosen(shared.active)
            switches.callback(self.choose, before)
            self.choose([*before, *mutants])
            yield

    def choose(self, mutants: Iterable[str]) -> None:
        """These are on from now, and no others."""
        self.shared.choose(self.shared.active, mutants)
        if self.setup.catalog.traced:
            self._export()

    def enter_switch(self, stack: ExitStack, pass_: Pass, switch_as: str | None = None) -> bool:
        try:
            stack.enter_context(switch_for(pass_, switch_as))
        except Exception as error:
            text = f"its `switch` failed: {type(error).__name__}: {error}"
            self.shared.notes.append(Remark(pass_.name, Event.SWITCHED, text))
            return False
        return True

    def move_to(self, folder: str, setup: Setup, watch: bool, listener: Listener | None = None) -> None:
        """Reports to the flags in `folder` from now on, as will all children."""
        self.setup = setup
        self._runtime.attach(SharedFlags(folder, setup.catalog), setup.noops, listener)
        self.hidden.hide(setup.hidden, setup.hidden_store)
        self.invite_children(watch)
        self._export()

    def invite_children(self, watch: bool = False) -> None:
        with open(os.path.join(self.shared.folder, "setup"), "wb") as file:
            pickle.dump((self._catalog_file, replace(self.setup, catalog=Catalog())), file)
        # For `sitecustomize`: children join at once where they must, or else when they import one of these files.
        is_urgent = watch or self.setup.hidden
        with open(os.path.join(self.shared.folder, "probed"), "wb") as file:
            file.write(b"at once" if is_urgent else b"\0".join(map(os.fsencode, self.setup.catalog.files)))
        self.shared.bytes[WATCHING] = watch

    def record_side_effects(self) -> None:
        """This cannot be undone, so it is only for a process that ends with its trial."""
        SideEffectRecorder(self.shared, self.setup.catalog, self.setup.own_folders).install()

    def record_reads(self) -> None:
        """Notices who opens which files, in the collection or the trial that begins now."""
        opened_files, source_readers = self._file_recorders
        opened_files.begin_trial()
        if self._is_test_process:
            source_readers.count_here()
            self.shared.watchers.append(source_readers.report)
            if self.setup.hidden:
                self.shared.watchers.append(HiddenReaders(self.shared, self.setup.hidden).report)

    @cached_property
    def _file_recorders(self) -> tuple[OpenedFileRecorder, SourceReaders]:
        """Their hooks cannot be taken out again, but rest in every trial that is not watched."""
        sources = self.setup.catalog.files
        opened_files = OpenedFileRecorder(lambda: self.shared, lambda: self.setup.own_folders, self.hidden, sources)
        source_readers = SourceReaders(lambda: self.shared, sources)
        for recorder in (ReadRecorder(lambda: self.shared, self.setup.own_folders), opened_files, source_readers):
            recorder.install()
        return opened_files, source_readers

    def _export(self) -> None:
        if self._users:
            os.environ.update(self._variables(os.environ.get("PYTHONPATH")))

    def _variables(self, python_path: str | None) -> dict[str, str]:
        shared, catalog = self.shared, self.setup.catalog
        variables = {TRIAL_VARIABLE: shared.folder, "PYTHONPATH": os.pathsep.join([_SITE, *_without_site(python_path)])}
        if catalog.traced:
            variables[trace.FILE_VARIABLE] = shared.trace_file
            variables[trace.OFF_VARIABLE] = trace.off_list(shared.chosen(shared.active), catalog)
            variables[trace.WATCH_VARIABLE] = "1" if shared.bytes[WATCHING] else ""
        return variables


def _without_site(python_path: str | None) -> list[str]:
    return [entry for entry in python_path.split(os.pathsep) if entry != _SITE] if python_path else []


def _restore_variables(before: Mapping[str, str | None]) -> None:
    python_path = os.pathsep.join(_without_site(os.environ.get("PYTHONPATH")))
    for name, value in (*before.items(), ("PYTHONPATH", python_path)):
        os.environ[name] = value or ""  # also where only the real environment has it
        if not value:
            del os.environ[name]


@contextmanager
def switch_for(pass_: Pass, switch_as: str | None = None) -> Iterator[None]:
    """The context under which the compiler itself leaves the pass out."""
    assert pass_.spec.switch
    names = [switch_as] if switch_as else pass_.switch_names
    with ExitStack() as switches:
        for subject in [pass_.locator.follow(import_module(pass_.locator.module))] if pass_.locator else names:
            switches.enter_context(load(pass_.spec.switch)(subject))
        yield


def join_trial(folder: str) -> None:
    with open(os.path.join(folder, "setup"), "rb") as file:
        catalog_file, setup = pickle.load(file)
    with open(catalog_file, "rb") as file:
        setup = replace(setup, catalog=pickle.load(file))
    probes = Probes(setup, folder, catalog_file)
    probes.patch()
    is_pool_worker = any("from multiprocessing" in argument for argument in sys.orig_argv)
    if is_pool_worker and any(pass_.switch is Switch.CONTEXT for pass_ in setup.catalog.passes):
        before_each_process(lambda: _enter_switches(probes))
    if probes.shared.bytes[WATCHING]:
        probes.record_side_effects()
        probes.record_reads()
        probes.shared.report(SideEffect.SPAWNS)
        if not is_pool_worker:
            probes.shared.report(SideEffect.RUNS_PYTHON)
        if any(os.path.realpath(argument) in setup.changed_files for argument in sys.orig_argv):
            probes.shared.report(SideEffect.TOUCHES_CHANGE)


def _enter_switches(probes: Probes) -> None:
    """A worker that is not forked starts with the compiler's settings as they were."""
    for name in probes.shared.chosen(probes.shared.active):
        if probes.setup.catalog.switch_of(name) is Switch.CONTEXT:
            probes.enter_switch(probes.lasting, probes.setup.catalog.pass_named[name])
