"""The way for a rewrite rule that is an item of a table: a probe makes it decline, as if it had not matched."""

from .probes import ProbeSwitch


class RuleSwitch(ProbeSwitch):
    """The probes' switch, for a rule. `decide/tables.py` settles what its matcher takes for "no"."""

    declines = True
