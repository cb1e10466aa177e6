"""The options that several commands share."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from ..config_file.load import load_config, with_kinds
from ..config_file.values import read_count, read_duration, read_jobs, read_kinds
from ..model.config import Config
from ..model.enums import INSIDE, INSIDE_KINDS, Kind
from ..model.result import Result
from ..model.shard import WHOLE, read_shard
from ..support.errors import UsageError

Value = TypeVar("Value")

_MOST_DIGITS = 1000


def checked(read: Callable[[Any], Value]) -> Callable[[str], Value]:
    """Wraps a check of a configuration value, such as `read_duration`, for use as an argparse `type`.

    An option and the key of the same name then take the same values, and give the same errors.
    """

    def convert(text: str) -> Value:
        try:
            return read(text)
        except ValueError as error:
            raise ArgumentTypeError(str(error)) from None

    return convert


def _as_number(text: str) -> int | str:
    """Turns an option's digits into an int, as the checks of the configuration's values expect from TOML.

    Any other text is given back as it is, for that check to refuse.
    """
    if len(text) > _MOST_DIGITS:
        raise ValueError(f"can have at most {_MOST_DIGITS:,} digits")
    return int(text) if text.isdecimal() else text


positive_count = checked(lambda text: read_count(_as_number(text)))
_job_count = checked(lambda text: read_jobs(_as_number(text)))


def add_test_options(parser: ArgumentParser) -> None:
    """Declares the options of every command that runs tests. `cli` puts what follows `--` into `extra`."""
    group = parser.add_argument_group("running the tests (words after -- go to the test runner)")
    config = "read the configuration from this file; default: passcov.toml, or else pyproject.toml"
    group.add_argument("--config", type=Path, metavar="FILE", help=config)
    tests = "a path or another argument for the test runner, in place of the configured `tests`; repeatable"
    group.add_argument("--tests", action="append", metavar="ARG", help=tests)
    jobs = "test processes to run at a time; default: the configured `jobs`, or one for each core"
    group.add_argument("--jobs", "-j", type=_job_count, metavar="N", help=jobs)
    budget = "stop after this long, such as 90s or 5m; what is unfinished is `unknown`"
    group.add_argument("--budget", type=checked(read_duration), metavar="DURATION", help=budget)
    parser.set_defaults(extra=[], mutants=None)


def add_mutants_option(parser: ArgumentParser) -> None:
    """Declares `--mutants`, which `configuration` applies."""
    choices = (
        f"the kinds of mutant, in place of the configured ones: {', '.join(Kind)}. `{Kind.OFF}` switches a whole pass "
        f"off, and `{INSIDE}` stands for those that change one line in it: {','.join(INSIDE_KINDS)}"
    )
    parser.add_argument("--mutants", type=checked(_read_kinds), metavar="KIND,...", help=choices)


def _read_kinds(text: str) -> tuple[Kind, ...]:
    """Parses the value of `--mutants`, such as "guard,boundary"."""
    return read_kinds([word.strip() for word in text.split(",")])


def add_shard_options(parser: ArgumentParser) -> None:
    """Declares `--shard`."""
    share = "split the passes into N shares and do only the Kth, as in 1/4; `passcov merge` joins the results"
    parser.add_argument("--shard", type=checked(read_shard), default=WHOLE, metavar="K/N", help=share)


def configuration(arguments: Namespace) -> Config:
    """The project's configuration, with the command line's changes."""
    config = load_config(Path.cwd().resolve(), arguments.config)
    if arguments.tests is not None:
        config = replace(config, tests=tuple(arguments.tests))
    config = replace(config, tests=config.tests + tuple(arguments.extra), jobs=arguments.jobs or config.jobs)
    return config if arguments.mutants is None else with_kinds(config, arguments.mutants)


def configuration_if_any() -> Config:
    """The project's configuration, or an empty one if none can be read, for a command that needs no project."""
    root = Path.cwd().resolve()
    try:
        return load_config(root)
    except UsageError:
        return Config(root, passes=())


def point_to_journal(result: Result) -> None:
    """Says where the trials' output is, if the result has a red or flaky test or an `unknown` that it may explain."""
    if result.red or result.flaky or result.exit_code():
        print("passcov: what each trial printed is in .passcov/journal/, beside trials.log", file=sys.stderr)
