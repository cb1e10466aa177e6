"""The trace: how a compiler in any language is told which passes are off, and says what it did."""

from collections.abc import Callable, Iterable, Iterator

from ..model.catalog import Catalog
from ..model.namesakes import meanings_of
from ..model.trial import UNLISTED, Event

FILE_VARIABLE = "PASSCOV_TRACE"  # the file to which the compiler appends its lines
OFF_VARIABLE = "PASSCOV_OFF"  # the passes that it is to skip
WATCH_VARIABLE = "PASSCOV_WATCH"  # not empty where it is to report calls and firings too
HELLO = "hello"  # the line by which a process says that it writes the trace
_UNWIRED = "@unwired"
_COMMA_IN_NAME = "%2C"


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

    A line is `skipped`, `called` or `fired` and a pass's name, with `@unwired` after it where a pipeline made the call.
    `is_on` tells whether a mutant is on. Unless the trial `is_watched`, only mutants that are on have events.
    """
    word, _, written = line.partition(" ")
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
    """The `Event` bits of each name that these lines give as called or fired, and that no pass of the catalog has.

    The keys start with `UNLISTED`, so that they can go among those of mutants.
    """
    events: dict[str, int] = {}
    for line in lines:
        word, _, written = line.partition(" ")
        written = written.strip()
        name = written.removesuffix(_UNWIRED)
        if word in ("called", "fired") and name and name not in catalog.traced:
            seen = Event.REACHED | Event.FIRED if word == "fired" else Event.REACHED
            events[UNLISTED + written] = events.get(UNLISTED + written, 0) | seen.value
    return events
