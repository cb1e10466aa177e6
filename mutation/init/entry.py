"""A proposed `[[passes]]` entry, and how its `find` and `exclude` are written."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field
from typing import Any

from .index import Index, Symbol


@dataclass(frozen=True)
class ProposedEntry:
    """A group of candidates that are written alike, and so can share one `[[passes]]` entry.

    Its `find` names each member, unless `registries` or `by_wildcard` offers a way that also finds passes added later.
    """

    reason: str  # the comment above the entry, such as "Subclasses of Pass"
    members: tuple[Symbol, ...]  # the functions and classes that seem to be passes, and variables that hold them
    keys: Mapping[str, Any] = field(default_factory=dict)  # all but `find` and `exclude`
    registries: tuple[str, ...] = ()  # references to the lists or tables that hold the members
    by_wildcard: bool = False  # the key `type` or `decorated_by` picks the members out of their modules
    bystanders: tuple[Symbol, ...] = ()  # what such a key would pick too, though it is no pass of this entry

    def table(self, index: Index, dropped: Set[str]) -> dict[str, Any]:
        """All the keys of the `[[passes]]` entry, with `find` and `exclude` worked out from its members.

        No wildcard in it reaches one of the `dropped` modules, which failed when they were tried.
        """
        if self.registries:
            return {"find": list(self.registries), **self.keys}
        if not self.by_wildcard:
            return {"find": [member.reference for member in self.members], **self.keys}
        homes = {member.module for member in self.members} - dropped
        packages = _packages_to_search(homes, index, dropped)
        modules = sorted(module for module in homes if not _is_under(module, packages))
        find = [f"{package}.*:*" for package in packages] + [f"{module}:*" for module in modules]
        table = {"find": find, **self.keys}
        if exclude := self._excluded(modules, packages):
            table["exclude"] = exclude
        return table

    def _excluded(self, modules: list[str], packages: list[str]) -> list[str]:
        """The value of `exclude`: what a wildcard over these modules and packages would match, though it is no member.

        A name that one of the entry's passes has too is written with its module, so that the pass stays.
        """
        member_names = {member.short_name for member in self.members}
        excluded = []
        for bystander in self.bystanders:
            if bystander.module not in modules and not _is_under(bystander.module, packages):
                continue
            if bystander.name.startswith("_") and "decorated_by" not in self.keys:
                continue  # only with `decorated_by` does `*` match a private name
            name = bystander.short_name
            excluded.append(f"{bystander.module}.{name}" if name in member_names else name)
        return sorted(excluded)


def _packages_to_search(homes: Set[str], index: Index, dropped: Set[str]) -> list[str]:
    """The packages that `find` should search whole, so that a pass in a new module is found without an edit.

    `homes` are the modules that hold the passes. No package is given along with one that holds it.
    """
    around_homes = {home.rsplit(".", depth)[0] for home in homes for depth in range(1, home.count(".") + 1)}
    packages: list[str] = []
    for package in sorted(around_homes, key=len):
        if not _is_under(package, packages) and _can_search_whole(package, homes, index, dropped):
            packages.append(package)
    return packages


def _can_search_whole(package: str, homes: Set[str], index: Index, dropped: Set[str]) -> bool:
    """Whether `find` may say `package.*`, in place of naming each of `homes`, the modules with passes.

    At least half of the package's modules must have passes. It must also hold no module that was `dropped` because it
    failed, and no file that `init` has not read, since the wildcard imports them all.
    """
    inside = [module for name, module in index.modules.items() if _is_under(name, [package])]
    with_passes = [module for module in inside if module.name in homes]
    if 2 * len(with_passes) < len(inside):
        return False
    children = {module.name.removeprefix(f"{package}.").partition(".")[0] for module in with_passes}
    if len(children) < 2:
        return False  # one module, or one narrower package, holds them all
    if any(module.name in dropped for module in inside):
        return False
    # The wildcard would also import the files that the index leaves out, such as tests.
    folder = with_passes[0].source_folder.joinpath(*package.split("."))
    files = {file for file in folder.rglob("*.py") if file.stem != "__main__"} - {folder / "__init__.py"}
    return files <= {module.file for module in inside}


def _is_under(module: str, packages: Iterable[str]) -> bool:
    return any(module.startswith(f"{package}.") for package in packages)
