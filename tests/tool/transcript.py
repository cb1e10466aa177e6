"""Runs the commands that a page of the manual shows, and holds what they print against the page.

usage: python transcript.py PAGE, in the folder where the page's reader starts

A `console` block has commands behind `$ `, each followed by what it prints. All of a page's commands run in one shell.

- A command that ends with `<<'EOF'` goes on to the line `EOF`.
- A command must succeed, unless the next one is `echo $?`.
- The page must show all of its standard output. It may show any lines of its standard error, where progress goes.
- `...` as a line stands for any lines, and within a line for any text.
- Blank lines, the width of gaps between words, and the numbers in durations do not count.
"""

import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

_ASKS_EXIT_CODE = "echo $?"
_DURATION = re.compile(r"(?:\b\d+(?:\.\d+)? ?(?:s|seconds?|min|minutes?)\b ?)+")


@dataclass(frozen=True)
class Step:
    """A command on the page, with the text that the page shows under it."""

    command: str
    shown: str


def steps_of(page):
    """The commands in the `console` blocks of a page's text, in their order."""
    steps = []
    for block in re.findall(r"^```console\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        for part in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, _, shown = part.partition("\n")
            if command.endswith("<<'EOF'"):
                text, _, shown = shown.partition("\nEOF\n")
                command = f"{command}\n{text}\nEOF"
            steps.append(Step(command, shown))
    return steps


def _comparable_lines(text):
    lines = [" ".join(line.split()) for line in text.splitlines()]
    return [_DURATION.sub("DURATION", line) for line in lines if line]


def _pattern(shown_line):
    """A regular expression for what a line of the page stands for, with the line ends."""
    if shown_line == "...":
        return r"(?:.*\n)*?"
    return ".*".join(map(re.escape, shown_line.split("..."))) + r"\n"


def shows(shown, out, err=""):
    """Whether the page's text stands for this standard output and standard error."""
    remarks = [line + "\n" for line in _comparable_lines(err)]
    expected = ""
    for line in _comparable_lines(shown):
        pattern = _pattern(line)
        is_remark = any(re.fullmatch(pattern, remark) for remark in remarks)
        expected += f"(?:{pattern})?" if is_remark else pattern
    printed = "".join(line + "\n" for line in _comparable_lines(out))
    return re.fullmatch(expected, printed) is not None


def _script(steps, outputs):
    """A shell script that runs the steps, keeps what each prints in that folder, and ends at the first that fails."""
    lines = []
    commands = [step.command for step in steps]
    for number, (command, following) in enumerate(pairwise([*commands, None])):
        file = shlex.quote(str(outputs / str(number)))
        on_failure = "" if following == _ASKS_EXIT_CODE else " || exit"
        lines.append(f"{{ {command}\n}} >{file}.out 2>{file}.err{on_failure}")
    return "\n".join(lines)


def faults(page, folder, env=None):
    """Follows a page's text in a folder, and describes each command that does not do what the page shows."""
    steps = steps_of(page)
    if not steps:
        return ["The page shows no command."]
    found = []
    with tempfile.TemporaryDirectory() as name:
        outputs = Path(name)
        shell = subprocess.run(["bash", "-c", _script(steps, outputs)], cwd=folder, env=env, stdin=subprocess.DEVNULL)
        started = steps[: len(list(outputs.glob("*.out")))]
        for number, step in enumerate(started):
            out = (outputs / f"{number}.out").read_text(encoding="utf-8")
            err = (outputs / f"{number}.err").read_text(encoding="utf-8")
            if not shows(step.shown, out, err):
                found.append(f"$ {step.command}\n--- the page:\n{step.shown}--- its output:\n{out}--- errors:\n{err}")
    if shell.returncode:
        last = f"$ {started[-1].command}\n{err}" if started else "The shell "
        found.append(f"{last}ended with exit code {shell.returncode}.")
    return found


if __name__ == "__main__":
    path = Path(sys.argv[1])
    if problems := faults(path.read_text(encoding="utf-8"), Path.cwd()):
        sys.exit("\n".join(problems))
    print(f"The commands of {path.name} print what it shows.")
