"""Chooses what each pass returns when it is off."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from ..model.catalog import Catalog, Pass, Site
from ..model.noop import FALSE, INPUT, NONE, OTHER, Noop, Noops, Shape, family
from ..model.trial import Note, Returned

_CONFIGURED = {"input": INPUT, "none": NONE, "false": FALSE}
_TRUE: Shape = ("constant", True)


def learn_noops(catalog: Catalog, notes: Iterable[Note]) -> Noops:
    returned: dict[tuple[str, str], set[Returned]] = defaultdict(set)
    idle_in_entry: dict[object, set[Shape]] = defaultdict(set)  # passes of one entry usually share a convention
    for note in notes:
        if isinstance(note, Returned):
            returned[note.pass_name, note.function].add(note)
            if note.idle:
                idle_in_entry[catalog.pass_named[note.pass_name].spec].add(note.shape)
    return {
        (pass_.name, site.name): choose_noop(pass_, site, returned[pass_.name, site.name], idle_in_entry[pass_.spec])
        for pass_ in catalog.passes
        for site in pass_.sites
    }


def choose_noop(pass_: Pass, site: Site, seen: Collection[Returned], idle_elsewhere: Collection[Shape]) -> Noop:
    shape = _CONFIGURED.get(pass_.spec.noop) or _learn(site, seen, idle_elsewhere)
    possible = {*(note.shape for note in seen), *_written(site)}
    return Noop(shape, frozenset(map(family, possible)) if seen else frozenset())


def _learn(site: Site, seen: Collection[Returned], idle_elsewhere: Collection[Shape]) -> Shape:
    if idle := [note.shape for note in seen if note.idle and note.shape != OTHER]:
        return _most_neutral(idle)
    if site.returns == {"true"}:  # it reports success, not change
        return _TRUE
    # Every call fired, so the source must say how it would decline.
    fired = [note.shape for note in seen]
    written = _written(site)
    if agreed := [shape for shape in written if shape in idle_elsewhere]:
        return _most_neutral(agreed)
    returns_variable = any(kind.startswith("name:") for kind in site.returns)
    if INPUT in fired and returns_variable and NONE not in idle_elsewhere and len(site.returns - {"none"}) > 1:
        return INPUT
    if written and not (INPUT in fired and INPUT in idle_elsewhere):
        return _most_neutral(written)
    return _most_neutral(fired or idle_elsewhere or [INPUT if returns_variable else NONE])


def _written(site: Site) -> list[Shape]:
    return [shape for kind, shape in (("none", NONE), ("false", FALSE)) if kind in site.returns]


def _most_neutral(shapes: Iterable[Shape]) -> Shape:
    """Where it has returned several, the one that most plainly says "nothing done"."""
    order = [NONE, FALSE, INPUT]
    return min(
        shapes, key=lambda s: (order.index(s) if s in order else len(order), s == OTHER, "True" in str(s), str(s))
    )
