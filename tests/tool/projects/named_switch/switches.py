"""Switches a pass for the processes that tests start. Unlike `switch_env`, it needs no fresh test process."""

import os
from contextlib import contextmanager


@contextmanager
def off(name):
    os.environ["OFF"] = name
    yield
    del os.environ["OFF"]
