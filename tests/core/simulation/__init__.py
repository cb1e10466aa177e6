"""A simulated compiler and test suite, on which the real engine runs without any process and in simulated time.

A `Table` has a `Row` for each test, which says what the test does. It therefore knows every true verdict.
A `TableExecutor` answers trials from it, and tests/tool/test_executor_contract.py holds that to the real executor.

    table          passes that are Python functions, under pytest; and the truth of any table
    trace          passes that a compiler reports through the trace, under lit
    rules          rules that are the items of a matcher's table, under pytest
    inside         one pass with mutants inside it, and the IRs that it leaves
    caches         what a test finds of earlier compilations, in memory or on disk
    process        how a test ends in one test process
    executor       trials: their tests, detours, limits and jobs
    commands       the engine's commands, on a simulated clock
    random_tables  a table of each kind for every seed

It does not model what passes return, so there is no no-op to learn but a rule's.
"""

from .commands import gate, matrix, part_of_baseline, simulate, timed_matrix
from .executor import TableExecutor
from .random_tables import random_cached_table, random_rule_table, random_table, random_traced_table
from .rules import RuleTable
from .table import Row, Table, catching, suite_of
from .trace import Flaw, TracedTable

__all__ = [
    "Flaw",
    "Row",
    "RuleTable",
    "Table",
    "TableExecutor",
    "TracedTable",
    "catching",
    "gate",
    "matrix",
    "part_of_baseline",
    "random_cached_table",
    "random_rule_table",
    "random_table",
    "random_traced_table",
    "simulate",
    "suite_of",
    "timed_matrix",
]
