"""Listens to a pass's calls, and writes those in which it fires as the start of a direct test."""

import os
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain, islice
from types import FrameType
from typing import Any, NamedTuple

from ...discovery.objects import load
from ...instrument import fingerprint
from ...instrument.probes import Probes
from ...instrument.rewrite_recorder import digest_of
from ...instrument.structure import is_atom
from ...model.addition import GIVEN, TEXT
from ...model.catalog import Pass
from ...model.notes import Sent
from ...ways import way_of
from .codegen import Code, Import, UnspellableError, block, import_lines, look_up, spell, spell_pass
from .rebuild import Speller, by_parser, evaluate

MOST_INPUTS = 6  # for one pass, at one distance
_MOST_FRAMES = 10  # that are looked at, from the pass outwards
_MOST_CALLS = 2  # that are written down, of those frames
_MOST_LINES = 150
_MOST_CHARACTERS = 8000
_SECONDS_FOR_A_PASS = 10.0
_now = time.perf_counter  # bound now, since tests freeze the clock

Variables = Mapping[str, Any]  # of the running test's module


class Captured(NamedTuple):
    """The source of a call in which a pass fired."""

    pass_name: str
    distance: int  # 0 for the innermost call that could be written down, 1 for the next around it
    imports: tuple[str, ...]  # statements
    given: tuple[str, ...]  # the statements that build the input
    call: str

    @property
    def size(self) -> int:
        """How many characters it takes to build the input."""
        return sum(map(len, self.given))


class _Call(NamedTuple):
    """A call that led to the pass, with its input as that was before the pass ran."""

    code: Code
    input_class: type
    input_text: str
    input_key: object  # the same for equal inputs
    builders: list[Code]  # expressions that may build the input


class Capture:
    """A trial's listener, which sends the smallest inputs on which each pass fires as `Captured` notes."""

    def __init__(self, files: Sequence[str], parsers: Sequence[str], inputs: Collection[str] = ()) -> None:
        """`files` has the file of each of the trial's tests, and `parsers` are those that the tests import.

        If there are `inputs`, only the calls on IRs with those digests are of interest.
        """
        self._inputs = inputs
        self._files = files
        self._parsers = parsers
        self._seconds: dict[str, float] = defaultdict(float)  # spent on each pass
        self._texts: dict[tuple[str, int], set[str]] = defaultdict(set)  # the inputs taken, by pass and distance

    def __call__(self, pass_: Pass, frame: FrameType, ir: object) -> Callable[[], None]:
        """Writes a call of the pass down as source, before the pass can change its input `ir`.

        It returns the function to call if the pass then fires, which sends that source to passcov for a new test.
        """
        assert Probes.of_process
        module = _variables_of(self._files[Probes.of_process.shared.position])
        calls: list[_Call] = []
        if self._seconds[pass_.name] < _SECONDS_FOR_A_PASS and self._is_wanted(pass_, ir):
            started = _now()
            calls += islice(_calls_around(pass_, frame, ir, module), _MOST_CALLS)
            self._seconds[pass_.name] += _now() - started
        return partial(self._send, pass_, calls, module)

    def _is_wanted(self, pass_: Pass, ir: object) -> bool:
        """Whether a call of the pass on this IR is of interest."""
        if not self._inputs:
            return True
        return digest_of(fingerprint.of_any(ir, pass_.spec.fingerprint, by_structure=False)) in self._inputs

    def _send(self, pass_: Pass, calls: Sequence[_Call], module: Variables) -> None:
        """Sends passcov the source of calls in which the pass fired, as the start of new tests.

        `calls` go outwards from the pass. One is sent if its input is new, is among the smallest so far, and can be
        rebuilt in a few lines in the test module whose variables are `module`.
        """
        assert Probes.of_process
        shared = Probes.of_process.shared
        started = _now()
        for distance, call in enumerate(calls):
            taken = self._texts[pass_.name, distance]
            no_longer = [text for text in taken if len(text) <= len(call.input_text)]
            if call.input_text in taken or len(no_longer) >= MOST_INPUTS:
                continue
            taken.add(call.input_text)
            builder = self._builder_of(pass_, call, module)
            if builder is None:
                continue
            captured = _written_out(pass_, distance, call, builder, module)
            if _is_readable("\n".join([*captured.given, captured.call])):
                shared.notes.append(Sent(shared.position, captured))
        self._seconds[pass_.name] += _now() - started

    def _builder_of(self, pass_: Pass, call: _Call, module: Variables) -> Code | None:
        """The expression with which a new test can build the input of a recorded call, or None if there is none.

        Each guess is evaluated, and the first that gives an equal input wins. Failing that, the first parser that takes
        the input's text will do, since a parser may drop comments or rename values.
        """
        first_parser = None
        parsers = by_parser(call.input_text, call.input_class, self._parsers)
        for builder in chain(call.builders, parsers):
            with suppress(Exception):
                _, key = _text_and_key(pass_, evaluate(builder, module, call.input_text))
                if key == call.input_key:
                    return builder
                if first_parser is None and builder not in call.builders:
                    first_parser = builder
        return first_parser


def _written_out(pass_: Pass, distance: int, call: _Call, builder: Code, module: Variables) -> Captured:
    """The imports and statements with which a new test in the module repeats a recorded call of the pass.

    `builder` is the expression that gives the input. `distance` is 0 for the innermost call that a test can make, and 1
    for the next around it.
    """
    given = [f"{GIVEN} = {builder.source}"]
    if f"({TEXT})" in builder.source:
        given.insert(0, f"{TEXT} = {block(call.input_text)}")
    lacking = {entry for entry in builder.imports | call.code.imports if not _is_imported(entry, module)}
    imports = tuple(line for line in import_lines(lacking) if line)
    return Captured(pass_.name, distance, imports, tuple(given), call.code.source)


def _calls_around(pass_: Pass, frame: FrameType, ir: object, module: Variables) -> Iterator[_Call]:
    """The calls on the stack that a new test could repeat to make the pass fire, from its own frame outwards.

    It stops at the test's module. Where the pass is a rule in a table, its own call is left out: its function would
    still be there if its entry were deleted from the table.
    """
    caller = frame.f_back if way_of(pass_).switch.declines else frame
    for _ in range(_MOST_FRAMES):
        if caller is None or caller.f_globals is module:
            return
        with suppress(Exception):
            yield _call_in(caller, pass_, ir if caller is frame else None, module)
        caller = caller.f_back


def _call_in(frame: FrameType, pass_: Pass, ir: object, module: Variables) -> _Call:
    """Writes down the call that this frame runs, or raises an error if a test could not make it.

    `ir` is the pass's input in its own frame, and None in a frame around that. There the input is taken to be the
    first argument that is an object.
    """
    code = frame.f_code
    values = frame.f_locals
    parameters = list(code.co_varnames[: code.co_argcount])
    receiver = values[parameters.pop(0)] if parameters[:1] in (["self"], ["cls"]) else None
    given = ir
    if ir is None:
        if code.co_name.startswith(("_", "<")) and code.co_name != "__call__":
            raise UnspellableError("it is not public")
        given = next(values[name] for name in parameters if not is_atom(values[name]))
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
    text, key = _text_and_key(pass_, given)
    if not _is_readable(text):
        raise UnspellableError("it is too long")
    return _Call(speller.call(callee, function, values), type(given), text, key, _builders(given, pass_, module))


def _builders(given: Any, pass_: Pass, module: Variables) -> list[Code]:
    """The expressions that may build an input without a parser, the most readable first."""
    speller = Speller(pass_, module, given=object())  # so that the input is spelt out, and not by its name
    builders = []
    for spelling in (speller.by_repr, speller.by_constructor, speller.spell):
        with suppress(Exception):
            builders.append(spelling(given))
    return builders


def _text_and_key(pass_: Pass, ir: Any) -> tuple[str, object]:
    """An IR's text, and its fingerprint, which is the same for equal IRs."""
    name = pass_.spec.fingerprint
    key = fingerprint.automatic(ir)[1] if name == "auto" else fingerprint.configured(name)(ir)
    return fingerprint.text_of(key) or str(ir), key


def _is_readable(text: str) -> bool:
    """Whether the text is short enough to stand in a test that someone will read."""
    return len(text) <= _MOST_CHARACTERS and text.count("\n") <= _MOST_LINES


def _is_imported(entry: Import, module: Variables) -> bool:
    """Whether the test's module already has this very object under this name."""
    return entry.name in module and module[entry.name] is look_up(entry.module, entry.name)


@cache
def _variables_of(file: str) -> dict[str, Any]:
    """The global variables of the imported test module with this real path, which a new test there could use.

    It is empty if there is no such module.
    """
    for module in list(sys.modules.values()):
        variables: dict[str, Any] = getattr(module, "__dict__", {})
        own_file = variables.get("__file__")
        if isinstance(own_file, str) and os.path.realpath(own_file) == file:
            return variables
    return {}
