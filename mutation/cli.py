"""The command line. Each command is a module of `commands/`, imported only when it runs."""

import argparse
import atexit
import errno
import gc
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import NoReturn

from .support.errors import Exit, PasscovError, UsageError, suggestion
from .support.interruptions import dropping_unread_output, interrupted_once
from .support.log import logging_to
from .support.text import printable

_COMMANDS_BY_JOB = {
    "every day": {
        "init": "find this project's passes and write passcov.toml",
        "run": "switch each pass off and report which tests fail",
        "explain": "say why a pass is caught, or is not",
        "gate": "the CI check: fail if a pass is no longer caught",
    },
    "look around": {
        "demo": "see a test that proves nothing, on the bundled compiler",
        "list": "show the passes that the configuration finds",
        "which": "name the tests that catch one pass",
        "report": "turn a result into HTML, JUnit XML or Markdown",
    },
    "write better tests": {
        "suggest": "write the assertion or the test that catches a pass",
        "review": "say whether a change's tests would fail without the change",
        "sweep": "run a test over a space of parameters, and say where it fails",
    },
    "check a verdict": {
        "replay": "run some tests with one pass off, and show how they end",
        "diff": "show the edit of the source that switches a pass off",
        "audit": "make those edits, run the plain tests, and compare",
    },
    "split a run over machines": {
        "baseline": "watch the suite once, for all the shards of a run",
        "merge": "join the results of shards or of several suites",
    },
}
COMMANDS = [name for commands in _COMMANDS_BY_JOB.values() for name in commands]
_OVERVIEW_ENDING = """\
A test catches a pass if it fails with the pass switched off. A pass that no
test catches is a gap. A mutant is a pass, or one part of it, switched off.

examples:
  passcov demo
  passcov init && passcov run
  passcov run --help
"""
# Under GitHub Actions, what these print is kept from passing for a workflow command. The others print for a program
# or a file to read, or write annotations and so guard their own logs.
_PRINT_A_LOG = ("init", "list", "run", "explain", "replay", "audit", "baseline", "merge", "sweep")
_INTERRUPTED = 130
_OUT_OF_RESOURCES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EMFILE, errno.ENOMEM, errno.EAGAIN)


class _Parser(argparse.ArgumentParser):
    """A parser whose errors end the command like all others, in one line."""

    def error(self, message: str) -> NoReturn:
        """Raises `UsageError`, where argparse would print the usage and exit."""
        raise UsageError(f"{message} (see `{self.prog} --help`)")


class _CommandHelp(argparse.HelpFormatter):
    """Lays out a command's help: its paragraphs fit the terminal, and its examples stay as they are, to be copied."""

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        if text.startswith("examples:"):
            return text
        fill = super()._fill_text
        return "\n\n".join(fill(paragraph, width, indent) for paragraph in text.split("\n\n"))

    def _split_lines(self, text: str, width: int) -> list[str]:
        """Wraps an option's help only at spaces, so that the name of another option stays in one piece."""
        from textwrap import wrap

        return wrap(text, width, break_on_hyphens=False)


def main(argv: Sequence[str] | None = None) -> int:
    """Runs the command that the arguments name, by default those of the process, and gives its exit code."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # a caller may have put another kind of stream in its place
            stream.reconfigure(errors="backslashreplace")
    atexit.register(gc.freeze)  # or Python would search all the parsed source for garbage before it ends
    # passcov reads and compiles the project's source, and Python's remarks on that are not its to pass on.
    quiet_about_syntax = warnings.catch_warnings(action="ignore", category=SyntaxWarning)
    with dropping_unread_output(), interrupted_once(), quiet_about_syntax:
        return _exit_code_of(list(sys.argv[1:] if argv is None else argv))


def _exit_code_of(words: list[str]) -> int:
    """Runs the command, and turns whatever goes wrong into a message and an exit code."""
    try:
        code = _dispatch(words)
        sys.stdout.flush()
        return code
    except PasscovError as error:
        print("passcov:", "\n".join(map(printable, str(error).expandtabs().splitlines())), file=sys.stderr)
        return error.exit_code
    except KeyboardInterrupt:
        print("passcov: interrupted", file=sys.stderr)
        return _INTERRUPTED
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _OUT_OF_RESOURCES:
            where = f", at {printable(str(error.filename))}" if error.filename else ""
            print(f"passcov: {error.strerror}{where}", file=sys.stderr)
            return Exit.NO_ANSWER
        import traceback

        traceback.print_exc()
        print("passcov: it failed by a fault of its own; please report the above", file=sys.stderr)
        return Exit.NO_ANSWER


def _dispatch(words: list[str]) -> int:
    """Runs the command that the first word names, with the rest as its arguments."""
    if not words or words[0].startswith("-"):
        _overview().parse_args(words)
        raise UsageError("name a command (see `passcov --help`)")
    name, *words = words
    if name not in COMMANDS:
        raise UsageError(f"there is no command {name!r}{suggestion(name, COMMANDS)}")
    command = import_module(f".commands.{name}", __package__)
    arguments = _parse(name, command, words)
    with ExitStack() as surroundings:
        if arguments.verbose:
            surroundings.enter_context(logging_to(sys.stderr))
        if os.environ.get("GITHUB_ACTIONS") == "true" and name in _PRINT_A_LOG:
            from .report.github import plain_log

            surroundings.enter_context(plain_log())
        _recover_and_name_outputs(arguments, surroundings)
        return int(command.main(arguments))


def _parse(name: str, command: ModuleType, words: list[str]) -> argparse.Namespace:
    """The arguments of one command. For one that runs tests, `extra` has the words after `--`, for the test runner."""
    parser = _Parser(
        prog=f"passcov {name}",
        description=command.__doc__,
        epilog=f"examples:\n{command.EXAMPLES}",
        formatter_class=_CommandHelp,
        allow_abbrev=False,
    )
    command.add_arguments(parser)
    parser.add_argument("--verbose", "-v", action="store_true", help="log each step to standard error")
    runs_tests = parser.get_default("extra") is not None
    end = words.index("--") if runs_tests and "--" in words else len(words)
    arguments = parser.parse_intermixed_args(_attach_values(words[:end]))
    arguments.extra = words[end + 1 :]
    return arguments


def _recover_and_name_outputs(arguments: argparse.Namespace, surroundings: ExitStack) -> None:
    """Prepares the project for a command: repairs it after a killed one, and announces this one's output files.

    passcov undoes what tests write into the project. A killed command may not have come to that, so it is done now. And
    another command that runs here meanwhile would undo this one's outputs, if it were not told of them. The
    announcement lasts until `surroundings` closes.
    """
    from .processes.guard.notices import naming_outputs
    from .processes.guard.record import recover

    root = Path.cwd().resolve()
    recover(root)
    files = [value for name, value in vars(arguments).items() if isinstance(value, Path) and name != "config"]
    surroundings.enter_context(naming_outputs(root, files))


def _attach_values(words: list[str]) -> list[str]:
    """The words with each `--tests VALUE` joined by `=`, since `--tests -k` would otherwise read as two options."""
    attached: list[str] = []
    for word in words:
        if attached[-1:] == ["--tests"]:
            attached[-1] += f"={word}"
        else:
            attached.append(word)
    return attached


class _PrintIncludeDir(argparse.Action):
    """The option `--include-dir`. argparse's own action for `--version` would wrap a long path."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> NoReturn:
        """Prints the folder of the C++ headers that passcov ships, and ends the program."""
        from .support.files import INCLUDE_FOLDER

        print(INCLUDE_FOLDER)
        parser.exit()


def _overview() -> argparse.ArgumentParser:
    """The parser for a command line that names no command: it has `--help`, with the list of them, and `--version`."""
    from importlib.metadata import version

    lines = ["If this optimization pass were gone, which tests would fail?"]
    for job, commands in _COMMANDS_BY_JOB.items():
        lines += ["", f"{job}:"]
        lines += [f"  {name:<10}{summary}" for name, summary in commands.items()]
    parser = _Parser(
        prog="passcov",
        usage="passcov COMMAND [options]",
        description="\n".join(lines),
        epilog=_OVERVIEW_ENDING,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"passcov {version('passcov')}")
    parser.add_argument("--include-dir", action=_PrintIncludeDir, nargs=0, help="show where the C++ headers are")
    return parser
