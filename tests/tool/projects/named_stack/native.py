"""Stands for the Python binding of a native compiler, which takes the names of passes to leave out."""

import os
from contextlib import contextmanager

disabled = {os.environ.get("STACK_DISABLE")}


def pass_names():
    return ["fold", "inline"]


@contextmanager
def without(name):
    disabled.add(name)
    yield
    disabled.remove(name)


def passes_run():
    return [name for name in pass_names() if name not in disabled]
