"""Finds out what a session's plugins and conftests do besides running tests."""

import os
import sys
import threading
from collections.abc import Iterator, Set
from inspect import getattr_static

import pytest

_OWN_PACKAGE = __name__.partition(".")[0]
_OWN_FOLDER = os.path.join(os.path.dirname(os.path.dirname(os.path.dirname(__file__))), "")
_INSTALL_FOLDERS = frozenset(["site-packages", "dist-packages"])
# The hooks that are given the session after its last test, and so can set its exit status.
_JUDGING_HOOKS = ("pytest_runtestloop", "pytest_sessionfinish")
# Nearly every installed plugin has these, to print and to clean up. A project's own may raise or exit there.
_CLOSING_HOOKS = ("pytest_terminal_summary", "pytest_unconfigure")
_FIXTURE_MARKS = ("_fixture_function_marker", "_pytestfixturefunction")  # since pytest 8.4, and before


def is_project_file(file: str, root: str) -> bool:
    """Whether this code is the user's own. The environment, and passcov itself, may be below the root too."""
    is_installed = not _INSTALL_FOLDERS.isdisjoint(file.split(os.sep))
    return file.startswith(os.path.join(root, "")) and not is_installed and not file.startswith(_OWN_FOLDER)


def installed_packages(config: pytest.Config, root: str) -> frozenset[str]:
    """The top packages of the plugins that are neither pytest's, passcov's nor the project's."""
    modules = {_module_of(plugin) for plugin in config.pluginmanager.get_plugins()}
    installed = [module for module in modules if _is_foreign(module) and not _is_users(module, root)]
    return frozenset(map(_package_of, installed))


def end_checks(session: pytest.Session, root: str) -> tuple[str, ...]:
    """The names of the plugins and conftests that could fail the session after its last test.

    A snapshot plugin does so for a snapshot that no test used. A mutant can thus be noticed though every test passes.
    """
    requested = {name for item in session.items for name in getattr(item, "fixturenames", ())}
    names = set()
    for hook, module in _hooks_at_end(session.config):
        if _is_users(module, root):
            names.add(os.path.relpath(_file_of(module), root))
        elif hook in _JUDGING_HOOKS and _may_have_work(module, requested):
            names.add(_package_of(module))
    return tuple(sorted(names))


def background_threads(config: pytest.Config) -> list[threading.Thread]:
    """The daemon threads that installed plugins have started, such as one that waits for xdist's workers.

    No test needs them, so the process may be forked although a fork loses them.
    """
    packages = {_package_of(_module_of(plugin)) for plugin, _ in config.pluginmanager.list_plugin_distinfo()}
    plugins = {name for name in packages if name.startswith("pytest_")}  # and not a compiler that brings a plugin
    daemons = [thread for thread in threading.enumerate() if thread.daemon]
    return [thread for thread in daemons if _package_run_by(thread) in plugins]


def _package_run_by(thread: threading.Thread) -> str:
    """The top package of the function that a thread was started on."""
    return _package_of(_module_of(getattr(thread, "_target", None)))


def _hooks_at_end(config: pytest.Config) -> Iterator[tuple[str, str]]:
    """The name and the module of each hook that runs at the session's end, other than pytest's and passcov's."""
    for hook in (*_JUDGING_HOOKS, *_CLOSING_HOOKS):
        for implementation in getattr(config.hook, hook).get_hookimpls():
            module = _module_of(implementation.function)
            if _is_foreign(module):
                yield hook, module


def _may_have_work(module: str, requested: Set[str]) -> bool:
    """Whether the plugin in this module may have anything to check at the session's end.

    A plugin that offers fixtures, such as `snapshot`, has nothing unless one of them is among those that the tests have
    `requested`.
    """
    # Its private fixtures do not count, since every test may get those unasked.
    offered = {name for name in _fixtures_of(module) if not name.startswith("_")}
    return not offered or not offered.isdisjoint(requested)


def _fixtures_of(module: str) -> Iterator[str]:
    """The names of the fixtures that a module defines."""
    for name, value in getattr(sys.modules.get(module), "__dict__", {}).items():
        for attribute in _FIXTURE_MARKS:
            if mark := getattr_static(value, attribute, None):
                yield getattr(mark, "name", None) or name


def _module_of(thing: object) -> str:
    """The name of a module, or of the one that defines a function or an object's class."""
    return str(getattr(thing, "__module__", None) or getattr(thing, "__name__", ""))


def _package_of(module: str) -> str:
    return module.partition(".")[0]


def _file_of(module: str) -> str:
    """The real path of an imported module's file."""
    return os.path.realpath(getattr(sys.modules.get(module), "__file__", None) or module)


def _is_foreign(module: str) -> bool:
    """Whether a plugin's module is neither pytest's own nor passcov's."""
    return _package_of(module) not in ("", "_pytest", _OWN_PACKAGE)


def _is_users(module: str, root: str) -> bool:
    """Whether a plugin's module is a conftest, or any other file of the project."""
    return module.rpartition(".")[2] == "conftest" or is_project_file(_file_of(module), root)
