"""Confines the search for passes, where it is passcov that chose which modules to import."""

import os
import re
import tempfile
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from pathlib import Path
from types import FrameType

from ..model.config import Config
from ..project.modules import Module, imported_by_tests, project_modules
from ..support.confinement import Action, Confinement, frames_from, is_inside, modules_being_imported
from ..support.files import work_folder

_CACHE_NAME = re.compile(r"[._].*cache.*", re.IGNORECASE)
# These start programs only to learn about the machine.
_INQUIRERS = ("ctypes.util", "platform", "uuid")


def confining_guesses(config: Config) -> AbstractContextManager[None]:
    """While this holds, a script that is imported in the hope of finding passes cannot do its work."""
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
        if action.path is not None and self._is_in_cache(action.path):
            return True
        if any(caller.f_globals.get("__name__") in _INQUIRERS for caller in frames_from(frame)):
            return True
        bodies = modules_being_imported(frame)
        if not bodies:
            return False
        if not self._is_the_projects(bodies[0]):  # a library is setting itself up
            return True
        # Every plain run of the tests does the same.
        return any(body.f_globals["__name__"] in self._tested for body in bodies)

    def _is_in_cache(self, path: str) -> bool:
        users_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        if is_inside(path, os.path.realpath(users_cache)) and not is_inside(path, str(self._root)):
            return True
        # The project itself may lie in a folder with such a name.
        steps_from_root = Path(os.path.relpath(path, self._root)).parts
        return any(_CACHE_NAME.fullmatch(step) for step in steps_from_root)

    def _is_the_projects(self, body: FrameType) -> bool:
        """Its name counts too, since what runs may be an installed copy of the project."""
        file = Path(os.path.realpath(body.f_code.co_filename))
        if file.is_relative_to(self._root) and "site-packages" not in file.relative_to(self._root).parts:
            return True
        return body.f_globals["__name__"] in self._modules

    @cached_property
    def _modules(self) -> dict[str, Module]:
        return project_modules(self._root)

    @cached_property
    def _tested(self) -> set[str]:
        return imported_by_tests(self._root, self._modules)
