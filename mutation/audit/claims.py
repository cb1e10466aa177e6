"""What passcov says of the mutants that are to be edited."""

import random
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, zip_longest

from ..config_file.load import with_kinds, with_kinds_of
from ..model.catalog import Catalog
from ..model.config import Config
from ..model.enums import Kind
from ..model.result import Result
from ..project.last_run import last_result_file
from ..project.stamps import source_stamp, suite_stamp
from ..session.open import find_passes
from ..session.run import RunOptions, run_matrix
from ..support.progress import Progress


def catalog_for(config: Config, names: Sequence[str], progress: Progress) -> Catalog:
    """With the slots, which are the places to delete for `unwired`."""
    config = with_kinds_of(config, names)
    return find_passes(with_kinds(config, (*config.mutants, *[Kind.SLOT] * bool(config.pipelines))), progress)


def last_result(config: Config) -> Result | None:
    """If it is of this configuration, with whatever kinds of mutant."""
    if not last_result_file(config.root).exists():
        return None
    result = Result.load(last_result_file(config.root))
    choices = (kinds for count in range(1, len(Kind) + 1) for kinds in combinations(Kind, count))
    return result if any(suite_stamp(replace(config, mutants=kinds)) == result.suite for kinds in choices) else None


def draw(names: Sequence[str], most: int | None, last: Result | None) -> list[str]:
    """From each verdict in turn, since on a part of a suite most passes are never called, which says little."""
    verdicts = {mutant.name: mutant.verdict for mutant in last.all_mutants()} if last else {}
    groups = defaultdict(list)
    for name in random.sample(names, len(names)):
        groups[verdicts.get(name)].append(name)
    return [name for turn in zip_longest(*groups.values()) for name in turn if name][:most]


def result_for(config: Config, names: Sequence[str], last: Result | None, progress: Progress) -> tuple[Result, bool]:
    """The last run's, or a new one where that lacks a mutant; and whether it is of other sources."""
    if last and {mutant.name for mutant in last.all_mutants()}.issuperset(names):
        if is_outdated := last.source != source_stamp(config.root):
            print("passcov: the sources have changed since the last run, whose result this goes by", file=sys.stderr)
        return last, is_outdated
    print("passcov: the last run does not have these mutants, so they run first", file=sys.stderr)
    return run_matrix(config, RunOptions(names, exactly=True), progress).result, False
