"""Sets a process up with everything that the probes need."""

from __future__ import annotations

import os
import pickle
import sys
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import ClassVar

from ..catalog import Catalog, Pass
from ..find.objects import import_module, load
from ..trials import Conduct, Noops
from .board import WATCHING, Board
from .children import Lineage
from .conduct import Auditor
from .loader import Loader
from .runtime import Runtime


@dataclass(frozen=True)
class Setup:
    """What a child process must know to join a trial."""

    catalog: Catalog
    code_cache: str
    changed_files: frozenset[str]
    own_folders: tuple[str, ...]
    noops: Noops


class Probes:
    installed: ClassVar[Probes | None] = None  # a process has one set

    def __init__(self, setup: Setup, folder: str, in_child: bool = False) -> None:
        Probes.installed = self
        self.setup = setup
        self._runtime = Runtime(setup.catalog, Board(folder, setup.catalog), setup.noops, in_child)
        self.loader = Loader(setup.catalog, setup.changed_files, setup.code_cache)
        self.loader.install()
        self.loader.probe_imported_functions()
        self._lineage = Lineage()
        self._lineage.pass_on(folder)

    @property
    def board(self) -> Board:
        return self._runtime.board

    def move_to(self, folder: str, setup: Setup, watch: bool = False) -> None:
        """Reports to the board in `folder` from now on, as will all children."""
        self.setup = setup
        self._runtime.attach(Board(folder, setup.catalog), setup.noops)
        with open(os.path.join(folder, "setup"), "wb") as file:
            pickle.dump(setup, file)
        # For `sitecustomize`: children join at once to be watched, or else when they import one of these files.
        with open(os.path.join(folder, "probed"), "wb") as file:
            file.write(b"watched" if watch else b"\0".join(map(os.fsencode, setup.catalog.files)))
        self.board.bytes[WATCHING] = watch
        self._lineage.pass_on(folder)

    def audit(self) -> None:
        """This cannot be undone, so it is only for a process that ends with its watched trial."""
        Auditor(self.board, self.setup.catalog, self.setup.own_folders).install()


def switch_for(found: Pass) -> AbstractContextManager[object]:
    """The context under which the compiler itself leaves the pass out."""
    assert found.spec.switch
    subject = found.locator.follow(import_module(found.locator.module)) if found.locator else found.name
    context: AbstractContextManager[object] = load(found.spec.switch)(subject)
    return context


def join_trial(folder: str) -> None:
    with open(os.path.join(folder, "setup"), "rb") as file:
        setup: Setup = pickle.load(file)
    probes = Probes(setup, folder, in_child=True)
    if probes.board.bytes[WATCHING]:
        probes.audit()
        probes.board.report(Conduct.SPAWNS)
        if any(os.path.realpath(argument) in setup.changed_files for argument in sys.orig_argv):
            probes.board.report(Conduct.TOUCHES_CHANGE)
