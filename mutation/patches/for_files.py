"""Intercepts Python's own functions for files, and sends their work to other paths.

`StandIn` is the one thing that is laid over such a function, here and in `overlay`.
"""

import builtins
import errno
import io
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import partial, update_wrapper
from importlib import import_module
from types import ModuleType
from typing import Any

# Gives the path to use in place of this one, which may also be a descriptor or no path at all.
Redirect = Callable[[Any], Any]

_TAKING_ONE_PATH = "access chmod listdir lstat mkdir open remove rmdir scandir stat truncate unlink utime".split()  # noqa: SIM905
_TAKING_TWO_PATHS = "link", "rename", "replace"
_DATABASES = ("sqlite3", "connect"), ("sqlite3.dbapi2", "connect"), ("dbm", "open")
_CAPABILITIES = os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks, os.supports_effective_ids


class StandIn:
    """Can take the place of a module's built-in function, such as `open`, and gives each call to a handler.

    The handler gets the usual function, and then the call's arguments. Unlike a `def`, and like the built-in, a
    stand-in does not become a method when a class keeps it. It is also listed wherever the usual function is in
    `os.supports_dir_fd` and its kin, by which `shutil` chooses how to work.
    """

    def __init__(self, module: ModuleType, name: str, handler: Callable[..., Any]) -> None:
        usual = getattr(module, name)
        update_wrapper(self, usual)
        self._usual = usual
        self._handler = handler
        self._reference = f"{module.__name__}:{name}"
        for functions in _CAPABILITIES:
            if usual in functions:
                functions.add(self)

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        return self._handler(self._usual, *arguments, **options)

    def __reduce__(self) -> tuple[Callable[[str], Any], tuple[str]]:
        """Has it pickled by its name as the built-in is, for a test that hands `os.remove` to a pool of processes."""
        from pkgutil import resolve_name

        return resolve_name, (self._reference,)


def redirect_paths(redirect: Redirect) -> None:
    """Has Python's functions for files and databases use `redirect(path)` for each path, from now on.

    This lasts for the life of the process. Native code and the importer still use the real paths.
    """
    for name in _TAKING_ONE_PATH:
        _redirect_function(os, name, redirect, paths=1)
    for name in _TAKING_TWO_PATHS:
        _redirect_function(os, name, redirect, paths=2)
    for module in (io, builtins):
        _redirect_function(module, "open", redirect, paths=1)
    for module_name, name in _DATABASES:
        with suppress(ImportError):  # Python may be built without it
            _redirect_function(import_module(module_name), name, redirect, paths=1)


def _redirect_function(module: ModuleType, name: str, redirect: Redirect, paths: int) -> None:
    """Replaces a function such as `os.rename` by one that sends its paths through `redirect` first.

    `paths` is how many of its first arguments are paths.
    """
    setattr(module, name, StandIn(module, name, partial(_call_redirected, redirect, paths)))


def _call_redirected(
    redirect: Redirect, paths: int, usual: Callable[..., Any], /, *arguments: Any, **options: Any
) -> Any:
    """Calls a function such as `os.rename`, `usual`, with `redirect` applied to its first `paths` arguments.

    A file cannot be linked or renamed to another disk. Where only the redirection has made it another, it is copied.
    """
    if any(name.endswith("dir_fd") and value is not None for name, value in options.items()):
        return usual(*arguments, **options)  # its paths do not start from the working folder
    redirected = tuple(map(redirect, arguments[:paths]))
    try:
        return usual(*redirected, *arguments[paths:], **options)
    except OSError as error:
        is_moved_between_disks = error.errno == errno.EXDEV and redirected != arguments[:paths]
        if not is_moved_between_disks:
            raise
    source, target = redirected
    shutil.copy2(source, target)
    if usual.__name__ != "link":
        os.remove(source)
    return None
