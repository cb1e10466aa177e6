"""Runs at the end of a test, and sends back what can be read from all that the test then holds."""

import os
import signal
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from ...discovery.objects import load
from ...instrument.fingerprint import is_atom
from ...instrument.probes import Probes
from ...model.trial import Sent
from ..codegen import import_lines, reference
from .readings import Reader, Readings, Subject, is_the_projects

_SECONDS_FOR_EACH = 10
_MOST_FOR_A_TEST = 8  # it comes to its end many times if Hypothesis runs it
_MOST_FOR_A_FUNCTION = 40
_MOST_VARIABLES = 30
_PARTS_WITH_METHODS = 4

_times: Counter[object] = Counter()


class Observed(NamedTuple):
    time: int  # that the test has come to its end
    readings: Readings


def statement(function: str, **arguments: Sequence[str]) -> str:
    """The one that calls `observe`."""
    words = "".join(f", {name}={list(values)!a}" for name, values in arguments.items())
    return f"__import__({__name__!r}, fromlist=['observe']).observe({function!a}, globals(), locals(){words})"


def observe(
    function: str,
    module: dict[str, Any],
    variables: dict[str, Any],
    *,
    calls: Sequence[str],
    attributes: Sequence[str],
    methods: Sequence[str],
    pipelines: Sequence[str],
) -> None:
    probes = Probes.of_process
    assert probes
    shared = probes.shared
    _times.update([function, shared.position])
    time = _times[shared.position]
    if time > _MOST_FOR_A_TEST or _times[function] > _MOST_FOR_A_FUNCTION:
        return
    reader = Reader(attributes, {pass_.identity.class_name for pass_ in probes.setup.catalog.passes})
    public = [
        (name, value) for name, value in variables.items() if not name.startswith("_") and reader.is_result(value)
    ]
    held = dict(public[-_MOST_VARIABLES:])

    def send(values: Callable[[], Iterator[tuple[Subject, Any]]]) -> None:
        for subject, value in values():
            shared.notes.append(Sent(shared.position, Observed(time, reader.read(subject, value))))

    _apart(partial(send, lambda: ((Subject(name), value) for name, value in held.items())))
    for call in calls:
        _apart(partial(send, partial(_result_of, call, {**module, **variables})))
    for name, value in held.items():
        if not is_atom(value):
            _apart(partial(send, partial(_through_methods, Subject(name), value, reader, methods)))
        for pipeline in pipelines if not is_atom(value) or isinstance(value, str) else ():
            _apart(partial(send, partial(_through_pipeline, name, value, pipeline, {**module, **variables})))


def _apart(work: Callable[[], None]) -> None:
    """In a fork, so that nothing that it changes, breaks or waits for reaches the test or the next reading."""
    with warnings.catch_warnings(action="ignore"):
        if child := os.fork():
            os.waitpid(child, 0)
            return
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(_SECONDS_FOR_EACH)
            work()
        finally:
            os._exit(0)


def _result_of(call: str, scope: dict[str, Any]) -> Iterator[tuple[Subject, Any]]:
    yield Subject(call), eval(call, scope)


def _through_methods(start: Subject, value: Any, reader: Reader, names: Sequence[str]) -> Iterator[tuple[Subject, Any]]:
    holders = (part for part in reader.walk(start, value) if is_the_projects(part[1]))
    for subject, holder in list(islice(holders, _PARTS_WITH_METHODS)):
        for name in names:
            with suppress(Exception):
                if callable(getattr(type(holder), name)):
                    yield subject._replace(path=f"{subject.path}.{name}()"), getattr(holder, name)()


def _through_pipeline(name: str, value: Any, pipeline: str, scope: Mapping[str, Any]) -> Iterator[tuple[Subject, Any]]:
    code, function = reference(pipeline), load(pipeline)
    own_name = next((key for key, held in scope.items() if held is function), None)
    call, result = f"{own_name or code.source}({name})", function(value)
    if result is not None:
        yield Subject(call, setup="" if own_name else import_lines(code.imports)[0]), result
    if own_name:  # with an import too, it would take three lines
        yield Subject(name, setup=call), value
