"""Tries each way of finding passes, the surest first."""

from __future__ import annotations

from . import families, registries, sequences
from .findings import Finding
from .index import Index, Symbol

_WAYS = (
    families.subclasses,
    registries.decorated,
    registries.rule_tables,
    registries.listed,
    families.overrides,
    sequences.called_in_turn,
    families.lone_classes,
    sequences.loose_functions,
)


def scout(index: Index) -> list[Finding]:
    findings: list[Finding] = []
    known: set[Symbol] = set()
    for way in _WAYS:
        findings += way(index, frozenset(known))
        known.update(member for finding in findings for member in finding.members)
    return findings
