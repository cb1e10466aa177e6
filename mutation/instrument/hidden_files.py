"""Hides files from a trial, such as a compile cache, and gives it an empty place of its own for each."""

import os
import shutil
from collections.abc import Sequence
from typing import Any

from ..patches.for_files import redirect_paths


class HiddenFiles:
    """Sends a process's use of some paths to a folder of passcov's, the store.

    A hidden path `/a/b` stands at `STORE/a/b`, so that what the tests write there never reaches the real one.
    """

    def __init__(self) -> None:
        self._places: tuple[str, ...] = ()
        self._store = ""

    def hide(self, places: Sequence[str], store: str) -> None:
        """Makes these places look empty to the process from now on, by sending their use to the folder `store`.

        Each place is a folder with a final slash, or a file, together with any file whose name begins as its own does.
        A later call, in a fork, moves on to a copy of the first store, so that trials do not share one.
        """
        if not places:
            return
        if not self._store:
            redirect_paths(self._in_store)
        elif store != self._store:  # the compiler expects the folders that it made at import
            shutil.copytree(self._store, store, dirs_exist_ok=True)
        for place in places:
            os.makedirs(store + os.path.dirname(place), exist_ok=True)
        self._places = tuple(places)
        self._store = store

    def holds_files(self) -> bool:
        """Whether the process has a file of a hidden place open or mapped. It could not move on to a copy of that."""
        if not self._store:
            return False
        store = os.path.join(os.path.realpath(self._store), "")
        opened = [os.path.realpath(f"/dev/fd/{descriptor}") for descriptor in os.listdir("/dev/fd")]
        with open("/proc/self/maps", "rb") as mappings:
            return any(path.startswith(store) for path in opened) or os.fsencode(store) in mappings.read()

    def as_the_tests_name_it(self, path: str) -> str:
        """Undoes the redirection of a hidden path: `STORE/a/b` gives `/a/b`. Any other path stays as it is."""
        return path.removeprefix(self._store)

    def _in_store(self, path: Any) -> Any:
        """Redirects a hidden path to passcov's own folder: `/a/b` gives `STORE/a/b`.

        Any other path, or a descriptor, stays as it is.
        """
        if not isinstance(path, str | bytes | os.PathLike):
            return path
        absolute = os.path.abspath(os.fsdecode(path))
        if not (absolute + os.sep).startswith(self._places):
            return path
        moved = self._store + absolute
        return os.fsencode(moved) if isinstance(os.fspath(path), bytes) else moved
