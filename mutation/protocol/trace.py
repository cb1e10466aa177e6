"""The trace: how a compiler in any language is told which passes are off, and says what it did."""

from collections.abc import Callable, Collection, Iterable, Iterator

from ..model.catalog import Catalog
from ..model.namesakes import meanings_of
from ..model.outcome import UNLISTED, Event

FILE_VARIABLE = "PASSCOV_TRACE"  # the file to which the compiler appends its lines
OFF_VARIABLE = "PASSCOV_OFF"  # the passes that it is to skip
WATCH_VARIABLE = "PASSCOV_WATCH"  # not empty where it is to report calls and firings too
HELLO = "hello"  # the line by which a process says that it writes the trace
WARNING = "warning "  # starts a line whose rest is for the user
_UNWIRED = "@unwired"
_COMMA_IN_NAME = "%2C"
_EVENTS_OF_WORD = {
    "called": Event.REACHED,
    "fired": Event.REACHED | Event.FIRED,
    "required": Event.REQUIRED,
    "unseen": Event.UNSEEN,
}


def off_list(mutants: Iterable[str], catalog: Catalog) -> str:
    """The value of PASSCOV_OFF, which tells a compiler that writes a trace which passes to skip for these mutants.

    It has the compiler's own names for them, with commas, as in `licm,gvn@unwired`. Other passes are left out.
    A comma within a name is written `%2C`.
    """
    names = []
    for mutant in mutants:
        pass_ = catalog.pass_of(mutant)
        if pass_.spec.trace:
            suffix = mutant.removeprefix(pass_.name)
            names += [name.replace(",", _COMMA_IN_NAME) + suffix for name in pass_.switch_names]
    return ",".join(names)


def events_in(
    line: str, catalog: Catalog, is_on: Callable[[str], bool], is_watched: bool
) -> Iterator[tuple[str, Event]]:
    """The events that one line of the trace stands for, each with its mutant.

    A line is a word such as `called` and a pass's name, with `@unwired` after it where a pipeline made the call.
    `is_on` tells whether a mutant is on. Unless the trial `is_watched`, only mutants that are on have events.
    """
    word, _, written = line.partition(" ")
    if word == "unseen":
        switched = (name for name in catalog.mutant_named if is_on(name) and catalog.pass_of(name).spec.trace)
        meanings = set(meanings_of(written.strip()))
        yield from ((name, Event.UNSEEN) for name in switched if meanings.intersection(unseen_as(name, catalog)))
        return
    for meaning in meanings_of(written.strip()):
        yield from _events_of(word, meaning, catalog, is_on, is_watched)


def _events_of(
    word: str, written: str, catalog: Catalog, is_on: Callable[[str], bool], is_watched: bool
) -> Iterator[tuple[str, Event]]:
    """The events that a word of the trace stands for, when it is said of one name."""
    pass_ = catalog.traced.get(written.removesuffix(_UNWIRED))
    if pass_ is None:
        return
    mutants = [name for name in (pass_.name, pass_.name + _UNWIRED) if name in catalog.number_of]
    if word == "skipped":
        yield from ((name, Event.SWITCHED) for name in mutants if is_on(name))
    if word not in ("called", "fired"):
        return
    is_wired = written.endswith(_UNWIRED)
    reached = mutants if is_wired else mutants[:1]
    for name in reached:
        if is_on(name):
            yield name, Event.RAN_WHILE_OFF
        elif is_watched:
            yield name, Event.REACHED
            if pass_.spec.fires == "unseen":
                yield name, Event.BLIND
            elif word == "fired":
                yield name, Event.FIRED
    if is_watched and pass_.spec.unwired:
        yield pass_.name, Event.WIRED if is_wired else Event.DIRECT


def unlisted_events(lines: Iterable[str], catalog: Catalog) -> dict[str, int]:
    """The `Event` bits that these lines give to names which the catalog lacks, or which may matter to a later one.

    Those are calls and firings of unknown names, and all that is `required` or `unseen`. The keys start with
    `UNLISTED`, so that they can go among those of mutants.
    """
    events: dict[str, int] = {}
    for line in lines:
        word, _, written = line.partition(" ")
        written = written.strip()
        name = written.removesuffix(_UNWIRED)
        if word not in _EVENTS_OF_WORD or not (name or word == "unseen"):
            continue
        if word in ("required", "unseen") or name not in catalog.traced:
            for meant in meanings_of(written) if word == "unseen" else [written]:
                events[UNLISTED + meant] = events.get(UNLISTED + meant, 0) | _EVENTS_OF_WORD[word].value
    return events


def unseen_as(mutant: str, catalog: Catalog) -> list[str]:
    """All that can follow `unseen` in a line that concerns this mutant: nothing, its table, its pass, or itself."""
    pass_ = catalog.pass_of(mutant)
    suffix = mutant.removeprefix(pass_.name)
    of_table = [f"{pass_.spec.table}:"] if pass_.spec.table else []
    of_mutant = [name + suffix for name in pass_.switch_names]
    return ["", *of_table, *pass_.switch_names, *of_mutant]


def watched_events(lines: Collection[str], catalog: Catalog) -> dict[str, int]:
    """The `Event` bits that these lines give to each mutant and each unlisted name, in a run with every pass on."""
    events = unlisted_events(lines, catalog)
    for line in lines:
        for mutant, event in events_in(line, catalog, is_on=lambda _: False, is_watched=True):
            events[mutant] = events.get(mutant, 0) | event.value
    return events


def lines_of(written: bytes) -> list[str]:
    """The lines in a stretch of the trace, without the blanks around them."""
    return [line.strip() for line in written.decode(errors="replace").split("\n")]
