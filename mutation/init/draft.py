"""Turns findings into the text of a `passcov.toml`."""

import json
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from typing import Any

from ..discovery.objects import RefusedImportError
from .findings import Finding
from .index import Index, Symbol

_WIDTH = 100
_REMARKS = {
    "method": "does the work",
    "ir": "where the IR is",
    "fires": "a rule fires when it gives a replacement",
    "mutants": "for a rule, `unwired` would be the same as `off`",
    "exclude": "not passes, or listed elsewhere",
}


@dataclass(frozen=True)
class Draft:
    findings: tuple[Finding, ...] = ()
    preset: str | None = None
    # What the preset finds unaided. It is written out only where that will not do.
    preset_entries: tuple[Mapping[str, Any], ...] = ()
    pipelines: tuple[Symbol, ...] = ()
    tests: tuple[str, ...] = ()
    python_path: str | None = None
    has_sure_pipelines: bool = False
    is_mostly_rules: bool = False
    is_native: bool = False  # its preset says all but where the tests are
    # Modules and `find` patterns that are left out, each with the cause.
    dropped: tuple[tuple[str, str], ...] = ()

    @property
    def refused(self) -> dict[str, str]:
        """Those of the dropped modules that tried to act outside the process when imported, each with the cause."""
        return {module_of(name): cause for name, cause in self.dropped if cause.startswith(RefusedImportError.OPENING)}

    def entries(self, index: Index) -> list[tuple[str, dict[str, Any]]]:
        """Each `[[passes]]` table, with what it is."""
        dropped = {name for name, _ in self.dropped}
        tables = [(f"Written on {self.preset}", dict(entry)) for entry in self.preset_entries]
        tables += [(finding.reason, _entry(finding, index, dropped)) for finding in self.findings]
        for _, table in tables:
            table["find"] = [pattern for pattern in table["find"] if dropped.isdisjoint((pattern, module_of(pattern)))]
        return [(reason, table) for reason, table in tables if table["find"]]

    def text(self, index: Index) -> str:
        return "\n".join(self._lines(index)) + "\n"

    def _lines(self, index: Index) -> Iterator[str]:
        yield "# Written by `passcov init`. After a change, `passcov list` shows what it finds."
        whose = "The test runner's" if self.is_native else "pytest's"
        yield f"\n# {whose} arguments. A verdict is about these tests alone; the fewer, the sooner the answer."
        yield _setting("tests", list(self.tests)) if self.tests else '# tests = ["tests"]'
        if self.is_native:
            yield from ("\n# Finds the compiler, lists its passes and switches them.", _setting("preset", self.preset))
            return
        yield "\n# The functions that run the passes, for the mutants that take a pass out of them."
        dropped = {name for name, _ in self.dropped}
        pipelines = [found.reference for found in self.pipelines if dropped.isdisjoint((found.module, found.reference))]
        yield _setting("pipelines", pipelines) if pipelines else '# pipelines = ["package.module:optimize"]'
        if pipelines and self.is_mostly_rules:
            yield _setting("mutants", ["off"])
        if self.python_path:
            yield "\n# The project does not import without this. Remove it once the project is installed."
            yield f"env = {{ PYTHONPATH = {_value(self.python_path)} }}"
        if self.preset:
            yield "\n# Finds the passes written on this framework, and knows their no-op and fingerprint."
            yield _setting("preset", self.preset)
            tables = [table for _, table in self.entries(index)]
            # Without entries, the preset would try the refused modules again in every run.
            if not self.findings and not self.refused and tables == list(self.preset_entries):
                return
        for reason, table in self.entries(index):
            yield f"\n# {reason}.\n[[passes]]"
            for key, value in table.items():
                yield _setting(key, value[0] if key == "find" and len(value) == 1 else value)


def module_of(pattern: str) -> str:
    return pattern.partition(":")[0]


def _entry(finding: Finding, index: Index, dropped: Set[str]) -> dict[str, Any]:
    if not finding.by_wildcard:
        return {"find": list(finding.registries or (member.reference for member in finding.members)), **finding.keys}
    holders = {member.module for member in finding.members} - dropped
    packages = _packages_full_of(holders, index, dropped)
    singles = sorted(module for module in holders if not _is_under(module, packages))
    table = {"find": [*(f"{package}.*:*" for package in packages), *(f"{module}:*" for module in singles)]}
    matched = (other for other in finding.bystanders if other.module in singles or _is_under(other.module, packages))
    names = {member.short_name for member in finding.members}
    exclude = sorted(
        f"{other.module}.{other.short_name}" if other.short_name in names else other.short_name
        for other in matched
        if other.name[0] != "_" or "decorated_by" in finding.keys
    )
    return {**table, **finding.keys, **({"exclude": exclude} if exclude else {})}


def _packages_full_of(holders: Set[str], index: Index, dropped: Set[str]) -> list[str]:
    """Packages to search whole, so that a pass added to one is found without an edit."""
    packages: list[str] = []
    above = {module.rsplit(".", depth)[0] for module in holders for depth in range(1, module.count(".") + 1)}
    for package in sorted(above, key=len):
        inside = [module for name, module in index.modules.items() if _is_under(name, [package])]
        holding = [module for module in inside if module.name in holders]
        is_full = len(holding) > 1 and len(holding) * 2 >= len(inside)
        # The narrowest package that holds them will do.
        has_branches = len({module.name[len(package) :].split(".")[1] for module in holding}) > 1
        if not (is_full and has_branches) or _is_under(package, packages):
            continue
        folder = holding[0].source_folder.joinpath(*package.split("."))
        files = {file for file in folder.rglob("*.py") if file.stem != "__main__"} - {folder / "__init__.py"}
        has_tests = not files <= {module.file for module in inside}
        if not has_tests and not any(module.name in dropped for module in inside):
            packages.append(package)
    return packages


def _is_under(module: str, packages: Iterable[str]) -> bool:
    return any(module.startswith(f"{package}.") for package in packages)


def _setting(key: str, value: Any) -> str:
    text = f"{key} = {_value(value)}"
    if len(text) > _WIDTH and isinstance(value, list):
        text = "\n".join([f"{key} = [", *(f"  {_value(item)}," for item in value), "]"])
    return f"{text}  # {_REMARKS[key]}" if key in _REMARKS else text


def _value(value: Any) -> str:
    """For strings, flags and lists of them, JSON is TOML."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
