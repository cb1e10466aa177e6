"""What passcov says of the mutants that `audit` and `diff` are to make by an edit."""

import random
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from ..config_file.load import with_kinds, with_kinds_of
from ..model.catalog import Catalog
from ..model.config import Config
from ..model.enums import Kind
from ..model.result import Result
from ..project.last_run import last_result_file
from ..project.stamps import source_stamp, suite_stamp
from ..session.open import find_all_passes
from ..session.run import run_mutants
from ..support.progress import Progress


@dataclass(frozen=True)
class Claims:
    """The result that an edit is held against."""

    result: Result
    is_of_other_sources: bool = False  # the sources have changed since it was made


def catalog_for(config: Config, names: Sequence[str], progress: Progress) -> Catalog:
    """Finds the project's passes and mutants, with all that is needed to edit the named mutants into the source.

    That includes the `slot` mutants, since they hold the places in the pipelines to delete for an `unwired` one.
    """
    config = with_kinds_of(config, names)
    if config.pipelines:
        config = with_kinds(config, (*config.mutants, Kind.SLOT))
    return find_all_passes(config, progress, names)


def last_result(config: Config) -> Result | None:
    """The last run's result, if that run had this configuration, apart from its kinds of mutant."""
    file = last_result_file(config.root)
    if not file.exists():
        return None
    result = Result.load(file)
    recorded = (result.configuration or {}).get("mutants", Config.mutants)
    # The digests are compared, since the recorded configuration lacks the values that may be private.
    with_its_kinds = replace(config, mutants=tuple(kind for kind in Kind if kind in recorded))
    return result if suite_stamp(with_its_kinds) == result.suite else None


def draw(names: Sequence[str], most: int | None, last: Result | None) -> list[str]:
    """Picks at most `most` of the named mutants to audit, at random, from each verdict of the `last` run in turn.

    On a part of a suite most passes are never called, so a plain sample would say little.
    """
    verdicts = {mutant.name: mutant.verdict for mutant in last.all_mutants()} if last else {}
    by_verdict = defaultdict(list)
    for name in random.sample(names, len(names)):
        by_verdict[verdicts.get(name)].append(name)
    in_turn = chain.from_iterable(zip_longest(*by_verdict.values()))
    return [name for name in in_turn if name is not None][:most]


def claims_on(config: Config, names: Sequence[str], last: Result | None, progress: Progress) -> Claims:
    """The result to check the named mutants' edits against: the `last` run's if it has them all, else a new run's."""
    if last and {mutant.name for mutant in last.all_mutants()}.issuperset(names):
        is_of_other_sources = last.source != source_stamp(config.root)
        if is_of_other_sources:
            print("passcov: the sources have changed since the last run, whose result this goes by", file=sys.stderr)
        return Claims(last, is_of_other_sources)
    print("passcov: the last run does not have these mutants, so they run first", file=sys.stderr)
    result, _ = run_mutants(config, names, progress)
    return Claims(result)
