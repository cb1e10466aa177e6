"""Has a say in the processes that tests start: which variables they get, and which programs they run."""

import os
import subprocess
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from inspect import signature
from typing import Any

from . import replaced

# Given the PYTHONPATH that a child would get, the variables that it must.
Variables = Callable[[str | None], Mapping[str, str]]
_ARGUMENTS_BEFORE_ENV = 10  # in a call of `Popen`


@contextmanager
def passing_on(variables: Variables) -> Iterator[None]:
    """Gives these variables to every child process that starts during the block, even where a test clears them.

    `os.environ` shows what the test put there. The real environment, which children inherit, keeps ours, and so does an
    `env` that is given to `subprocess`.
    """
    putenv, unsetenv, start = os.putenv, os.unsetenv, subprocess.Popen.__init__

    def put(key: Any, value: Any) -> None:
        """Sets a variable in the real environment, to our value if it is one of ours."""
        putenv(key, variables(os.fsdecode(value)).get(os.fsdecode(key), value))

    def unset(key: Any) -> None:
        """Removes a variable from the real environment, unless it is one of ours."""
        if ours := variables(None).get(os.fsdecode(key)):
            putenv(key, ours)
        else:
            unsetenv(key)

    @wraps(start)
    def start_with_variables(process: Any, *arguments: Any, **options: Any) -> None:
        """Starts a `Popen` with our variables added to whatever environment it would have had."""
        given: Mapping[Any, Any] = os.environ if options.get("env") is None else options["env"]
        own = {os.fsdecode(key): os.fsdecode(value) for key, value in given.items()}
        if len(arguments) <= _ARGUMENTS_BEFORE_ENV:  # or else `env` is among them
            options["env"] = {**own, **variables(own.get("PYTHONPATH"))}
        start(process, *arguments, **options)

    with (
        replaced(os, "putenv", put),
        replaced(os, "unsetenv", unset),
        replaced(subprocess.Popen, "__init__", start_with_variables),
    ):
        yield


def replace_programs(replacement: Callable[[str], str | None]) -> None:
    """From now on, `subprocess` starts `replacement(program)` wherever that gives one."""
    execute = subprocess.Popen._execute_child  # type: ignore[attr-defined]

    @wraps(execute)
    def execute_replacement(process: Any, words: Any, executable: Any, *rest: Any, **options: Any) -> None:
        """Starts the program of a `Popen`, or its replacement. A command line for a shell names no program."""
        first_word = words if isinstance(words, str | bytes | os.PathLike) else next(iter(words), "")
        is_shell = signature(execute).bind(process, words, executable, *rest, **options).arguments["shell"]
        other = None if is_shell else replacement(os.fsdecode(executable or first_word))
        execute(process, words, other or executable, *rest, **options)

    subprocess.Popen._execute_child = execute_replacement  # type: ignore[attr-defined]
