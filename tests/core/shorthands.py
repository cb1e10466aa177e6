"""Short ways to write the data that decisions take."""

from dataclasses import replace

from simulation import suite_of

from passcov.decide.baseline_runs import baseline_of
from passcov.model.enums import How
from passcov.model.knowledge import Catch, Control, Evidence, Knowledge
from passcov.model.noop import INPUT, Noop
from passcov.model.outcome import Event, Outcome, SideEffect, Status
from passcov.model.trial import Purpose, Trial, TrialRun

A, B, C, D = "a.py::test_a", "a.py::test_b", "b.py::test_c", "b.py::test_d"
IDLE, FIRES, SWITCHED = Event.REACHED, Event.REACHED | Event.FIRED, Event.SWITCHED


def passed(test, seconds=0.01, shared=0.0, does=SideEffect.NOTHING, status=Status.PASSED, **events):
    """The outcome of a test that passed, with each mutant's events as a keyword. `p_unwired=` is for `p@unwired`."""
    bits = {name.replace("_", "@"): event.value for name, event in events.items()}
    return Outcome(test, status, seconds, shared_seconds=shared, events=bits, side_effects=does)


def failed(test, how=How.ASSERTION, message="", **details):
    """The outcome of a test that failed. It takes the keywords of `passed`."""
    return replace(passed(test, status=Status.FAILED, **details), how=how, message=message)


def run_of(*outcomes, off="", purpose=Purpose.SEARCH, rest=(), notes=(), **options):
    """The run that had these outcomes, with the mutants in `off`. `options` are fields of its `Trial`."""
    tests = tuple(outcome.test for outcome in outcomes)
    trial = Trial(purpose, tests + tuple(rest), frozenset(off.split()), **options)
    return TrialRun(trial, {outcome.test: outcome for outcome in outcomes}, rest, notes=notes)


def known_from(*outcomes, passes="pq", files=(), notes=(), jobs=2, **settings):
    """What is known after a baseline with these outcomes. `settings` are keys of the configuration."""
    suite = suite_of(passes, [outcome.test for outcome in outcomes], jobs, **settings)
    suite = replace(suite, collection=replace(suite.collection, files=files))
    run = run_of(*outcomes, purpose=Purpose.BASELINE, fresh=True, notes=notes)
    return Knowledge(suite, baseline_of(suite, [run]))


def with_suite(known, **changes):
    """The same knowledge, with these fields of its `Suite` changed."""
    return replace(known, suite=replace(known.suite, **changes))


def with_collection(known, **changes):
    """The same knowledge, with these fields of its `Collected` changed."""
    return with_suite(known, collection=replace(known.suite.collection, **changes))


def with_pass(known, name="p", spec=None, **changes):
    """The same knowledge, with these fields of one `Pass` changed, and those in `spec` of its `PassSpec`."""
    catalog = known.suite.catalog
    old = catalog.pass_named[name]
    new = replace(old, spec=replace(old.spec, **spec or {}), **changes)
    passes = tuple(new if pass_ is old else pass_ for pass_ in catalog.passes)
    return with_suite(known, catalog=replace(catalog, passes=passes))


def with_noop(known, shape=INPUT, **fields):
    """The same knowledge, with this no-op for the pass `p`, which usually returns its input."""
    noops = {**known.baseline.noops, ("p", "p"): Noop(shape, usual=frozenset(["input"]), **fields)}
    return replace(known, baseline=replace(known.baseline, noops=noops))


def evidence_of(mutant="p", catches=(), **fields):
    """The `Evidence` with these fields. `catches` gives how each test failed, alone in its trial.

    A `proof` has held in the suite's order too, unless `in_order` says otherwise.
    """
    found = {test: Catch(test, how, Control((test,))) for test, how in dict(catches).items()}
    sets = {key: frozenset(value) if isinstance(value, set) else value for key, value in fields.items()}
    if proof := fields.get("proof"):
        sets.setdefault("in_order", frozenset(proof.tests[-1:]))
    return Evidence(mutant, found, **sets)


def conduct(experiment, answer):
    """Plays the executor for an experiment, and gives what that returns and the trials that it asked for.

    `answer` is called with each trial. It gives a list of outcomes, or else whatever the experiment is to be sent.
    """
    trials = []
    try:
        trials.append(next(experiment))
        while True:
            given = answer(trials[-1])
            if isinstance(given, list):
                rest = trials[-1].tests[len(given) :]
                given = TrialRun(trials[-1], {outcome.test: outcome for outcome in given}, rest)
            trials.append(experiment.send(given))
    except StopIteration as end:
        return end.value, trials


def in_turn(*answers):
    """An `answer` for `conduct` that gives these, one after the other."""
    waiting = iter(answers)
    return lambda _: next(waiting)


def steps_of(trials):
    """Says for each trial whether the pass was off or on, as in "off on"."""
    return " ".join("off" if trial.mutants else "on" for trial in trials)
