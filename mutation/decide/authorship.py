"""Decides whether a change to a file was made by the tests or by someone else.

The kernel does not say who wrote, so a change is the tests' only if running them again repeats it. A change is
recognized in a later run by its *fingerprints*, which are strings. The exact one stands for a file with one content.
The loose ones stand for that file, or a new one named like it, with any content.
"""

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
    """One change to one file, as the fingerprints by which it is recognized when it comes again."""

    exact: str  # the same file with the same content
    loose: frozenset[str]  # the same file with any content, or a new file with a name like it

    @staticmethod
    def of(name: str, state: str, known: Container[str]) -> "Write":
        """The write that leaves the file `name` with this content and mode, which `state` sums up.

        `known` are the names that were in the project before.
        """
        return Write(f"holds:{state}:{name}", loose_fingerprints(name, known))

    def is_among(self, fingerprints: Set[str]) -> bool:
        """Whether any of its fingerprints, exact or loose, is one of these."""
        return self.exact in fingerprints or not self.loose.isdisjoint(fingerprints)


def file_fingerprint(name: str) -> str:
    """A key that stands for any write to an existing file, whatever is written.

    A write counts as a test's if its key comes up again when the test is repeated. This one does so even for content
    that differs each time, such as a log's.
    """
    return f"file:{name}"


def loose_fingerprints(name: str, known: Container[str]) -> frozenset[str]:
    """The fingerprints that match a write to this file whatever its content, given the names in the project.

    A new file may have a process id or random letters in its name, or in that of its new folder. So it goes by the
    shape of the outermost new name: once with its numbers blanked, and once by its length and suffix.
    """
    if name in known:
        return frozenset([file_fingerprint(name)])
    folder, _, new_name = name.rpartition("/")
    while folder and folder not in known:
        folder, _, new_name = folder.rpartition("/")
    without_numbers = _NUMBER.sub("0", new_name)
    stem, _, suffix = new_name.partition(".")
    return frozenset([f"numbered:{folder}/{without_numbers}", f"random:{folder}/{len(stem)}.{suffix}"])


def repeated(runs: Sequence[Sequence[Write]], varying: Set[str] = frozenset()) -> set[str]:
    """The fingerprints of what the tests write, given what had changed after each of several runs of one trial.

    `varying` are loose fingerprints that earlier trials have confirmed, and for which one run less is enough.
    """
    exact_by_run = [{write.exact for write in run} for run in runs]
    exact = _seen_in_at_least(_RUNS_FOR_EXACT, exact_by_run)
    # Once the tests are known to write one content, another content of that file is someone else's.
    loose_by_run = [_loose_apart_from(exact, run) for run in runs]
    newly_varying = _seen_in_at_least(_RUNS_FOR_LOOSE, loose_by_run)
    varying_again = _seen_in_at_least(_RUNS_FOR_EXACT, loose_by_run) & varying
    return exact | newly_varying | varying_again


def _loose_apart_from(exact: Set[str], writes: Iterable[Write]) -> set[str]:
    """The loose fingerprints of those writes whose exact one is not in `exact`."""
    return {fingerprint for write in writes if write.exact not in exact for fingerprint in write.loose}


def _seen_in_at_least(times: int, runs: Iterable[set[str]]) -> set[str]:
    """The fingerprints that so many of the runs have, or more."""
    counts = Counter(fingerprint for run in runs for fingerprint in run)
    return {fingerprint for fingerprint, count in counts.items() if count >= times}
