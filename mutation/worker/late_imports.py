"""Imports, once for many trials, the installed libraries that tests import only as they run.

A fork would import such a library anew for each trial, which can take a hundred times as long as its test. The modules
are kept out of sight until one of them is asked for, so that a test finds `sys.modules` as it would in any other fork.
"""

import copy
import os
import sys
import sysconfig
import warnings
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType
from typing import Any

from ..instrument.import_hook import ImportHook, file_of_module

_INSTALLED = tuple(os.path.join(sysconfig.get_path(name), "") for name in ("stdlib", "purelib", "platlib"))
_SET_FOR_EACH_TEST = b"PYTEST_CURRENT_TEST"
_WORTH_REPORTING = 10  # modules


class LateImports:
    """Notes the installed modules that a trial's tests import, unless a test may have set them up in its own way."""

    def __init__(self, import_hook: ImportHook) -> None:
        """Starts to note them, for the life of the process."""
        self._paths: list[str] = []
        self._variables = _variables()
        self._is_reliable = True
        import_hook.on_plain_import = self._on_import

    def _on_import(self, path: str, _: CodeType) -> None:
        if self._is_reliable and path.startswith(_INSTALLED):
            self._paths.append(path)
            self._is_reliable = _variables() == self._variables  # a library may read them as it is imported

    def names(self) -> tuple[str, ...]:
        """The modules, in the order in which their imports began. It is empty where they are few."""
        if len(self._paths) < _WORTH_REPORTING or not self._is_reliable:
            return ()
        name_of = {file_of_module(module): name for name, module in list(sys.modules.items())}
        return tuple(name_of[path] for path in self._paths if path in name_of)


def _variables() -> dict[object, object]:
    """The environment's variables, undecoded, since they are compared at each import."""
    variables: dict[Any, object] = dict(getattr(os.environ, "_data", os.environ))  # a test may put a dict there
    variables.pop(_SET_FOR_EACH_TEST, None)
    return variables


def preload(names: Iterable[str], import_hook: ImportHook) -> bool:
    """Imports these modules and hides them. False if that touched anything but libraries, and spoiled the process."""
    before = dict(sys.modules)
    surroundings = _variables(), list(sys.path)
    try:
        with warnings.catch_warnings():
            for name in names:
                import_module(name)
    except BaseException:
        return False
    new = {name: module for name, module in sys.modules.items() if name not in before}
    old = set(map(id, before.values()))  # `multiprocessing` gives `__main__` a second name
    files = filter(None, (file_of_module(module) for module in new.values() if id(module) not in old))
    if any(not file.startswith(_INSTALLED) or import_hook.wants(file) for file in files):
        return False
    if surroundings != (_variables(), sys.path) or any(sys.modules.get(name) is not before[name] for name in before):
        return False
    sys.meta_path.insert(0, _HiddenModules(new))
    return True


class _HiddenModules:
    """A finder that holds imported modules, and puts them all back as soon as one is imported."""

    def __init__(self, modules: Mapping[str, ModuleType]) -> None:
        """Takes the modules out of `sys.modules`, and out of the packages that stay there."""
        self._modules = dict(modules)
        self._attributes: list[tuple[ModuleType, str, ModuleType]] = []  # a package, and a name and a value in it
        for name, module in modules.items():
            del sys.modules[name]
            package_name, _, own_name = name.rpartition(".")
            package = None if package_name in modules else sys.modules.get(package_name)
            if package is not None and vars(package).get(own_name) is module:
                del vars(package)[own_name]
                self._attributes.append((package, own_name, module))

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        """The module's own spec, but with a loader that runs nothing. None for a module that is not hidden."""
        if name not in self._modules:
            return None
        module = self._modules[name]
        own_spec = getattr(module, "__spec__", None)
        spec = copy.copy(own_spec) or ModuleSpec(name, None)
        spec.name = name
        spec.loader = _Revealing(self, module, own_spec)
        return spec

    def reveal(self) -> None:
        """Puts the modules back, except where a test has put something else in the place of one."""
        modules, self._modules = self._modules, {}
        for name, module in modules.items():
            sys.modules.setdefault(name, module)
        for package, own_name, module in self._attributes:
            vars(package).setdefault(own_name, module)


class _Revealing:
    """The loader of a hidden module. For all else, such as its package's data, it stands for the real one."""

    def __init__(self, hidden: _HiddenModules, module: ModuleType, own_spec: ModuleSpec | None) -> None:
        self._hidden = hidden
        self._module = module
        self._own_spec = own_spec

    def __getattr__(self, name: str) -> Any:
        return getattr(self._own_spec and self._own_spec.loader, name)

    def create_module(self, _: ModuleSpec) -> ModuleType:
        """The hidden module, in the place of a new one."""
        return self._module

    def exec_module(self, module: ModuleType) -> None:
        """Runs nothing, and brings the other modules back."""
        with suppress(AttributeError, TypeError):  # not all in `sys.modules` are modules
            module.__spec__ = self._own_spec
        self._hidden.reveal()
