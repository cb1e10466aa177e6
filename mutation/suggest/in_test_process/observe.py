"""Runs at the end of a test, and sends back what can be read from all that the test then holds."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from ...discovery.objects import load
from ...instrument.probes import Probes
from ...instrument.structure import is_atom
from ...model.notes import Sent
from .codegen import import_lines, reference
from .confined import OpenFiles, run_in_fork
from .readings import Reader, Readings, Subject, is_result, is_the_projects

_MOST_REPORTS_OF_A_TEST = 8  # it comes to its end many times if Hypothesis runs it
_MOST_REPORTS_OF_A_FUNCTION = 40
_MOST_VARIABLES = 30
_PARTS_WITH_METHODS = 4

Values = list[tuple[Subject, Any]]
Look = Callable[[], Values]  # makes at most one call of the user's code, and gives the values to read after it

# How often `observe` was called, by test function, and by the position of the test in its trial.
_times: Counter[str | int] = Counter()


class Observed(NamedTuple):
    """Some of what a test held when it came to its end."""

    time: int  # how often the test had come to its end by then
    readings: Readings


def call_of_observe(function: str, **arguments: Sequence[str]) -> str:
    """The statement to add at the end of this test function, so that it reports the values that it holds there.

    It calls `observe` with these keyword arguments, and needs no import in the test's file.
    """
    keywords = "".join(f", {name}={list(values)!a}" for name, values in arguments.items())
    return f"__import__({__name__!r}, fromlist=['observe']).observe({function!a}, globals(), locals(){keywords})"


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
    """Runs at the end of a test, and sends passcov the texts, lengths and values that an assertion there could check.

    It reads the test's variables with their `attributes`, the results of `calls`, and what `methods` and `pipelines`
    make of each variable. Each of these happens in a fork, so that none can change what another sees. `function` is the
    test's id, and `module` and `variables` are its globals and locals.
    """
    probes = Probes.of_process
    assert probes
    shared = probes.shared
    _times.update([function, shared.position])
    time = _times[shared.position]
    if time > _MOST_REPORTS_OF_A_TEST or _times[function] > _MOST_REPORTS_OF_A_FUNCTION:
        return
    pass_classes = {pass_.identity.class_name for pass_ in probes.setup.catalog.passes}
    reader = Reader(attributes, pass_classes)
    public = [name for name in variables if not name.startswith("_") and is_result(variables[name], pass_classes)]
    held = {name: variables[name] for name in public[-_MOST_VARIABLES:]}
    scope = {**module, **variables}

    def send(looks: Iterable[Look], open_files: OpenFiles) -> None:
        """Calls each function in `looks`, and sends passcov what can be read from the values that it gives.

        One that fails, or tries to change something outside the trial, is passed over.
        """
        for look in looks:
            with suppress(Exception):
                with open_files.raising_refusals():
                    readings = [reader.read(subject, value) for subject, value in look()]
                for found in readings:
                    shared.notes.append(Sent(shared.position, Observed(time, found)))

    # The looks come from generators, so even to list them runs none of the user's code before the fork.
    run_in_fork(partial(send, _at_variables(held)))
    for call in calls:
        run_in_fork(partial(send, _at_result_of(call, scope)))
    for name, value in held.items():
        if not is_atom(value):
            run_in_fork(partial(send, _through_methods(Subject(name), value, reader, methods)))
        if not is_atom(value) or isinstance(value, str):
            for pipeline in pipelines:
                run_in_fork(partial(send, _through_pipeline(name, value, pipeline, scope)))


def _at_variables(held: Mapping[str, Any]) -> Iterator[Look]:
    """For each of a test's variables, a function (a look) that gives it as it is, as a value to assert on."""

    def look(name: str) -> Values:
        return [(Subject(name), held[name])]

    for name in held:
        yield partial(look, name)


def _at_result_of(call: str, scope: dict[str, Any]) -> Iterator[Look]:
    """A function (a look) that makes one of the test's own calls again, and gives its result as a value to assert on.

    `call` is the call's source, and `scope` has the test's variables.
    """
    yield lambda: [(Subject(call), eval(call, scope))]


def _through_methods(start: Subject, value: Any, reader: Reader, names: Sequence[str]) -> Iterator[Look]:
    """Functions (looks) that each call a method of a test's value, and give the result as a value to assert on.

    There is one for each of `names` that the value has, or one of its nearest parts. `start` is the value's expression.
    """

    def look(subject: Subject, holder: Any, name: str) -> Values:
        return [(subject.then(f".{name}()"), getattr(holder, name)())]

    holders = ((subject, part) for subject, part in reader.walk(start, value) if is_the_projects(part))
    for subject, holder in list(islice(holders, _PARTS_WITH_METHODS)):
        for name in names:
            with suppress(Exception):
                if callable(getattr(type(holder), name)):
                    yield partial(look, subject, holder, name)


def _through_pipeline(name: str, value: Any, pipeline: str, scope: Mapping[str, Any]) -> Iterator[Look]:
    """A function (a look) that runs a pipeline on the test's variable `name`, and gives the values to assert on.

    They are what the pipeline returns, and the variable itself, which it may have changed in place.
    """
    code = reference(pipeline)
    function = load(pipeline)
    name_in_test = next((key for key, held in scope.items() if held is function), None)
    call = f"{name_in_test or code.source}({name})"

    def look() -> Values:
        """Calls the pipeline, and gives each value with the source by which a test would get it."""
        values: Values = []
        result = function(value)
        if result is not None:
            setup = "" if name_in_test else import_lines(code.imports)[0]
            values.append((Subject(call, setup=setup), result))
        if name_in_test:  # with an import too, the addition would take three lines
            values.append((Subject(name, setup=call), value))
        return values

    yield look
