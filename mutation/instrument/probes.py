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

from ..discovery import objects
from ..model.catalog import Catalog, Pass
from ..model.config import OldVersion
from ..model.noop import Noops
from ..model.notes import Remark
from ..model.outcome import Event, SideEffect
from ..model.trial import Listener
from ..patches.for_multiprocessing import before_each_process
from ..patches.for_subprocess import passing_on
from ..protocol import shown_ir, trace
from ..protocol.shared_flags import WATCHING, SharedFlags
from ..ways import way_of, way_of_mutant
from .audit_hook import AuditHook
from .hidden_files import HiddenFiles
from .import_hook import ImportHook
from .old_version import go_back_to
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
    code_cache: str  # the folder for compiled modules with probes
    changed_files: frozenset[str]  # to tell which tests run code in them
    own_folders: tuple[str, ...]  # where the tests can write without meeting another trial's
    noops: Noops
    hidden: tuple[str, ...] = ()  # the files and folders that the trial goes without
    hidden_store: str = ""  # the folder that takes what it writes there
    old: OldVersion | None = None


class Probes:
    """All that passcov has put into this process: the import hook, the probes' runtime, and the recorders.

    A process has one at most, which is `of_process`.
    """

    of_process: ClassVar[Probes | None] = None

    def __init__(self, setup: Setup, folder: str, catalog_file: str | None = None) -> None:
        """Builds this process's probes, which report to the trial's flags in `folder`. `patch` gets them into imports.

        Only a process that a test has started has a `catalog_file`, from which it read its catalog. Any other writes
        that file, for its children.
        """
        Probes.of_process = self
        self.setup = setup
        self._is_child = catalog_file is not None
        self.import_hook = ImportHook(setup.catalog, setup.changed_files, setup.code_cache)
        self._runtime = Runtime(setup.catalog, SharedFlags(folder, setup.catalog), setup.noops, self._is_child)
        self.audit_hook = AuditHook(lambda: self.shared)
        self._lasting_switches = ExitStack()  # stays entered for the life of the process
        self._patches = ExitStack()
        self._patch_users = 0
        self.hidden = HiddenFiles()
        self.hidden.hide(setup.hidden, setup.hidden_store)
        self._catalog_file = catalog_file or os.path.join(folder, "catalog")
        self._sources = set(setup.catalog.files)  # the recorders of opened files hold this very set
        if not self._is_child:
            self._write_catalog()

    def _write_catalog(self) -> None:
        """Stores the catalog for children: once, and not for each trial, whose cost would then grow with it."""
        with open(self._catalog_file, "wb") as file:
            pickle.dump(self.setup.catalog, file)

    def use_catalog(self, catalog: Catalog, code_cache: str) -> None:
        """Goes on with these passes in a process that began with none. It changes no module that is imported by now."""
        self.setup = replace(self.setup, catalog=catalog, code_cache=code_cache)
        self.import_hook.use(catalog, code_cache)
        self._runtime = Runtime(catalog, SharedFlags(self.shared.folder, catalog), self.setup.noops)
        self._sources.update(catalog.files)
        self._write_catalog()

    @property
    def shared(self) -> SharedFlags:
        """The flags to which the process reports just now."""
        return self._runtime.shared

    def patch(self) -> None:
        """From now on, imports get probes, and the processes that tests start are led to join the trial.

        They find it through the environment, which names its folder and puts our `sitecustomize` on PYTHONPATH.
        """
        self._patch_users += 1
        if self._patch_users == 1:
            self._patches.enter_context(self.import_hook.installed())
            ours = self._variables(python_path=None).keys() - {"PYTHONPATH"}
            self._patches.callback(_restore_variables, {name: os.environ.get(name) for name in ours})
            self._patches.enter_context(passing_on(self._variables))
            self._export()

    @contextmanager
    def patched(self) -> Iterator[None]:
        """As `patch`, but only for the context. When the last of its users leaves, everything is put back."""
        self.patch()
        try:
            yield
        finally:
            self._patch_users -= 1
            if not self._patch_users:
                self._patches.close()

    @contextmanager
    def switched_on(self, mutants: Sequence[str]) -> Iterator[None]:
        """A context in which these mutants are on, as well as those that were on before."""
        catalog, shared = self.setup.catalog, self.shared
        with ExitStack() as switches:
            for name in mutants:
                switch = way_of_mutant(name, catalog).switch
                if switch.is_entered:
                    switches.enter_context(switch.entered(objects))
            before = shared.chosen(shared.active)
            switches.callback(self.choose, before)
            self.choose([*before, *mutants])
            yield

    def choose(self, mutants: Iterable[str]) -> None:
        """Turns these mutants on and all others off, for the probes and for a compiler that reads PASSCOV_OFF."""
        self.shared.choose(self.shared.active, mutants)
        if self.setup.catalog.has_trace:
            self._export()

    def enter_switch(self, stack: ExitStack, pass_: Pass, switch_as: str | None = None) -> bool:
        """Switches a pass off by the context manager that the config key `switch` names, and tells whether that worked.

        The pass stays off until `stack` is closed. `switch_as` is a name to give the switch in place of the pass's own.
        If it fails, a remark tells passcov why.
        """
        try:
            stack.enter_context(way_of(pass_).switch.entered(objects, switch_as))
        except Exception as error:
            text = f"its `switch` failed: {type(error).__name__}: {error}"
            self.shared.notes.append(Remark(pass_.name, Event.SWITCHED, text))
            return False
        return True

    def enter_active_switches(self) -> None:
        """Enters, for good, the compiler's own switch for each mutant that is on.

        This is for a pool's worker that was not forked, and so starts with the compiler's settings as they were.
        """
        catalog = self.setup.catalog
        for name in self.shared.chosen(self.shared.active):
            if way_of_mutant(name, catalog).switch.is_entered:
                self.enter_switch(self._lasting_switches, catalog.pass_named[name])

    def move_to(self, folder: str, setup: Setup, watch: bool, listener: Listener | None = None) -> None:
        """Turns this process, which has collected its tests, over to the trial whose flags are in `folder`.

        Its children will report there too. With `watch`, calls, firings and side effects are recorded, and `listener`
        is told of each call of the passes that the trial captures.
        """
        self.setup = setup
        self._runtime.attach(SharedFlags(folder, setup.catalog), setup.noops, listener)
        self.hidden.hide(setup.hidden, setup.hidden_store)
        self.invite_children(watch)
        self._export()

    def invite_children(self, watch: bool = False) -> None:
        """Writes into the trial's folder what a Python process that a test starts needs, to get probes of its own.

        It also sets whether the trial is watched, which means that calls, firings and side effects are recorded.
        """
        with open(os.path.join(self.shared.folder, "setup"), "wb") as file:
            pickle.dump((self._catalog_file, replace(self.setup, catalog=Catalog())), file)
        # For `sitecustomize`: children join at once where they must, or else when they import one of these files.
        must_join = watch or self.setup.hidden or self.setup.old
        with open(os.path.join(self.shared.folder, "probed"), "wb") as file:
            file.write(b"at once" if must_join else b"\0".join(map(os.fsencode, self.setup.catalog.files)))
        self.shared.bytes[WATCHING] = watch

    def record_side_effects(self) -> None:
        """Notices what the tests do outside their process.

        This cannot be undone, so it is only for a process that ends with its trial.
        """
        SideEffectRecorder(self.shared, self.setup.catalog, self.setup.own_folders).install(self.audit_hook)

    def record_reads(self) -> None:
        """Notices who opens which files, in the collection or the trial that begins now.

        That shows the tests' inputs, any compile cache, and any program that reads the passes' source without probes.
        """
        opened_files, source_readers = self._file_recorders
        opened_files.begin_trial()
        source_readers.begin_trial()
        if not self._is_child:
            source_readers.count_here()
            self.shared.watchers.append(source_readers.report)
            if self.setup.hidden:
                self.shared.watchers.append(HiddenReaders(self.shared, self.setup.hidden).report)

    @cached_property
    def _file_recorders(self) -> tuple[OpenedFileRecorder, SourceReaders]:
        """Installs the three recorders of opened files at their first use, and gives the two that each trial resets.

        They cannot be taken out again, but do nothing in a trial that is not watched.
        """
        sources = self._sources
        opened_files = OpenedFileRecorder(lambda: self.shared, lambda: self.setup.own_folders, self.hidden, sources)
        source_readers = SourceReaders(lambda: self.shared, sources)
        reads = ReadRecorder(lambda: self.shared, self.setup.own_folders)
        for recorder in (reads, opened_files, source_readers):
            recorder.install(self.audit_hook)
        return opened_files, source_readers

    def _export(self) -> None:
        """Brings passcov's variables in the environment up to date, so that children get the current trial and mutants.

        Outside `patch`, the environment is left alone.
        """
        if self._patch_users:
            os.environ.update(self._variables(os.environ.get("PYTHONPATH")))

    def _variables(self, python_path: str | None) -> dict[str, str]:
        """The environment variables that a child process needs to take part in the trial.

        A Python child finds the trial's folder by them. A compiler that writes a trace learns where to write it and
        which passes to skip. `python_path` is the PYTHONPATH that the child would have had.
        """
        shared, catalog = self.shared, self.setup.catalog
        variables = {TRIAL_VARIABLE: shared.folder, "PYTHONPATH": os.pathsep.join([_SITE, *_without_site(python_path)])}
        if catalog.has_trace:
            inherited = os.environ.get(trace.FILE_VARIABLE, "")
            variables[trace.FILE_VARIABLE] = inherited if shared.is_own_trace(inherited) else shared.trace_file
            variables[trace.OFF_VARIABLE] = trace.off_list(shared.chosen(shared.active), catalog)
            variables[trace.WATCH_VARIABLE] = "1" if shared.bytes[WATCHING] else ""
            variables[shown_ir.SHOW_VARIABLE] = trace.off_list(shared.chosen(shared.captured), catalog)
        return variables


def _without_site(python_path: str | None) -> list[str]:
    """The entries of a PYTHONPATH, but for the folder of our `sitecustomize`."""
    return [entry for entry in python_path.split(os.pathsep) if entry != _SITE] if python_path else []


def _restore_variables(before: Mapping[str, str | None]) -> None:
    """Gives passcov's variables the values that they had `before`, and takes our folder off PYTHONPATH."""
    python_path = os.pathsep.join(_without_site(os.environ.get("PYTHONPATH")))
    for name, value in (*before.items(), ("PYTHONPATH", python_path)):
        os.environ[name] = value or ""  # also where only the real environment has it
        if not value:
            del os.environ[name]


def join_trial(folder: str) -> None:
    """Sets up a Python process that a test has started, for the trial in this folder. `sitecustomize` calls it."""
    with open(os.path.join(folder, "setup"), "rb") as file:
        catalog_file, setup = pickle.load(file)
    with open(catalog_file, "rb") as file:
        setup = replace(setup, catalog=pickle.load(file))
    if setup.old:
        go_back_to(setup.old)
    probes = Probes(setup, folder, catalog_file)
    probes.patch()
    is_pool_worker = any("from multiprocessing" in argument for argument in sys.orig_argv)
    if is_pool_worker and any(way_of(pass_).switch.is_entered for pass_ in setup.catalog.passes):
        before_each_process(probes.enter_active_switches)
    if probes.shared.bytes[WATCHING]:
        probes.record_side_effects()
        probes.record_reads()
        probes.shared.report(SideEffect.SPAWNS)
        if not is_pool_worker:
            probes.shared.report(SideEffect.RUNS_PYTHON)
        if any(os.path.realpath(argument) in setup.changed_files for argument in sys.orig_argv):
            probes.shared.report(SideEffect.TOUCHES_CHANGE)
