"""A preset as data: the styles in which a framework's passes are written."""

import re
import sys
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeGuard

from ..discovery.objects import attributes_of
from ..project.modules import Module, project_modules

Entry = dict[str, Any]  # a `[[passes]]` table, as TOML gives it

_CLASS = re.compile(r"^[ \t]*class\s+(\w+)\s*(?:\[[^\n]*?\])?\(([^)]*)\)", re.MULTILINE)
_TEST_FILE = re.compile(r"test_.*|.*_test|conftest")
_PASS = re.compile(r"Pass(Base)?$")


@dataclass(frozen=True)
class Style:
    """Subclasses and instances of `base` with a `method`, or else functions. `mentions` picks modules by their text."""

    base: str | None = None
    method: str | None = None
    mentions: str | None = None
    where: str | None = None
    keys: Mapping[str, Any] = field(default_factory=dict)
    name: str = "*"  # what `find` says after each module
    registry: str | None = None  # a `module:function()` that gives the passes, in place of any module

    def modules(self, modules: Collection[Module]) -> list[Module]:
        """Those that may hold such a pass. Importing them settles it."""
        if self.base and not self.mentions:
            likely = _with_subclasses(self.base.rpartition(":")[2], modules)
        else:
            likely = [module for module in modules if re.search(self.mentions or "", module.text)]
        return [module for module in likely if not module.is_script]

    @property
    def selector(self) -> Entry:
        """What an entry says to be of this style."""
        keys = ("where", "decorated_by", "method") if self.mentions else ("method", "where")
        return next(({key: self.defaults()[key]} for key in keys if key in self.defaults()), {})

    def defaults(self) -> Entry:
        chosen = {"type": self.base, "method": self.method, "where": self.where}
        return {key: value for key, value in chosen.items() if value} | dict(self.keys)


@dataclass(frozen=True)
class Preset:
    framework: str  # the package that its users import
    styles: tuple[Style, ...]
    keys: Mapping[str, Any] = field(default_factory=dict)  # for every entry, whatever its style
    pipelines: tuple[str, ...] = ()  # the names of the framework's own, for `init` in its checkout

    def __call__(self, root: Path, entries: tuple[Entry, ...]) -> list[Entry]:
        entries = entries or tuple(self.discover(project_modules(root).values()))
        return [filled for entry in entries for filled in self._fill(entry)]

    def discover(self, modules: Collection[Module]) -> Iterator[Entry]:
        """An entry for each style that these modules may use."""
        for style in self.styles:
            if holders := style.modules(modules):
                find = [style.registry] if style.registry else [f"{module.name}:{style.name}" for module in holders]
                yield {"find": find, **style.selector, "optional": True}

    def _fill(self, entry: Entry) -> Iterator[Entry]:
        if "names" in entry:
            yield entry
            return
        for defaults in self._defaults(entry):
            filled = {**self.keys, **defaults, **entry}
            if "switch" in entry and "noop" not in entry:
                filled.pop("noop", None)
            yield filled

    def _defaults(self, entry: Entry) -> list[Entry]:
        for style in self.styles:
            if style.selector and "method" not in style.selector and style.selector.items() <= entry.items():
                return [style.defaults()]
        if "method" in entry:
            own = (s for s in self.styles if s.method and entry["method"] in (s.method, [s.method]))
            return [style.defaults() for style in own if style.name == "*"] or [{}]
        if len(self.styles) == 1:
            return [self.styles[0].defaults()]
        if "type" in entry:
            return [style.defaults() for style in self.styles if style.base][:1] or [{}]
        if chosen := [style for style in self.styles if style.where and style.where == entry.get("where")]:
            return [chosen[0].defaults()]
        if re.search(r":[\w.]*\*", str(entry.get("find"))) and "decorated_by" not in entry:
            plain = (style for style in self.styles if style.name == "*" and not style.registry)
            return [style.defaults() | {"optional": True} for style in plain]
        # What is named outright may be of any style, so its no-op is left to be learnt.
        methods = list(dict.fromkeys(style.method for style in self.styles if style.method))
        return [{"method": methods} if methods else {}]


def _with_subclasses(base: str, modules: Collection[Module]) -> list[Module]:
    """A base that is called a pass counts too, since another library may stand between it and the framework."""
    headers = [(m, name, _base_names(bases)) for m in modules for name, bases in _CLASS.findall(m.text)]
    aliases = (re.findall(rf"\b{base} as (\w+)", module.text) for module in modules if base in module.text)
    known = {base}.union(*aliases, (name for _, _, bases in headers for name in bases if _PASS.search(name)))
    while more := {name for _, name, bases in headers if bases & known} - known:
        known |= more
    return list(dict.fromkeys(module for module, _, bases in headers if bases & known))


def _base_names(bases: str) -> set[str]:
    """Without type arguments."""
    return set(re.findall(r"\w+", re.sub(r"\[[^\]]*\]", "", bases)))


def is_class(value: object) -> bool:
    """For `where`. An object in a variable is covered by its class, or else is the framework's."""
    return isinstance(value, type)


def is_a(value: object, class_name: str) -> bool:
    """By the class's name, since frameworks move their classes between releases."""
    return any(kind.__name__ == class_name for kind in type(value).__mro__)


def project_variables() -> Iterator[Any]:
    """What the imported modules under the project's root hold."""
    for module in list(sys.modules.values()):
        variables = attributes_of(module)
        if is_projects(file := variables.get("__file__")) and not _TEST_FILE.fullmatch(Path(file).stem):
            yield from variables.values()


def is_projects(file: str | None) -> TypeGuard[str]:
    path = Path(file or "/")
    return path.is_relative_to(Path.cwd()) and "site-packages" not in path.relative_to(Path.cwd()).parts
