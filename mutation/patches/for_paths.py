"""Sends Python's own file operations to other paths."""

import builtins
import errno
import io
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import update_wrapper
from importlib import import_module
from typing import Any

# Gives the path to use in place of this one, which may also be a descriptor or no path at all.
Redirect = Callable[[Any], Any]

_TAKING_ONE_PATH = "access chmod listdir lstat mkdir open remove rmdir scandir stat truncate unlink utime".split()  # noqa: SIM905
_TAKING_TWO_PATHS = "link", "rename", "replace"
_DATABASES = ("sqlite3", "connect"), ("sqlite3.dbapi2", "connect"), ("dbm", "open")
_CAPABILITIES = os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks, os.supports_effective_ids


def redirect_paths(redirect: Redirect) -> None:
    """From now on, for the life of the process. Native code and the importer still use the real paths."""
    for name in _TAKING_ONE_PATH:
        _replace(os, name, redirect, paths=1)
    for name in _TAKING_TWO_PATHS:
        _replace(os, name, redirect, paths=2)
    for module in (io, builtins):
        _replace(module, "open", redirect, paths=1)
    for module_name, name in _DATABASES:
        with suppress(ImportError):  # Python may be built without it
            _replace(import_module(module_name), name, redirect, paths=1)


def _replace(module: object, name: str, redirect: Redirect, paths: int) -> None:
    usual = getattr(module, name)
    redirected = _Redirected(usual, redirect, paths)
    setattr(module, name, redirected)
    for functions in _CAPABILITIES:
        if usual in functions:
            functions.add(redirected)


class _Redirected:
    """Stands for a built-in function. Unlike a `def`, it does not become a method when a class keeps it."""

    def __init__(self, usual: Callable[..., Any], redirect: Redirect, paths: int) -> None:
        update_wrapper(self, usual)
        self._usual, self._redirect, self._paths = usual, redirect, paths

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        if any(name.endswith("dir_fd") and value is not None for name, value in options.items()):
            return self._usual(*arguments, **options)  # its paths do not start from the working folder
        paths = tuple(map(self._redirect, arguments[: self._paths]))
        try:
            return self._usual(*paths, *arguments[self._paths :], **options)
        except OSError as error:
            is_moved_between_disks = error.errno == errno.EXDEV and paths != arguments[: self._paths]
            if not is_moved_between_disks:
                raise
        return self._across_disks(*paths)

    def _across_disks(self, source: Any, target: Any) -> None:
        """The two paths were on one disk before they were redirected."""
        shutil.copy2(source, target)
        if self._usual.__name__ != "link":
            os.remove(source)
