"""How a native tool switches its passes off and logs them, and the stand-in's shell script that follows from that."""

import re
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from ...protocol import STAND_IN_PREFIX
from .call import NO_PASS

Facts = TypeVar("Facts")

_HERE = Path(__file__).parent
# As a script, call.py would be compiled anew for each call. As a module it is cached.
_RUN_HOOK = "import sys; sys.path.append(sys.argv[1]); import call; call.main(*sys.argv[2:])"
_PLACEHOLDER = re.compile(r"@([A-Z_]+)@")
_SPECIAL_TO_SED = re.compile(r"[\\/.^$*+?()[{|]")
# Conditions in the shell's language. A mutant's name holds an @ unless it is a whole pass.
WATCHED_OR_UNWIRED = '[ -n "$PASSCOV_WATCH" ] || [ "$PASSCOV_OFF" != "${PASSCOV_OFF#*@}" ]'
ALWAYS, _NEVER = "true", "false"


@dataclass(frozen=True)
class LogLine:
    """A kind of line that the stand-in's flags make the tool write among its errors. The test never sees it."""

    # A POSIX extended regular expression for the line's start. With a `word`, its first group is the pass's name.
    pattern: str
    # What the line means in the trace: `skipped`, `called` or `fired`. A line without a word is only dropped.
    word: str | None = None
    # What follows the pass's name in the trace, as `@unwired` does where only standard pipelines run it.
    suffix: str = ""


@dataclass(frozen=True, kw_only=True)
class Tool(Generic[Facts]):
    """What is particular to one native tool. Its stand-in does the rest."""

    # The name of the program, in which `*` stands for any text. A release's number may follow it, as in `opt-22`.
    name: str
    # Is given the program's path once in a run, and gives what the preset and the hook need to know, such as its
    # passes, in plain values that `marshal` takes. It gives None for a program that only shares the tool's name, and
    # raises UsageError for one that passcov cannot work with.
    inspect: Callable[[str], Facts | None]
    # Put before the test's own arguments. `{off}` stands for the passes that are off, with commas, or else `NO_PASS`.
    flags: tuple[str, ...] | Callable[[Facts], Sequence[str]] = ()
    # The lines that those flags add to the tool's errors. The first that matches a line counts.
    log: tuple[LogLine, ...] = ()
    # By a pass's name, a second one by which the flag and the log know it in some calls.
    other_names: Callable[[Facts], Mapping[str, str]] = lambda facts: {}
    # Whether the tool takes `@FILE` for the arguments in that file, as all of LLVM's do.
    reads_response_files: bool = False
    # A call runs untouched if its command line holds one of these texts, as in a test of the tool's own switch.
    # Each argument there has a blank before it and after it. The passes that such a call runs are `unseen`.
    leave_alone: tuple[str, ...] = ()
    # The path of a Python file whose `before_run(call)` is given a `Call` before the tool starts. It can import the
    # modules beside it, by relative imports, but not their `__init__.py`.
    hook: str | None = None
    # Gives the shell condition under which a call goes through the hook, which is slow to start. It may read "$*",
    # $PASSCOV_OFF and $PASSCOV_WATCH. A tool whose passes go off by an edit of the command line gives `ALWAYS`.
    hook_when: Callable[[Facts], str] = lambda facts: WATCHED_OR_UNWIRED

    @property
    def name_pattern(self) -> str:
        """A regular expression for the names of this tool's programs."""
        return re.escape(self.name).replace(r"\*", r"[\w.+-]*") + r"(?:-\d+)?"


def script_for(tool: Tool[Facts], program: str, facts: Facts, facts_file: Path) -> str:
    """The text of a shell script that tests run in the program's place, to switch passes off and report on them.

    `facts` are what `tool.inspect` learnt of the program, and `facts_file` has them for the tool's hook to read.
    """
    hook_command = [sys.executable, "-ISc", _RUN_HOOK, str(_HERE), tool.hook or "", str(facts_file)]
    flags = tool.flags(facts) if callable(tool.flags) else tool.flags
    values = {
        "TOOL": shlex.quote(program),
        "STAND_IN_PREFIX": STAND_IN_PREFIX,
        "LEAVE_ALONE": _case_pattern(tool.leave_alone),
        "NEEDS_HOOK": tool.hook_when(facts) if tool.hook else _NEVER,
        "READS_RESPONSE_FILES": ALWAYS if tool.reads_response_files else _NEVER,
        "HOOK_COMMAND": shlex.join(hook_command),
        "OTHER_NAMES": "\n".join(_also_known_as(*names) for names in tool.other_names(facts).items()),
        "NO_PASS": NO_PASS,
        "FLAGS": " ".join(map(_shell_word, flags)),
        "HAS_LOG": ALWAYS if tool.log else _NEVER,
        "SORT_ERRORS": " ".join(f"-e {word}" for word in _sed_commands(tool.log)),
        "SORT_JOINED": " ".join(f"-e {word}" for word in _sed_commands_for_joined(tool.log)),
    }
    template = (_HERE / "script.sh").read_text(encoding="utf-8")
    return _PLACEHOLDER.sub(lambda placeholder: values[placeholder[1]], template)


def _case_pattern(texts: Sequence[str]) -> str:
    """The pattern by which the shell's `case` finds any of these texts in a command line."""
    if not texts:
        return "''"  # no command line matches this, since the script puts blanks around each
    return " | ".join(f"*{shlex.quote(text)}*" for text in texts)


def _shell_word(flag: str) -> str:
    """A flag of the tool, quoted for the wrapper script, with `{off}` replaced by its variable for the passes off."""
    return '"$passes_off"'.join(shlex.quote(part) for part in flag.split("{off}"))


def _also_known_as(name: str, other_name: str) -> str:
    """The script's line for a pass with a second name. It ends with the sed command that turns that into the first."""
    pattern = _SPECIAL_TO_SED.sub(r"\\\g<0>", other_name)
    replacement = re.sub(r"[\\/&]", r"\\\g<0>", name)
    return shlex.join(["also_known_as", name, other_name, rf"s/^([a-z]+) {pattern}$/\1 {replacement}/;"])


def _sed_commands(log: Sequence[LogLine]) -> Iterator[str]:
    """The sed commands, as words of the shell, that take the log out of the tool's errors, so that no test sees it.

    A line with a `word` prints one for the trace, such as `skipped licm`. `//` is the last pattern again, which spares
    sed a good part of its time.
    """
    for line in log:
        yield shlex.quote(f"/^{_for_sed(line)}.*/{{")
        if line.word:
            yield from _to_trace(line, "")
        yield shlex.quote("d;}")


def _sed_commands_for_joined(log: Sequence[LogLine]) -> Iterator[str]:
    """The same for a stream that has the tool's output too. That leaves its buffer in blocks, and not in lines.

    So the log may break into a line of output. The rest of that line then follows, and is joined to it again.
    """
    yield ":line"
    yield from _sed_commands(log)
    for line in log:
        yield shlex.quote(f"/{_for_sed(line)}/{{h")
        if line.word:
            yield from _to_trace(line, f"^.*{_for_sed(line)}.*")
        yield shlex.quote(f"g;s/{_for_sed(line)}.*//")
        yield shlex.quote(r"$!{N;s/\n//;bline")
        yield shlex.quote("};}")


def _to_trace(line: LogLine, pattern: str) -> Iterator[str]:
    """The sed commands that turn what this pattern matches into a line of the trace, and print it."""
    yield shlex.quote(rf"s/{pattern}/{line.word} \1{line.suffix}/")
    yield '"$renames"'
    yield "p"


def _for_sed(line: LogLine) -> str:
    return line.pattern.replace("/", r"\/")
