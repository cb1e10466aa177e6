"""Finds out which changes to the project are one step's doing, by running it again while nothing else runs.

A *mark* is a text by which a change is known again. The exact one stands for a file with one content, and the loose
ones for that file, or a new one named like it, with any content.
"""

import stat
from collections.abc import Collection, Generator
from dataclasses import dataclass, field

from ...decide.authorship import mark_of_file, repeated
from ...project.snapshot import FileChange
from .keeper import Keeper, Version, no_copy_error
from .turns import Ask, Asks
from .watcher import noticing_use

_MOST_RUNS = 4


@dataclass
class Habits:
    """What a command has learnt of who writes what, as marks of `decide.authorship`."""

    touched_plainly: set[str] = field(default_factory=set)  # while tests ran with no mutant
    altered_plainly: set[str] = field(default_factory=set)  # of those, the ones that got other content
    written: set[str] = field(default_factory=set)  # by steps, so that no repeat need show it again
    varying: set[str] = field(default_factory=set)  # by steps, with other content or another name each time
    usual: set[str] = field(default_factory=set)  # the loose marks of all that steps have written


class Inquiry:
    def __init__(self, keeper: Keeper, habits: Habits, has_control: bool) -> None:
        self._keeper, self._habits = keeper, habits
        self._may_run_control = has_control
        self._runs: list[list[Version]] = []  # what was taken away after each run
        self._before_control: list[Version] = []  # of the run that is being looked at
        self.versions: list[Version] = []  # all that was taken away, the earliest first
        self.marks: set[str] = set()  # of what the step is found to write
        self.has_written = False  # when it ran alone, be it only the content that was there
        self.doubtful: list[Version] = []  # from a run that began with a changed file in place

    def conduct(self, ran_alone: bool) -> Asks:
        """Repeats the step until one of its runs can be trusted, and every change of that run is explained.

        A run can be trusted if it began with the files as they should be, and had no neighbour. At the end the files
        are put back, but for edits that the step does not even open, which are someone else's and stay.
        """
        is_clean = ran_alone  # whether the latest run can be trusted
        self.has_written = ran_alone  # with no neighbour, nothing else in this command can have
        yield from self._rule_out_plain_writes()
        if edits := self._possible_edits():
            if not (yield from self._might_have_used(edits)):
                self.has_written = False
                return
            is_clean = False
        else:
            self._take_away_after_run()
        while len(self._runs) < _MOST_RUNS and not (is_clean and all(map(self.is_own, self._runs[-1]))):
            yield Ask.REPEAT
            self.has_written = bool(self._keeper.changes())
            yield from self._rule_out_plain_writes()
            self._take_away_after_run()
            is_clean = True

    def is_own(self, version: Version) -> bool:
        if version.write.is_among(self.marks) or version.write.is_among(self._habits.written):
            return True
        is_built = version.change.before is not None and not self._keeper.is_source(version.change.name)
        return is_built and version.write.is_among(self._habits.varying)

    def _take_away(self, apart_from: Collection[str] = ()) -> list[Version]:
        versions, lost = self._keeper.put_back(apart_from)
        self.versions += versions
        if lost:
            raise no_copy_error(lost)
        return versions

    def _take_away_after_run(self) -> None:
        self._end_run(self._take_away())

    def _end_run(self, versions: list[Version]) -> None:
        """Takes in what had changed after one run."""
        self._runs.append([*self._before_control, *versions])
        self._before_control = []
        writes = [[version.write for version in run] for run in self._runs]
        self.marks = repeated(writes, self._habits.varying)

    def _rule_out_plain_writes(self) -> Asks:
        """Where the changes are to files that the baseline wrote too, a control shows whether every run writes them.

        If it writes a third content, the file is a log or the like, and no longer guarded. If it writes the former
        content, the mutant's is to be put back from now on, with no repeat.
        """
        keeper, habits = self._keeper, self._habits
        unexplained = [change for change in self._alterations() if not keeper.write_of(change).is_among(habits.written)]
        suspects = {c.name: c for c in unexplained if keeper.write_of(c).is_among(habits.touched_plainly)}
        if not (suspects and self._may_run_control):
            return
        self._may_run_control = False
        self._before_control = self._take_away(apart_from=suspects)
        yield Ask.CONTROL
        after_control = {change.name: change for change in self._alterations()}
        restored = [name for name, change in suspects.items() if change.before and name not in after_control]
        habits.written.update(map(mark_of_file, restored))
        marks_of_suspects = set().union(*(keeper.write_of(change).loose for change in suspects.values()))
        for name, change in after_control.items():
            has_third_content = name not in suspects or change.state != suspects[name].state
            if has_third_content:
                keeper.free(keeper.write_of(change).loose & marks_of_suspects & habits.altered_plainly)

    def _alterations(self) -> list[FileChange]:
        return [change for change in self._keeper.changes() if change.is_altered]

    def _possible_edits(self) -> dict[str, FileChange]:
        """The sources with new content that no step is known to write."""
        keeper, habits = self._keeper, self._habits
        edits = {}
        for change in self._alterations():
            before, after = change.before, change.after
            is_edit = before and after and after.digest and stat.S_ISREG(after.mode) and before.mode == after.mode
            is_known = keeper.write_of(change).is_among(habits.usual | habits.written)
            if is_edit and not is_known and keeper.is_source(change.name):
                edits[change.name] = change
        return edits

    def _might_have_used(self, edits: dict[str, FileChange]) -> Generator[Ask, None, bool]:
        """Repeats the step with the edits in place, and says whether it may have used or changed anything.

        If not, they are not its doing, and a person's file need not be taken away under the editor even for a while.
        """
        keeper = self._keeper
        others = self._take_away(apart_from=edits)
        copies = [Version(c, keeper.write_of(c), keeper.displaced.copy(name)) for name, c in edits.items()]
        self.versions += copies
        with noticing_use(map(keeper.snapshot.path_of, edits)) as were_used:
            yield Ask.REPEAT
            may_use = were_used()
        if not may_use and all(change.name in edits for change in self._alterations()):
            self._forget(copies)
            return False
        self._end_run([*others, *copies])
        afterwards = self._take_away()
        self._forget([version for version in afterwards if version.change == edits.get(version.change.name)])
        self.doubtful = [version for version in afterwards if version in self.versions]
        return True

    def _forget(self, duplicates: Collection[Version]) -> None:
        for version in duplicates:
            self.versions.remove(version)
            self._keeper.displaced.discard(version.kept)
