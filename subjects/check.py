"""Runs passcov on real compilers, and compares its catchers with those found by editing each pass out."""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from .subject import Subject, names_with_answers

_LINES = re.compile(r".+:\d+-\d+")
_HANGS = ["HANGS"]  # the run never ends without it, so its list is not known


def differences(result: Mapping[str, Any], expected: Mapping[str, list[str]]) -> Iterator[str]:
    """Answers go by a pass's name, or by the lines of a rule's item. Items that a loop makes have none."""
    is_by_lines = all(_LINES.fullmatch(key) for key in expected)
    passes = {found["where"]: found for found in result["passes"].values()} if is_by_lines else result["passes"]
    answers = {key.rpartition("-")[0]: tests for key, tests in expected.items()} if is_by_lines else expected
    yield from (f"{name}: has no known answer" for name in sorted(passes.keys() - answers.keys()) if not is_by_lines)
    for name, tests in sorted(answers.items()):
        if name not in passes:
            yield f"{name}: not found"
        elif passes[name]["verdict"] == "unknown" or (passes[name]["verdict"] == "caught") != bool(tests):
            yield f"{name}: {passes[name]['verdict']}, and {len(tests)} tests catch it"
        elif tests != _HANGS:
            found, fired = set(passes[name]["caught_by"]), passes[name]["fired_in"] or ()
            # Rules' results are cached, and a test that only reads a cache may be absent.
            owed = set(tests).intersection(fired) if is_by_lines else set(tests)
            yield from (f"{name}: overlooked {test}" for test in sorted(owed - found))
            yield from (f"{name}: falsely caught by {test}" for test in sorted(found - set(tests)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds `setup`, NAME.toml and NAME.expected.json")
    parser.add_argument("names", nargs="*", help="default: all that have known answers")
    parser.add_argument("--busy", action="store_true", help="keep every core busy meanwhile")
    arguments = parser.parse_args()
    names = arguments.names or names_with_answers(arguments.folder)
    if not names:
        parser.error(f"{arguments.folder} holds no NAME.expected.json")
    subjects = [Subject.set_up(arguments.folder, name) for name in names]
    total = 0
    with ExitStack() as spinners:
        for _ in range((os.cpu_count() or 1) * arguments.busy):
            spinner = spinners.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            spinners.callback(spinner.kill)
        for subject in subjects:
            expected = subject.answers
            result, seconds = subject.run(*subject.chosen_passes)
            found = list(differences(result, expected))
            catches = sum(map(len, expected.values()))
            print(
                f"{subject.name}: {len(expected)} passes, {catches} catches, {len(found)} differences, {seconds:.0f} s"
            )
            print("".join(f"  {line}\n" for line in found), end="", flush=True)
            total += len(found)
    return int(total > 0)


if __name__ == "__main__":
    sys.exit(main())
