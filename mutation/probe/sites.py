"""The names and numbers by which probes refer to the runtime and the catalog."""

from ..catalog import Catalog, Pass, Position, Site
from ..words import Kind

RUNTIME = "__passcov__"
LINES = "__passcov_lines__"


def pass_sites(catalog: Catalog) -> dict[Site, list[Pass]]:
    """The passes that share each site. A probe names its site by its index here."""
    sites: dict[Site, list[Pass]] = {}
    for found in catalog.passes:
        for site in found.sites:
            sites.setdefault(site, []).append(found)
    return sites


def conditions(catalog: Catalog) -> list[tuple[Kind, str, Position]]:
    """A probe names its guard or boundary by the index in this list."""
    return list(dict.fromkeys((m.kind, m.file, m.position) for m in catalog.mutants if m.position))
