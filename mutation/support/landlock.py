"""Has the Linux kernel refuse writes, which stops native code too. See landlock(7)."""

import ctypes
import os
import struct
import sys
from collections.abc import Iterable

# These calls have the same numbers on every architecture that Python is built for.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_FOR_VERSION = 1
_RULE_FOR_A_PATH = 1
_NO_NEW_PRIVILEGES = 38  # for prctl

_WRITE_FILE = 1 << 1
_REMOVE_AND_MAKE = 0b1_1111_1111 << 4  # folders, files, links, sockets, pipes and devices
_MOVE = 1 << 13  # from version 2
_TRUNCATE = 1 << 14  # from version 3


def restrict_writing_to(folders: Iterable[str], is_cut_off: bool = False) -> bool:
    """Lets this thread, and all that it starts, change files only in these folders and write to devices.

    If it `is_cut_off`, it can open no device for writing but the null device.
    This cannot be undone. Says whether the system could do it.
    """
    if sys.platform != "linux":
        return False
    version = _system_call(_CREATE_RULESET, None, 0, _ASK_FOR_VERSION)
    if version < 1:
        return False
    changes = _WRITE_FILE | _REMOVE_AND_MAKE
    if version >= 2:
        changes |= _MOVE
    if version >= 3:
        changes |= _TRUNCATE
    attributes = struct.pack("=Q", changes)
    ruleset = _system_call(_CREATE_RULESET, attributes, len(attributes), 0)
    if ruleset < 0:
        return False
    try:
        for folder in filter(os.path.isdir, [*folders, "/dev/shm" if is_cut_off else "/dev"]):
            _allow(changes, folder, ruleset)
        _allow(changes & (_WRITE_FILE | _TRUNCATE), os.devnull, ruleset)
        ctypes.CDLL(None).prctl(*map(ctypes.c_long, (_NO_NEW_PRIVILEGES, 1, 0, 0, 0)))
        return _system_call(_RESTRICT_SELF, ruleset, 0) == 0
    finally:
        os.close(ruleset)


def _allow(changes: int, path: str, ruleset: int) -> None:
    """Adds the rule that these changes may be made to a file, or to anything in a folder."""
    descriptor = os.open(path, os.O_PATH)
    _system_call(_ADD_RULE, ruleset, _RULE_FOR_A_PATH, struct.pack("=Qi", changes, descriptor), 0)
    os.close(descriptor)


def _system_call(number: int, *arguments: int | bytes | None) -> int:
    """Makes a Linux system call for which the C library has no function. A negative result is a failure."""
    words = [ctypes.c_long(word) if isinstance(word, int) else word for word in arguments]
    return int(ctypes.CDLL(None).syscall(ctypes.c_long(number), *words))
