"""The project as a command found it, and what that says of the answers that the command gives."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from ..formats.file_kinds import is_own_output
from ..model.baseline import Baseline
from ..model.config import Config, relative
from ..model.suite import Suite
from ..processes.guard.guard import Guard, StepKind, guarding_project
from ..project.change import Change
from ..project.git import Checkout
from ..project.inputs import Inputs, content_of, paths_seen, paths_used
from ..project.stamps import source_of

_MACHINE_FOLDERS = ("/etc/", "/run/", "/var/run/")  # their files, such as the host name, differ by machine


class Project:
    """The project's files as they were before any test ran.

    `source` is their stamp, as a result has it. `change` is how they differ from the merge base with `since`.
    """

    def __init__(self, config: Config, guard: Guard, since: str | None) -> None:
        """`guard` undoes what tests write into the project, and has the snapshot of its files from before they ran."""
        self.config = config
        self.guard = guard
        self._snapshot = guard.keeper.found
        self._checkout = guard.keeper.checkout
        # As a step of the guard, it is repeated if another command's mutant changes a file meanwhile.
        self.source, self.change = guard.call(StepKind.WHOLE, lambda: self._ask_git(since))

    def _ask_git(self, since: str | None) -> tuple[str, Change | None]:
        """What identifies the sources (the commit and a digest of any edits), and the change `since` a ref."""
        # Beside another command, git's first answer may have been of a file that a mutant had changed.
        checkout = self._checkout if self.guard.began_alone else Checkout(self.config.root)
        source = source_of(self._snapshot, checkout)
        return source, Change.since_ref(self.config, since) if since else None

    @cached_property
    def changed_python_files(self) -> frozenset[str]:
        """The Python files that have changed since `--since`. They are instrumented, to see which tests run them."""
        changed = self.change.files if self.change else ()
        real_files = (file for file in changed if file.is_file() and not file.is_symlink())
        return frozenset(str(file) for file in real_files if file.suffix == ".py")

    def inputs(self, suite: Suite, baseline: Baseline) -> Inputs:
        """Records all that an answer from this baseline depends on, so that a later command can tell if it holds."""
        written = self.guard.written_plainly - self._checkout.tracked.keys()
        return Inputs.of(self.config, self._snapshot, self.guard.keeper.packed, paths_used(suite, baseline), written)

    def untracked_inputs(self, suite: Suite, baseline: Baseline) -> dict[str, str]:
        """The digests of the project's files that the tests read and no commit holds, for a result's `inputs`."""
        digests = {}
        for name in sorted(self._inputs_outside_git(paths_seen(suite, baseline))):
            if os.path.isabs(name) or not self.guard.keeper.is_source(name):
                continue
            if name.endswith(".py"):  # `source` vouches for these
                continue
            if digest := self._snapshot.digest(name):
                digests[name] = digest
        return digests

    def contents_outside_git(self, suite: Suite, baseline: Baseline) -> dict[str, str]:
        """The digests of all that the tests use and no commit holds, such as a built compiler, wherever it is.

        A baseline's file carries them, so that another machine uses it only if it has the same contents.
        """
        digests = {}
        for name in self._inputs_outside_git(paths_used(suite, baseline)):
            if name.startswith(_MACHINE_FOLDERS):
                continue
            if digest := content_of(self._snapshot.path_of(name)):
                digests[name] = digest
        return digests

    def _inputs_outside_git(self, paths: set[str]) -> set[str]:
        """Those of the paths that git does not track, and that neither the tests nor passcov write.

        A link stands for itself and for its target. A path inside the project is given from its root.
        """
        resolved = {*map(os.path.normpath, paths), *map(os.path.realpath, paths)}
        names = {relative(path, self.config.root) for path in resolved}
        untracked = {name for name in names if name not in self._checkout.tracked}
        return {name for name in untracked - self.guard.written_plainly if not self._is_written_by_passcov(name)}

    def _is_written_by_passcov(self, name: str) -> bool:
        return name.startswith(".passcov/") or is_own_output(self._snapshot.path_of(name))


@contextmanager
def open_project(config: Config, since: str | None = None) -> Iterator[Project]:
    """Takes a snapshot of the project's files, and until the block ends undoes what tests write into them."""
    with guarding_project(config) as guard:
        yield Project(config, guard, since)
