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
        for site in () if pass_.is_rule else pass_.sites:
            sites.setdefault(site, []).append(pass_)
    return sites


def rule_sites(catalog: Catalog) -> dict[Site, list[Pass]]:
    sites: dict[Site, list[Pass]] = {}
    for pass_ in catalog.passes:
        if pass_.is_rule:
            sites.setdefault(pass_.sites[0], []).append(pass_)
    return sites


def shared_key(site: Site) -> str:
    """In the probes of a function that may work for several rules, or for none."""
    return f"passcov {site.file} {site.position}"


def conditions(catalog: Catalog) -> list[tuple[Kind, str, Position]]:
    """A probe names its guard or boundary by the index in this list."""
    return list(dict.fromkeys((m.kind, m.file, m.position) for m in catalog.mutants if m.position))
