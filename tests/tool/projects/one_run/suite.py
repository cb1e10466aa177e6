"""A compiler that writes the trace, and its tests, which all run from one command. Each run is noted in $RUNS."""

import os
import re
import subprocess
import sys

PIPELINE = {"fold": "f", "hoist": "h", "rule:Drop<x, 0>": "x", "sweep": "s", "unroll": "u"}
# Each test's program, and the letters that must be gone from it. With no program, it compiles nothing.
TESTS = {"a bystander": (None, ""), "folds": ("f", "f"), "weak (1+1)": ("h", ""), "drops": ("xs", "xs")}


def trace(line):
    with open(os.environ.get("PASSCOV_TRACE", os.devnull), "a") as file:
        file.write(f"{line}\n")


def compiled(program):
    trace("hello")
    for name, letter in PIPELINE.items():
        if name.replace(",", "%2C") in os.environ.get("PASSCOV_OFF", "").split(","):
            trace(f"skipped {name}")
        else:
            trace(f"{'fired' if letter in program else 'called'} {name}")
            program = program.replace(letter, "")
    return program


def start(name):
    """Starts the test's compiler beside those of the others, with a file of its own if tests are to be named."""
    environment = dict(os.environ)
    if "--name-tests" in sys.argv and "PASSCOV_TRACE" in environment:
        environment["PASSCOV_TRACE"] += f".{os.getpid()}.{list(TESTS).index(name)}"
        with open(environment["PASSCOV_TRACE"], "a") as file:
            file.write(f"test {name}\n")
    program = TESTS[name][0]
    command = [sys.executable, "-ISE", __file__, "--compile", program] if program else ["true"]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)


def main(report):
    pattern = sys.argv[-1] if "--only" in sys.argv else ""
    with open(os.environ.get("RUNS", os.devnull), "a") as runs:
        runs.write(f"{os.environ.get('PASSCOV_WATCH')};{os.environ.get('PASSCOV_OFF')};{pattern}\n")
    compilers = {name: start(name) for name in TESTS if re.search(pattern, name)}
    cases = ""
    for name, compiler in compilers.items():
        has_failed = set(compiler.communicate()[0]) & set(TESTS[name][1])
        cases += f'<testcase classname="t" name="{name}">{"<failure/>" if has_failed else ""}</testcase>'
    with open(report, "w") as file:
        file.write(f"<testsuite>{cases}</testsuite>")


if sys.argv[1] == "--compile":
    print(compiled(sys.argv[2]))
else:
    main(sys.argv[1])
