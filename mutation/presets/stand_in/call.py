"""One call of a tool by a test, as the tool's hook sees it.

This file is also the script by which a stand-in runs the hook, and which then starts the stand-in again. That happens
for each call in a bare Python, so neither this file nor a hook can import passcov, and both should import little.
"""

import marshal
import os
import sys
from importlib.machinery import SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

NO_PASS = "passcov-none"  # stands for the passes that are off where there are none, since a flag may not be empty
STDOUT, STDERR = 1, 2


class Call:
    """A call that has not started yet. The hook may change its `arguments` and its `off`, and add to the trace."""

    def __init__(self, program: str, arguments: list[str], facts: "Any") -> None:
        self.program = program  # the real tool
        self.arguments = arguments
        self.facts = facts  # what `Tool.inspect` learnt of the program, such as its passes
        self.mutants = frozenset(os.environ.get("PASSCOV_OFF", "").split(",")) - {""}  # as NAME or NAME@unwired
        self.off = {name for name in self.mutants if "@" not in name}  # the passes that `Tool.flags` will switch off
        self.is_watched = bool(os.environ.get("PASSCOV_WATCH"))  # whether `called` and `fired` are wanted
        self.shown = frozenset(os.environ.get("PASSCOV_SHOW", "").split(",")) - {""}  # passes whose IR is wanted
        self._trace = os.environ["PASSCOV_TRACE"]  # the file through which a compiler reports to passcov
        self._lines: list[str] = []  # for the trace, until `finish` writes them
        self._input_file: str | None = None

    def report(self, word: str, name: str) -> None:
        """Tells passcov what became of a pass in this call, by a line such as `fired licm` in the trace file."""
        self._lines.append(f"{word} {name}\n")

    def show(self, name: str, before: str, after: str) -> None:
        """Gives passcov the IR before and after one change by a pass that is in `shown`."""
        self.report("rewrote", f"{name} {self._file_with(before, after)}")

    def show_result(self, text: str) -> None:
        """Gives passcov what the tool makes of its input in the end, so that runs with and without a pass compare."""
        self.report("result", self._file_with(text))

    def _file_with(self, *texts: str) -> str:
        """The path of a new file beside the trace that holds these texts, with a zero byte between them."""
        path = f"{self._trace}.{os.getpid()}.{len(self._lines)}.shown"
        with open(path, "w", encoding="utf-8", errors="replace") as file:
            file.write("\0".join(texts))
        return path

    def off_list(self) -> str:
        """The passes to switch off, with commas between them, as they will replace `{off}` in the tool's flags."""
        return ",".join(sorted(self.off)) or NO_PASS

    def output_of(self, arguments: list[str]) -> bytes:
        """The standard output of an extra run of the tool, unseen by the test, on its input, with these arguments."""
        return self._run_aside(arguments, STDOUT)

    def errors_of(self, arguments: list[str]) -> bytes:
        """The standard error of an extra run of the tool, unseen by the test, on its input, with these arguments."""
        return self._run_aside(arguments, STDERR)

    def finish(self, stand_in: str) -> None:
        """Writes out what the hook has reported, and lets the call go ahead. It does not return.

        This process is replaced by `stand_in`, the shell script that wraps the tool, which now runs the real one.
        """
        with open(self._trace, "ab", buffering=0) as trace:
            trace.write("".join(self._lines).encode())
        os.execve(stand_in, [stand_in, *self.arguments], {**os.environ, "PASSCOV_OFF_AFTER_HOOK": self.off_list()})

    def _run_aside(self, arguments: list[str], descriptor: int) -> bytes:
        """Runs the tool, and gives what it writes to one descriptor. Nothing of it reaches the test's own streams."""
        captured = f"{self._trace}.{os.getpid()}.captured"
        files = {
            0: (self._saved_input(), os.O_RDONLY),
            STDOUT: (os.devnull, os.O_WRONLY),
            STDERR: (os.devnull, os.O_WRONLY),
        }
        files[descriptor] = captured, os.O_WRONLY | os.O_CREAT | os.O_TRUNC
        actions = [(os.POSIX_SPAWN_OPEN, number, path, mode, 0o600) for number, (path, mode) in files.items()]
        process = os.posix_spawn(self.program, [self.program, *arguments], os.environ, file_actions=actions)
        os.waitpid(process, 0)
        with open(captured, "rb") as file:
            os.unlink(captured)
            return file.read()

    def _saved_input(self) -> str:
        """A file with the test's standard input. A pipe can be read only once, so the real run gets this file too."""
        if self._input_file is None:
            self._input_file = f"{self._trace}.{os.getpid()}.input"
            with open(self._input_file, "wb") as file:
                file.write(b"" if os.isatty(0) else sys.stdin.buffer.read())
            os.dup2(os.open(self._input_file, os.O_RDONLY), 0)
        return self._input_file


def main(hook_file: str, facts_file: str, stand_in: str, program: str, *arguments: str) -> None:
    """Lets a preset's hook, the `before_run` in `hook_file`, adjust one call of a native tool, and then lets it go on.

    `stand_in` is the shell script that the test started in place of `program`, the real tool. `facts_file` has what the
    preset learnt of that program, such as its passes.
    """
    with open(facts_file, "rb") as file:
        call = Call(program, list(arguments), marshal.loads(file.read()))
    hook = type(sys)("hook")
    SourceFileLoader(hook.__name__, hook_file).exec_module(hook)
    hook.before_run(call)
    call.finish(stand_in)


if __name__ == "__main__":
    main(*sys.argv[1:])
