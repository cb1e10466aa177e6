"""A test runner of the project's own, for the compiler in `lit_stack`. Arguments: the report, then tests."""

import sys

from stack import compile_program

EXPECTED = {"nops": ("1 nop 2", "2"), "squares": ("3 square", "mul"), "swaps": ("1 2 swap swap add", "add")}


def problem(name):
    source, word = EXPECTED[name]
    try:
        words = compile_program(source.split())
    except ValueError as error:
        return f'<error message="{error}"/>'
    return "" if word in words and "nop" not in words else '<failure message="wrong code"/>'


problems = {name: problem(name) for name in sys.argv[2:] or EXPECTED}
cases = [f'<testcase classname="stack" name="{name}">{text}</testcase>' for name, text in problems.items()]
with open(sys.argv[1], "w") as report:
    report.write(f"<testsuite>{''.join(cases)}</testsuite>")
sys.exit(any(problems.values()))
