"""A preset as data: the styles of a Python framework's passes, or the keys for a native compiler's.

The functions at the end help to write a preset's `where`, which runs in the test process.
"""

import re
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeGuard

from ..discovery.objects import attributes_of
from ..project.modules import Module, project_modules

Entry = dict[str, Any]  # a `[[passes]]` table, as TOML gives it

_CLASS_HEADER = re.compile(r"^[ \t]*class\s+(\w+)\s*(?:\[[^\n]*?\])?\(([^)]*)\)", re.MULTILINE)
_TEST_FILE = re.compile(r"test_.*|.*_test|conftest")
_CALLED_A_PASS = re.compile(r"Pass(Base)?$")
_WILDCARD_IN_FIND = re.compile(r":[\w.]*\*")


@dataclass(frozen=True)
class Style:
    """One way in which passes are written on a framework: as classes with a method, or as functions."""

    base: str | None = None  # the `module:Class` of which the passes are subclasses or instances
    method: str | None = None  # the method that does a pass's work
    mentions: str | None = None  # a regular expression that picks the modules to import, by their text
    where: str | None = None  # a `module:function` that says whether something that was found is a pass
    keys: Mapping[str, Any] = field(default_factory=dict)  # more `[[passes]]` keys
    name: str = "*"  # what `find` says after each module
    registry: str | None = None  # a `module:function()` that gives the passes, in place of any module

    def modules(self, modules: Collection[Module]) -> list[Module]:
        """The modules whose text suggests a pass of this style, but for scripts. Only importing them settles it."""
        if self.base and not self.mentions:
            likely = _modules_with_subclasses(self.base.rpartition(":")[2], modules)
        else:
            likely = [module for module in modules if re.search(self.mentions or "", module.text)]
        return [module for module in likely if not module.is_script]

    @property
    def selector(self) -> Entry:
        """The one key and value that mark a `[[passes]]` entry as meaning this style, such as `{"method": "call"}`.

        The preset fills in the style's other keys from that. It is empty if the style has no such key.
        """
        defaults = self.defaults()
        preferred = ("where", "decorated_by", "method") if self.mentions else ("method", "where")
        for key in preferred:
            if key in defaults:
                return {key: defaults[key]}
        return {}

    def defaults(self) -> Entry:
        """The keys that a `[[passes]]` entry for passes of this style gets, unless it sets them itself."""
        from_fields = {"type": self.base, "method": self.method, "where": self.where}
        return {key: value for key, value in from_fields.items() if value} | dict(self.keys)


@dataclass(frozen=True)
class Preset:
    """A preset for a framework in Python, whose passes it finds in the project's modules."""

    framework: str  # the package that its users import
    styles: tuple[Style, ...]
    keys: Mapping[str, Any] = field(default_factory=dict)  # for every entry, whatever its style
    pipelines: tuple[str, ...] = ()  # the names of the framework's own, for `init` in its checkout

    def __call__(self, root: Path, entries: tuple[Entry, ...]) -> list[Entry]:
        """The user's `[[passes]]` entries, completed with the framework's keys.

        If the user gave none, entries are made for the passes that the modules under `root` seem to hold.
        """
        entries = entries or tuple(self.discover(project_modules(root).values()))
        return [filled for entry in entries for filled in self._fill(entry)]

    def discover(self, modules: Collection[Module]) -> Iterator[Entry]:
        """A `[[passes]]` entry for each style, or way of writing a pass, that the text of these modules suggests.

        The entries are `optional`, since only importing the modules shows whether they hold such a pass.
        """
        for style in self.styles:
            if holders := style.modules(modules):
                find = [style.registry] if style.registry else [f"{module.name}:{style.name}" for module in holders]
                yield {"find": find, **style.selector, "optional": True}

    def _fill(self, entry: Entry) -> Iterator[Entry]:
        """Completes one `[[passes]]` entry with the preset's keys. The entry's own keys win.

        If it does not say how its passes are written, say as classes or as functions, it gives an entry for each style
        that it may mean.
        """
        if "names" in entry:  # such passes are not the framework's
            yield entry
            return
        for defaults in self._defaults_for(entry):
            filled = {**self.keys, **defaults, **entry}
            if "switch" in entry and "noop" not in entry:  # an entry may not have both
                filled.pop("noop", None)
            yield filled

    def _defaults_for(self, entry: Entry) -> list[Entry]:
        """Works out which styles, or ways of writing a pass, a `[[passes]]` entry may mean, and gives the keys of each.

        It goes by the most telling key that the entry has. `[{}]` means that no style fits, and nothing is added.
        """
        if selected := self._style_selected_by(entry):
            return [selected.defaults()]
        if "method" in entry:
            return [style.defaults() for style in self._styles_with_method(entry["method"])] or [{}]
        if len(self.styles) == 1:
            return [self.styles[0].defaults()]
        if "type" in entry:
            of_classes = [style for style in self.styles if style.base]
            return [of_classes[0].defaults() if of_classes else {}]
        for style in self.styles:
            if style.where and style.where == entry.get("where"):
                return [style.defaults()]
        if _WILDCARD_IN_FIND.search(str(entry.get("find"))) and "decorated_by" not in entry:
            in_modules = [style for style in self.styles if style.name == "*" and not style.registry]
            return [style.defaults() | {"optional": True} for style in in_modules]
        # What is named outright may be of any style, so its no-op is left to be learnt.
        methods = list(dict.fromkeys(style.method for style in self.styles if style.method))
        return [{"method": methods} if methods else {}]

    def _style_selected_by(self, entry: Entry) -> Style | None:
        """The first style that a `[[passes]]` entry asks for outright, by having its `where` or its `decorated_by`.

        A `method` is not enough, since several styles can share one.
        """
        for style in self.styles:
            selector = style.selector
            if selector and "method" not in selector and selector.items() <= entry.items():
                return style
        return None

    def _styles_with_method(self, method: object) -> list[Style]:
        """The styles whose passes do their work in this method, which an entry gives as a name or a list of one name.

        Styles whose passes are held inside another object, as with `*.rules`, are left out.
        """
        in_variables = [style for style in self.styles if style.method and style.name == "*"]
        return [style for style in in_variables if method in (style.method, [style.method])]


@dataclass(frozen=True)
class EditedCommand:
    """The arguments of a native tool once a person has taken a pass out of them, as far as that can be done."""

    arguments: list[str]
    shortfall: str | None = None  # why the pass may still run, as a clause about the test


@dataclass(frozen=True, kw_only=True)
class ByHand:
    """How a person takes a pass out of a native tool's command line, without passcov. The audit does just that."""

    tool: str  # a regular expression for the program's name, without a release's number such as `-22`
    # Is given the program, one command's arguments as a RUN line has them, and a mutant such as `licm@unwired`.
    edit: Callable[[str, list[str], str], EditedCommand]
    # For `suggest`, where later passes hide a pass's work. Is given the same, with a pass's name, and gives arguments
    # with which the tool may print the IR as that pass leaves it, the best first.
    isolate: Callable[[str, list[str], str], list[list[str]]] = lambda program, arguments, name: []

    def is_for(self, program: str) -> bool:
        """Whether the program at this path is the tool."""
        return bool(re.fullmatch(rf"(?:{self.tool})(-\d+)?", Path(program).name))


@dataclass(frozen=True, kw_only=True)
class NativePreset:
    """A preset for a compiler that is not in Python, whose passes are names that the compiler itself lists."""

    keys: Mapping[str, Any]  # a whole `[[passes]]` entry
    settings: Mapping[str, Any]  # top-level keys, such as `runner`
    find_tests: Callable[[Path], tuple[str, ...]]  # gives `tests` for a project's root, or none if it is no such one
    rules: Mapping[str, Any] | None = None  # a second entry, with a `table`, for the compiler's rewrite rules
    by_hand: ByHand | None = None  # without it, `audit` cannot check the passes

    def __call__(self, root: Path, entries: tuple[Entry, ...]) -> list[Entry]:
        """The user's `[[passes]]` entries completed with the preset's keys, or the preset's own if there are none.

        An entry with `find` is about passes in Python, and stays as it is. The rules come along, unless the user lists
        the passes by name.
        """
        for_rules = [entry for entry in entries if self.rules and entry.get("table") == self.rules["table"]]
        for_passes = [entry for entry in entries if entry not in for_rules] or [{}]
        wants_all_passes = any("find" not in entry and "names" not in entry for entry in for_passes)
        if self.rules and wants_all_passes and not for_rules:
            for_rules = [{}]
        completed = [entry if "find" in entry else self._completed(entry) for entry in for_passes]
        return completed + [{**(self.rules or {}), **entry} for entry in for_rules]

    def _completed(self, entry: Entry) -> Entry:
        """One of the user's entries with the preset's keys. One that has `names` learns no others unasked."""
        unless_named = {"learn": False} if "names" in entry and "learn" in self.keys else {}
        return {**self.keys, **unless_named, **entry}


@dataclass(frozen=True)
class _ClassHeader:
    """A `class` statement, as far as a module's text shows it."""

    module: Module
    name: str
    bases: frozenset[str]


def _class_headers(module: Module) -> Iterator[_ClassHeader]:
    """The module's classes that have bases. Type arguments, as in `Generic[T]`, are no bases."""
    for name, bases in _CLASS_HEADER.findall(module.text):
        without_arguments = re.sub(r"\[[^\]]*\]", "", bases)
        yield _ClassHeader(module, name, frozenset(re.findall(r"\w+", without_arguments)))


def _modules_with_subclasses(base: str, modules: Collection[Module]) -> list[Module]:
    """The modules whose text defines a class that may derive from the one named `base`, however indirectly.

    Any base whose name ends in `Pass` counts too, since another library may stand between it and the framework.
    """
    headers = [header for module in modules for header in _class_headers(module)]
    family = {base}
    for module in modules:
        if base in module.text:
            family.update(re.findall(rf"\b{base} as (\w+)", module.text))
    for header in headers:
        family.update(filter(_CALLED_A_PASS.search, header.bases))
    while subclasses := {header.name for header in headers if header.bases & family} - family:
        family |= subclasses
    return list(dict.fromkeys(header.module for header in headers if header.bases & family))


def is_class(value: object) -> bool:
    """Whether the value is a class. A preset gives this as `where`, so that instances do not count as passes.

    An instance in a variable is covered by its class, or is the framework's own.
    """
    return isinstance(value, type)


def is_a(value: object, class_name: str) -> bool:
    """`isinstance` by the class's name alone, since frameworks move their classes between releases."""
    return any(kind.__name__ == class_name for kind in type(value).__mro__)


def project_variables() -> Iterator[Any]:
    """The values of all the variables in the project's imported modules, other than its tests."""
    for module in list(sys.modules.values()):
        variables = attributes_of(module)
        file = variables.get("__file__")
        if is_in_project(file) and not _TEST_FILE.fullmatch(Path(file).stem):
            yield from variables.values()


def is_in_project(file: str | None) -> TypeGuard[str]:
    """Whether the file is below the working folder, which is the project's root, and not installed there."""
    path = Path(file or "/")
    return path.is_relative_to(Path.cwd()) and "site-packages" not in path.relative_to(Path.cwd()).parts
