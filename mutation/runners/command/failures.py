"""Tells how a test failed, from what its JUnit report says: by an assertion, an exception, a crash or a timeout.

The format has <failure> for the first and <error> for the second, but few tools keep to that. Most write <failure> for
whatever ended the test, and Bazel writes <error> for it. So the words in the report decide.
"""

import re
import signal
from dataclasses import dataclass
from functools import cached_property

from ...model.enums import How

_MAX_SUMMARY = 300
_ONLY_A_PLACE = re.compile(r"\A(unknown file|\S+:\d+):?( Failure)?\n")

# These two match the start of a type or of a message.
_TIMED_OUT = re.compile(
    r"(Failed: |Error: )?Timeout\b"  # CTest, pytest, Mocha
    r"|testTimeoutFailure"  # Node
    r"|(Test|Hook) timed out in "  # vitest
    r'|(Error: )?thrown: "Exceeded timeout of '  # Jest
    r"|(test|script|benchmark) timeout"  # cargo-nextest
    r"|Timed out$|[\w.]*\.TestTimedOutException"  # Bazel, JUnit 4
)
_CRASHED = re.compile(
    r"SEGFAULT|ILLEGAL|NUMERICAL|(Subprocess|Child) (aborted|killed)"  # CTest
    r"|(test|script|benchmark) abort"  # cargo-nextest
    r"|Terminated by signal "  # Bazel
    r"|worker '\w+' crashed"  # pytest-xdist
)

_BAZEL_EXIT = re.compile(r"exited with error code (\d{1,3})")
_SHELL_SIGNALS = 128  # a shell adds this to the number of the signal that ended its command
_COULD_NOT_START = (126, 127)  # a shell's exit codes for that

_EXCEPTION_CLASS = re.compile(r"[\w.$]*(\wError|Exception)\b")
_ASSERTION_CLASS = re.compile(r"assert|comparison|expectation|failure", re.IGNORECASE)
# An exception or a panic in GoogleTest, Catch2, doctest or Go.
_THROWN = re.compile(
    r"^(Unknown )?(C\+\+|SEH) exception|due to unexpected exception|THREW exception|^[ \t]*panic: ", re.MULTILINE
)
_PYTHON_TRACEBACK = re.compile(r"^Traceback \(most recent call last\):\n(?: .*\n)+([\w.]+)", re.MULTILINE)
# Rust's message follows on the next line, or before release 1.73 on the same one, in quotes.
_RUST_PANIC = re.compile(r"^thread .* panicked at (?:'|.*\n?)(.*)", re.MULTILINE)
_RUST_ASSERTION = re.compile(r"(snapshot )?assertion\b")

_GOOGLETEST_START = re.compile(r"\[ RUN      \] (\S+)")
_GOOGLETEST_END = re.compile(r"\[(?:       OK |  FAILED  |  SKIPPED )\] ([^\s,]+)")
_GOOGLETEST_FAILURE = re.compile(r"(?<!\S)(?:unknown file|\S+:\d+): Failure\n.*")

# Node wraps whatever a test throws in an error of its own, which it prints on one line or on several.
_NODE_WRAPPER = re.compile(r"testCodeFailure|ERR_TEST_FAILURE")
_NODE_CAUSE = re.compile(r"(?:^  |', )cause: \[?([\w$]*)", re.MULTILINE)
_NODE_SIGNAL = re.compile(r"exitCode: null,\s+signal: 'SIG\w+'")  # in the failure of a file whose process died
_JS_FRAME = re.compile(r"^ +(at|\u276f) .*(\.[cm]?[jt]sx?|\bnode:[\w/]+):\d+:\d+\)?$", re.MULTILINE)
_VITEST_NO_ERROR = re.compile(r"^(Unknown|Serialized) Error: ", re.MULTILINE)  # a string or an object was thrown
_JS_ASSERTION_CLASS = re.compile(r"^\w*Assert\w*( \[\w+\])?(:|$)", re.MULTILINE)
# Some checks throw a plain Error too, and only their message tells them from the compiler's.
_JS_CHECK = re.compile(
    r"(Error: )?(expect[(.]|assert(\.\w+)?\()"  # Jest
    r"|Snapshot .* mismatched|expected (any )?number of assertion"  # vitest
)
_JASMINE_MATCHER = re.compile(r"to[A-Z]\w+")


@dataclass(frozen=True)
class Failure:
    """What a report says of one failure of a test."""

    is_error: bool = False  # whether it is an <error>, and no <failure>
    kind: str = ""  # its `type`
    message: str = ""
    text: str = ""
    output: str = ""  # what the test printed

    @cached_property
    def summary(self) -> str:
        """The first line of its message. Where that is only a file and a line, the second is joined to it."""
        words = self.message or self.text
        if self._is_only_an_exit and (printed := _GOOGLETEST_FAILURE.search(self.output)):
            words = printed[0]
        return _ONLY_A_PLACE.sub(r"\1: ", words).partition("\n")[0][:_MAX_SUMMARY]

    @cached_property
    def how(self) -> How:
        """How the test failed. A <failure> that tells of nothing else is an assertion."""
        if self._is_only_an_exit:
            return self._how_it_exited()
        if _TIMED_OUT.match(self.kind) or _TIMED_OUT.match(self.summary):
            return How.TIMEOUT
        if _CRASHED.match(self.kind) or _CRASHED.match(self.summary) or self._is_death_under_node:
            return How.CRASH
        if self.is_error or self._names_an_exception():
            return How.EXCEPTION
        return How.ASSERTION

    @property
    def _is_only_an_exit(self) -> bool:
        """Whether it says no more than that a program failed, as CTest's and Bazel's do."""
        if self.kind or self.text:
            return False
        if self.is_error:
            return _BAZEL_EXIT.fullmatch(self.message) is not None
        return self.message in ("", "Failed")

    @property
    def _is_death_under_node(self) -> bool:
        """Whether it is Node's report of a test file whose process a signal ended."""
        return self.message == "test failed" and _NODE_SIGNAL.search(self.text) is not None

    def _how_it_exited(self) -> How:
        """How a program that is a test failed, by its exit code if the report has that, and by its output."""
        exited = _BAZEL_EXIT.fullmatch(self.message)
        code = int(exited[1]) if exited else 1
        if code == _SHELL_SIGNALS + signal.SIGALRM:  # how Bazel ends a test that runs too long
            return How.TIMEOUT
        if code - _SHELL_SIGNALS in signal.valid_signals():
            return How.CRASH
        if code in _COULD_NOT_START or _prints_an_exception(self.output):
            return How.EXCEPTION
        return How.ASSERTION

    def _names_an_exception(self) -> bool:
        """Whether it tells of an exception or a panic, other than that of an assertion."""
        is_wrapped = _NODE_WRAPPER.search(self.kind + self.text)
        if is_wrapped and (cause := _NODE_CAUSE.search(self.text)):
            return not _JS_ASSERTION_CLASS.match(cause[1])
        if self.kind == "Error" or _JS_FRAME.search(self.text) or _VITEST_NO_ERROR.search(self.text):
            return not self._is_javascript_assertion()
        # That is a JavaScript error without its stack, or what a Rust test prints when it returns an `Err`.
        if self.summary.startswith("Error: "):
            return not _JS_CHECK.match(self.summary)
        # cargo-nextest's message is only the place of a panic, and its text says what the panic was.
        if panics := _RUST_PANIC.findall(self.text) or _RUST_PANIC.findall(self.message):
            return not _RUST_ASSERTION.match(panics[-1])
        if _THROWN.search(self.message) or _THROWN.search(self.text):
            return True
        raised = _EXCEPTION_CLASS.match(self.kind) or _EXCEPTION_CLASS.match(self.summary)
        return raised is not None and not _ASSERTION_CLASS.search(raised[0])

    def _is_javascript_assertion(self) -> bool:
        """Whether a JavaScript test failed a check. Any value can be thrown there, so all else is an exception."""
        if _JS_CHECK.match(self.summary) or _JASMINE_MATCHER.fullmatch(self.kind):
            return True
        # Mocha's own reporter gives no type, and the class comes after the message.
        return _JS_ASSERTION_CLASS.search(self.kind or self.text) is not None


def googletests_in(output: str) -> tuple[str, ...]:
    """The tests that a GoogleTest program says it has started, each as `Suite.Name`."""
    return tuple(_GOOGLETEST_START.findall(output))


def _prints_an_exception(output: str) -> bool:
    """Whether a failed program's output tells of an exception or a panic, and of no failed assertion."""
    if failures := _GOOGLETEST_FAILURE.findall(output):
        return all(map(_THROWN.search, failures))
    if started := googletests_in(output):
        # A test that has no result ended the program, as by `exit(1)` or a sanitizer.
        return started[-1] not in _GOOGLETEST_END.findall(output)
    if panics := _RUST_PANIC.findall(output):
        return not any(map(_RUST_ASSERTION.match, panics))
    if raised := _PYTHON_TRACEBACK.findall(output):
        return "AssertionError" not in raised
    return _THROWN.search(output) is not None
