"""Shows, on a copy of the bundled compiler, green tests that miss a whole pass, and one pattern of another."""

import os
import shlex
import subprocess
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path
from shutil import which

from ..demo_project import ONE_PATTERN, WHOLE_PASS, Gap, closing_test_source, copy_to, opened
from ..report.terminal import console, line
from ..support.errors import Exit, NoAnswerError, UsageError
from ..support.log import log

EXAMPLES = """\
  passcov demo
  passcov demo playground
"""


def add_arguments(parser: ArgumentParser) -> None:
    """Declares what `passcov demo` takes."""
    folder = "a new or empty folder for the copy; default: a temporary one"
    parser.add_argument("folder", nargs="?", type=Path, metavar="DIR", help=folder)


def main(arguments: Namespace) -> Exit:
    """Copies the bundled compiler to a folder, runs the demonstration there, and says what to try next."""
    folder = _empty_folder(arguments.folder)
    log.info("copying the compiler to %s", folder)
    copy_to(folder)
    _show_a_lost_pass(folder, WHOLE_PASS)
    _show_a_lost_pattern(folder, ONE_PATTERN)
    _say("The copy is yours to try things on:")
    for command in _commands_to_try(folder):
        console().print(line("  ", command))
    return Exit.DONE


def _show_a_lost_pass(folder: Path, gap: Gap) -> None:
    """Runs passcov on the copy, first without the one test that catches the pass, and then with it."""
    selection = gap.pass_name, "--tests", gap.test_file
    _heading("1. A test that proves nothing about its pass")
    _say(f"A GPU kernel takes at most 4,096 bytes of parameters, and {gap.pass_name} splits one that needs more.")
    _say("A pull request adds a test for it, with 140 slices, and the test is green:")
    is_in_git = _commit_all_but(gap.test_file, folder)
    with opened(gap, folder):
        _show(folder, "pytest", "-q", "--no-header", gap.test_file)
        _say("Would that test notice if the pass were gone?")
        if is_in_git:
            _show(folder, "passcov", "review", "--since", "HEAD")
        _show(folder, "passcov", "run", *selection)
        _say("It would not. Why does the pass never fire?")
        _show(folder, "passcov", "explain", *selection)
    _say(f"Now with {gap.closing_test}, whose slices the earlier pass leaves alone, and which counts the kernels:")
    _show(folder, "passcov", "run", *selection)


def _show_a_lost_pattern(folder: Path, gap: Gap) -> None:
    """Looks inside a pass that is caught, first without the only test that catches one pattern, and then with it."""
    selection = gap.pass_name, "--mutants", "inside", "--tests", gap.test_file
    _heading("2. A pass that is caught, and can still be lost in part")
    _say(f"{gap.pass_name} drops the ops that change nothing. It has four patterns, and its tests run every line.")
    _say("Would they notice if one pattern stopped matching?")
    with opened(gap, folder):
        _show(folder, "passcov", "run", *selection)
    _say("Not if it is the one for slices. That test compares only numbers, and a needless copy has the right ones.")
    _say("Now with a test that looks at the graph:")
    _quote(closing_test_source(gap, folder))
    _show(folder, "passcov", "run", *selection)


def _commands_to_try(folder: Path) -> list[str]:
    """The shell commands that the demo ends by suggesting, for the user to try on the copy."""
    passcov = _as_typed("passcov")
    name = WHOLE_PASS.pass_name
    weak = f"--tests {WHOLE_PASS.test_file} -- -k 'not {WHOLE_PASS.closing_test}'"
    commands = ["run", f"which {name}", f"suggest {name} {weak}", "report --html report.html", "gate --update"]
    return [f"cd {shlex.quote(str(folder))}", *(f"{passcov} {words}" for words in commands)]


def _empty_folder(wanted: Path | None) -> Path:
    """The folder that the user named, made if need be, or else a new temporary one."""
    if wanted is None:
        return Path(tempfile.mkdtemp(prefix="passcov-demo-"))
    try:
        wanted.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot make the folder {wanted}: {error.strerror}") from None
    if any(wanted.iterdir()):
        raise UsageError(f"{wanted} is not empty; name a new folder, or none")
    return wanted.resolve()


def _commit_all_but(test_file: str, folder: Path) -> bool:
    """Makes the copy a git repository in which the test's file is new, for `review`. Says whether that worked."""
    if not which("git"):
        return False
    (folder / ".gitignore").write_text("__pycache__/\n", encoding="utf-8")
    # The user's own settings could sign the commit or run hooks, and their variables could name another repository.
    variables = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    variables |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    identity = "-c", "user.name=passcov", "-c", "user.email=passcov@example.invalid"
    steps = ("init",), ("add", "--", ".", f":!{test_file}"), (*identity, "commit", "--message", "Add the compiler")
    for words in steps:
        if subprocess.run(["git", *words], cwd=folder, env=variables, capture_output=True).returncode:
            return False
    return True


def _heading(text: str) -> None:
    console().print(line((text, "bold underline")))
    console().print()


def _say(text: str) -> None:
    console().print(line((text, "bold cyan")))


def _quote(source: str) -> None:
    """Prints source code, indented and set off from the story."""
    console().print()
    for text in source.splitlines():
        console().print(line("    ", text))


def _show(folder: Path, program: str, *words: str) -> None:
    """Prints a command as if it were typed, and runs it in the folder with this Python."""
    console().print()
    console().print(line(("$ ", "dim"), (shlex.join([program, *words]), "bold")))
    sys.stdout.flush()
    if code := subprocess.run([sys.executable, "-m", program, *words], cwd=folder).returncode:
        raise NoAnswerError(f"the demo's {program} ended with exit code {code}")
    console().print()


def _as_typed(program: str) -> str:
    """What the user must type to run the program: its name, or its path where their shell would not find it."""
    script = Path(sys.executable).with_name(program)
    return program if which(program) == str(script) or not script.exists() else shlex.quote(str(script))
