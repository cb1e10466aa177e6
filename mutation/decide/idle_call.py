"""Asks a pass that fires in every test what it returns when it has nothing to do, by giving it its own output.

Only such an idle call tells a flag for "changed" from one for "succeeded", or a count of rewrites from a size.
"""

from collections.abc import Iterable
from dataclasses import replace

from ..model.knowledge import Knowledge
from ..model.noop import REPEATED, Basis, Noop
from ..model.notes import Note, Returned
from ..model.outcome import Event
from ..model.trial import Purpose, Trial
from .knowledge import Experiment
from .noop import choose_noop
from .noop_check import Key, noops_of


def needing_idle_calls(mutants: Iterable[str], known: Knowledge) -> list[Key]:
    """The no-ops of these mutants that an idle call would settle, and that have a test in which to bring one about."""
    noops: dict[Key, Noop] = {}
    for mutant in mutants:
        noops.update(noops_of(mutant, known))
    needing = [key for key, noop in noops.items() if noop.needs_idle_call]
    return [key for key in needing if known.usable_tests_where(key[0], Event.FIRED)]


def check_by_idle_call(key: Key, known: Knowledge) -> Experiment[Noop]:
    """Holds one function's no-op against what it returns for its own output, in the cheapest test in which it fires.

    The no-op stays as it is where the pass never comes to rest.
    """
    name, function = key
    assumed = known.baseline.noops[key]
    test = known.baseline.cheapest(known.usable_tests_where(name, Event.FIRED))
    run = yield Trial(Purpose.NOOP, (test,), frozenset([name]), noops={key: replace(assumed, shape=REPEATED)})
    idle_calls = _results_of(key, run.notes)
    if not idle_calls:
        return replace(assumed, needs_idle_call=False)
    pass_ = known.suite.catalog.pass_named[name]
    site = next(site for site in pass_.sites if site.name == function)
    seen = [*_results_of(key, known.baseline.notes), *idle_calls]
    shown = choose_noop(pass_, site, seen, idle_elsewhere=())
    return shown if shown.shape == assumed.shape else _undecided_between(assumed, shown)


def _results_of(key: Key, notes: Iterable[Note]) -> list[Returned]:
    return [note for note in notes if isinstance(note, Returned) and (note.pass_name, note.function) == key]


def _undecided_between(assumed: Noop, shown: Noop) -> Noop:
    """The guess where an idle call has `shown` another no-op than was `assumed`. A catch must hold with both.

    The idle call does not win, since its result may still tell of the call before it, as through a counter in a global.
    """
    rivals = tuple(dict.fromkeys([shown.shape, *assumed.rivals]))
    may_vary = shown.basis is not Basis.IDLE_CALLS  # from one idle call to the next, as a size does
    guess = Noop(assumed.shape, Basis.GUESS, rivals, assumed.fallbacks, assumed.usual, differs_from_idle=may_vary)
    return replace(guess, resets=assumed.resets)
