"""Short ways to write the data that decisions take."""

from dataclasses import replace

from simulation import suite_of

from passcov.decide.baseline import baseline_of
from passcov.model.enums import How
from passcov.model.knowledge import Catch, Control, Evidence, Knowledge
from passcov.model.noop import INPUT, Noop
from passcov.model.trial import Event, Outcome, Purpose, SideEffect, Status, Trial, TrialRun

A, B, C, D = "a.py::test_a", "a.py::test_b", "b.py::test_c", "b.py::test_d"
IDLE, FIRES, SWITCHED = Event.REACHED, Event.REACHED | Event.FIRED, Event.SWITCHED


def passed(test, seconds=0.01, shared=0.0, does=SideEffect.NOTHING, status=Status.PASSED, **events):
    """`p_unwired=` stands for the mutant `p@unwired`."""
    bits = {name.replace("_", "@"): event.value for name, event in events.items()}
    return Outcome(test, status, seconds, shared_seconds=shared, events=bits, side_effects=does)


def failed(test, how=How.ASSERTION, message="", **details):
    return replace(passed(test, status=Status.FAILED, **details), how=how, message=message)


def run_of(*outcomes, off="", purpose=Purpose.SEARCH, rest=(), notes=(), **options):
    trial = Trial(purpose, (*(o.test for o in outcomes), *rest), frozenset(off.split()), **options)
    return TrialRun(trial, {outcome.test: outcome for outcome in outcomes}, rest, notes=notes)


def known_from(*outcomes, passes="pq", files=(), notes=(), jobs=2, **settings):
    suite = suite_of(passes, [outcome.test for outcome in outcomes], jobs, **settings)
    suite = replace(suite, collection=replace(suite.collection, files=files))
    run = run_of(*outcomes, purpose=Purpose.BASELINE, fresh=True, notes=notes)
    return Knowledge(suite, baseline_of(suite, [run]))


def with_suite(known, **changes):
    return replace(known, suite=replace(known.suite, **changes))


def with_collection(known, **changes):
    return with_suite(known, collection=replace(known.suite.collection, **changes))


def with_pass(known, name="p", spec=None, **changes):
    catalog = known.suite.catalog
    changed = replace(catalog.pass_named[name], spec=replace(catalog.pass_named[name].spec, **spec or {}), **changes)
    return with_suite(
        known, catalog=replace(catalog, passes=tuple(changed if p.name == name else p for p in catalog.passes))
    )


def with_noop(known, shape=INPUT, **fields):
    """For the pass `p`."""
    noops = {**known.baseline.noops, ("p", "p"): Noop(shape, usual=frozenset(["input"]), **fields)}
    return replace(known, baseline=replace(known.baseline, noops=noops))


def evidence_of(mutant="p", catches=(), **fields):
    """`catches` gives how each test failed, alone in its trial. A proof has held in the suite's order too."""
    found = {test: Catch(test, how, Control((test,))) for test, how in dict(catches).items()}
    sets = {key: frozenset(value) if isinstance(value, set) else value for key, value in fields.items()}
    if proof := fields.get("proof"):
        sets.setdefault("in_order", frozenset(proof.tests[-1:]))
    return Evidence(mutant, found, **sets)


def conduct(experiment, answer):
    """What the experiment returns, and its trials. `answer` gives each trial its outcomes, or its baseline."""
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
    waiting = iter(answers)
    return lambda _: next(waiting)


def steps_of(trials):
    return " ".join("off" if trial.mutants else "on" for trial in trials)
