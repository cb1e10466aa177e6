"""The project as a command found it, and what its snapshot says of the answers that the command gives."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..model.baseline import Baseline
from ..model.config import Config, relative
from ..model.suite import Suite
from ..processes.guard.guard import Guard, StepKind, guarding_project
from ..project.change import changed_since
from ..project.git import Checkout
from ..project.inputs import Inputs, content_of, paths_seen, paths_used
from ..project.stamps import is_own_output, source_of

_OF_THE_MACHINE = ("/etc/", "/run/", "/var/run/")  # such as its name, which differs between any two


class Found:
    def __init__(self, config: Config, guard: Guard, since: str | None) -> None:
        self.config, self.guard = config, guard
        self._snapshot, self._checkout = guard.keeper.found, guard.keeper.checkout

        def ask_git() -> tuple[str, list[Path]]:
            # Beside another command, git's first answer may have been of a file that a mutant had changed.
            checkout = self._checkout if guard.began_alone else Checkout(config.root)
            return source_of(self._snapshot, checkout), changed_since(config, since) if since else []

        # As a step, it is repeated if a mutant changes a file meanwhile.
        self.source, self.changed = guard.call(StepKind.WHOLE, ask_git)

    def inputs(self, suite: Suite, baseline: Baseline) -> Inputs:
        """For an answer that is stored in this checkout."""
        written = self.guard.written_plainly - self._checkout.tracked.keys()
        return Inputs.of(self.config, self._snapshot, self.guard.keeper.packed, paths_used(suite, baseline), written)

    def untracked_inputs(self, suite: Suite, baseline: Baseline) -> dict[str, str]:
        """The digests of the sources that the tests read, and that are in no commit. `source` has the Python files."""
        digests = {}
        for name in sorted(self._names_outside_git(paths_seen(suite, baseline))):
            is_source = not os.path.isabs(name) and self.guard.keeper.is_source(name)
            if is_source and not name.endswith(".py") and (digest := self._snapshot.digest(name)):
                digests[name] = digest
        return digests

    def contents_outside_git(self, suite: Suite, baseline: Baseline) -> dict[str, str]:
        """The digests of all that the tests use and no commit holds, such as a built compiler, wherever it is."""
        digests = {}
        for name in self._names_outside_git(paths_used(suite, baseline)):
            if name.startswith(_OF_THE_MACHINE):
                continue
            if digest := content_of(self._snapshot.path_of(name)):
                digests[name] = digest
        return digests

    def _names_outside_git(self, paths: set[str]) -> set[str]:
        """Of the inputs among these, which leaves out what the tests or passcov write."""
        resolved = {*map(os.path.normpath, paths), *map(os.path.realpath, paths)}
        names = {relative(path, self.config.root) for path in resolved}
        names = {name for name in names if name not in self._checkout.tracked and not name.startswith(".passcov/")}
        return {name for name in names - self.guard.written_plainly if not is_own_output(self._snapshot.path_of(name))}


@contextmanager
def found_project(config: Config, since: str | None = None) -> Iterator[Found]:
    """Takes the snapshot, and guards the project until the end. `Found.changed` is what differs from `since`."""
    with guarding_project(config) as guard:
        yield Found(config, guard, since)
