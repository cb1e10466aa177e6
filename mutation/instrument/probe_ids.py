"""The names and numbers by which probes refer to the runtime and the catalog."""

from ..model.catalog import Catalog, Pass
from ..model.site import Site

RUNTIME = "__passcov__"
LINES = "__passcov_lines__"
TRIAL_VARIABLE = "PASSCOV_TRIAL"  # the folder of the trial that a child process belongs to


def attribute_of_kind(kind: str) -> str:
    """The runtime's attribute for the probes of a kind of mutant. The prefix keeps it apart from the runtime's own."""
    return f"kind_{kind}"


def pass_sites(catalog: Catalog) -> dict[Site, list[Pass]]:
    """The site, a `def` or a lambda, of every pass that is no rule in a table, with the passes that share it.

    The order matters: the probe in a function names it by its index here, as in `__passcov__.enter(3)`.
    """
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
    """The text by which the probes in a rule's function name it, where they cannot hold one rule's number.

    That is where the function may serve several rules, or be called from outside their table.
    """
    return f"passcov {site.file} {site.position}"
