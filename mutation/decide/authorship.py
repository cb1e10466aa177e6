"""Who changed a file. The kernel does not say, so a change is the tests' only if running them again repeats it."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence, Set
from dataclasses import dataclass

_NUMBER = re.compile(r"\d+")
_RUNS_FOR_EXACT = 2
# Where each run writes something else, as with a time stamp, a person who saves twice must not pass for a test.
_RUNS_FOR_LOOSE = 3


@dataclass(frozen=True)
class Write:
    """One change to one file, by the marks from which it is known again."""

    exact: str  # the same file with the same content
    loose: frozenset[str]  # the same file with any content, or a new file with a name like it

    @staticmethod
    def of(name: str, state: str, known: Container[str]) -> "Write":
        """`known` are the names that were in the project before."""
        return Write(f"holds:{state}:{name}", loose_marks(name, known))

    def is_among(self, marks: Set[str]) -> bool:
        return self.exact in marks or not self.loose.isdisjoint(marks)


def mark_of_file(name: str) -> str:
    """The loose mark of a file that was there before."""
    return f"file:{name}"


def loose_marks(name: str, known: Container[str]) -> frozenset[str]:
    """A new file may have a process id or random letters in its name, or in that of its new folder."""
    if name in known:
        return frozenset([mark_of_file(name)])
    folder, _, top = name.rpartition("/")
    while folder and folder not in known:
        folder, _, top = folder.rpartition("/")
    stem, _, suffix = top.partition(".")
    return frozenset([f"numbered:{folder}/{_NUMBER.sub('0', top)}", f"random:{folder}/{len(stem)}.{suffix}"])


def repeated(runs: Sequence[Sequence[Write]], varying: Set[str] = frozenset()) -> set[str]:
    """The marks of what the tests write, given what had changed after each of several runs of one trial.

    `varying` are loose marks that earlier trials have borne out, and for which one run less is enough.
    """
    exact = _seen_in(_RUNS_FOR_EXACT, ({write.exact for write in run} for run in runs))
    # Once the tests are known to write one content, another content of that file is someone else's.
    others = [{mark for write in run if write.exact not in exact for mark in write.loose} for run in runs]
    return exact | _seen_in(_RUNS_FOR_LOOSE, others) | (_seen_in(_RUNS_FOR_EXACT, others) & varying)


def _seen_in(least: int, runs: Iterable[set[str]]) -> set[str]:
    counts = Counter(mark for run in runs for mark in run)
    return {mark for mark, count in counts.items() if count >= least}
