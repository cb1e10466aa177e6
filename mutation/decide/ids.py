"""Translates a lock between the ids that it is stored by and the names that all else goes by.

An id outlasts a rule's position in its table. A lock may also have names, which `gate --update` rewrites to ids.
"""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import TypeVar

from ..model.catalog import Catalog
from ..model.enums import pass_of
from ..model.gate import Lock

Line = TypeVar("Line")

_RULE_ID = re.compile(r"(?P<table>.+):[0-9a-f]{8}(:\d+)?")


def is_rule_id(mutant: str) -> bool:
    """Whether the mutant's pass is written as a rule's id: its table, and a hash of its source."""
    return _RULE_ID.fullmatch(pass_of(mutant)) is not None


def by_names(lock: Lock, catalog: Catalog) -> Lock:
    """The lock with today's name in place of each id.

    A line that has a rule's name yields to one with that rule's id, as the name may have been another rule's. A
    line with a pass's former name is taken for that pass's, unless there is one with its name of today.
    """
    name_with_id = {catalog.id_of(name): name for name in catalog.mutant_named}
    keys = {*lock.caught, *lock.gaps}
    superseded = {name for id_, name in name_with_id.items() if id_ != name and id_ in keys}

    renamed = {pass_.former_name: pass_.name for pass_ in catalog.passes if pass_.former_name}

    def name_of(key: str) -> str | None:
        locked_pass, at, rest = key.partition("@")
        if locked_pass in renamed and locked_pass not in catalog.pass_named:
            todays = renamed[locked_pass] + at + rest
            return None if todays in keys else todays
        if key in superseded:
            return None
        if key in name_with_id:
            return name_with_id[key]
        if is_rule_id(key):  # a rule keeps its hash as an alias when its name stops being shared
            return catalog.try_resolve(key) or key
        return key

    # A proof is run again, whichever rule it is taken for. A gap is believed, so it must be clear whose it is.
    ambiguous = _named_after_shared_function(catalog)
    gaps = {key: reason for key, reason in lock.gaps.items() if pass_of(key) not in ambiguous}
    evidence = {key: shown for key, shown in lock.gap_evidence.items() if key in gaps}
    return Lock(_renamed(lock.caught, name_of), _renamed(gaps, name_of), _renamed(evidence, name_of))


def by_ids(lock: Lock, catalog: Catalog) -> Lock:
    """The lock with an id in place of each name, as it is stored. A line for a mutant that is gone keeps its key."""

    def id_of(name: str) -> str:
        return catalog.id_of(name) if name in catalog.mutant_named else name

    return Lock(_renamed(lock.caught, id_of), _renamed(lock.gaps, id_of), _renamed(lock.gap_evidence, id_of))


def unknown_passes(lock: Lock, catalog: Catalog) -> list[str]:
    """The ids of the lock's passes of which the catalog has no sign. They are gone, or still to be learnt."""
    has_holder = holders_of(catalog)
    return [pass_of(key) for key in (*lock.caught, *lock.gaps) if not has_holder(key)]


def holders_of(catalog: Catalog) -> Callable[[str], bool]:
    """A test of whether what held a locked mutant is still found: its pass, its rule's table, or objects of its class.

    If so, a mutant that is gone was only edited away, which does not fail the gate.
    """
    passes = {catalog.id_of(name) for name in catalog.pass_named} | catalog.pass_named.keys()
    classes = {pass_.identity.class_name[1] for pass_ in catalog.passes if pass_.identity.kind == "object"}
    tables = {pass_.table for pass_ in catalog.passes}

    def is_found(key: str) -> bool:
        locked_pass = pass_of(key)
        if locked_pass in passes or locked_pass in classes:
            return True
        rule = _RULE_ID.fullmatch(locked_pass)
        return rule is not None and rule["table"] in tables

    return is_found


def _named_after_shared_function(catalog: Catalog) -> set[str]:
    """The names of rules that could mean another rule after their table is reordered.

    Where several items of a table hold one function, its name goes to whichever comes first.
    """
    rules = [pass_ for pass_ in catalog.passes if pass_.item and pass_.item.reference]
    items_with = Counter(rule.sites[0] for rule in rules)
    return {rule.name for rule in rules if items_with[rule.sites[0]] > 1 and "[" not in rule.name}


def _renamed(table: Mapping[str, Line], rename: Callable[[str], str | None]) -> dict[str, Line]:
    """One of a lock's tables under new keys, without the lines for which `rename` gives None."""
    return {new: line for key, line in table.items() if (new := rename(key))}
