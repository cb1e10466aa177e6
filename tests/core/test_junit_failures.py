"""How a test failed, by the JUnit reports of each tool. The reports are cut down to what the tools' own have."""

from xml.sax.saxutils import escape, quoteattr

import pytest

from passcov.runners.command.details import with_ctest_endings
from passcov.runners.command.junit import read_cases

FRAME = "\n    at emit (/src/compiler.js:7:27)"
VITEST_FRAME = "\n \u276f emit compiler.mjs:7:27"
STARTED = "[ RUN      ] Fold.Sums\n"
ENDED = "[  FAILED  ] Fold.Sums (0 ms)\n"
UNEQUAL = "/src/fold_test.cpp:9: Failure\nExpected equality of these values:\n"
THREW = 'unknown file: Failure\nC++ exception with description "no" thrown in the test body.\n'


def element(tag, text="", **attributes):
    written = "".join(f" {key}={quoteattr(value)}" for key, value in attributes.items() if value is not None)
    return f"<{tag}{written}>{escape(text)}</{tag}>"


@pytest.fixture
def read(tmp_path):
    """Reads a report of one case, with these elements inside it and beside it."""

    def case_of(inside, beside=""):
        file = tmp_path / "junit.xml"
        file.write_text(f'<testsuite name="s"><testcase name="t">{inside}</testcase>{beside}</testsuite>', "utf-8")
        [case] = read_cases([file])
        return case

    return case_of


@pytest.mark.parametrize(
    ("cause", "how"),
    [
        ("\n  cause: AssertionError [ERR_ASSERTION]: TypeError expected", "assertion"),
        ("\n  cause: Error: cannot emit", "exception"),
        ("\n  cause: Error: assertion failed", "exception"),
        ("\n  cause: CompileFailure: no", "exception"),
        (" cause: 'a string'", "exception"),
        (" cause: { line: 1 }", "exception"),
    ],
)
def test_under_node_only_an_assertion_error_is_an_assertion(read, cause, how):
    text = f"[Error [ERR_TEST_FAILURE]: no] {{ failureType: 'testCodeFailure',{cause} }}"
    assert read(element("failure", text, type="testCodeFailure", message="no")).how == how


@pytest.mark.parametrize(("code", "signal", "how"), [("null", "'SIGABRT'", "crash"), ("1", "null", "exception")])
def test_under_node_a_file_whose_process_dies_of_a_signal_has_crashed(read, code, signal, how):
    details = f"failureType: 'testCodeFailure', cause: 'test failed', exitCode: {code}, signal: {signal}"
    text = f"[Error: test failed] {{ {details} }}"
    assert read(element("failure", text, type="testCodeFailure", message="test failed")).how == how


def test_the_results_that_follow_a_crash_in_one_of_node_s_suites_are_read(tmp_path):
    file = tmp_path / "junit.xml"
    file.write_text('<testsuites><undefined name="fold"><testcase classname="test" name="t"/></undefined></testsuites>')
    assert [case.test for case in read_cases([file])] == ["test::t"]


@pytest.mark.parametrize(
    ("kind", "message", "how"),
    [
        ("AssertionError", "expected 1 to be 2", "assertion"),
        ("AssertionError", "TypeError expected", "assertion"),
        ("Error", "Snapshot `folds 1` mismatched", "assertion"),
        ("Error", "expected number of assertions to be 1, but got 0", "assertion"),
        ("Error", "cannot emit", "exception"),
        ("Error", "expected a number", "exception"),
        ("Diagnostic", "no", "exception"),
        (None, "a string", "exception"),
        ("Error", "Test timed out in 5000ms.", "timeout"),
    ],
)
def test_vitest_s_checks_are_told_from_what_the_compiler_throws(read, kind, message, how):
    text = f"{kind}: {message}{VITEST_FRAME}" if kind else f"Unknown Error: {message}"
    assert read(element("failure", text, type=kind, message=message)).how == how


@pytest.mark.parametrize(
    ("text", "how"),
    [
        ("Error: expect(received).toBe(expected)", "assertion"),
        ("Error: expect.assertions(1)", "assertion"),
        ("assert.deepStrictEqual(received, expected)", "assertion"),
        ("Error: cannot emit", "exception"),
        ("Error: ", "exception"),
        ("CompileFailure: no", "exception"),
        ('Error: thrown: "a string"', "exception"),
        ('Error: thrown: "Exceeded timeout of 5000 ms for a test.', "timeout"),
    ],
)
def test_jest_s_checks_are_told_from_what_the_compiler_throws(read, text, how):
    assert read(element("failure", text + FRAME)).how == how


@pytest.mark.parametrize("reporter", ["xunit", "mocha-junit-reporter"])
@pytest.mark.parametrize(
    ("kind", "message", "how"),
    [
        ("AssertionError", "TypeError expected", "assertion"),
        ("Error", "cannot emit", "exception"),
        ("TypeError", "x is not a function", "exception"),
        ("Error", "Timeout of 2000ms exceeded.", "timeout"),
    ],
)
def test_mocha_s_checks_are_told_from_what_the_compiler_throws(read, reporter, kind, message, how):
    stack = f"{kind}: {message}{FRAME}"
    if reporter == "xunit":
        assert read(element("failure", f"{message}\n{stack}")).how == how
    else:
        assert read(element("failure", stack, type=kind, message=message)).how == how


@pytest.mark.parametrize(
    ("kind", "text", "how"),
    [
        ("test failure", "thread 'fold' panicked at src/a.rs:3:5:\nassertion `left == right` failed", "assertion"),
        ("test failure with exit code 101", "thread 'f' (7) panicked at a.rs:3:5:\nassertion failed: x", "assertion"),
        ("test failure", "thread 'fold' panicked at 'assertion failed: x', src/a.rs:3:5", "assertion"),
        ("test failure", "note: test did not panic as expected", "assertion"),
        ("test failure", "thread 'fold' panicked at src/assertion.rs:3:5:\nnot implemented", "exception"),
        ("test failure", "thread 'fold' panicked at a.rs:3:5:\nindex out of bounds\n  at ./a.rs:3:5", "exception"),
        ("test failure", "Error: UnknownOperation", "exception"),
        ("test abort", "process aborted with signal 11 (SIGSEGV)", "crash"),
        ("test abort with leaked handles", "2 errors occurred executing test", "crash"),
        ("test timeout", "", "timeout"),
    ],
)
def test_nextest_s_message_is_only_a_place_so_its_type_and_text_decide(read, kind, text, how):
    message = text.partition("\n")[0].removesuffix(":")
    assert read(element("failure", text, type=kind, message=message)).how == how


def test_nextest_s_retries_do_not_count(read):
    assert not read(element("flakyFailure", type="test abort")).failed
    assert read(element("failure", type="test timeout") + element("rerunFailure", type="test failure")).how == "timeout"


@pytest.mark.parametrize(
    ("message", "log", "how"),
    [
        ("exited with error code 1", "< 2\n> 1+1", "assertion"),
        ("exited with error code 1", "Traceback (most recent call last):\n  File x\nAssertionError: 2", "assertion"),
        ("exited with error code 1", "Traceback (most recent call last):\n  File x\nKeyError: 2", "exception"),
        ("exited with error code 101", "thread 'f' panicked at a.rs:3:5:\nassertion failed: x", "assertion"),
        ("exited with error code 101", "thread 'f' panicked at a.rs:3:5:\nnot implemented", "exception"),
        ("exited with error code 127", "", "exception"),
        ("exited with error code 139", "", "crash"),
        ("Terminated by signal SIGABRT", "", "crash"),
        ("exited with error code 142", "", "timeout"),
        ("Timed out", "", "timeout"),
    ],
)
def test_bazel_writes_an_error_for_any_target_that_fails_so_its_code_and_log_decide(read, message, log, how):
    assert read(element("error", message=message), beside=element("system-out", log)).how == how


@pytest.mark.parametrize(
    ("kind", "how"),
    [
        ("org.junit.ComparisonFailure", "assertion"),
        ("java.lang.IllegalStateException", "exception"),
        ("org.junit.runners.model.TestTimedOutException", "timeout"),
    ],
)
def test_bazel_s_java_runner_writes_a_failure_for_all_that_is_thrown(read, kind, how):
    assert read(element("failure", f"{kind}: no\n\tat a.Fold.run(Fold.java:3)", type=kind, message="no")).how == how


@pytest.mark.parametrize("message", ["", "Failed"], ids=["CTest 3.25", "later"])
@pytest.mark.parametrize(
    ("output", "how"),
    [
        (STARTED + UNEQUAL + ENDED, "assertion"),
        (STARTED + UNEQUAL + THREW + ENDED, "assertion"),
        (STARTED + THREW + ENDED, "exception"),
        (STARTED + "fatal: cannot select\n", "exception"),
    ],
)
def test_under_ctest_googletest_s_output_says_how_it_failed(read, message, output, how):
    case = read(element("failure", message=message) + element("system-out", output))
    assert (case.how, case.printed_names) == (how, ("Fold.Sums",))


def test_under_ctest_a_failure_has_googletest_s_message_unless_the_program_crashed(read):
    case = read(element("failure") + element("system-out", STARTED + UNEQUAL))
    assert case.message == "/src/fold_test.cpp:9: Expected equality of these values:"
    [ended] = with_ctest_endings([case], "The following tests FAILED:\n\t  1 - t (SEGFAULT)")
    assert (ended.how, ended.message) == ("crash", "SEGFAULT")
