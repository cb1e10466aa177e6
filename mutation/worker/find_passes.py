"""Finds the passes on request, and confines the imports for that where it is passcov that chose the modules."""

import gc
import os
import re
import tempfile
import traceback
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cached_property
from pathlib import Path
from types import FrameType
from typing import NoReturn

from ..discovery.build import find_catalog
from ..instrument.import_hook import ImportHook
from ..instrument.late_probes import LateProbes, TooLateError
from ..instrument.probes import Probes
from ..model.config import Config
from ..project.modules import Module, imported_by_tests, project_modules
from ..protocol.messages import AddProbes, FindPasses
from ..support.confinement import Action, Confinement, frames_from, is_inside, modules_being_imported
from ..support.errors import UsageError
from ..support.files import work_folder
from .channel import Channel
from .fork_server import fork, wait_for

_FILES_WORTH_A_FORK = 4
_CACHE_NAME = re.compile(r"[._].*cache.*", re.IGNORECASE)
# These start programs only to learn about the machine.
_HARMLESS_CALLERS = ("ctypes.util", "platform", "uuid")


def answer_with_catalog(channel: Channel, request: FindPasses, is_guess: bool = False) -> NoReturn:
    """Finds the passes, sends passcov their catalog or the error in the configuration, and ends the process.

    It `is_guess` in a process that has collected no tests. The real test process is then still starting, so this one
    goes on to compile the probes, which the other will find in the cache.
    """
    # The tests' garbage is not this process's to finalize. Under Python 3.11, a finalizer can also break `ast.parse`.
    gc.disable()
    try:
        with _confining_guesses(request.config):
            catalog = find_catalog(request.config, request.test_files)
        channel.send(catalog)
        if is_guess:
            ImportHook(catalog, request.changed_files, request.code_cache).fill_cache()
    except UsageError as error:
        channel.send(error)
    except BaseException:
        traceback.print_exc()
    os._exit(0)


def add_probes(probes: Probes, late_probes: LateProbes, request: AddProbes) -> str | None:
    """Gives a process that has collected its tests the probes of the passes. If that cannot be done, says why."""
    try:
        probes.use_catalog(request.catalog, request.code_cache)
        _compile_side_by_side(probes.import_hook, late_probes.imported_files())
        for file, line in late_probes.add(request.catalog):
            probes.shared.mark_line(file, line)
    except TooLateError as error:
        return str(error)
    return None


def _compile_side_by_side(import_hook: ImportHook, files: Sequence[str]) -> None:
    """Compiles these files with probes into the cache. Where they are many, a fork starts on them from the far end."""
    if len(files) < _FILES_WORTH_A_FORK:
        return
    if child := fork():
        for file in files:
            import_hook.probed_code(file)
        wait_for(child)
        return
    with suppress(BaseException):  # the other process will meet the same error
        gc.disable()
        for file in reversed(files):
            import_hook.probed_code(file)
    os._exit(0)


def _confining_guesses(config: Config) -> AbstractContextManager[None]:
    """A context in which imports cannot write files or start programs, beyond what an ordinary import does.

    Where passcov searches for passes by itself, it imports modules that the user never named, and one may be a script
    that does its work at import. Otherwise the context does nothing.
    """
    if not (config.is_draft or config.is_searched):
        return nullcontext()
    folders = str(work_folder(config.root)), os.path.realpath(tempfile.gettempdir())
    # `env` may have set TMPDIR to a folder that holds the project.
    own_folders = [folder for folder in folders if not config.root.is_relative_to(folder)]
    return Confinement(own_folders, OrdinaryImports(config.root).exempts).in_force()


class OrdinaryImports:
    """Tells what a package does at every import from the work of a script."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def exempts(self, action: Action, frame: FrameType) -> bool:
        """Whether the code in `frame` may write this file or start this program, as part of an ordinary import."""
        if action.path is not None and self._is_in_cache(action.path):
            return True
        if any(caller.f_globals.get("__name__") in _HARMLESS_CALLERS for caller in frames_from(frame)):
            return True
        bodies = modules_being_imported(frame)
        if not bodies:
            return False
        if not self._is_the_projects(bodies[0]):  # a library is setting itself up
            return True
        # Every plain run of the tests does the same.
        return any(body.f_globals["__name__"] in self._tested for body in bodies)

    def _is_in_cache(self, path: str) -> bool:
        """Whether the path lies in the user's cache folder, or in one that is named like `.mypy_cache`."""
        users_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        if is_inside(path, os.path.realpath(users_cache)) and not is_inside(path, str(self._root)):
            return True
        # The project itself may lie in a folder with such a name.
        steps_from_root = Path(os.path.relpath(path, self._root)).parts
        return any(_CACHE_NAME.fullmatch(step) for step in steps_from_root)

    def _is_the_projects(self, body: FrameType) -> bool:
        """Whether this frame runs the body of one of the project's modules, and not of a library's.

        Its name counts as well as its file, since what runs may be an installed copy of the project.
        """
        file = Path(os.path.realpath(body.f_code.co_filename))
        if file.is_relative_to(self._root) and "site-packages" not in file.relative_to(self._root).parts:
            return True
        return body.f_globals["__name__"] in self._modules

    @cached_property
    def _modules(self) -> dict[str, Module]:
        return project_modules(self._root)

    @cached_property
    def _tested(self) -> set[str]:
        """The names of the project's modules that its tests import."""
        return imported_by_tests(self._root, self._modules)
