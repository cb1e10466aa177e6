"""Listens to a pass's calls in the test process, and writes those in which it fires as the start of a direct test."""

import os
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain, islice
from types import FrameType
from typing import Any, NamedTuple

from ...discovery.objects import load
from ...instrument import fingerprint
from ...instrument.probes import Probes
from ...model.catalog import Pass
from ...model.trial import Sent
from ..codegen import GIVEN, TEXT, Code, UnspellableError, block, import_lines, look_up, spell, spell_pass
from .rebuild import Speller, by_parser, evaluate

MOST_INPUTS = 6
_MOST_FRAMES, _MOST_CALLS = 10, 2  # looked at, and written down, from the pass outwards
_MOST_LINES, _MOST_CHARACTERS = 150, 8000
_SECONDS_FOR_A_PASS = 10.0
_now = time.perf_counter  # bound now, since tests freeze the clock


class Captured(NamedTuple):
    pass_name: str
    distance: int  # of the call from the pass
    imports: tuple[str, ...]
    given: tuple[str, ...]  # statements
    call: str

    @property
    def size(self) -> int:
        return sum(map(len, self.given))


class _Call(NamedTuple):
    """As it was before the pass ran."""

    code: Code
    kind: type
    text: str
    key: object
    ways: list[Code]  # that may build the input


class Capture:
    def __init__(self, files: Sequence[str], parsers: Sequence[str]) -> None:
        """`files` has the file of each of the trial's tests."""
        self._files, self._parsers = files, parsers
        self._seconds: dict[str, float] = defaultdict(float)
        self._sent: dict[tuple[str, int], set[str]] = defaultdict(set)

    def __call__(self, pass_: Pass, frame: FrameType, ir: object) -> Callable[[], None]:
        assert Probes.of_process
        module = _variables_of(self._files[Probes.of_process.shared.position])
        started, has_time = _now(), self._seconds[pass_.name] < _SECONDS_FOR_A_PASS
        calls = list(islice(self._calls(pass_, frame, ir, module), _MOST_CALLS)) if has_time else []
        self._seconds[pass_.name] += _now() - started
        return partial(self._send, pass_, calls, module)

    def _calls(self, pass_: Pass, frame: FrameType, ir: object, module: Mapping[str, Any]) -> Iterator[_Call]:
        """A rule is only tested through its table, since its function would still be there without its item."""
        above: FrameType | None = frame.f_back if pass_.is_rule else frame
        for _ in range(_MOST_FRAMES):
            if above is None or above.f_globals is module:
                return
            with suppress(Exception):
                yield _call_in(above, pass_, ir if above is frame else None, module)
            above = above.f_back

    def _send(self, pass_: Pass, calls: Sequence[_Call], module: Mapping[str, Any]) -> None:
        assert Probes.of_process
        shared, started = Probes.of_process.shared, _now()
        for distance, call in enumerate(calls):
            sent = self._sent[pass_.name, distance]
            if call.text in sent or sum(len(text) <= len(call.text) for text in sent) >= MOST_INPUTS:
                continue
            sent.add(call.text)
            if way := self._way_to_build(pass_, call, module):
                given = (*[f"{TEXT} = {block(call.text)}"] * (f"({TEXT})" in way.source), f"{GIVEN} = {way.source}")
                lacking = {entry for entry in way.imports | call.code.imports if not _has(module, *entry)}
                imports = tuple(filter(None, import_lines(lacking)))
                if _is_readable("\n".join([*given, call.code.source])):
                    found = Captured(pass_.name, distance, imports, given, call.code.source)
                    shared.notes.append(Sent(shared.position, found))
        self._seconds[pass_.name] += _now() - started

    def _way_to_build(self, pass_: Pass, call: _Call, module: Mapping[str, Any]) -> Code | None:
        """One that gives an equal input. A parser need not: it may drop comments, or rename values."""
        parsed = None
        for way in chain(call.ways, by_parser(call.text, call.kind, self._parsers)):
            with suppress(Exception):
                if _look(pass_, evaluate(way, module, call.text))[1] == call.key:
                    return way
                parsed = parsed or (way if way not in call.ways else None)
        return parsed


def _call_in(frame: FrameType, pass_: Pass, ir: object, module: Mapping[str, Any]) -> _Call:
    """`ir` is None for a frame around the pass's own."""
    code, values = frame.f_code, frame.f_locals
    names = list(code.co_varnames[: code.co_argcount])
    receiver = values[names.pop(0)] if names[:1] in (["self"], ["cls"]) else None
    if ir is None and code.co_name.startswith(("_", "<")) and code.co_name != "__call__":
        raise UnspellableError("it is not public")
    given = ir if ir is not None else next(values[name] for name in names if not fingerprint.is_atom(values[name]))
    speller = Speller(pass_, module, given)
    if receiver is not None:
        function = getattr(receiver, code.co_name)
        callee = speller.receiver(receiver).then("" if code.co_name == "__call__" else f".{code.co_name}")
    elif ir is not None:
        callee = spell_pass(pass_)
        function = evaluate(callee, module, "")
    else:
        function = load(f"{frame.f_globals['__name__']}:{code.co_qualname}")
        callee = spell(function)
    text, key = _look(pass_, given)
    if not _is_readable(text):
        raise UnspellableError("it is too long")
    return _Call(speller.arguments(callee, function, values), type(given), text, key, _ways(given, pass_, module))


def _ways(given: Any, pass_: Pass, module: Mapping[str, Any]) -> list[Code]:
    speller, ways = Speller(pass_, module, object()), []
    for way in (speller.by_repr, speller.by_constructor, speller.spell):
        with suppress(Exception):
            ways.append(way(given))
    return ways


def _look(pass_: Pass, ir: Any) -> tuple[str, object]:
    """Its text, and what it equals."""
    name = pass_.spec.fingerprint
    key = fingerprint.automatic(ir)[1] if name == "auto" else fingerprint.configured(name)(ir)
    return fingerprint.text_of(key) or str(ir), key


def _is_readable(text: str) -> bool:
    return len(text) <= _MOST_CHARACTERS and text.count("\n") <= _MOST_LINES


def _has(module: Mapping[str, Any], source: str, name: str) -> bool:
    return name in module and module[name] is look_up(source, name)


@cache
def _variables_of(file: str) -> dict[str, Any]:
    modules = (getattr(module, "__dict__", {}) for module in list(sys.modules.values()))
    return next(
        (m for m in modules if isinstance(m.get("__file__"), str) and os.path.realpath(m["__file__"]) == file), {}
    )
