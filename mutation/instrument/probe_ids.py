"""The names and numbers by which probes refer to the runtime and the catalog."""

from ..model.catalog import Catalog, Pass, Position, Site
from ..model.enums import Kind

RUNTIME = "__passcov__"
LINES = "__passcov_lines__"
TRIAL_VARIABLE = "PASSCOV_TRIAL"  # the folder of the trial that a child process belongs to


def pass_sites(catalog: Catalog) -> dict[Site, list[Pass]]:
    """The passes that share each site. A probe names its site by its index here."""
    sites: dict[Site, list[Pass]] = {}
    for pass_ in catalog.passes:
        for site in pass_.sites:
            sites.setdefault(site, []).append(pass_)
    return sites


def conditions(catalog: Catalog) -> list[tuple[Kind, str, Position]]:
    """A probe names its guard or boundary by the index in this list."""
    return list(dict.fromkeys((m.kind, m.file, m.position) for m in catalog.mutants if m.position))
