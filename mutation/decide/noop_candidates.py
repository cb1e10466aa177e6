"""Reads the candidates for a no-op from the sketches of what a function returned.

A sketch is a plain value (a `Field`), or has parts, as a tuple does. Sketches with the same *outline* are all plain, or
have the same kind of parts. Each outline is read by itself, and a result with parts is read part by part.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product

from ..model.noop import FALSE, INPUT, NONE, OTHER, Basis, Field, Noop, Shape, Sketch, family
from ..model.site import Site

_MOST_CANDIDATES = 6


@dataclass(frozen=True)
class Candidates:
    """The possible no-ops of a function, or of one part of its result: the values it may have when nothing is done."""

    likely: Sequence[Shape]  # the best first
    unlikely: Sequence[Shape] = ()
    is_sure: bool = False  # the first is right, and no experiment needs to show that

    def as_noop(self, basis: Basis, usual: frozenset[str]) -> Noop:
        """Makes the best value the no-op, with the other likely ones as its rivals and the unlikely ones as fallbacks.

        `basis` is what the choice rests on, and `usual` the rough types that the function really returns.
        """
        shape, *rivals = _first_few(self.likely)
        fallbacks = [other for other in _first_few(self.unlikely) if other not in self.likely]
        return Noop(shape, basis, tuple(rivals), tuple(fallbacks), usual)


def _first_few(shapes: Iterable[Shape]) -> list[Shape]:
    return list(dict.fromkeys(shapes))[:_MOST_CANDIDATES]


# From calls in which the pass did nothing


def from_idle_calls(idle: Sequence[Sketch], fired: Sequence[Sketch], site: Site) -> Candidates:
    """The possible no-ops of a function, read from what it returned in calls that changed nothing.

    `idle` describes those results. The results of the calls that `fired` help to choose among the no-ops.
    """
    by_outline = []
    for alike in _grouped_by_outline(idle):
        fired_alike = [sketch for sketch in fired if _outline(sketch) == _outline(alike[0])]
        if isinstance(alike[0], Field):
            candidates = _from_idle_values(_fields(alike), _fields(fired_alike), site)
            by_outline.append(_in_returned_sequence(candidates, _fields([*alike, *fired_alike])))
        else:
            by_outline.append(_from_idle_parts(alike, fired_alike, site))
    return _either(by_outline)


def _from_idle_parts(idle: Sequence[Sketch], fired: Sequence[Sketch], site: Site) -> Candidates:
    """The possible no-ops for idle results with the same parts, such as `(graph, changed)`, read part by part."""
    idle_columns = _columns(idle)
    fired_columns = _columns(fired) or [()] * len(idle_columns)
    parts = [from_idle_calls(own, other, site) for own, other in zip(idle_columns, fired_columns, strict=True)]
    return _assembled(idle[0], parts)


def _from_idle_values(idle: Sequence[Field], fired: Sequence[Field], site: Site) -> Candidates:
    """The possible no-ops for a result without parts. They are sure where one explains every idle call's result."""
    if always := set.intersection(*map(explanations, idle)):
        # Of several, the IR or a parameter that the source returns is best.
        in_source = {shape for shape in always if shape == idle[0].ir or _is_returned_parameter(shape, site)}
        # Next is what is handed through even when the pass fires, since that is surely no constant.
        handed_through: set[Shape] = set()
        if fired:
            handed_through = always.intersection(*(value.same for value in fired))
        return Candidates(sorted(in_source or handed_through or always, key=plainness), is_sure=True)
    sometimes = sorted(set().union(*map(explanations, idle)), key=plainness)
    if len(set(map(family, idle))) > 1:  # it has several ways to return
        return Candidates(sometimes or [NONE])
    same_type = sorted(frozenset.intersection(*(value.like for value in idle)))  # it may return a copy of one
    return Candidates([_nothing_like(idle[0])], [*sometimes, *same_type])


def _is_returned_parameter(shape: Shape, site: Site) -> bool:
    """Whether this no-op is to return a parameter that the function's source also returns."""
    return shape[0] == "parameter" and shape[1] in site.passes_on


def _nothing_like(value: Field) -> Shape:
    """The value of its type that says "nothing", such as 0 or an empty list, or else None."""
    return NONE if value.neutral == OTHER else value.neutral


# From calls in which the pass fired


def from_fired_calls(fired: Sequence[Sketch], site: Site, is_part: bool = False) -> Candidates:
    """The possible no-ops of a function, read from what it returned in calls that did change the IR.

    `is_part` says that `fired` describes one part of the results, such as the flag of `(graph, changed)`.
    """
    return _either([_from_fired_alike(alike, site, is_part) for alike in _grouped_by_outline(fired)])


def _from_fired_alike(fired: Sequence[Sketch], site: Site, is_part: bool = False) -> Candidates:
    """The possible no-ops, read from firing calls whose results are alike: all plain, or with the same parts."""
    if isinstance(fired[0], Field):
        return _in_returned_sequence(_from_fired_values(_fields(fired), site, is_part), _fields(fired))
    return _from_fired_parts(fired, site, is_part)


def _from_fired_values(fired: Sequence[Field], site: Site, is_part: bool) -> Candidates:
    """The possible no-ops for a result without parts, read from calls that fired.

    They are sure where it can only be the IR, or an argument that is handed through.
    """
    always_same = sorted(frozenset.intersection(*(value.same for value in fired)))
    same_type = sorted(frozenset.intersection(*(value.like for value in fired)))
    in_source = [shape for shape in same_type if shape[-1] in site.passes_on]
    # A flag or a count may equal an argument by chance, so the source must bear that out.
    is_constant = fired[0].neutral[0] == "constant"
    handed_through = [shape for shape in always_same if shape in in_source or not is_constant]
    if any(value.ir for value in fired):
        return _from_new_irs(fired, handed_through if is_part else [], site)
    if arguments := handed_through or in_source:
        return Candidates(arguments[:1], is_sure=True)
    if all(value.value == NONE for value in fired):
        return Candidates([NONE, *same_type], is_sure=not same_type)
    nothing = _nothing_like(fired[0]) if is_part else fired[0].neutral
    seen = sorted({value.value for value in fired} - {OTHER}, key=plainness)
    return Candidates([nothing, *same_type], always_same + seen[:1])


def _from_new_irs(fired: Sequence[Field], handed_through: Sequence[Shape], site: Site) -> Candidates:
    """The possible no-ops for a result that is a new version of an argument: that argument, or one `handed_through`.

    A result whose class is only related to the IR's may be a record that wraps the IR, so it is read as one too.
    """
    irs = sorted({value.ir for value in fired if value.ir}, reverse=True)
    wrappers = [value.as_wrapper for value in fired if value.as_wrapper]
    as_records: Sequence[Shape] = ()
    if wrappers:
        as_records = _from_fired_alike(_grouped_by_outline(wrappers)[0], site).likely
    is_sure = not all(value.is_only_kin for value in fired)
    return Candidates((handed_through or irs)[:1], as_records, is_sure)


def _from_fired_parts(fired: Sequence[Sketch], site: Site, is_part: bool) -> Candidates:
    """The possible no-ops read part by part from firing calls with results such as `(graph, True)`."""
    columns = _columns(fired)
    parts = [from_fired_calls(column, site, is_part=True) for column in columns]
    like_the_input = [index for index, part in enumerate(parts) if list(part.likely) == [INPUT]]
    if len(like_the_input) > 1:  # of several lists, the first is likely the program, and the others tell of it
        for index in like_the_input:
            sketch = columns[index][0]
            nothing = _nothing_like(sketch) if isinstance(sketch, Field) else NONE
            is_first = index == like_the_input[0]
            parts[index] = Candidates([INPUT], [nothing]) if is_first else Candidates([nothing], [INPUT])
    whole = _assembled(fired[0], parts)
    kind = family(fired[0])
    if kind == "tuple" and len(like_the_input) == len(parts) > 1:  # perhaps as many nodes as replace the one
        its_node_alone = "parts", "tuple", (0,), (INPUT,)
        return Candidates([*whole.likely, its_node_alone], whole.unlikely)
    if kind in ("tuple", "dict") and not holds_an_argument(whole.likely[0]):  # perhaps only a collection of findings
        empty = "empty", kind
        if is_part:
            return Candidates([empty, *whole.likely], whole.unlikely)
        return Candidates([*whole.likely, empty], whole.unlikely)
    return whole


# Putting candidates together


def _in_returned_sequence(candidates: Candidates, results: Sequence[Field]) -> Candidates:
    """Has the no-ops that are the IR give it as the class of sequence that the function always returns.

    A pass from a list to a tuple would return a tuple if it had nothing to do, and its callers may need one.
    """
    new_irs = [value for value in results if value.ir]
    kinds = {value.sequence for value in new_irs}
    if len(kinds) != 1 or not any(value.is_converted for value in new_irs):
        return candidates
    (kind,) = kinds
    sources = {value.ir for value in new_irs}
    likely = [("converted", kind, shape) if shape in sources else shape for shape in candidates.likely]
    return replace(candidates, likely=likely)


def _assembled(pattern: Sketch, parts: Sequence[Candidates]) -> Candidates:
    """Builds possible no-ops for a result with parts from those of each part, as `(input, False)` from its two.

    `pattern` is one such result, and gives the container. Only the first few combinations are taken.
    """
    assert not isinstance(pattern, Field)
    outline = _outline(pattern)

    def combinations(choices: Iterable[Sequence[Shape]]) -> list[Shape]:
        first_few = islice(product(*choices), _MOST_CANDIDATES)
        return [(*outline, chosen) for chosen in first_few]

    likely = combinations(part.likely for part in parts)
    unlikely = combinations([part.likely[0], *part.unlikely] for part in parts)
    return Candidates(likely, unlikely, all(part.is_sure for part in parts))


def _either(by_outline: Sequence[Candidates]) -> Candidates:
    """The possible no-ops of a function whose results are built in several ways, say now a tuple and now None.

    `by_outline` has those for each way. The best of each is likely, and none is sure.
    """
    if len(by_outline) == 1:
        return by_outline[0]
    everything: list[Shape] = []
    for candidates in by_outline:
        everything += [*candidates.likely, *candidates.unlikely]
    return Candidates([candidates.likely[0] for candidates in by_outline], everything)


# Sketches and shapes


def _grouped_by_outline(sketches: Iterable[Sketch]) -> list[list[Sketch]]:
    """Groups descriptions of results by how they are built: plain values apart from pairs, and so on.

    The order of the groups does not depend on that of the calls.
    """
    groups: dict[Shape, list[Sketch]] = defaultdict(list)
    for sketch in sketches:
        groups[_outline(sketch)].append(sketch)
    return [groups[outline] for outline in sorted(groups, key=str)]


def _outline(sketch: Sketch) -> Shape:
    """How a described result is built, apart from its values: that it is plain, or its container and keys."""
    return ("field",) if isinstance(sketch, Field) else sketch[:3]


def _fields(sketches: Iterable[Sketch]) -> list[Field]:
    """Those of the described results that are plain values, without parts."""
    return [sketch for sketch in sketches if isinstance(sketch, Field)]


def _columns(sketches: Sequence[Sketch]) -> list[tuple[Sketch, ...]]:
    """Turns described results with the same parts sideways: the first part of each, the second of each, and so on."""
    rows = [sketch[3] for sketch in sketches if not isinstance(sketch, Field)]
    return list(zip(*rows, strict=True))


def explanations(value: Field) -> set[Shape]:
    """The no-ops that would have given this returned value: itself as a constant, or any argument that equals it."""
    return {value.value, *value.same} - {OTHER}


def holds_an_argument(shape: Shape) -> bool:
    """Whether this no-op returns the IR or another argument, by itself or as a part of a tuple or the like."""
    if shape[0] == "parts":
        return any(map(holds_an_argument, shape[3]))
    return shape[0] in ("input", "parameter", "converted")


def plainness(shape: Shape) -> tuple[int, str]:
    """A key that sorts possible no-ops from the one that says "nothing done" most plainly, which is None."""
    plainest = [NONE, FALSE, INPUT]
    if shape in plainest:
        rank = plainest.index(shape)
    elif shape[0] == "empty" or (shape[0] == "constant" and not shape[1]):
        rank = 3
    elif shape[0] in ("parameter", "length", "attribute"):
        rank = 4
    else:
        rank = 5
    return rank, str(shape)
