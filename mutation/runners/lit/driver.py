"""Drives lit for a worker: lit reads its own arguments and finds the tests, and each then runs in this process."""

import os
import shutil
import sys
import traceback
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

from ...discovery.objects import load
from ...model.enums import How
from ...model.suite import Collected
from ...model.trial import Outcome, SideEffect, Status, WatchLevel
from ...patches import for_lit
from ...protocol.messages import Order
from ...support.errors import UsageError
from ...worker.attribution import Attribution
from ...worker.loop import Worker
from . import RUNNER
from .failure import Step, failure_of_output, failure_of_steps

_STATUS = {
    "XFAIL": Status.XFAILED,
    "UNSUPPORTED": Status.SKIPPED,
    "SKIPPED": Status.SKIPPED,
    "EXCLUDED": Status.SKIPPED,
}
_TEMP_VARIABLES = ("TMPDIR", "TMP", "TEMP", "TEMPDIR")
_LINE_STARTS = ("@echo", ":")  # the commands by which lit's shell announces a RUN line
_MAX_MESSAGE = 300


def collect_and_serve(worker: Worker) -> NoReturn:
    driver = LitDriver(worker)
    error = ""  # stands for whatever lit has printed
    try:
        driver.start_lit()
    except SystemExit:
        print("lit ended without running a test", file=sys.stderr)
    except ModuleNotFoundError as missing:
        error = f'`runner = "lit"` needs lit in the same environment as passcov ({missing}); run `pip install lit`'
    except UsageError as refusal:
        error = str(refusal)
    except Exception:
        traceback.print_exc()
    sys.stdout.flush()
    sys.stderr.flush()
    worker.serve(Collected(error=error), driver)


class LitDriver:
    runner = RUNNER

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._attribution = Attribution(lambda: worker.probes.shared)
        self._tests: dict[str, Any] = {}
        self._settings: Any = None
        self._environment_at_start: dict[str, str] = {}
        self._temp = os.environ.get("TMPDIR", worker.launch.folder)
        self._suite_numbers: dict[object, int] = {}
        self._commands: list[Any] = []
        self._new_folders: set[str] = set()
        names = ("PYTHONHASHSEED", *(name for name, _ in worker.launch.config.env))
        self._configured = {name: os.environ[name] for name in names if name in os.environ}

    # Collecting

    def start_lit(self) -> None:
        def keep_commands(commands: list[Any]) -> None:
            self._commands = commands

        for_lit.run_main(
            self._worker.launch.config.tests, self._configured, _place, self._serve, self._output_paths, keep_commands
        )

    def _serve(self, tests: Sequence[Any], settings: Any, *_: object) -> NoReturn:
        self._settings, self._tests = settings, _by_id(tests)
        settings.update_tests = False  # or else a failing test would be rewritten to pass
        for test in self._tests.values():
            self._suite_numbers.setdefault(test.suite, len(self._suite_numbers))
            if not getattr(test, "gtest_json_file", None):
                # The test's working folder, which lit makes only on the way to `Output`.
                os.makedirs(os.path.dirname(test.getExecPath()), exist_ok=True)
        self._prepare_configurations()
        self._environment_at_start = dict(os.environ)
        self._attribution.settle()
        error = "with --no-execute, lit passes every test without running it" if settings.noExecute else None
        files = (self._attribution.outside.outcome("", Status.PASSED),)
        own_files = {name: os.path.realpath(test.getSourcePath()) for name, test in self._tests.items()}
        if copies := dict(self._worker.launch.config.edited_files):
            for_lit.read_from_copies({self._tests[name]: copies[f] for name, f in own_files.items() if f in copies})
        self._worker.serve(Collected(tuple(self._tests), files, own_files=own_files, error=error), self)

    def _prepare_configurations(self) -> None:
        launch = self._worker.launch
        references = dict.fromkeys(spec.prepare for spec in launch.config.passes if spec.prepare)
        for reference in references if launch.watch_level is not WatchLevel.PLAIN else ():
            for configuration in dict.fromkeys(test.config for test in self._tests.values()):
                load(reference)(configuration, launch.own_folders[0])

    # Running

    def begin(self, order: Order, tests: Sequence[str]) -> None:
        self._temp = order.temp
        passes = self._worker.launch.catalog.pass_named
        switches = {name for m in order.trial.mutants if m in passes for name, _ in passes[m].spec.switch_env}
        # What has changed since the start is the work of a `switch` function.
        forced = {
            name: value
            for name, value in os.environ.items()
            if name in switches or value != self._environment_at_start.get(name)
        }
        for config in {self._tests[test].config for test in tests}:
            temps = dict.fromkeys(_TEMP_VARIABLES, order.temp)
            config.environment = self._configured | config.environment | temps | forced

    def run(self, test: str, following: str | None) -> Outcome:
        case = self._tests[test]
        self._commands = []
        if getattr(case, "gtest_json_file", None):
            case.gtest_json_file = os.path.join(self._temp, os.path.basename(case.gtest_json_file))
        with self._attribution.measure() as activity:
            if self._is_rationed(case):
                self._worker.probes.shared.report(SideEffect.SHARES)
            for_lit.run_test(case, self._settings)
        code = case.result.code
        if not code.isFailure:
            return activity.outcome(test, _STATUS.get(code.name, Status.PASSED))
        self._worker.print(f"{code.name}: {test}\n{case.result.output}")
        how, message = self._failure(case)
        return activity.outcome(test, Status.FAILED, how, f"{code.name}: {message}"[:_MAX_MESSAGE])

    def run_aside(self, test: str, following: str | None) -> Outcome:
        return self.run(test, following)

    def end(self) -> None:
        """Removes the `Output` folders that a run without passcov's settings has added to the project."""
        for folder in self._new_folders:
            shutil.rmtree(folder, ignore_errors=True)

    def end_session(self) -> None:
        """lit sets nothing up."""

    def _output_paths(self, test: Any) -> tuple[str, str]:
        """`%t` moves to the trial's folder. The working folder stays, since tests read relative paths."""
        if self._worker.launch.watch_level is WatchLevel.PLAIN:
            return self._usual_output_paths(test)
        *folders, name = test.path_in_suite
        output = os.path.join(self._temp, f"lit{self._suite_numbers.get(test.suite, '')}", *folders, "Output")
        return output, os.path.join(output, name)

    def _usual_output_paths(self, test: Any) -> tuple[str, str]:
        """Where lit itself puts `%t`. A test that reaches it by a relative path then shows that it is not red."""
        folder, name = os.path.split(test.getExecPath())
        output = os.path.join(folder, "Output")
        if not os.path.exists(output):
            self._new_folders.add(output)
        return output, os.path.join(output, name)

    def _is_rationed(self, case: Any) -> bool:
        """Whether the suite limits how many tests like this one run at a time."""
        group = case.config.parallelism_group
        return self._settings.parallelism_groups.get(group(case) if callable(group) else group) is not None

    def _failure(self, case: Any) -> tuple[How, str]:
        name, output = case.result.code.name, str(case.result.output).strip()
        last_line = output.removesuffix("--").strip().rpartition("\n")[2]
        if name == "XPASS":
            return How.ASSERTION, "it passed, and is marked XFAIL"
        if name == "TIMEOUT":
            return How.TIMEOUT, "stopped at lit's own time limit"
        if name == "UNRESOLVED":
            return How.EXCEPTION, last_line
        if steps := _last_line_of(self._commands):
            return failure_of_steps(steps, case.getFilePath())
        return failure_of_output(output, case.getFilePath()), last_line


def _place(test: Any) -> tuple[str, str]:
    return test.getFullName(), test.getExecPath()


def _by_id(tests: Iterable[Any]) -> dict[str, Any]:
    """lit's own names. A test that two arguments reach counts once, and namesakes in two suites are numbered."""
    by_id: dict[str, Any] = {}
    for (name, _), test in {_place(test): test for test in tests}.items():
        unique, number = name, 1
        while unique in by_id:
            number += 1
            unique = f"{name} ({number})"
        by_id[unique] = test
    return by_id


def _last_line_of(commands: Iterable[Any]) -> list[Step]:
    """The commands of the RUN line at which the test stopped."""
    steps: list[Step] = []
    for done in commands:
        words = tuple(map(str, done.command.args))
        if words[0] in _LINE_STARTS:
            steps.clear()
        else:
            steps.append(Step(words, done.exitCode, done.stderr))
    return steps
