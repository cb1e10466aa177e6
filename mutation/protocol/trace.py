"""The trace: how a compiler in any language is told which passes are off, and says what it did."""

from collections.abc import Callable, Iterable, Iterator

from ..model.catalog import Catalog
from ..model.trial import Event

FILE_VARIABLE, OFF_VARIABLE, WATCH_VARIABLE = "PASSCOV_TRACE", "PASSCOV_OFF", "PASSCOV_WATCH"
HELLO = "hello"
_UNWIRED = "@unwired"


def off_list(mutants: Iterable[str], catalog: Catalog) -> str:
    parts = (mutant.partition("@") for mutant in mutants if catalog.pass_of(mutant).spec.trace)
    return ",".join(switch + at + kind for name, at, kind in parts for switch in catalog.pass_named[name].switch_names)


def events_in(
    line: str, catalog: Catalog, is_on: Callable[[str], bool], is_watched: bool
) -> Iterator[tuple[str, Event]]:
    """Each mutant that the line says something of."""
    word, _, written = line.partition(" ")
    written = written.strip()
    if (pass_ := catalog.traced.get(written.removesuffix(_UNWIRED))) is None:
        return
    is_wired, unwired = written.endswith(_UNWIRED), pass_.name + _UNWIRED
    both = [name for name in (pass_.name, unwired) if name in catalog.number_of]
    if word == "skipped":
        yield from ((name, Event.SWITCHED) for name in both if is_on(name))
    elif word in ("called", "fired"):
        seen = Event.BLIND if pass_.spec.fires == "unseen" else Event.FIRED if word == "fired" else Event.REACHED
        for name in both if is_wired else both[:1]:
            if is_on(name):
                yield name, Event.RAN_WHILE_OFF
            elif is_watched:
                yield from ((name, event) for event in (Event.REACHED, seen))
        if is_watched and pass_.spec.unwired:
            yield pass_.name, Event.WIRED if is_wired else Event.DIRECT
