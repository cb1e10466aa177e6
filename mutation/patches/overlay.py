"""Lets code believe that it changes or deletes certain files, which stay as they are."""

import builtins
import errno
import io
import os
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from . import replaced
from .for_files import StandIn

_WRITING_FLAGS = os.O_WRONLY | os.O_RDWR
_WRITING_MODES = frozenset("wax+")


class Overlay:
    """Spares certain files: what is written to one goes to a copy, which this process reads from then on.

    Deleting a spared file does nothing. That covers Python's own functions for files. Native code and other processes
    see the real ones.
    """

    def __init__(self, is_spared: Callable[[str, os.stat_result], bool], on_new_file: Callable[[str], None]) -> None:
        """`is_spared` tells, from its path and status, whether a file or folder that is about to change must stay.

        `on_new_file` is told the path of each file that is about to be written and does not exist yet.
        """
        self._is_spared = is_spared
        self._on_new_file = on_new_file
        self._copies: dict[str, str] = {}  # by the real path of each spared file

    @contextmanager
    def installed(self) -> Iterator[None]:
        """Replaces the functions that open, remove and rename files, for the length of the block."""
        open_file = StandIn(builtins, "open", self._open)
        replacements = [
            (builtins, "open", open_file),
            (io, "open", open_file),
            (os, "open", StandIn(os, "open", self._open_descriptor)),
            (os, "remove", StandIn(os, "remove", self._remove)),
            (os, "unlink", StandIn(os, "unlink", self._remove)),
            (os, "rmdir", StandIn(os, "rmdir", self._remove)),
            (os, "rename", StandIn(os, "rename", self._rename)),
            (os, "replace", StandIn(os, "replace", self._rename)),
        ]
        with ExitStack() as stack:
            for module, name, function in replacements:
                stack.enter_context(replaced(module, name, function))
            yield

    def _open(self, usual: Callable[..., Any], file: Any, mode: str = "r", *rest: Any, **options: Any) -> Any:
        """Stands in for the built-in `open`, `usual`. For a file that must stay as it is, it opens a copy."""
        is_writing = not _WRITING_MODES.isdisjoint(mode)
        return usual(self._place_of(file, is_writing), mode, *rest, **options)

    def _open_descriptor(
        self, usual: Callable[..., int], path: Any, flags: int, mode: int = 0o777, *, dir_fd: int | None = None
    ) -> int:
        """Stands in for `os.open`, `usual`. For a file that must stay as it is, it opens a copy.

        A path that starts from `dir_fd` is left alone.
        """
        if dir_fd is None:
            path = self._place_of(path, is_writing=bool(flags & _WRITING_FLAGS))
        return usual(path, flags, mode, dir_fd=dir_fd)

    def _remove(self, usual: Callable[..., None], path: Any, *, dir_fd: int | None = None) -> None:
        """Stands in for `os.remove` or `os.rmdir`, `usual`. It only pretends to remove what must stay as it is.

        A folder that is not empty is no error, since it may hold such files.
        """
        if self._stays(path, dir_fd):
            return
        try:
            usual(path, dir_fd=dir_fd)
        except OSError as error:
            # The caller has emptied this folder, as far as it knows.
            if error.errno != errno.ENOTEMPTY:
                raise

    def _rename(self, usual: Callable[..., None], src: Any, dst: Any, **folders: int | None) -> None:
        """Stands in for `os.rename` or `os.replace`, `usual`, without touching a file that must stay as it is.

        Such a source is copied in place of being moved. For such a target, its private copy is overwritten.
        """
        if any(descriptor is not None for descriptor in folders.values()):
            usual(src, dst, **folders)
            return
        target = self._place_of(dst, is_writing=True)
        if self._stays(src):
            copy = shutil.copytree if os.path.isdir(src) else shutil.copyfile
            copy(src, target)
        elif target is dst:
            usual(src, dst)
        else:  # the copy may be on another file system
            shutil.copyfile(src, target)
            os.remove(src)

    def _stays(self, path: Any, folder: int | None = None) -> bool:
        """Whether this file or folder is one to keep as it is, so that removing or moving it must only be pretended.

        `folder` is the descriptor from which a relative path starts, if any. Then only the file's status can tell.
        """
        try:
            status = os.lstat(path, dir_fd=folder)
        except OSError:
            return False
        whole_path = os.path.abspath(os.fsdecode(path)) if folder is None else ""
        return whole_path in self._copies or self._is_spared(whole_path, status)

    def _place_of(self, file: Any, is_writing: bool) -> Any:
        """What to open in this file's place: its private copy if it has one, or else the file itself.

        A file that must stay as it is gets its copy here, when it is first opened for writing.
        """
        if isinstance(file, int) or not (is_writing or self._copies):
            return file
        path = os.path.realpath(os.fsdecode(file))
        if is_writing and path not in self._copies and path not in self._copies.values():
            self._copy_if_spared(path)
        return self._copies.get(path, file)

    def _copy_if_spared(self, path: str) -> None:
        """Prepares for a write to this real path, by making a private copy if the file must stay as it is.

        If it does not exist yet, it is reported as new.
        """
        try:
            status = os.stat(path)
        except OSError:
            self._on_new_file(path)
            return
        if stat.S_ISREG(status.st_mode) and self._is_spared(path, status):
            copy = os.path.join(os.path.realpath(tempfile.mkdtemp()), os.path.basename(path))
            with suppress(PermissionError):  # a file that can only be written
                shutil.copyfile(path, copy)
            self._copies[path] = copy
