"""Has the Linux kernel refuse connections of any kind, which stops native code too. See seccomp(2)."""

import ctypes
import errno
import platform
import struct

_NUMBER_OF_CONNECT = {"x86_64": 42, "aarch64": 203, "riscv64": 203}
_NO_NEW_PRIVILEGES, _SET_SECCOMP, _MODE_FILTER = 38, 22, 2  # for prctl
_LOAD_WORD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06  # instructions of the filter
_FAIL_WITH, _ALLOW = 0x0005_0000, 0x7FFF_0000


def refuse_connections() -> bool:
    """Keeps this thread, and all that it starts, from connecting a socket, as a database's own driver would.

    This cannot be undone. Says whether the system could do it.
    """
    connect = _NUMBER_OF_CONNECT.get(platform.machine())
    if connect is None:
        return False
    instructions = [
        (_LOAD_WORD, 0, 0, 0),  # the number of the system call
        (_JUMP_IF_EQUAL, 0, 1, connect),
        (_RETURN, 0, 0, _FAIL_WITH | errno.EACCES),
        (_RETURN, 0, 0, _ALLOW),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *instruction) for instruction in instructions))
    program = struct.pack("HP", len(instructions), ctypes.addressof(code))
    prctl = ctypes.CDLL(None).prctl
    prctl(*map(ctypes.c_long, (_NO_NEW_PRIVILEGES, 1, 0, 0, 0)))
    return bool(prctl(ctypes.c_long(_SET_SECCOMP), ctypes.c_long(_MODE_FILTER), program) == 0)
