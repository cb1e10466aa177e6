"""Tells how a lit test failed: by a check, or because a tool ended with an error or died."""

import os
import re
import signal
from collections.abc import Sequence
from dataclasses import dataclass

from ...model.enums import How

_CHECKER = re.compile(r"(filecheck|outputcheck|diff|cmp|[ef]?grep|count|test|\[)(-[\d.]+|\.py)?", re.IGNORECASE)
_TRACEBACK = "Traceback (most recent call last):"
_FRAME = re.compile(r'^ *File "(.*)", line \d+', re.MULTILINE)
# What `-verify` and `-verify-diagnostics` print, where the tool is its own checker.
_UNMET_EXPECTATION = re.compile(
    r"diagnostics (expected but not seen|seen but not expected)|was not produced|expected \w+ not produced"
    r"|error: (unexpected (error|warning|remark|note)\b|'\w+' diagnostic emitted when expecting)"
)
_FATAL_SIGNAL = re.compile(r"\b(Segmentation fault|Aborted|Bus error|Illegal instruction|Killed)\b|Stack dump:")
_EXIT_CODE = re.compile(r"^(?:Exit Code|exit): (-?\d+)$", re.MULTILINE)
# An external shell announces each RUN line, and traces its commands.
_RUN_LINE = re.compile(r"^.*RUN: at line \d+.*$", re.MULTILINE)
_TRACED_COMMAND = re.compile(r"^\++ (\S.*)$", re.MULTILINE)
_EMPTY_INPUT = re.compile(r"filecheck error: '<stdin>' is empty", re.IGNORECASE)
_SHELL_SIGNALS = 128  # a shell adds this to the number of the signal that ended its command
_CANNOT_START_CODES = (126, 127)  # a shell's codes for a command that it cannot start
_NEGATIONS = ("not", "!")
_STARTS_A_TOOL = re.compile(r"not|!|env|python[\d.]*|-.*")


@dataclass(frozen=True)
class Step:
    """One command of a RUN line. `code` is as lit counts it, so after any `not`."""

    words: tuple[str, ...]
    code: int
    errors: str

    @property
    def has_failed(self) -> bool:
        """Whether it ended badly. SIGPIPE does not count: a tool loses its pipe when its checker has seen enough."""
        return self.code != 0 and _signal_in(self.code) != signal.SIGPIPE

    @property
    def main_error(self) -> str:
        """The most telling line of its errors: the last of a Python traceback, and otherwise the first."""
        lines = self.errors.strip().splitlines() or [""]
        return lines[-1] if _TRACEBACK in self.errors else lines[0]


def failure_of_steps(steps: Sequence[Step], test_file: str) -> tuple[How, str]:
    """How a RUN line failed in lit's own shell, and a line that says so. `steps` are the commands of that line.

    A checker such as FileCheck also fails when the tool before it dies, so the step with the worst end counts.
    """
    failed = [step for step in steps if step.has_failed] or [steps[-1]]
    worst = max(failed, key=lambda step: _how_step_failed(step, test_file).rank)
    message = f"{_program(worst.words)} ended with {worst.code}: {worst.main_error}"
    return _how_step_failed(worst, test_file), message.removesuffix(": ")


def failure_of_output(output: str, test_file: str) -> How:
    """How a test failed under an external shell or in another test format, which leave only their output."""
    exit_line = _EXIT_CODE.search(output)
    code = int(exit_line[1]) if exit_line else 1
    if _signal_in(code) not in (0, signal.SIGPIPE) or _FATAL_SIGNAL.search(output):
        return How.CRASH
    if _TRACEBACK in output:
        return _how_python_ended(output, test_file)
    if code in _CANNOT_START_CODES:
        return How.EXCEPTION
    return How.EXCEPTION if _has_failed_outside_a_check(output) else How.ASSERTION


def _has_failed_outside_a_check(output: str) -> bool:
    """Whether a test failed by a tool's error and not by a check, going by what an external shell traced.

    That is so if its last RUN line has no checker, such as FileCheck, or if FileCheck's input was empty.
    """
    if _UNMET_EXPECTATION.search(output):
        return False
    last_line = _RUN_LINE.split(output)[-1]
    commands = [text.split() for text in _TRACED_COMMAND.findall(last_line)]
    checks = [words for words in commands if words[0] in _NEGATIONS or _CHECKER.fullmatch(_program(words))]
    return bool(commands) and (not checks or bool(_EMPTY_INPUT.search(last_line)))


def _how_step_failed(step: Step, test_file: str) -> How:
    """How one command failed. Only a checker, a `not` or a tool's own `-verify` makes an assertion."""
    if _signal_in(step.code):
        return How.CRASH
    if step.code in _CANNOT_START_CODES:
        return How.EXCEPTION
    # A checker quotes its input, which may well hold a traceback.
    if _CHECKER.fullmatch(_program(step.words)):
        return How.ASSERTION
    if _TRACEBACK in step.errors:
        return _how_python_ended(step.errors, test_file)
    if step.words[0] in _NEGATIONS:
        return How.CRASH if _FATAL_SIGNAL.search(step.errors) else How.ASSERTION
    return How.ASSERTION if _UNMET_EXPECTATION.search(step.errors) else How.EXCEPTION


def _how_python_ended(errors: str, test_file: str) -> How:
    """How a Python program failed, by its last traceback. Only an `assert` in the test's file is an assertion."""
    last = errors.rpartition(_TRACEBACK)[2]
    files = _FRAME.findall(last)
    is_own = bool(files) and os.path.realpath(files[-1]) == os.path.realpath(test_file)
    return How.ASSERTION if is_own and "\nAssertionError" in last else How.EXCEPTION


def _signal_in(code: int) -> int:
    """The number of the signal that an exit code stands for, or 0 if it stands for none."""
    if code < 0:
        return -code
    return code - _SHELL_SIGNALS if code - _SHELL_SIGNALS in signal.valid_signals() else 0


def _program(words: Sequence[str]) -> str:
    """The name of the tool that a command runs, past `not`, `env`, `python`, their options and variables."""
    for word in words:
        name = os.path.basename(word)
        is_variable = "=" in word
        if not is_variable and not _STARTS_A_TOOL.fullmatch(name):
            return name
    return words[0]
