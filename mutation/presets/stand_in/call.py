"""One call of a tool by a test, as the tool's hook sees it.

A stand-in runs the hook through this file's `main`, which then starts the stand-in again. That happens for each call in
a bare Python, so neither this file nor a hook can import passcov, and both should import little.
"""

import marshal
import os
import stat
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

NO_PASS = "passcov-none"  # stands for the passes that are off where there are none, since a flag may not be empty
STDIN, STDOUT, STDERR = 0, 1, 2


class Call:
    """A call that has not started yet. The hook may change its `arguments` and its `off`, and add to the trace."""

    def __init__(self, program: str, arguments: list[str], facts: "Any", run_folder: str) -> None:
        self.program = program  # the real tool
        self.arguments = arguments  # with each response file replaced by the arguments in it
        self.run_folder = run_folder  # lasts for the run and is shared by all its calls, so it can hold a cache
        self.facts = facts  # what `Tool.inspect` learnt of the program, such as its passes
        self.mutants = frozenset(os.environ.get("PASSCOV_OFF", "").split(",")) - {""}  # as NAME or NAME@unwired
        self.off = {name for name in self.mutants if "@" not in name}  # the passes that `Tool.flags` will switch off
        self.is_watched = bool(os.environ.get("PASSCOV_WATCH"))  # whether `called` and `fired` are wanted
        self.shown = frozenset(os.environ.get("PASSCOV_SHOW", "").split(",")) - {""}  # passes whose IR is wanted
        self._trace = os.environ["PASSCOV_TRACE"]  # the file through which a compiler reports to passcov
        self._lines: list[str] = []  # for the trace, until `finish` writes them
        self._input_file: str | None = None

    def report(self, word: str, name: str = "") -> None:
        """Tells passcov what became of a pass in this call, by a line such as `fired licm` in the trace file.

        `unseen` says that the call may run the pass, and cannot switch it off, so that the pass is no gap. Without a
        name it says that of every pass.
        """
        self._lines.append(f"{word} {name}".rstrip() + "\n")

    def show(self, name: str, before: str, after: str) -> None:
        """Gives passcov the IR before and after one change by a pass that is in `shown`."""
        self.report("rewrote", f"{name} {self._file_with(before, after)}")

    def show_printed(self, name: str, arguments: list[str], banner: str, whole_module: str) -> None:
        """Does `show` for a pass's smallest change, from what the tool prints with these arguments. See `dumps`."""
        dumps = _import_alone(os.path.join(os.path.dirname(__file__), "dumps.py"))
        dumps.show_smallest_change(self, name, arguments, banner, whole_module)

    def show_result(self, text: str) -> None:
        """Gives passcov what the tool makes of its input in the end, so that runs with and without a pass compare."""
        self.report("result", self._file_with(text))

    def _file_with(self, *texts: str) -> str:
        """The path of a new file beside the trace that holds these texts, with a zero byte between them."""
        path = f"{self._trace}-{os.getpid()}.{len(self._lines)}.shown"
        with open(path, "w", encoding="utf-8", errors="replace") as file:
            file.write("\0".join(texts))
        return path

    def off_list(self) -> str:
        """The passes to switch off, with commas between them, as they will replace `{off}` in the tool's flags."""
        return ",".join(sorted(self.off)) or NO_PASS

    def output_of(self, arguments: list[str]) -> bytes:
        """The standard output of an extra run of the tool, unseen by the test, on its input, with these arguments."""
        return self.run_aside(arguments)[1]

    def errors_of(self, arguments: list[str]) -> bytes:
        """The standard error of an extra run of the tool, unseen by the test, on its input, with these arguments."""
        return self.run_aside(arguments)[2]

    def finish(self, stand_in: str) -> None:
        """Writes out what the hook has reported, and lets the call go ahead. It does not return.

        This process is replaced by `stand_in`, the shell script that wraps the tool, which now runs the real one.
        """
        self._start(stand_in, self.arguments, {**os.environ, "PASSCOV_OFF_AFTER_HOOK": self.off_list()})

    def finish_untouched(self, arguments: list[str]) -> None:
        """Starts the real tool with the test's own arguments, for a call that `Tool.leave_alone` exempts.

        No pass can be switched off in it, so each that the hook has reported is reported as `unseen` instead.
        """
        lines = [line.rstrip("\n").partition(" ") for line in self._lines]
        self._lines = []
        for word, _, name in lines:
            if word in ("called", "fired", "unseen"):
                self.report("unseen", name)
        self._start(self.program, arguments, dict(os.environ))

    def _start(self, program: str, arguments: list[str], variables: dict[str, str]) -> None:
        """Writes out what has been reported, and replaces this process with the program."""
        with open(self._trace, "ab", buffering=0) as trace:
            trace.write("".join(self._lines).encode(errors="surrogateescape"))
        os.execve(program, [program, *arguments], variables)

    def run_aside(self, arguments: list[str], extra: "dict[str, str] | None" = None) -> tuple[int, bytes, bytes]:
        """Runs the tool on the test's input, and gives its exit status, its output and its errors.

        Nothing of it reaches the test's own streams, nor the trace, since it goes without passcov's variables, but
        for any among the `extra` ones.
        """
        if self._input_file is None and _may_be_used_up(STDIN):
            # A script may start the tool in a loop that reads this pipe, so it is emptied only if the tool would do so.
            trial_input, writing_end = os.pipe()
            os.write(writing_end, b"\n")
            os.close(writing_end)
            result = self._run(arguments, extra, trial_input)
            is_unread = os.read(trial_input, 1)
            os.close(trial_input)
            if is_unread:
                return result
        with open(self._saved_input(), "rb") as saved:
            return self._run(arguments, extra, saved.fileno())

    def _run(self, arguments: list[str], extra: "dict[str, str] | None", stdin: int) -> tuple[int, bytes, bytes]:
        """Does `run_aside` with this file descriptor as the tool's standard input."""
        output, errors = (f"{self._trace}-{os.getpid()}.{stream}" for stream in ("output", "errors"))
        writing = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
        actions: list[tuple[Any, ...]] = [
            (os.POSIX_SPAWN_DUP2, stdin, STDIN),
            (os.POSIX_SPAWN_OPEN, STDOUT, output, writing, 0o600),
            (os.POSIX_SPAWN_OPEN, STDERR, errors, writing, 0o600),
        ]
        variables = {name: value for name, value in os.environ.items() if not name.startswith("PASSCOV_")}
        variables.update(extra or {})
        process = os.posix_spawn(self.program, [self.program, *arguments], variables, file_actions=actions)
        _, status = os.waitpid(process, 0)
        return os.waitstatus_to_exitcode(status), _take_file(output), _take_file(errors)

    def _saved_input(self) -> str:
        """A copy of what is left of the test's standard input. The real run can still read all of that."""
        if self._input_file is None:
            self._input_file = f"{self._trace}-{os.getpid()}.input"
            is_file = stat.S_ISREG(os.fstat(STDIN).st_mode)
            position = os.lseek(STDIN, 0, os.SEEK_CUR) if is_file else 0
            with open(self._input_file, "wb") as file:
                file.write(b"" if os.isatty(STDIN) else sys.stdin.buffer.read())
            if is_file:
                os.lseek(STDIN, position, os.SEEK_SET)
            else:  # a pipe can be read only once
                os.dup2(os.open(self._input_file, os.O_RDONLY), STDIN)
        return self._input_file


def _may_be_used_up(descriptor: int) -> bool:
    """Whether reading this input may take something from its other readers, as from a pipe that has not ended."""
    if stat.S_ISREG(os.fstat(descriptor).st_mode):
        return False
    import select

    waiting = select.poll()
    waiting.register(descriptor, select.POLLIN)
    has_ended = waiting.poll(0) == [(descriptor, select.POLLHUP)]
    return not has_ended


def _take_file(path: str) -> bytes:
    """Reads a file, and removes it."""
    with open(path, "rb") as file:
        os.unlink(path)
        return file.read()


def _import_alone(file: str) -> "Any":
    """Imports a module of some package without that package's `__init__.py`, which would need all of passcov."""
    folder, name = os.path.split(file)
    package = type(sys)(f"alone_{os.path.basename(folder)}".replace(".", "_"))
    package.__path__ = [folder]
    sys.modules[package.__name__] = package
    return __import__(f"{package.__name__}.{name.removesuffix('.py')}", fromlist=["*"])


def main(hook_file: str, facts_file: str, stand_in: str, program: str, *arguments: str) -> None:
    """Lets a preset's hook, the `before_run` in `hook_file`, adjust one call of a native tool, and then lets it go on.

    `stand_in` is the shell script that the test started in place of `program`, the real tool. `facts_file` has what the
    preset learnt of that program, such as its passes.
    """
    with open(facts_file, "rb") as file:
        about = marshal.loads(file.read())
    words = list(arguments)
    if about["reads_response_files"] and any(word.startswith("@") for word in words):
        words = _import_alone(os.path.join(os.path.dirname(__file__), "response_files.py")).expanded(words)
    call = Call(program, list(words), about["facts"], os.path.dirname(facts_file))
    is_left_alone = any(text in f" {' '.join(words)} " for text in about["leave_alone"])
    if hook_file and (call.is_watched or not is_left_alone):
        _import_alone(hook_file).before_run(call)
    elif is_left_alone and call.is_watched:
        call.report("unseen")
    if is_left_alone:
        call.finish_untouched(list(arguments))
    else:
        call.finish(stand_in)
