"""Finds out which changes to the project are one step's doing, by running it again while nothing else runs."""

import stat
from collections.abc import Collection, Generator
from dataclasses import dataclass, field

from ...decide.authorship import file_fingerprint, repeated
from ...project.snapshot import FileChange
from .keeper import Keeper, Version, no_copy_error
from .turns import Request, Requests
from .watcher import ANY_USE, watching_files

_MOST_RUNS = 4


@dataclass
class KnownWrites:
    """What a command has learnt so far of who writes which files.

    Each set holds fingerprints, which are strings that match a write to a file: an exact one only with one content, and
    a loose one with any.
    """

    touched_plainly: set[str] = field(default_factory=set)  # while tests ran with no mutant
    altered_plainly: set[str] = field(default_factory=set)  # of those, the ones that got other content
    written: set[str] = field(default_factory=set)  # by steps, so that no repeat need show it again
    varying: set[str] = field(default_factory=set)  # by steps, with other content or another name each time
    written_loosely: set[str] = field(default_factory=set)  # the loose fingerprints of all that steps have written


class Inquiry:
    """The repeats of one step during which files changed, and what they show of who made each change.

    Its generators yield a `Request` whenever the step must run again, and look at the files when they are resumed.
    """

    def __init__(self, keeper: Keeper, known: KnownWrites, has_control: bool) -> None:
        """Prepares to repeat a step, which is one run of the project's code during which files changed.

        `keeper` sees changes and puts files back, and `known` is what earlier steps were found to write. `has_control`
        says whether the step can also be run without its mutant.
        """
        self._keeper = keeper
        self._known = known
        self._may_run_control = has_control
        self._runs: list[list[Version]] = []  # what was taken away after each run
        self._before_control: list[Version] = []  # of the run that is being looked at
        self.versions: list[Version] = []  # all that was taken away, the earliest first
        self.fingerprints: set[str] = set()  # of what the step is found to write
        self.has_written = False  # when it ran alone, be it only the content that was there
        self.doubtful: list[Version] = []  # from a run that began with a changed file in place

    def conduct(self, ran_alone: bool) -> Requests:
        """Has a run of the project's code repeated alone, until it is known which changes to files are its own.

        It ends when a run began with the files as they should be, had nothing beside it, and made only changes that
        have been seen before. `ran_alone` says that the first run had such a start. At the end the files are put back,
        but for edits that the run does not even open, which are someone else's and stay.
        """
        is_trusted = ran_alone  # of the latest run
        self.has_written = ran_alone  # with no neighbour, no other step can have changed the files
        yield from self._compare_with_control()
        if edits := self._possible_edits():
            if not (yield from self._might_have_used(edits)):
                self.has_written = False
                return
            is_trusted = False
        else:
            self._take_away_after_run()
        while len(self._runs) < _MOST_RUNS:
            if is_trusted and all(map(self.is_own, self._runs[-1])):
                return
            yield Request.REPEAT
            self.has_written = bool(self._keeper.changes())
            yield from self._compare_with_control()
            self._take_away_after_run()
            is_trusted = True

    def is_own(self, version: Version) -> bool:
        """Whether a change to a file was made by the tests, and not by a person: repeats made it again, now or earlier.

        An ignored file that tests fill with other content each time counts too, whatever it holds.
        """
        if version.write.is_among(self.fingerprints) or version.write.is_among(self._known.written):
            return True
        is_built = version.change.before is not None and not self._keeper.is_source(version.change.name)
        return is_built and version.write.is_among(self._known.varying)

    def _take_away(self, apart_from: Collection[str] = ()) -> list[Version]:
        """Restores all changed files but those `apart_from`, so that the next run shows what it writes by itself.

        Gives the versions that this takes out, and adds them to `versions`, since a person's must go back later. Stops
        the command if a changed file has no copy.
        """
        versions, lost = self._keeper.put_back(apart_from)
        self.versions += versions
        if lost:
            raise no_copy_error(lost)
        return versions

    def _take_away_after_run(self) -> None:
        """Puts all files back, and counts what had changed as the result of the latest run."""
        self._add_run(self._take_away())

    def _add_run(self, versions: list[Version]) -> None:
        """Adds the changes found after one run to the evidence, and works out anew which ones recur from run to run.

        Those that recur are the tests' own, and go into `fingerprints`.
        """
        self._runs.append([*self._before_control, *versions])
        self._before_control = []
        writes = [[version.write for version in run] for run in self._runs]
        self.fingerprints = repeated(writes, self._known.varying)

    def _compare_with_control(self) -> Requests:
        """Runs the tests once without their mutant, where they have changed a file that they write with no mutant too.

        That control starts with such files as the mutant left them. If it writes the former content, the mutant's is to
        be put back from now on, with no repeat. If it writes a third content, the file is a log or the like, and is no
        longer guarded.
        """
        keeper, known = self._keeper, self._known
        suspects = self._changes_to_plain_outputs()
        if not (suspects and self._may_run_control):
            return
        self._may_run_control = False
        self._before_control = self._take_away(apart_from=suspects)
        yield Request.CONTROL
        after_control = {change.name: change for change in self._alterations()}
        suspect_fingerprints: set[str] = set()
        for name, change in suspects.items():
            suspect_fingerprints |= keeper.write_of(change).loose
            is_restored = change.before is not None and name not in after_control
            if is_restored:
                known.written.add(file_fingerprint(name))
        for name, change in after_control.items():
            has_third_content = name not in suspects or change.state != suspects[name].state
            if has_third_content:
                keeper.exempt(keeper.write_of(change).loose & suspect_fingerprints & known.altered_plainly)

    def _changes_to_plain_outputs(self) -> dict[str, FileChange]:
        """The present changes, by path, to files that tests also write with no mutant, less those already explained."""
        changes = {}
        for change in self._alterations():
            write = self._keeper.write_of(change)
            if write.is_among(self._known.touched_plainly) and not write.is_among(self._known.written):
                changes[change.name] = change
        return changes

    def _alterations(self) -> list[FileChange]:
        """The files that now hold something else than they should, without those that were only touched."""
        return [change for change in self._keeper.changes() if change.is_altered]

    def _possible_edits(self) -> dict[str, FileChange]:
        """The changes, by path, that look like a person's saving a file.

        Those are to files that git does not ignore, that only have new content, and that no test is known to write.
        """
        keeper = self._keeper
        by_steps = self._known.written_loosely | self._known.written
        edits = {}
        for change in self._alterations():
            if not _has_only_new_content(change) or keeper.write_of(change).is_among(by_steps):
                continue
            if keeper.is_source(change.name):
                edits[change.name] = change
        return edits

    def _might_have_used(self, edits: dict[str, FileChange]) -> Generator[Request, None, bool]:
        """Repeats the tests with what look like a person's `edits` in place, and says whether they may be involved.

        They may if they open an edited file or change any other, and then all files are put back. If not, the edits are
        not their doing, and a person's file need not be taken away under the editor even for a while.
        """
        keeper = self._keeper
        others = self._take_away(apart_from=edits)
        copies = [Version(edit, keeper.write_of(edit), keeper.displaced.copy(name)) for name, edit in edits.items()]
        self.versions += copies
        with watching_files(map(keeper.snapshot.path_of, edits), ANY_USE) as used_files:
            yield Request.REPEAT
            used = used_files()
        may_use = used is None or bool(used)
        if not may_use and all(change.name in edits for change in self._alterations()):
            self._forget(copies)
            return False
        self._add_run([*others, *copies])
        afterwards = self._take_away()
        self._forget([version for version in afterwards if version.change == edits.get(version.change.name)])
        self.doubtful = [version for version in afterwards if version in self.versions]
        return True

    def _forget(self, duplicates: Collection[Version]) -> None:
        """Drops versions that need no keeping, since the project or another kept version has the same content."""
        for version in duplicates:
            self.versions.remove(version)
            self._keeper.displaced.discard(version.kept)


def _has_only_new_content(change: FileChange) -> bool:
    """Whether an ordinary file is still there with its mode, and was small enough to read, as after an editor saves."""
    before, after = change.before, change.after
    if not (before and after):
        return False
    return bool(after.digest) and stat.S_ISREG(after.mode) and before.mode == after.mode
