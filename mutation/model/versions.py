"""Matches the passes of two versions of a compiler."""

from .catalog import Catalog, Pass


def counterparts(now: Catalog, old: Catalog) -> dict[str, Pass]:
    """For the name of each pass that the old version has too, that pass as it was.

    Passes match by their ids. A name gains or loses its module where a namesake comes or goes, so that counts too.
    """
    by_id = {old.id_of(pass_.name): pass_ for pass_ in old.passes}
    by_full_name = {pass_.aliases[0]: pass_ for pass_ in old.passes if pass_.aliases and not pass_.stable_id}
    found = {}
    for pass_ in now.passes:
        full_name = pass_.aliases[0] if pass_.aliases and not pass_.stable_id else ""
        if counterpart := by_id.get(now.id_of(pass_.name)) or by_full_name.get(full_name):
            found[pass_.name] = counterpart
    return found
