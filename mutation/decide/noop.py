"""Chooses what each pass returns when it is off, from what it really returned and from its source."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product

from ..model.catalog import Catalog, Inherited, Pass, Site, Switch
from ..model.config import PassSpec
from ..model.noop import (
    CONFIGURED,
    DELETED,
    FALSE,
    INHERITED,
    INPUT,
    NONE,
    OTHER,
    TRUE,
    Basis,
    Field,
    Noop,
    Noops,
    Shape,
    Sketch,
    family,
)
from ..model.trial import Note, Returned

_MOST_CANDIDATES = 6
RULE = frozenset(["decline"])  # stands for what a rule usually returns, which is never sketched


@dataclass(frozen=True)
class _Options:
    likely: Sequence[Shape]  # the best first
    unlikely: Sequence[Shape] = ()
    is_sure: bool = False


def learn_noops(catalog: Catalog, notes: Iterable[Note]) -> Noops:
    returned: dict[tuple[str, str], dict[Returned, None]] = defaultdict(dict)
    idle_in_entry: dict[PassSpec, set[Shape]] = defaultdict(set)  # passes of one entry usually share a convention
    for note in notes:
        if isinstance(note, Returned):
            returned[note.pass_name, note.function][note] = None
            if note.idle and isinstance(note.sketch, Field):
                idle_in_entry[catalog.pass_named[note.pass_name].spec].update(_explanations(note.sketch))
    return {
        (pass_.name, site.name): choose_noop(pass_, site, returned[pass_.name, site.name], idle_in_entry[pass_.spec])
        for pass_ in catalog.passes
        for site in pass_.sites
    }


def choose_noop(pass_: Pass, site: Site, seen: Collection[Returned], idle_elsewhere: Collection[Shape]) -> Noop:
    if pass_.is_rule:  # `decide.tables` checks this, where it has an item to delete
        is_written = pass_.item or pass_.spec.noop != "auto" or site.returns & {"none", "false"}
        return declining(pass_, pass_.declines_with[0], Basis.CERTAIN if is_written else Basis.GUESS)
    idle, fired = ([note.sketch for note in seen if note.idle is is_idle] for is_idle in (True, False))
    written = [shape for kind, shape in (("none", NONE), ("false", FALSE)) if kind in site.returns]
    usual = frozenset(map(family, [*idle, *fired, *written])) if seen else frozenset()
    if pass_.spec.noop != "auto" or pass_.switch is not Switch.PROBE or site.declines_by_super:
        return Noop(CONFIGURED.get(pass_.spec.noop, NONE), usual=usual)
    if idle:
        options = _from_idle(idle, fired, site)
        basis = Basis.IDLE_CALLS if options.is_sure else Basis.UNCHECKED
    else:
        options = _without_idle(pass_, site, fired, written, idle_elsewhere)
        basis = Basis.CERTAIN if options.is_sure else Basis.GUESS
    shape, *rivals = _distinct(options.likely)
    fallbacks = [other for other in _distinct(options.unlikely) if other not in options.likely]
    noop = Noop(shape, basis, tuple(rivals), tuple(fallbacks), usual)
    return _or_deletion(noop, pass_, site) if fired and not idle else noop


def declining(rule: Pass, shape: Shape, basis: Basis = Basis.CERTAIN) -> Noop:
    """The no-op of a rule in a table. It stands for deleting the item, so a catch must hold with that too."""
    rivals = (DELETED,) if rule.item and shape != DELETED else ()
    return Noop(shape, basis, rivals, usual=RULE)


def _or_deletion(noop: Noop, pass_: Pass, site: Site) -> Noop:
    """For a pass that always fires: where there is an override or an item to delete, no value has to be guessed."""
    is_guess = noop.basis is Basis.GUESS
    override = pass_.override_of(site)
    if override and is_guess and override.inherited is Inherited.WORKS:
        return Noop(INHERITED, usual=noop.usual)
    if override and (is_guess or override.inherited is not Inherited.RAISES):
        return replace(noop, fallbacks=(INHERITED, *noop.fallbacks))  # `noop_check.settle` chooses
    if is_guess and pass_.listing and not site.is_lazy:
        return Noop(DELETED, usual=noop.usual)
    return noop


def _without_idle(
    pass_: Pass, site: Site, fired: Sequence[Sketch], written: Sequence[Shape], idle_elsewhere: Collection[Shape]
) -> _Options:
    """Every call fired, so the source must say how it would decline."""
    is_generator = any(family(sketch) == "generator" for sketch in fired)
    if site.returns == {"true"} and not is_generator:  # it reports success, not change
        return _Options([TRUE], is_sure=True)
    if agreed := [shape for shape in written if shape in idle_elsewhere and not is_generator]:
        return _Options(agreed[:1], is_sure=True)
    if pass_.spec.fires == "matched":
        return _Options([*written, *(s for s in (NONE, FALSE) if s in idle_elsewhere), NONE][:1], is_sure=bool(written))
    if not fired:
        returns_variable = any(kind.startswith("name:") for kind in site.returns)
        guesses = [*written, *sorted(idle_elsewhere, key=_plainness), INPUT if returns_variable else NONE]
        return _Options(guesses[:1], is_sure=site.returns == {"none"})
    usual = _joined([_from_fired(way, site) for way in _ways(fired)])
    if not written or is_generator:
        return usual
    # A result of the IR's kind may be a replacement, or the new IR of a pass that returns None only for odd input.
    versions = [shape for shape in usual.likely if _holds_an_argument(shape)]
    is_input_first = bool(site.passes_on) and "false" not in site.returns
    return _Options([*versions, *written] if is_input_first else [*written, *versions], usual.unlikely, not versions)


def _from_one_way(idle: Sequence[Sketch], fired: Sequence[Sketch], site: Site) -> _Options:
    """Sure where one value is what every idle call returned."""
    fields = [sketch for sketch in idle if isinstance(sketch, Field)]
    if not fields:
        fired_parts = _columns(fired) or [()] * len(_columns(idle))
        return _combined(
            idle[0], [_from_idle(own, other, site) for own, other in zip(_columns(idle), fired_parts, strict=True)]
        )
    exact = set.intersection(*map(_explanations, fields))
    # What is handed through even when the pass fires is surely no constant.
    handed = exact.intersection(*(sketch.same for sketch in fired if isinstance(sketch, Field))) if fired else set()
    if exact:
        named = {
            shape
            for shape in exact
            if shape == fields[0].ir or (shape[0] == "parameter" and shape[1] in site.passes_on)
        }
        return _Options(sorted(named or handed or exact, key=_plainness), is_sure=True)
    seen = sorted(set().union(*map(_explanations, fields)), key=_plainness)
    if len({family(field) for field in fields}) > 1:  # several ways to return
        return _Options(seen or [NONE])
    return _Options([NONE if fields[0].neutral == OTHER else fields[0].neutral], seen)


def _from_idle(idle: Sequence[Sketch], fired: Sequence[Sketch], site: Site) -> _Options:
    return _joined([_from_one_way(way, _alike(fired, way[0]), site) for way in _ways(idle)])


def _from_fired(fired: Sequence[Sketch], site: Site, is_part: bool = False) -> _Options:
    """Sure where the value can only be the IR, or something that is handed through."""
    fields = [sketch for sketch in fired if isinstance(sketch, Field)]
    if not fields:
        return _from_fired_parts(fired, site)
    first, same = fields[0], frozenset.intersection(*(field.same for field in fields))
    like = sorted(frozenset.intersection(*(field.like for field in fields)))
    is_plain = first.neutral[0] == "constant"
    named = [shape for shape in like if shape[-1] in site.passes_on]
    handed = [shape for shape in sorted(same) if shape in named or not is_plain]
    if irs := sorted({field.ir for field in fields if field.ir}, reverse=True):
        wrappers = [field.as_wrapper for field in fields if field.as_wrapper]
        unwrapped = _from_fired(_ways(wrappers)[0], site).likely if wrappers else ()
        return _Options(
            (handed if is_part and handed else irs)[:1], unwrapped, not all(field.is_only_kin for field in fields)
        )
    if handed or named:
        return _Options((handed or named)[:1], is_sure=True)
    neutral = NONE if first.neutral == OTHER and is_part else first.neutral
    if all(field.value == NONE for field in fields):
        return _Options([NONE, *like], is_sure=not like)
    values = sorted({field.value for field in fields} - {OTHER}, key=_plainness)
    return _Options([neutral, *like], [*sorted(same), *values[:1]])


def _from_fired_parts(fired: Sequence[Sketch], site: Site) -> _Options:
    parts = [_joined([_from_fired(way, site, is_part=True) for way in _ways(column)]) for column in _columns(fired)]
    # Of several lists, one is the program and the others tell of it.
    rivals = [index for index, part in enumerate(parts) if list(part.likely) == [INPUT]]
    for index in rivals if len(rivals) > 1 else ():
        field = _columns(fired)[index][0]
        nothing = field.neutral if isinstance(field, Field) and field.neutral != OTHER else NONE
        parts[index] = _Options([INPUT], [nothing]) if index == rivals[0] else _Options([nothing], [INPUT])
    whole = _combined(fired[0], parts)
    kind = family(fired[0])
    if kind in ("tuple", "dict") and not _holds_an_argument(whole.likely[0]):  # perhaps only a collection of findings
        return _Options([*whole.likely, ("empty", kind)], whole.unlikely)
    return whole


def _combined(sketch: Sketch, parts: Sequence[_Options]) -> _Options:
    assert not isinstance(sketch, Field)

    def shapes(choices: Iterable[Sequence[Shape]]) -> list[Shape]:
        return [(*sketch[:3], chosen) for chosen in islice(product(*choices), _MOST_CANDIDATES)]

    unlikely = shapes([*part.likely[:1], *part.unlikely] for part in parts)
    return _Options(shapes(part.likely for part in parts), unlikely, all(part.is_sure for part in parts))


def _joined(ways: Sequence[_Options]) -> _Options:
    if len(ways) == 1:
        return ways[0]
    return _Options([way.likely[0] for way in ways], [shape for way in ways for shape in (*way.likely, *way.unlikely)])


def _ways(sketches: Iterable[Sketch]) -> list[list[Sketch]]:
    """Grouped by their outline, in an order that does not depend on that of the calls."""
    ways: dict[Shape, list[Sketch]] = defaultdict(list)
    for sketch in sketches:
        ways[_outline(sketch)].append(sketch)
    return [ways[outline] for outline in sorted(ways, key=str)]


def _alike(sketches: Iterable[Sketch], other: Sketch) -> list[Sketch]:
    return [sketch for sketch in sketches if _outline(sketch) == _outline(other)]


def _outline(sketch: Sketch) -> Shape:
    return ("field",) if isinstance(sketch, Field) else sketch[:3]


def _columns(sketches: Sequence[Sketch]) -> list[tuple[Sketch, ...]]:
    return list(zip(*(sketch[3] for sketch in sketches if not isinstance(sketch, Field)), strict=True))


def _explanations(field: Field) -> set[Shape]:
    return {field.value, *field.same} - {OTHER}


def _holds_an_argument(shape: Shape) -> bool:
    return any(map(_holds_an_argument, shape[3])) if shape[0] == "parts" else shape[0] in ("input", "parameter")


def _plainness(shape: Shape) -> tuple[int, str]:
    """The least says "nothing done" most plainly."""
    is_nothing = shape[0] == "empty" or (shape[0] == "constant" and not shape[1])
    order = [
        shape == NONE,
        shape == FALSE,
        shape == INPUT,
        is_nothing,
        shape[0] in ("parameter", "length", "attribute"),
    ]
    return [*order, True].index(True), str(shape)


def _distinct(shapes: Iterable[Shape]) -> list[Shape]:
    return list(dict.fromkeys(shapes))[:_MOST_CANDIDATES]
