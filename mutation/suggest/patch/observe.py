"""Runs at the end of a test, and sends back what can be read from all that the test then holds."""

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
from .apart import OpenFiles, run_apart
from .readings import Reader, Readings, Subject, is_the_projects

_MOST_FOR_A_TEST = 8  # it comes to its end many times if Hypothesis runs it
_MOST_FOR_A_FUNCTION = 40
_MOST_VARIABLES = 30
_PARTS_WITH_METHODS = 4

Values = list[tuple[Subject, Any]]
Probing = Callable[[], Values]  # one call of the user's code. If that is refused something, nothing of it is sent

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

    def send(probings: Callable[[], Iterator[Probing]], open_files: OpenFiles) -> None:
        for probe in probings():
            with suppress(Exception):
                with open_files.raising_refusals():
                    readings = [reader.read(subject, value) for subject, value in probe()]
                for found in readings:
                    shared.notes.append(Sent(shared.position, Observed(time, found)))

    def read_apart(probings: Callable[..., Iterator[Probing]], *arguments: Any) -> None:
        run_apart(partial(send, partial(probings, *arguments)))

    scope = {**module, **variables}
    read_apart(_variables, held)
    for call in calls:
        read_apart(_result_of, call, scope)
    for name, value in held.items():
        if not is_atom(value):
            read_apart(_through_methods, Subject(name), value, reader, methods)
        for pipeline in pipelines if not is_atom(value) or isinstance(value, str) else ():
            read_apart(_through_pipeline, name, value, pipeline, scope)


def _variables(held: Mapping[str, Any]) -> Iterator[Probing]:
    def look(name: str) -> Values:
        return [(Subject(name), held[name])]

    return (partial(look, name) for name in held)


def _result_of(call: str, scope: dict[str, Any]) -> Iterator[Probing]:
    yield lambda: [(Subject(call), eval(call, scope))]


def _through_methods(start: Subject, value: Any, reader: Reader, names: Sequence[str]) -> Iterator[Probing]:
    def call(subject: Subject, holder: Any, name: str) -> Values:
        return [(subject._replace(path=f"{subject.path}.{name}()"), getattr(holder, name)())]

    holders = (part for part in reader.walk(start, value) if is_the_projects(part[1]))
    for subject, holder in list(islice(holders, _PARTS_WITH_METHODS)):
        for name in names:
            with suppress(Exception):
                if callable(getattr(type(holder), name)):
                    yield partial(call, subject, holder, name)


def _through_pipeline(name: str, value: Any, pipeline: str, scope: Mapping[str, Any]) -> Iterator[Probing]:
    code, function = reference(pipeline), load(pipeline)
    own_name = next((key for key, held in scope.items() if held is function), None)
    call = f"{own_name or code.source}({name})"

    def run() -> Values:
        values: Values = []
        if (result := function(value)) is not None:
            values.append((Subject(call, setup="" if own_name else import_lines(code.imports)[0]), result))
        if own_name:  # with an import too, it would take three lines
            values.append((Subject(name, setup=call), value))
        return values

    yield run
