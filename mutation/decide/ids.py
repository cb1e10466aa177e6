"""A lock goes by ids, which outlast a rule's position. Everything else goes by today's names."""

import re
from collections import Counter
from collections.abc import Callable

from ..model.catalog import Catalog
from ..model.enums import pass_of
from ..model.gate import Lock

_RULE_ID = re.compile(r"(.+):[0-9a-f]{8}(:\d+)?")


def is_rule_id(mutant: str) -> bool:
    return _RULE_ID.fullmatch(pass_of(mutant)) is not None


def by_names(lock: Lock, catalog: Catalog) -> Lock:
    """The lock with today's name in place of each id. A line that names a rule yields to one with that rule's id."""
    named = {catalog.id_of(name): name for name in catalog.mutant_named}
    lines = {*lock.caught, *lock.gaps}
    superseded = {name for id_, name in named.items() if id_ != name and id_ in lines}

    def name_of(key: str) -> str | None:
        if key in superseded:
            return None
        # A rule keeps its hash as an alias when its name stops being shared.
        return named.get(key) or (is_rule_id(key) and catalog.try_resolve(key)) or key

    # A proof is run again, whichever rule it is taken for. A gap is believed, so it must be clear whose it is.
    ambiguous = _named_after_shared_function(catalog)
    gaps = {key: reason for key, reason in lock.gaps.items() if pass_of(key) not in ambiguous}
    return _renamed(Lock(lock.caught, gaps), name_of)


def _named_after_shared_function(catalog: Catalog) -> set[str]:
    """The names that pass from one rule to another: a function's name goes to the first of the items that hold it."""
    rules = [pass_ for pass_ in catalog.passes if pass_.item and pass_.item.reference]
    items_with = Counter(rule.sites[0] for rule in rules)
    return {rule.name for rule in rules if items_with[rule.sites[0]] > 1 and "[" not in rule.name}


def by_ids(lock: Lock, catalog: Catalog) -> Lock:
    return _renamed(lock, lambda name: catalog.id_of(name) if name in catalog.mutant_named else name)


def holders_of(catalog: Catalog) -> Callable[[str], bool]:
    """Tells whether a locked mutant's pass is still found, or the table of its rule, or the objects of its class."""
    ids = {catalog.id_of(name) for name in catalog.pass_named} | catalog.pass_named.keys()
    ids |= {pass_.identity.class_name[1] for pass_ in catalog.passes if pass_.identity.kind == "object"}
    tables = {pass_.table for pass_ in catalog.passes}

    def is_found(key: str) -> bool:
        rule = _RULE_ID.fullmatch(pass_of(key))
        return pass_of(key) in ids or (rule is not None and rule[1] in tables)

    return is_found


def _renamed(lock: Lock, rename: Callable[[str], str | None]) -> Lock:
    caught = {new: proof for key, proof in lock.caught.items() if (new := rename(key))}
    return Lock(caught, {new: reason for key, reason in lock.gaps.items() if (new := rename(key))})
