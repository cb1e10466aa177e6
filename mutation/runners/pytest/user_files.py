"""Keeps pytest's plugins from changing the user's files on the strength of a session of passcov's.

Such a session runs a few tests or none, and often with a mutant. A snapshot plugin would take the snapshots of all
other tests for unused, and the mutant's output for the new truth. The plugins' options stay as they are, so that a
test ends as it does under the plain command. Only their writing goes elsewhere.
"""

import os
import re
import sys
import time
import traceback
from contextlib import ExitStack, suppress

import pytest

from ...patches.overlay import Overlay
from ...protocol.messages import Launch
from .plugins import installed_packages, is_project_file

# Such as --snapshot-update, --force-regen, --update-goldens, --regtest-reset and --insta=update.
_UPDATING_OPTION = re.compile(r"update|regen|accept|approve|bless|overwrite|reset$")


def _asks_for_updates(option: str, value: object) -> bool:
    """Whether one of pytest's options, with this value, may tell a plugin to rewrite its stored results."""
    if isinstance(value, str):
        return bool(_UPDATING_OPTION.match(value))
    return value is True and bool(_UPDATING_OPTION.search(option))


class UserFiles:
    """Decides which files are spared from a session's writes, which then go to copies."""

    def __init__(self, launch: Launch) -> None:
        self._root = os.path.join(os.path.realpath(launch.config.root), "")
        self._own_folders = tuple(os.path.join(os.path.realpath(folder), "") for folder in launch.own_folders)
        self._started = time.time_ns()  # a file that was last changed before this is not the session's own
        self._overlay: ExitStack | None = None  # set while Python's functions for files are replaced
        self._updating_plugins: frozenset[str] = frozenset()  # their packages, where an option asks for updates
        self._is_session_ending = False
        self._is_session_shared = False
        self._new_files: set[str] = set()  # that plugins have added to the project

    def spare_from_updates(self, config: pytest.Config) -> None:
        """Keeps plugins from rewriting the user's files during tests, under an option like `--snapshot-update`."""
        if any(_asks_for_updates(name, value) for name, value in vars(config.option).items()):
            self._updating_plugins = installed_packages(config, self._root)
            self._install_overlay()

    def spare_from_session_end(self) -> None:
        """From now on, sends writes to files that are older than the session to copies, as the session is ending.

        A snapshot plugin might otherwise delete the snapshots of all tests that did not run. The session can still
        clean up the files that it has made.
        """
        self._is_session_ending = True
        self._install_overlay()

    def spare_all(self) -> None:
        """From now on, sends writes to copies even for the session's own files, since other trials share those."""
        self._is_session_shared = True
        self.spare_from_session_end()

    def remove_new_files(self) -> None:
        """Removes what plugins have added to the project, as after a mutant it may hold that one's output."""
        for path in list(self._new_files):
            with suppress(OSError):
                os.remove(path)
        self._new_files.clear()

    def stop_sparing(self) -> None:
        """Lets writes reach the real files again, by restoring Python's own functions, for passcov's further work."""
        if self._overlay:
            self._overlay.close()
            self._overlay = None

    def _install_overlay(self) -> None:
        """Replaces Python's functions for files, once, by ones that send a write to a copy if `_is_spared` says so."""
        if self._overlay is None:
            self._overlay = ExitStack()
            self._overlay.enter_context(Overlay(self._is_spared, self._note_new_file).installed())

    def _is_spared(self, path: str, status: os.stat_result) -> bool:
        """Whether a write to this existing file must go to a copy, so that the user's file stays as it is.

        That is so as the session ends, and during tests for a plugin that updates stored results such as snapshots.
        """
        if path.startswith(self._own_folders) or path in self._new_files:
            return False
        is_older = status.st_ctime_ns < self._started
        if self._is_session_shared or (is_older and self._is_session_ending):
            return True
        return (is_older or path.startswith(self._root)) and self._is_plugin_at_work()

    def _note_new_file(self, path: str) -> None:
        """Remembers a file that a plugin, or the session's end, has added to the project, for `remove_new_files`."""
        if not path.startswith(self._root) or path.startswith(self._own_folders):
            return
        if self._is_session_ending or self._is_plugin_at_work():
            self._new_files.add(path)

    def _is_plugin_at_work(self) -> bool:
        """Whether the running code acts for a plugin that may update files, and not for a test or the compiler."""
        if not self._updating_plugins:
            return False
        for frame, _ in traceback.walk_stack(sys._getframe()):
            package = str(frame.f_globals.get("__name__", "")).partition(".")[0]
            if package in self._updating_plugins:
                return True
            if is_project_file(frame.f_code.co_filename, self._root):
                return False
        return False
