"""Copies the bundled compiler out, and shows on it a green test that proves nothing about its pass."""

import os
import shlex
import subprocess
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path
from shutil import which

from ..demo_project import PASS, TEST, TEST_FILE, copy_to, remove_test
from ..report.terminal import console, line
from ..support.errors import Exit, NoAnswerError, UsageError
from ..support.log import log

EXAMPLES = """\
  passcov demo
  passcov demo playground
"""


def add_arguments(parser: ArgumentParser) -> None:
    """Declares what `passcov demo` takes."""
    parser.add_argument("folder", nargs="?", type=Path, metavar="DIR", help="new or empty; default: a temporary one")


def main(arguments: Namespace) -> Exit:
    """Copies the bundled compiler to a folder, runs the demonstration there, and says what to try next."""
    folder = _empty_folder(arguments.folder)
    log.info("copying the compiler to %s", folder)
    copy_to(folder)
    _tell_the_story(folder)
    _say("The copy is yours to try things on:")
    for command in _commands_to_try(folder):
        console().print(line("  ", command))
    return Exit.DONE


def _tell_the_story(folder: Path) -> None:
    """Runs passcov on the copy, first without the one test that catches the pass, and then with it."""
    selection = PASS, "--tests", TEST_FILE
    _say(f"A GPU kernel takes at most 4,096 bytes of parameters, and {PASS} splits one that needs more.")
    _say("A pull request adds a test for it, with 140 slices, and the test is green:")
    whole = (folder / TEST_FILE).read_text(encoding="utf-8")
    is_in_git = _commit_all_but_the_test(folder)
    try:
        (folder / TEST_FILE).write_text(remove_test(whole, TEST), encoding="utf-8")
        _show(folder, "pytest", "-q", "--no-header", TEST_FILE)
        _say("Would that test notice if the pass were gone?")
        if is_in_git:
            _show(folder, "passcov", "review", "--since", "HEAD")
        _show(folder, "passcov", "run", *selection)
        _say("It would not. Why does the pass never fire?")
        _show(folder, "passcov", "explain", *selection)
    finally:
        (folder / TEST_FILE).write_text(whole, encoding="utf-8")
    _say(f"Now with {TEST}, whose slices the earlier pass leaves alone, and which counts the kernels:")
    _show(folder, "passcov", "run", *selection)


def _commands_to_try(folder: Path) -> list[str]:
    """The shell commands that the demo ends by suggesting, for the user to try on the copy."""
    passcov = _as_typed("passcov")
    weak = f"--tests {TEST_FILE} -- -k 'not {TEST}'"
    commands = ["run", f"which {PASS}", f"suggest {PASS} {weak}", "report --html report.html", "gate --update"]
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


def _commit_all_but_the_test(folder: Path) -> bool:
    """Makes the copy a git repository in which the test's file is new, for `review`. Says whether that worked."""
    if not which("git"):
        return False
    (folder / ".gitignore").write_text("__pycache__/\n", encoding="utf-8")
    # The user's own settings could sign the commit or run hooks, and their variables could name another repository.
    variables = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    variables |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    identity = "-c", "user.name=passcov", "-c", "user.email=passcov@example.invalid"
    steps = ("init",), ("add", "--", ".", f":!{TEST_FILE}"), (*identity, "commit", "--message", "Add the compiler")
    for words in steps:
        if subprocess.run(["git", *words], cwd=folder, env=variables, capture_output=True).returncode:
            return False
    return True


def _say(text: str) -> None:
    console().print(line((text, "bold cyan")))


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
