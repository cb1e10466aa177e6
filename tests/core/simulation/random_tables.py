"""Small random tables of each kind. A seed always gives the same table."""

import random
from dataclasses import replace

from .rules import RuleTable
from .table import FAILURES, Row, Table
from .trace import Flaw, TracedTable

_SECONDS = [0.001, 0.01, 0.01, 0.1, 0.6]
_FAILURE_WEIGHTS = [6, 2, 1, 1, 1]  # in the order of FAILURES


def random_table(seed, flakiness=0.0):
    """A table of functions, some of whose tests are red, need another, share a path or do not work in a fork.

    `flakiness` is the share of the tests that fail now and then.
    """
    chance = random.Random(seed)
    passes = _names(chance.randint(1, 4))
    rows = {"test_0.py::test_green": Row()}
    for number in range(chance.randint(1, 7)):
        steady = [test for test, row in rows.items() if _is_steady(row)]
        row = _random_row(chance, passes)
        if chance.random() < 0.12:
            row = replace(row, needs=chance.choice(steady))
        if chance.random() < flakiness:
            row = replace(row, flakiness=chance.choice([0.1, 0.3, 0.5]))
        rows[_pytest_id(number)] = replace(
            row,
            shares=chance.random() < 0.1,
            hangs_in_fork=chance.random() < 0.02,
            skips_in_fork=chance.random() < 0.03,
            falls_back=(seed + number) % 17 == 0,
        )
    return Table(passes, rows, seed)


def random_traced_table(seed):
    """A table under lit, in which a pass may have a flawed switch, and a test may lose the trace."""
    chance = random.Random(seed)
    passes = _names(chance.randint(1, 4))
    rows = {"suite :: 0/green.test": Row()}
    for number in range(chance.randint(1, 6)):
        row = _random_row(chance, passes)
        has_trace = row.is_red or chance.random() > 0.06  # a red test is no cause for doubt, whatever it hides
        rows[f"suite :: {number // 3}/{number}.test"] = replace(row, has_trace=has_trace)
    flaws = {name: chance.choice(list(Flaw)) for name in passes if chance.random() < 0.25}
    return TracedTable(passes, rows, seed, flaws=flaws)


def random_rule_table(seed):
    """A table of rules whose patterns overlap. Its tests have a matcher that goes on, one that stops, or either.

    One in four has so many rules that passcov tries decoys in place of deleting each.
    """
    chance = random.Random(seed)
    is_large = chance.random() < 0.25
    rules = _names(chance.randint(10, 12) if is_large else chance.randint(1, 5))
    share_that_stops = chance.choice([0.0, 1.0, 0.5])
    rows = {"test_0.py::test_green": Row()}
    for number in range(16 if is_large else chance.randint(1, 6)):
        # A test is about the rule that matches first. Up to two later ones match its node too.
        first = number % len(rules)
        later = rules[first + 1 :]
        matching = [rules[first], *chance.sample(later, min(len(later), chance.randint(0, 2)))]
        rows[_pytest_id(number)] = Row(
            seconds=chance.choice(_SECONDS),
            calls=frozenset(matching),
            fires=frozenset(_some(chance, matching, 0.6)),
            catches=dict.fromkeys(matching, _random_failure(chance)) if chance.random() < 0.6 else {},
            stops_at_first_match=chance.random() < share_that_stops,
            looks_up=frozenset(_some(chance, rules, 0.02)),
        )
    return RuleTable(rules, rows, seed)


def random_cached_table(seed, in_memory, on_disk):
    """A table of functions whose tests compile a few programs through these caches, so most only read a result.

    The cache on disk may be warm. A pass may make the work of another, and so hide its loss in the all-off trial.
    """
    chance = random.Random(seed)
    passes = _names(chance.randint(1, 4))
    programs = {f"program{number}": _random_row(chance, passes) for number in range(chance.randint(1, 3))}
    rows = {"test_0.py::test_green": Row()}
    for number in range(chance.randint(2, 7)):
        key = chance.choice(list(programs))
        firing = sorted(programs[key].fires)
        caught = _some(chance, firing, 0.25)
        seconds = chance.choice(_SECONDS)
        catches = {name: _random_failure(chance) for name in caught}
        fed_by = {name: firing[0] for name in _some(chance, caught, 0.6) if name != firing[0]}
        rows[_pytest_id(number)] = replace(
            programs[key],
            seconds=seconds,
            catches=catches,
            fed_by=fed_by,
            is_red=False,
            in_memory=key if in_memory else None,
            on_disk=key if on_disk else None,
        )
    warm = _some(chance, programs, chance.choice([0.0, 0.5, 1.0])) if on_disk else ()
    return Table(passes, rows, seed, frozenset(warm))


def _random_row(chance, passes):
    """A test that calls most of the passes. It may catch one that fires, and seldom one that is idle."""
    calls = _some(chance, passes, 0.7)
    fires = _some(chance, calls, 0.5)
    caught = [name for name in calls if chance.random() < (0.35 if name in fires else 0.05)]
    return Row(
        seconds=chance.choice(_SECONDS),
        calls=frozenset(calls),
        fires=frozenset(fires),
        is_wired=chance.random() < 0.7,
        catches={name: _random_failure(chance) for name in caught},
        is_red=chance.random() < 0.05,
    )


def _is_steady(row):
    """Whether another test can rely on this one. Nobody can tell what would follow a test that ends its process."""
    if row.is_red or row.flakiness or row.needs:
        return False
    return not any(FAILURES[failure].ends_process for failure in row.catches.values())


def _random_failure(chance):
    [failure] = chance.choices(list(FAILURES), _FAILURE_WEIGHTS)
    return failure


def _some(chance, names, share):
    """Takes each of the names with this chance."""
    return [name for name in names if chance.random() < share]


def _names(count):
    return tuple(f"p{number}" for number in range(count))


def _pytest_id(number):
    """The id of the test with this number. A file has three."""
    return f"test_{number // 3}.py::test_{number}"
