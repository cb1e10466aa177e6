"""The kernel's part in keeping a skipped test from its server."""

import socket
import sys

import pytest

CONNECTS = """
import socket, sys
from passcov.support.seccomp import refuse_connections
if not refuse_connections():
    sys.exit("no seccomp")
print(socket.socket(socket.AF_UNIX).connect_ex("server"))
"""


def test_a_local_server_cannot_be_reached_once_connections_are_refused(project, monkeypatch):
    monkeypatch.chdir(project.root)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("server")
        server.listen()
        done = project.call(sys.executable, "-c", CONNECTS)
    if "no seccomp" in done.err:
        pytest.skip("this kernel has no seccomp")
    assert done.out == "13\n"
