"""Finds compile caches on disk, behind which a test uses a pass's work without calling the pass.

A cache is told from an input by hiding it. Without an input, the tests fail or do not care. Without a cache, they make
it again, and call passes that they otherwise do not.
"""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..model.baseline import CachedCall
from ..model.knowledge import Knowledge
from ..model.notes import Opened
from ..model.outcome import Event, SideEffect
from ..model.trial import Concurrency, Purpose, Trial, TrialRun
from .knowledge import Experiment
from .minimize import drop_each

Call = tuple[str, str, Event]  # a test, a mutant, and whether it was reached or fired


@dataclass(frozen=True)
class Candidate:
    """A possible cache: the data files that a line of code opens, and the tests to try without them."""

    files: tuple[Opened, ...]
    tests: tuple[str, ...]
    needs_fresh_process: bool = False  # they are opened at import, or saved at exit

    @property
    def paths(self) -> frozenset[str]:
        """Where its files are."""
        return frozenset(opened.path for opened in self.files)

    @property
    def openers(self) -> frozenset[str]:
        """The lines of code that open its files."""
        return frozenset(opened.opener for opened in self.files)

    @property
    def is_new(self) -> bool:
        """Whether the baseline itself has made all of its files."""
        return all(opened.is_new for opened in self.files)


@dataclass(frozen=True)
class DiskCaches:
    """What to do about the caches that were found. It is empty if there are none."""

    hidden: tuple[str, ...] = ()  # the places to hide from every trial
    cached_calls: Mapping[str, CachedCall] = field(default_factory=dict)  # by mutant, where hiding does not work


def find_disk_caches(known: Knowledge) -> Experiment[DiskCaches]:
    """Tries the tests without each group of data files that they open, and says what to do about the caches."""
    everything = _candidates(known)
    suspects = yield from _without_plain_outputs(everything, known)
    suspects = yield from _without_settings(suspects, everything, known)
    remade, without_them = yield from _remade_when_hidden(suspects, everything, known)
    if not remade:
        return DiskCaches()
    if without_them and _uncovers_nothing(remade[0], without_them, everything, known):
        return DiskCaches()
    usual = yield _trial(remade, known)
    cold = without_them or (yield _trial(remade, known, hidden=_places(remade, everything)))
    cached = _calls(cold) - _calls(usual)
    if not cached:
        return DiskCaches()

    def uncovers_as_much(fewer: tuple[Candidate, ...]) -> Experiment[bool]:
        run = yield _trial(remade, known, hidden=_places(fewer, everything))
        return cached <= _calls(run)

    # A test may also write its golden file again where that is missing. If such a file stayed hidden, the test would
    # accept any output, so only the groups that uncover calls are kept.
    caches = yield from drop_each(remade, uncovers_as_much, least=1)
    if len(caches) < len(remade):
        cold = yield _trial(remade, known, hidden=_places(caches, everything))
    is_harmless = all(cold.passes(test) for test in usual.tests if usual.passes(test))
    if is_harmless and not _shows(cold, SideEffect.HIDDEN_READ_UNSEEN):
        return DiskCaches(hidden=_places_for_every_trial(caches, everything, cold, usual))
    file = min(caches[0].paths)
    return DiskCaches(cached_calls={mutant: CachedCall(test, file) for test, mutant, _ in sorted(cached, reverse=True)})


def _candidates(known: Knowledge) -> list[Candidate]:
    """Groups the data files that the tests opened into possible caches, by the lines of code that opened them."""
    baseline = known.baseline
    at_import = _by_opener(note for note in known.suite.collection.notes if isinstance(note, Opened))
    in_tests = _by_opener(opened for files in baseline.opened.values() for opened in files)
    users: dict[str, set[str]] = defaultdict(set)
    for test, files in baseline.opened.items():
        for opened in files:
            users[opened.opener].add(test)
    by_line = []
    for opener in dict.fromkeys([*at_import, *in_tests]):
        files = (*at_import.get(opener, ()), *in_tests.get(opener, ()))
        is_at_import = opener in at_import
        tests = baseline.runnable if is_at_import else baseline.in_order(users[opener])
        candidate = Candidate(files, tuple(filter(known.is_usable, tests)), is_at_import)
        if candidate.is_new:
            candidate = replace(candidate, tests=_cheapest_caller(candidate.tests, known))
        by_line.append(candidate)
    return _joined_by_files(by_line, known)


def _joined_by_files(candidates: Iterable[Candidate], known: Knowledge) -> list[Candidate]:
    """Makes one possible cache of those with the same files, all old or all new, since one trial hides them all."""
    alike: dict[tuple[frozenset[str], bool], list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        alike[candidate.paths, candidate.is_new].append(candidate)
    return [_joined(group, known) for group in alike.values()]


def _joined(group: Sequence[Candidate], known: Knowledge) -> Candidate:
    """One possible cache with the files and the tests of all these."""
    files = tuple(opened for candidate in group for opened in candidate.files)
    tests = known.baseline.in_order({test for candidate in group for test in candidate.tests})
    return Candidate(files, tests, any(candidate.needs_fresh_process for candidate in group))


def _cheapest_caller(tests: Sequence[str], known: Knowledge) -> tuple[str, ...]:
    """The cheapest of the tests that calls any pass, or none.

    That is enough for files that the baseline itself has made: if they are a cache, any test that filled it shows that.
    """
    baseline = known.baseline
    callers = [test for test in tests if baseline.outcomes[test].events]
    callers.sort(key=baseline.cost_of)
    return tuple(callers[:1])


def _without_plain_outputs(candidates: Sequence[Candidate], known: Knowledge) -> Experiment[list[Candidate]]:
    """Narrows the possible caches down, by leaving out the files that the tests merely write.

    The tests that made files in the baseline run again. If they call the same passes though those files are now there,
    the files are no cache.
    """
    made = [candidate for candidate in candidates if candidate.is_new and candidate.tests]
    found = [candidate for candidate in candidates if not candidate.is_new and candidate.tests]
    if not made:
        return found
    second = yield _trial(made, known)
    first = {test: known.baseline.outcomes[test] for test in second.tests if test in known.baseline.outcomes}
    is_the_same = _calls(replace(second, outcomes=first)) <= _calls(second)
    return found if is_the_same else found + made


def _without_settings(
    suspects: Sequence[Candidate], everything: Sequence[Candidate], known: Knowledge
) -> Experiment[list[Candidate]]:
    """Narrows the possible caches down, by trying at once all those that are read at import.

    Each would cost a run of the whole suite, and most are the settings of some library. If all are written
    again, and the tests pass and call no further pass, none is a cache. Otherwise they all stay.
    """
    at_import = [candidate for candidate in suspects if candidate.needs_fresh_process and not candidate.is_new]
    if len(at_import) < 2:
        return list(suspects)
    joined = _joined(at_import, known)
    cold = yield _trial_of_files(joined, known, hidden=_places(at_import, everything))
    is_unseen = _shows(cold, SideEffect.HIDDEN_WRITTEN_UNSEEN) or _shows(cold, SideEffect.HIDDEN_READ_UNSEEN)
    if is_unseen or not all(map(cold.passes, joined.tests)) or _reads_further_files(cold, known):
        return list(suspects)
    # One that stays missing may be what turns the passes on, and would then mask a cache among the others.
    if not all(_is_opened(candidate, cold) for candidate in at_import):
        return list(suspects)
    if not all(_uncovers_nothing(candidate, cold, everything, known) for candidate in at_import):
        usual = yield _trial_of_files(joined, known)
        if not _calls(cold) <= _calls(usual):
            return list(suspects)
    return [candidate for candidate in suspects if candidate not in at_import]


def _reads_further_files(cold: TrialRun, known: Knowledge) -> bool:
    """Whether a run opens an older file that its test did not open in the baseline, as a cache behind a cache."""
    at_import = [note for note in known.suite.collection.notes if isinstance(note, Opened)]
    for opened in _opened_in(cold):
        is_in_a_test = opened.position < len(cold.tests)
        in_its_test = known.baseline.opened.get(cold.tests[opened.position], ()) if is_in_a_test else ()
        if not opened.is_new and all(opened.path != other.path for other in (*at_import, *in_its_test)):
            return True
    return False


def _remade_when_hidden(
    suspects: Sequence[Candidate], everything: Sequence[Candidate], known: Knowledge
) -> Experiment[tuple[list[Candidate], TrialRun | None]]:
    """Hides each possible cache in turn, and gives those whose files the tests then make again, as a cache's would be.

    Behind one cache there may be another, which only a miss leads to, so such a run can bring new `suspects`. The other
    files in `everything` stay in sight. It also gives the run of all their tests without them, if there has been one.
    """
    remade: list[Candidate] = []
    without_them = None
    waiting = list(suspects)
    known_openers = {opener for candidate in everything for opener in candidate.openers}
    while waiting:
        candidate = waiting.pop(0)
        run = yield _trial_of_files(candidate, known, hidden=_places([*remade, candidate], everything))
        # Native code's writes do not tell whose they are, and may be to a cache that is hidden along with it.
        may_be_anothers = bool(remade) and not all(map(run.passes, candidate.tests))
        is_remade_natively = _shows(run, SideEffect.HIDDEN_WRITTEN_UNSEEN) and not may_be_anothers
        if is_remade_natively or _is_opened(candidate, run):
            remade.append(candidate)
            without_them = run if len(remade) == 1 and not run.rest else None
            old_files = (opened for opened in _opened_in(run) if not opened.is_new)
            for opener, files in _by_opener(old_files).items():
                if opener not in known_openers:
                    known_openers.add(opener)
                    waiting.append(replace(candidate, files=tuple(files)))
        elif all(map(run.passes, candidate.tests)) and not run.trial.fresh:
            waiting.insert(0, replace(candidate, needs_fresh_process=True))  # a fork saves nothing at its exit
        elif len(kinds := _by_kind(candidate, known)) > 1:
            waiting += kinds
    return remade, without_them


def _uncovers_nothing(candidate: Candidate, cold: TrialRun, everything: Iterable[Candidate], known: Knowledge) -> bool:
    """Whether it is clear with no further run that these files hide no call: the baseline made all that `cold` did.

    That shows nothing if the baseline has filled them itself. It cannot have if the lines that opened them there do
    not open them in `cold`, where another line makes them.
    """
    in_cold = {opened.opener for opened in _opened_in(cold) if opened.path in candidate.paths}
    if not in_cold or not in_cold.isdisjoint(candidate.openers) or _shows(cold, SideEffect.HIDDEN_WRITTEN_UNSEEN):
        return False
    in_baseline = [opened for other in everything for opened in other.files if opened.path in candidate.paths]
    if not in_baseline or any(opened.is_new or opened.opener not in candidate.openers for opened in in_baseline):
        return False
    baseline = known.baseline
    as_usual = {**{file.test: file for file in baseline.files}, **baseline.outcomes}
    return _calls(cold) <= _calls(replace(cold, outcomes=as_usual))


def _by_kind(candidate: Candidate, known: Knowledge) -> list[Candidate]:
    """Divides a possible cache by its files' folder and suffix, since one helper may read both inputs and a cache."""
    groups: dict[tuple[str | None, str], list[Opened]] = defaultdict(list)
    for opened in candidate.files:
        suffix = posixpath.splitext(opened.path)[1]
        file_type = suffix if suffix[1:].isalpha() else ""  # any other is likely a part of a cache's key
        groups[opened.own_folder, file_type].append(opened)
    kinds = []
    for files in map(frozenset, groups.values()):
        users = tuple(test for test in candidate.tests if not files.isdisjoint(known.baseline.opened.get(test, ())))
        kind = replace(candidate, files=tuple(sorted(files, key=lambda opened: opened.path)))
        if users and not candidate.needs_fresh_process:
            kind = replace(kind, tests=users)
        kinds.append(kind)
    return kinds


def _is_opened(candidate: Candidate, run: TrialRun) -> bool:
    """Whether the run opened a file of this possible cache. Those were hidden, so it must have made the file again."""
    return any(opened.path in candidate.paths for opened in _opened_in(run))


def _shows(run: TrialRun, side_effect: SideEffect) -> bool:
    return any(side_effect in outcome.side_effects for outcome in run.outcomes.values())


def _trial(candidates: Collection[Candidate], known: Knowledge, hidden: tuple[str, ...] = ()) -> Trial:
    """The trial that watches the tests of these possible caches, with nothing beside it and the `hidden` paths gone."""
    tests = known.baseline.in_order({test for candidate in candidates for test in candidate.tests})
    fresh = any(candidate.needs_fresh_process for candidate in candidates)
    return Trial(Purpose.SIGHT, tests, watch=True, hidden=hidden, fresh=fresh, concurrency=Concurrency.EXCLUSIVE)


def _trial_of_files(candidate: Candidate, known: Knowledge, hidden: tuple[str, ...] = ()) -> Trial:
    """As `_trial`, but quicker: it shows files and calls but no firing, and stops at a failure."""
    all_passes = frozenset(known.suite.catalog.pass_named)
    return replace(_trial([candidate], known, hidden), stop_at_failure=True, unwatched=all_passes)


def _calls(run: TrialRun) -> set[Call]:
    """Every call and firing that a watched run saw, in a form that two runs can be compared by."""
    calls: set[Call] = set()
    for outcome in run.outcomes.values():
        for event in (Event.REACHED, Event.FIRED):
            calls.update((outcome.test, mutant, event) for mutant in outcome.events if outcome.saw(mutant, event))
    return calls


def _opened_in(run: TrialRun) -> list[Opened]:
    return [note for note in run.notes if isinstance(note, Opened)]


def _by_opener(files: Iterable[Opened]) -> dict[str, list[Opened]]:
    """Groups opened files by the line of code that opened them."""
    groups: dict[str, list[Opened]] = defaultdict(list)
    for opened in files:
        groups[opened.opener].append(opened)
    return groups


# What to hide. A cache's whole folder is best, so that the entries which a mutant adds stay out of the real one.


def _places(hidden: Collection[Candidate], everything: Iterable[Candidate]) -> tuple[str, ...]:
    """The paths to hide, for the tests to go without the `hidden` possible caches and with all the others."""
    files = [opened for candidate in hidden for opened in candidate.files]
    others = _other_files(files, everything)
    return _outermost(_place_of(opened, others) for opened in files)


def _places_for_every_trial(
    caches: Collection[Candidate], everything: Iterable[Candidate], cold: TrialRun, usual: TrialRun
) -> tuple[str, ...]:
    """The paths to hide from now on: the caches, the files that only a miss writes, and the folder around all of it.

    `cold` is the tests' run with the caches hidden, and `usual` that with them in sight. This can be more than the
    experiments hid. If a test minds, the next baseline shows it.
    """
    files = _files_written_on_a_miss(cold, usual)
    for cache in caches:
        files += cache.files
    others = _other_files(files, everything)
    places = [_place_of(opened, others) for opened in files]
    for own_folder in {opened.own_folder for opened in files if opened.own_folder}:
        parts = [posixpath.dirname(opened.path) for opened in files if opened.own_folder == own_folder]
        around_all = posixpath.commonpath(parts) + "/"
        if not any(path.startswith(around_all) for path in others):
            places.append(around_all)
    return _outermost(places)


def _files_written_on_a_miss(cold: TrialRun, usual: TrialRun) -> list[Opened]:
    """The files that the tests make in the `cold` run, where the caches are hidden, and not in the `usual` one."""
    always_written = {opened.path for opened in _opened_in(usual) if opened.is_new}
    return [opened for opened in _opened_in(cold) if opened.is_new and opened.path not in always_written]


def _other_files(files: Iterable[Opened], everything: Iterable[Candidate]) -> set[str]:
    """The paths that must stay in sight when these files are hidden: all others that the tests found there."""
    found = {opened.path for candidate in everything for opened in candidate.files if not opened.is_new}
    return found - {opened.path for opened in files}


def _place_of(opened: Opened, others: Collection[str]) -> str:
    """The path to hide for one file of a cache: its whole folder if possible, so that new entries go there too.

    It is the file alone where it has no folder of its own, or that holds one of `others`, which must stay in sight.
    """
    folder = posixpath.dirname(opened.path) + "/"
    is_shared = opened.own_folder is None or any(path.startswith(folder) for path in others)
    return opened.path if is_shared else folder


def _outermost(places: Iterable[str]) -> tuple[str, ...]:
    """Drops the paths to hide that others cover, as `cache/` covers `cache/a.bin`."""
    kept: list[str] = []
    for place in sorted(set(places)):
        if not kept or not place.startswith(kept[-1]):
            kept.append(place)
    return tuple(kept)
