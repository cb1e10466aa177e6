"""Stops a process at its first probe, up to which it runs alike with every mutant.

A pass that runs at import, or a rule that is deleted from its table, must be off before the imports are over. All that
comes before the first probe need not be done again for that: a trial can be a fork that goes on from there.
"""

import builtins
import os
from collections.abc import Callable, Collection
from typing import Any

from .audit_hook import WRITING, Arguments, AuditHook
from .probe_ids import RUNTIME
from .programs import STARTING_A_PROCESS, is_harmless


class FirstProbe:
    """Stands in for the probes' runtime until one of them is called."""

    def __init__(self, on_reached: Callable[[], None]) -> None:
        """Takes the runtime's place. `on_reached` is called once, before the first probe does anything."""
        self._runtime = getattr(builtins, RUNTIME)
        self._on_reached = on_reached
        self.own_code = self._runtime.own_code  # it does the same with every mutant
        setattr(builtins, RUNTIME, self)

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_"):  # code that looks through the builtins has reached no probe
            self.withdraw()
            self._on_reached()
        return getattr(self._runtime, name)

    def withdraw(self) -> None:
        """Gives the runtime its place back."""
        setattr(builtins, RUNTIME, self._runtime)


class Belongings:
    """Notices whether a process makes anything outside its memory, which its forks would have to share.

    The first of them to end its test session might take such a thing away from the others.
    """

    def __init__(self, audit_hook: AuditHook, own_folders: Collection[str]) -> None:
        """Starts to look out. What is written in `own_folders` is passcov's, or is seen to by the caller."""
        self.exist = False
        self._own = (*own_folders, os.devnull)
        audit_hook.subscribe(["open", "os.mkdir", "os.symlink", "os.link"], self._on_path)
        audit_hook.subscribe(STARTING_A_PROCESS | {"socket.bind", "socket.connect"}, self._on_other)

    def _on_path(self, event: str, arguments: Arguments) -> None:
        """Notes a file, a folder or a link that is made. A log, which is only appended to, does not count."""
        if event == "open" and (
            isinstance(arguments[0], int) or not arguments[2] & WRITING or arguments[2] & os.O_APPEND
        ):
            return
        path = os.path.abspath(os.fsdecode(arguments[1] if event.endswith("link") else arguments[0]))
        is_there = event == "os.mkdir" and os.path.isdir(path)
        self.exist |= not (is_there or path.startswith(self._own) or "__pycache__" in path)

    def _on_other(self, event: str, arguments: Arguments) -> None:
        self.exist |= event not in STARTING_A_PROCESS or not is_harmless(arguments)
