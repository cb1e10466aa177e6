"""Keeps code that passcov runs on its own guess from acting outside its process.

Python raises an audit event before it changes a file, starts a program or connects. While a `Confinement` is in force,
those events are refused. This guards against ordinary code that does its job at the wrong moment. It is no sandbox:
what native code does raises no event.
"""

import fcntl
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from types import FrameType
from typing import Any, NamedTuple

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_STANDARD_OUTPUTS = (1, 2)
_HARMLESS_DEVICES = (os.devnull, "/dev/stdout", "/dev/stderr")
_LONGEST_PATH = 1024


class Action(NamedTuple):
    """Something that code is about to do outside its process."""

    verb: str
    path: str | None = None  # the real path of the file that it would change


class RefusedError(PermissionError):
    """Confined code has tried to act outside its process."""

    def __init__(self, action: str, importing: tuple[str, ...] = ()) -> None:
        super().__init__(f"it would {action}")
        self.importing = importing  # the modules that were being imported


Exemption = Callable[[Action, FrameType], bool]  # given the frame that acts, says whether it may


class Confinement:
    """What confined code may do: change files in some folders, cache bytecode, and whatever `exempts` allows."""

    def __init__(
        self,
        own_folders: Iterable[str],
        exempts: Exemption = lambda *_: False,
        applies: Callable[[FrameType], bool] = lambda _: True,
    ) -> None:
        """Describes what is allowed, which holds only within `in_force`.

        Confined code may change files in `own_folders`. `exempts` may allow any other action. `applies` is given the
        frame that acts, and says whether that is confined code at all.
        """
        self.applies = applies
        folders = filter(None, [*own_folders, sys.pycache_prefix])
        self.own_folders = tuple(os.path.realpath(folder) for folder in folders)
        self._exempts = exempts

    def owns(self, path: str) -> bool:
        """Whether confined code may change the file at this real path: it is bytecode, or in one of the own folders."""
        if "__pycache__" in path.split(os.sep):
            return True
        return any(is_inside(path, folder) for folder in self.own_folders)

    def allows(self, action: Action, frame: FrameType) -> bool:
        """Whether the code that runs in `frame` may do this."""
        if action.path is not None and self.owns(action.path):
            return True
        return self._exempts(action, frame)

    @contextmanager
    def in_force(self) -> Iterator[None]:
        """Holds all the process's threads to this confinement during the block, in place of any that was in force."""
        _install_hook()
        _in_force.append(self)
        try:
            yield
        finally:
            _in_force.pop()


_in_force: list[Confinement] = []
_refusals: list[RefusedError] = []


@contextmanager
def raising_refusals() -> Iterator[None]:
    """Makes the block fail if code in it was kept from acting outside its process, even if it caught the error.

    The first `RefusedError` is raised again when the block ends.
    """
    earlier = len(_refusals)
    try:
        yield
    finally:
        refused = _refusals[earlier:]
        del _refusals[earlier:]  # an outer block has not been harmed by what this one reports
        if refused:
            raise refused[0]


def is_inside(path: str, folder: str) -> bool:
    """Whether the path is the folder or lies below it, by their text alone."""
    return path == folder or path.startswith(os.path.join(folder, ""))


def frames_from(frame: FrameType | None) -> Iterator[FrameType]:
    """The frame and its callers, the nearest first."""
    while frame is not None:
        yield frame
        frame = frame.f_back


def modules_being_imported(frame: FrameType) -> list[FrameType]:
    """The frames of the module bodies that led to this frame, the innermost first.

    Neither the main program counts, nor text that is given to `exec`.
    """
    bodies = (each for each in frames_from(frame) if each.f_code.co_name == "<module>")
    own_bodies = (body for body in bodies if not body.f_code.co_filename.startswith("<"))
    return [body for body in own_bodies if body.f_globals.get("__name__", "__main__") != "__main__"]


def path_of_descriptor(descriptor: int) -> str:
    """Where an open file is. For a pipe or a socket, this is a name that is no file's."""
    if (get_path := getattr(fcntl, "F_GETPATH", None)) is not None:  # macOS
        with suppress(OSError):
            return os.fsdecode(fcntl.fcntl(descriptor, get_path, bytes(_LONGEST_PATH)).rstrip(b"\0"))
    return os.path.realpath(f"/dev/fd/{descriptor}")


@cache
def _install_hook() -> None:
    """Starts to check audit events. This happens once for the process, since Python cannot remove an audit hook."""
    sys.addaudithook(_check_event)


def _check_event(event: str, arguments: tuple[Any, ...]) -> None:
    """The audit hook: raises `RefusedError` for an event that the confinement in force does not allow."""
    if not _in_force or event not in _ACTIONS:
        return
    confinement = _in_force[-1]
    frame = sys._getframe(1)
    if not confinement.applies(frame):
        return
    for action in _ACTIONS[event](*arguments):
        if not confinement.allows(action, frame):
            importing = tuple(body.f_globals["__name__"] for body in modules_being_imported(frame))
            _refusals.append(RefusedError(_described(action), importing))
            raise _refusals[-1]


def _described(action: Action) -> str:
    """The action in words, such as "write out/a.txt". A path in the working folder is given from there."""
    if action.path is None:
        return action.verb
    here = os.path.join(os.getcwd(), "")
    return f"{action.verb} {action.path.removeprefix(here)}"


def _on_file(verb: str, file: Any, folder: int | None = None) -> list[Action]:
    """Describes an audit event that does `verb` to one file, with the file's real path, as a list of one action.

    `file` is a path or a descriptor, and `folder` the descriptor from which a relative path starts.
    """
    if isinstance(file, int):
        return [Action(verb, path_of_descriptor(file))]
    start = "" if folder is None or folder < 0 else path_of_descriptor(folder)
    return [Action(verb, os.path.realpath(os.path.join(start, os.fsdecode(file))))]


def _opening(file: Any, _mode: object, flags: int) -> list[Action]:
    """What Python's audit event `open` would do outside the process: nothing for a read, or for a harmless device."""
    if not flags & _WRITING:
        return []
    if isinstance(file, int):
        # A file was checked when it got its descriptor. A pipe is how `multiprocessing` gives a new Python its work,
        # and no event tells of that Python's start.
        is_pipe = file not in _STANDARD_OUTPUTS and stat.S_ISFIFO(os.fstat(file).st_mode)
        return [Action("write to another process")] if is_pipe else []
    return [] if os.fsdecode(file) in _HARMLESS_DEVICES else _on_file("write", file)


def _making_folder(path: Any, _mode: int, folder: int | None) -> list[Action]:
    """What the audit event `os.mkdir` would change: nothing if the folder is there already, as with `exist_ok`."""
    return [action for action in _on_file("make", path, folder) if not os.path.isdir(action.path or "")]


def _renaming(source: Any, target: Any, source_folder: int | None, target_folder: int | None) -> list[Action]:
    """What the audit events `os.rename` and `os.link` would change. Confined code must be allowed both paths."""
    return _on_file("move", source, source_folder) + _on_file("write", target, target_folder)


def _opening_database(database: Any) -> list[Action]:
    """What the audit event `sqlite3.connect` may change: nothing for a temporary, in-memory or read-only database.

    SQLite writes by native code, so all that can be refused is to open the file.
    """
    name = os.fsdecode(database)
    options: list[str] = []
    if name.startswith("file:"):
        name, _, query = name.removeprefix("file:").partition("?")
        options = query.split("&")
    if name in ("", ":memory:") or "mode=memory" in options or "mode=ro" in options:
        return []
    return _on_file("open the database", name)


def _binding(_socket: object, address: Any) -> list[Action]:
    """What the audit event `socket.bind` would do: take a port or, for a Unix socket, make a file."""
    return [Action("listen on a port")] if isinstance(address, tuple) else _on_file("make", address)


def _starting(program: Any, *_: object) -> list[Action]:
    """Describes an audit event that starts a program, such as `subprocess.Popen`, with its name if that is given."""
    name = os.fsdecode(program) if isinstance(program, str | bytes | os.PathLike) else "a program"
    return [Action(f"start {name}")]


# For each audit event, what its arguments say is about to happen.
_ACTIONS: dict[str, Callable[..., list[Action]]] = {
    "open": _opening,
    "os.mkdir": _making_folder,
    "os.remove": lambda path, folder: _on_file("delete", path, folder),
    "os.rmdir": lambda path, folder: _on_file("delete", path, folder),
    "os.rename": _renaming,
    "os.link": _renaming,
    "os.symlink": lambda _, link, folder: _on_file("make", link, folder),
    "os.truncate": lambda file, _: _on_file("write", file),
    "os.chmod": lambda file, _, folder: _on_file("change", file, folder),
    "os.chown": lambda file, _user, _group, folder: _on_file("change", file, folder),
    "os.utime": lambda file, _times, _nanoseconds, folder: _on_file("change", file, folder),
    "os.chflags": lambda file, _: _on_file("change", file),
    "os.setxattr": lambda file, *_: _on_file("change", file),
    "os.removexattr": lambda file, _: _on_file("change", file),
    "sqlite3.connect": _opening_database,
    "subprocess.Popen": _starting,
    "os.system": _starting,
    "os.exec": _starting,
    "os.posix_spawn": _starting,
    "os.fork": lambda: [Action("start a process")],
    "os.forkpty": lambda: [Action("start a process")],
    "os.kill": lambda *_: [Action("signal a process")],
    "os.killpg": lambda *_: [Action("signal a process")],
    "socket.bind": _binding,
    "socket.connect": lambda _, address: [Action(f"connect to {address}")],
    "socket.sendto": lambda _, address: [Action(f"send to {address}")],
    "socket.sendmsg": lambda *_: [Action("send over a socket")],
}
