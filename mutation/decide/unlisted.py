"""What becomes of the names in the trace that no pass had when the tests ran: they are learnt, or reported."""

from collections.abc import Iterator
from dataclasses import replace

from ..model.baseline import Baseline
from ..model.catalog import Catalog, Learner, Pass, is_matched
from ..model.config import PassSpec
from ..model.knowledge import Knowledge
from ..model.namesakes import rule_names
from ..model.outcome import UNLISTED, Event, Outcome
from ..model.reason import Caveat, Reason
from ..protocol.trace import events_in, unseen_as

_CIRCUMSTANCES = (Event.IN_FIXTURE | Event.POOLED).value


def learner_of(name: str, catalog: Catalog) -> Learner | None:
    """The `[[passes]]` entry that makes a new pass of this name from the trace, if any does.

    A name such as `pattern:Fold` belongs to the entry with that `table`, and any other to the entry without one.
    """
    if name in catalog.traced or not _is_usable(name):
        return None
    table, _, rule = name.partition(":")
    learners = {learner.spec.table: learner for learner in catalog.learners}
    is_rule = bool(rule) and table in catalog.traced_tables
    learner = learners.get(table if is_rule else None)
    return None if learner is None or _is_excluded(name, learner.spec) else learner


def _is_usable(name: str) -> bool:
    """Whether a pass can have this name, which goes into the names of its mutants and into a variable."""
    return "@" not in name and "\0" not in name


def _is_excluded(name: str, spec: PassSpec) -> bool:
    """Whether the entry's `exclude` has this name of the compiler's, with its table or without."""
    return is_matched(name, spec.exclude) or is_matched(name.removeprefix(f"{spec.table}:"), spec.exclude)


def with_learnt_events(baseline: Baseline, catalog: Catalog) -> Baseline:
    """The baseline as it would be if the catalog's learnt passes had been known when it was taken.

    The events under the unlisted names stay, so that whoever gets this baseline can learn the same passes from it.
    """
    if not baseline.unlisted_names:
        return baseline
    meanings: dict[tuple[str, int], dict[str, int]] = {}  # most tests say the same of a pass

    def completed(outcome: Outcome) -> Outcome:
        events = dict(outcome.events)
        for seen in outcome.events.items():
            if seen not in meanings:
                meanings[seen] = _events_of_mutants(*seen, catalog)
            for mutant, bits in meanings[seen].items():
                events[mutant] = events.get(mutant, 0) | bits
        return replace(outcome, events=events)

    cached_calls = dict(baseline.cached_calls)
    for key, call in baseline.cached_calls.items():
        cached_calls |= dict.fromkeys(_events_of_mutants(key, Event.REACHED.value, catalog), call)
    return replace(
        baseline,
        outcomes={test: completed(outcome) for test, outcome in baseline.outcomes.items()},
        files=tuple(map(completed, baseline.files)),
        cached_calls=cached_calls,
    )


def _events_of_mutants(key: str, bits: int, catalog: Catalog) -> dict[str, int]:
    """The `Event` bits of each mutant that these bits of an unlisted name stand for. Empty for any other key."""
    if not key.startswith(UNLISTED) or not bits & Event.REACHED.value:
        return {}
    word = "fired" if bits & Event.FIRED.value else "called"
    line = f"{word} {key.removeprefix(UNLISTED)}"
    events: dict[str, int] = {}
    for mutant, event in events_in(line, catalog, is_on=lambda _: False, is_watched=True):
        events[mutant] = events.get(mutant, bits & _CIRCUMSTANCES) | event.value
    return events


def with_required(catalog: Catalog, baseline: Baseline) -> Catalog:
    """The catalog with what the trace says of which passes are required, for the entries that learn.

    A pass is required if some test says so, and none calls it where it could be switched. The key `required` stands
    whatever the trace says.
    """
    said = {catalog.traced[name].name for name in baseline.required_names if name in catalog.traced}
    by_key = {learner.spec: learner.required for learner in catalog.learners}
    called = _called_passes(with_learnt_events(baseline, catalog))

    def is_required(pass_: Pass) -> bool:
        if pass_.spec.learn and pass_.name in called:
            return pass_.is_required and is_matched(pass_.name, by_key[pass_.spec])
        return pass_.is_required or (pass_.spec.learn and pass_.name in said)

    passes = tuple(replace(pass_, is_required=is_required(pass_)) for pass_ in catalog.passes)
    return catalog if passes == catalog.passes else replace(catalog, passes=passes)


def never_traced(known: Knowledge) -> set[str]:
    """The learnt passes that no test of the baseline runs, so that only the lock can have given their names.

    One that a test may run out of sight is not among them.
    """
    learnt = {pass_.name for pass_ in known.suite.catalog.passes if pass_.is_learnt and not pass_.is_required}
    return {name for name in learnt - _called_passes(known.baseline) if not _may_run_unseen(name, known)}


def _may_run_unseen(name: str, known: Knowledge) -> bool:
    """Whether the baseline's trace has a line `unseen` that concerns this pass."""
    ways_to_say_it = unseen_as(name, known.suite.catalog)
    return any(known.baseline.tests_where(UNLISTED + written, Event.UNSEEN) for written in ways_to_say_it)


def _called_passes(baseline: Baseline) -> set[str]:
    """The names of all that has events in any test or file of the baseline, which for a pass means a call."""
    outcomes = *baseline.files, *baseline.outcomes.values()
    return {name for outcome in outcomes for name in outcome.events}


def names_passed_over(known: Knowledge) -> Iterator[Reason]:
    """Warns of the passes that ran by the trace, and that the configuration neither lists, learns nor excludes."""
    catalog = known.suite.catalog
    entries = [spec for spec in known.suite.config.passes if spec.trace]
    passed_over = []
    for name in rule_names(known.baseline.unlisted_names, catalog.traced):
        is_known = name in catalog.traced or learner_of(name, catalog)
        if not is_known and not any(_is_excluded(name, spec) for spec in entries):
            passed_over.append(name)
    if usable := tuple(filter(_is_usable, passed_over)):
        yield Reason(Caveat.PASSES_NOT_LISTED, names=usable)
    if unusable := tuple(name for name in passed_over if not _is_usable(name)):
        yield Reason(Caveat.NAMES_NOT_USABLE, names=unusable)
