"""Hands variables on to child processes, whatever the tests make of the environment."""

import os
import subprocess
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from typing import Any

from . import replaced

# Given the PYTHONPATH that a child would get, the variables that it must.
Variables = Callable[[str | None], Mapping[str, str]]


@contextmanager
def passing_on(variables: Variables) -> Iterator[None]:
    """`os.environ` shows what the test put there; the real environment, which children inherit, keeps ours."""
    putenv, unsetenv, start = os.putenv, os.unsetenv, subprocess.Popen.__init__

    def put(key: Any, value: Any) -> None:
        putenv(key, variables(os.fsdecode(value)).get(os.fsdecode(key), value))

    def unset(key: Any) -> None:
        if ours := variables(None).get(os.fsdecode(key)):
            putenv(key, ours)
        else:
            unsetenv(key)

    @wraps(start)
    def start_with_variables(process: Any, *arguments: Any, **options: Any) -> None:
        given: Mapping[Any, Any] = os.environ if options.get("env") is None else options["env"]
        own = {os.fsdecode(key): os.fsdecode(value) for key, value in given.items()}
        if len(arguments) <= 10:  # or else `env` is among them
            options["env"] = {**own, **variables(own.get("PYTHONPATH"))}
        start(process, *arguments, **options)

    with (
        replaced(os, "putenv", put),
        replaced(os, "unsetenv", unset),
        replaced(subprocess.Popen, "__init__", start_with_variables),
    ):
        yield
