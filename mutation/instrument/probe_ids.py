"""The names and numbers by which probes refer to the runtime and the catalog."""

from ..model.catalog import Catalog, Pass, Site

RUNTIME = "__passcov__"
LINES = "__passcov_lines__"
TRIAL_VARIABLE = "PASSCOV_TRIAL"  # the folder of the trial that a child process belongs to


def pass_sites(catalog: Catalog) -> dict[Site, list[Pass]]:
    """The functions of all passes but rules, each with the passes that share it. A probe holds its site's index."""
    sites: dict[Site, list[Pass]] = {}
    for pass_ in catalog.passes:
        if not pass_.is_rule:
            for site in pass_.sites:
                sites.setdefault(site, []).append(pass_)
    return sites


def rule_sites(catalog: Catalog) -> dict[Site, list[Pass]]:
    """The functions of the rules in tables, each with the rules that share it."""
    sites: dict[Site, list[Pass]] = {}
    for pass_ in catalog.passes:
        if pass_.is_rule:
            sites.setdefault(pass_.sites[0], []).append(pass_)
    return sites


def shared_key(site: Site) -> str:
    """What the probes of a function hold in place of a rule's number, if it may work for several rules or for none."""
    return f"passcov {site.file} {site.position}"
