"""How a native tool switches its passes off and logs them, and the stand-in's shell script that follows from that."""

import re
import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from .call import NO_PASS

Facts = TypeVar("Facts")

_HERE = Path(__file__).parent
_PLACEHOLDER = re.compile(r"@([A-Z_]+)@")
# Conditions in the shell's language. A mutant's name holds an @ unless it is a whole pass.
_WATCHED_OR_UNWIRED = '[ -n "$PASSCOV_WATCH" ] || [ "$PASSCOV_OFF" != "${PASSCOV_OFF#*@}" ]'
_ALWAYS, _NEVER = "true", "false"


@dataclass(frozen=True)
class LogLine:
    """A kind of line that the stand-in's flags make the tool write among its errors. The test never sees it."""

    # A POSIX extended regular expression for the start of the line. With a `word`, its first group is the pass's name.
    pattern: str
    # What the line means in the trace: `skipped`, `called` or `fired`. A line without a word is only dropped.
    word: str | None = None


@dataclass(frozen=True, kw_only=True)
class Tool(Generic[Facts]):
    """What is particular to one native tool. Its stand-in does the rest."""

    # The name of the program, which may also have a release's number after it, as in `opt-22`.
    name: str
    # Is given the program's path once in a run, and gives what the preset and the hook need to know, such as its
    # passes, in plain values that `marshal` takes. It raises UsageError for a program that passcov cannot work with.
    inspect: Callable[[str], Facts]
    # Put before the test's own arguments. `{off}` stands for the passes that are off, with commas, or else `NO_PASS`.
    flags: tuple[str, ...] = ()
    # The lines that those flags add to the tool's errors. The first that matches a line counts.
    log: tuple[LogLine, ...] = ()
    # A call runs untouched if its command line holds one of these texts, as in a test of the tool's own switch.
    # Each argument there has a blank before it and after it.
    leave_alone: tuple[str, ...] = ()
    # The path of a Python file whose `before_run(call)` is given a `Call` before the tool starts. Since Python is slow
    # to start, that happens only where the passes are watched, or where a mutant is less than a whole pass.
    hook: str | None = None
    # The hook is given every call, for a tool whose passes go off by an edit of the command line.
    always_needs_hook: bool = False


def script_for(tool: Tool[Facts], program: str, facts_file: Path) -> str:
    """The text of a shell script that tests run in the program's place, to switch passes off and report on them.

    `facts_file` has what `tool.inspect` learnt of the program, for the tool's hook to read.
    """
    hook_command = [sys.executable, "-IS", str(_HERE / "call.py"), tool.hook or "", str(facts_file)]
    sed_commands = [command for line in tool.log for command in _sed_commands(line)]
    values = {
        "TOOL": shlex.quote(program),
        "LEAVE_ALONE": _case_pattern(tool.leave_alone),
        "NEEDS_HOOK": _condition_for_hook(tool),
        "HOOK_COMMAND": shlex.join(hook_command),
        "NO_PASS": NO_PASS,
        "FLAGS": " ".join(map(_shell_word, tool.flags)),
        "HAS_LOG": _ALWAYS if tool.log else _NEVER,
        "LOG_COMMANDS": " ".join(f"-e {shlex.quote(command)}" for command in sed_commands),
    }
    template = (_HERE / "script.sh").read_text(encoding="utf-8")
    return _PLACEHOLDER.sub(lambda placeholder: values[placeholder[1]], template)


def _case_pattern(texts: Sequence[str]) -> str:
    """The pattern by which the shell's `case` finds any of these texts in a command line."""
    if not texts:
        return "''"  # no command line matches this, since the script puts blanks around each
    return " | ".join(f"*{shlex.quote(text)}*" for text in texts)


def _condition_for_hook(tool: Tool[Facts]) -> str:
    """The shell condition under which the wrapper script runs the tool's Python hook, which is slow to start."""
    if tool.hook is None:
        return _NEVER
    return _ALWAYS if tool.always_needs_hook else _WATCHED_OR_UNWIRED


def _shell_word(flag: str) -> str:
    """A flag of the tool, quoted for the wrapper script, with `{off}` replaced by its variable for the passes off."""
    return '"$passes_off"'.join(shlex.quote(part) for part in flag.split("{off}"))


def _sed_commands(line: LogLine) -> Iterator[str]:
    """The sed commands that take one kind of line out of the tool's errors, so that the test never sees it.

    If it has a `word`, a line for passcov's trace is printed in its place, such as `skipped licm`.
    """
    pattern = line.pattern.replace("/", r"\/")
    if line.word is None:
        yield f"/^{pattern}/d"
    else:
        yield rf"s/^{pattern}.*/{line.word} \1/p"
        yield "t"
