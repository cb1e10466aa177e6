"""Asks plain lit which tests it would run, and what the words in their RUN lines stand for.

The audit needs that to edit those lines. It is the reference, so it does not take the answer from the driver.
"""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NoReturn

from ...model.config import Config
from ...support.errors import NoAnswerError


@dataclass(frozen=True)
class Vocabulary:
    """What one lit configuration makes of the words in a RUN line."""

    substitutions: tuple[tuple[str, str], ...] = ()  # regular expressions, each with what replaces it
    path: str = ""  # the tests' PATH


@dataclass(frozen=True)
class ListedTest:
    """A test that lit would run."""

    name: str
    file: str
    vocabulary: Vocabulary
    outputs: tuple[str, ...] = ()  # where lit writes when it runs the test


def listed_tests(config: Config) -> list[ListedTest]:
    """The tests that lit selects with the configuration's `tests`. Raises NoAnswerError if lit gives up."""
    with TemporaryDirectory(prefix="passcov-") as folder:
        answer = Path(folder, "tests.json")
        variables = {name: value.replace("{tmp}", folder).replace("{job}", "0") for name, value in config.env}
        command = [sys.executable, "-m", __name__, str(answer), *config.tests]
        lit = subprocess.run(command, cwd=config.root, env=os.environ | variables, capture_output=True)
        if not answer.exists():
            raise NoAnswerError(f"lit does not list the tests:\n{lit.stderr.decode(errors='replace').strip()}")
        configurations, tests = json.loads(answer.read_bytes())
    vocabularies = [Vocabulary(tuple(map(tuple, pairs)), path) for pairs, path in configurations]
    return [ListedTest(name, file, vocabularies[number], tuple(outputs)) for name, file, number, outputs in tests]


def _main(answer: str, *arguments: str) -> None:
    """Starts lit with these arguments, and writes its tests to the file `answer` where it would run them."""

    def write(tests: Sequence[Any], *_: object) -> NoReturn:
        """Takes the place of lit's `run_tests`."""
        numbers = {config: number for number, config in enumerate(dict.fromkeys(test.config for test in tests))}
        listed = [
            (test.getFullName(), os.path.realpath(test.getSourcePath()), numbers[test.config], _outputs_of(test))
            for test in tests
        ]
        Path(answer).write_text(json.dumps([list(map(_vocabulary_of, numbers)), sorted(listed)]))
        sys.exit()

    lit = import_module("lit.main")
    vars(lit).update(run_tests=write)
    sys.argv = ["lit", *arguments]
    lit.main()


def _outputs_of(test: Any) -> tuple[str, str]:
    """The folder of a test's `%t`, and the file in which lit records the times of its suite."""
    return (
        os.path.join(os.path.dirname(test.getExecPath()), "Output"),
        os.path.join(test.suite.exec_root, ".lit_test_times.txt"),
    )


def _vocabulary_of(config: Any) -> tuple[list[tuple[str, str]], str]:
    """The fields of a lit configuration's `Vocabulary`."""
    return [(pattern, str(text)) for pattern, text in config.substitutions], config.environment.get("PATH", "")


if __name__ == "__main__":
    _main(*sys.argv[1:])
