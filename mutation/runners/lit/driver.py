"""Drives lit for a worker: lit reads its own arguments and finds the tests, and each then runs in this process."""

import os
import shutil
import sys
import traceback
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NoReturn

from ...discovery.objects import load
from ...instrument.unseen_starts import StartedPrograms
from ...model.enums import How
from ...model.outcome import Outcome, SideEffect, Status
from ...model.suite import Collected
from ...model.trial import WatchLevel
from ...patches import for_lit
from ...protocol import TEST_FILES_ATTRIBUTE
from ...protocol.messages import Order
from ...support.errors import UsageError
from ...ways import launch_settings
from ...worker.attribution import Attribution
from ...worker.loop import Worker
from ..marks import mark
from . import RUNNER
from .failure import Step, failure_of_output, failure_of_steps

# lit's results that are neither a failure nor a pass.
_STATUS_OF_CODE = {
    "XFAIL": Status.XFAILED,
    "UNSUPPORTED": Status.SKIPPED,
    "SKIPPED": Status.SKIPPED,
    "EXCLUDED": Status.SKIPPED,
}
_TEMP_VARIABLES = ("TMPDIR", "TMP", "TEMP", "TEMPDIR")
_LINE_STARTS = ("@echo", ":")  # the commands by which lit's shell announces a RUN line
_MAX_MESSAGE = 300


def collect_and_serve(worker: Worker) -> NoReturn:
    """Has lit find the tests, and runs those that passcov asks this process for. If lit gives up, it says why."""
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
    """Runs lit's tests one at a time in this process, with lit's own code."""

    runner = RUNNER

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._attribution = Attribution(lambda: worker.probes.shared)
        self._tests: dict[str, Any] = {}  # lit's `Test` objects, by their ids
        self._settings: Any = None  # lit's `LitConfig`
        self._environment_at_start: dict[str, str] = {}  # after collection, to see what a switch has changed since
        self._temp = os.environ.get("TMPDIR", worker.launch.folder)
        self._suite_numbers: dict[object, int] = {}  # these give each suite a temporary folder of its own
        self._commands: list[Any] = []  # what lit's shell has run for the current test
        self._new_folders: set[str] = set()  # the `Output` folders that this process adds to the project
        # The variables that reach every test, although lit clears their environment.
        names = ("PYTHONHASHSEED", *(name for name, _ in worker.launch.config.env))
        self._configured_variables = {name: os.environ[name] for name in names if name in os.environ}

    # Collecting

    def start_lit(self) -> None:
        """Runs lit's `main`, which finds the tests and calls `_serve`. It comes back only if lit gives up."""

        def keep_commands(commands: list[Any]) -> None:
            self._commands = commands

        arguments = self._worker.launch.config.tests
        variables = self._configured_variables
        for_lit.run_main(arguments, variables, _name_and_path, self._serve, self._output_paths, keep_commands)

    def _serve(self, tests: Sequence[Any], settings: Any, *_: object) -> NoReturn:
        """Takes the place of lit's `run_tests`: reports the tests that lit found, and runs those that passcov orders.

        `settings` is lit's `LitConfig`.
        """
        self._tests = _by_id(tests)
        self._settings = settings
        settings.update_tests = False  # or else a failing test would be rewritten to pass
        for test in self._tests.values():
            self._suite_numbers.setdefault(test.suite, len(self._suite_numbers))
            if not _is_googletest_shard(test):
                # The test's working folder, which lit makes only on the way to `Output`.
                os.makedirs(os.path.dirname(test.getExecPath()), exist_ok=True)
        self._prepare_configurations()
        self._environment_at_start = dict(os.environ)
        self._attribution.settle()
        error = "with --no-execute, lit passes every test without running it" if settings.noExecute else None
        files = (self._attribution.outside.outcome("", Status.PASSED),)
        own_files = {name: os.path.realpath(test.getSourcePath()) for name, test in self._tests.items()}
        self._use_edited_copies(own_files)
        self._worker.serve(Collected(tuple(self._tests), files, own_files=own_files, error=error), self)

    def _use_edited_copies(self, own_files: Mapping[str, str]) -> None:
        """Has lit read the copy of each test file that `suggest` has edited. `own_files` has each test's file."""
        copies = dict(self._worker.launch.config.edited_files)
        if copies:
            edited = {self._tests[test]: copies[file] for test, file in own_files.items() if file in copies}
            for_lit.read_from_copies(edited)

    def _prepare_configurations(self) -> None:
        """Lets each function that a `prepare` key names adjust lit's configurations, as by wrapping the compiler.

        That is left out where the tests must run just as they would without passcov.
        """
        launch = self._worker.launch
        if launch.watch_level is WatchLevel.PLAIN:
            return
        test_files: dict[Any, list[str]] = {}
        for test in self._tests.values():
            test_files.setdefault(test.config, []).append(test.getSourcePath())
        for reference in dict.fromkeys(spec.prepare for spec in launch.config.passes if spec.prepare):
            for configuration, files in test_files.items():
                setattr(configuration, TEST_FILES_ATTRIBUTE, files)
                load(reference)(configuration, launch.own_folders[0])

    # Running

    def begin(self, order: Order, tests: Sequence[str]) -> None:
        """Gives the trial's tests their environment, with the trial's own temporary folder and its switches."""
        self._temp = order.temp
        overrides = dict.fromkeys(_TEMP_VARIABLES, order.temp) | self._switch_variables(order.trial.mutants)
        for config in {self._tests[test].config for test in tests}:
            environment = self._started_programs().environment_for(config, order.trial.watch)
            config.environment = self._configured_variables | environment | overrides

    def _started_programs(self) -> StartedPrograms:
        """What tells whether a test of the current trial has started a tool without its stand-in."""
        return StartedPrograms(self._worker.probes.shared.trace_file)

    def _switch_variables(self, mutants: Iterable[str]) -> dict[str, str]:
        """The environment variables that switch the mutants' passes off, and so must reach the tests despite `lit.cfg`.

        They are those of the key `switch_env`, and any that has changed since collection, as a `switch` function may
        have set it.
        """
        at_launch = dict(launch_settings(mutants, self._worker.launch.catalog).variables)
        return {
            name: value
            for name, value in os.environ.items()
            if name in at_launch or value != self._environment_at_start.get(name)
        }

    def run(self, test: str, following: str | None) -> Outcome:
        """Has lit run one test, and tells how it ended."""
        case = self._tests[test]
        self._commands = []
        if _is_googletest_shard(case):
            case.gtest_json_file = os.path.join(self._temp, os.path.basename(case.gtest_json_file))
        with self._attribution.measure() as activity:
            if self._is_in_limited_group(case):
                self._worker.probes.shared.report(SideEffect.SHARES)
            for_lit.run_test(case, self._settings)
            self._started_programs().report(case.config)
        code = case.result.code
        if not code.isFailure:
            return replace(activity.outcome(test, _STATUS_OF_CODE.get(code.name, Status.PASSED)), mark=_mark_of(case))
        self._worker.print(f"{code.name}: {test}\n{case.result.output}")
        how, message = self._failure(case)
        outcome = activity.outcome(test, Status.FAILED, how, f"{code.name}: {message}"[:_MAX_MESSAGE])
        return replace(outcome, mark=_mark_of(case))

    def run_aside(self, test: str, following: str | None) -> Outcome:
        """Runs a test whose failure must not count against the session. Here that is just `run`: nothing counts."""
        return self.run(test, following)

    def end(self) -> None:
        """Removes the `Output` folders that a run without passcov's settings has added to the project."""
        for folder in self._new_folders:
            shutil.rmtree(folder, ignore_errors=True)

    def end_session(self) -> None:
        """Does nothing, since lit sets nothing up for all the tests."""

    def _output_paths(self, test: Any) -> tuple[str, str]:
        """Takes the place of lit's `getTempPaths`: gives a test's `Output` folder, and the stem of its `%t`.

        Both move to the trial's folder. The working folder stays, since tests read relative paths.
        """
        if self._worker.launch.watch_level is WatchLevel.PLAIN:
            return self._usual_output_paths(test)
        *folders, name = test.path_in_suite
        suite_folder = f"lit{self._suite_numbers.get(test.suite, '')}"
        output = os.path.join(self._temp, suite_folder, *folders, "Output")
        return output, os.path.join(output, name)

    def _usual_output_paths(self, test: Any) -> tuple[str, str]:
        """The `Output` folder and the stem of `%t` that lit itself would give a test.

        A test that reaches them by a relative path fails when passcov moves them, and its run with these shows that it
        is not really red. A folder that does not exist yet is noted, to be removed after the trial.
        """
        folder, name = os.path.split(test.getExecPath())
        output = os.path.join(folder, "Output")
        if not os.path.exists(output):
            self._new_folders.add(output)
        return output, os.path.join(output, name)

    def _is_in_limited_group(self, case: Any) -> bool:
        """Whether the suite limits how many tests like this one run at a time."""
        group = case.config.parallelism_group
        if callable(group):
            group = group(case)
        return self._settings.parallelism_groups.get(group) is not None

    def _failure(self, case: Any) -> tuple[How, str]:
        """How a failed test failed, and a line that says so."""
        name = case.result.code.name
        output = str(case.result.output).strip()
        last_line = output.removesuffix("--").strip().rpartition("\n")[2]
        if name == "XPASS":
            return How.ASSERTION, "it passed, and is marked XFAIL"
        if name == "TIMEOUT":
            return How.TIMEOUT, "stopped at lit's own time limit"
        if name == "UNRESOLVED":
            return How.EXCEPTION, last_line
        if steps := _steps_of_last_run_line(self._commands):
            return failure_of_steps(steps, case.getFilePath())
        return failure_of_output(output, case.getFilePath()), last_line


def _mark_of(case: Any) -> str:
    """The line or the setting for which lit has skipped a test, or expected it to fail. Empty if there is none."""
    name = case.result.code.name
    if name in ("XFAIL", "XPASS"):
        conditions = ", ".join(dict.fromkeys(case.xfails))  # lit adds them again at each run
        return mark("XFAIL" if name == "XFAIL" else "XFAIL, yet it passes", conditions)
    if name not in _STATUS_OF_CODE:
        return ""
    if missing := case.getMissingRequiredFeatures():
        return mark("REQUIRES", ", ".join(dict.fromkeys(missing)))
    if present := case.getUnsupportedFeatures():
        return mark("UNSUPPORTED", ", ".join(dict.fromkeys(present)))
    return mark(name, "by its lit configuration" if case.config.unsupported else str(case.result.output))


def _is_googletest_shard(test: Any) -> bool:
    """Whether lit's test is a share of a GoogleTest program's tests, which reports through a JSON file."""
    return bool(getattr(test, "gtest_json_file", None))


def _name_and_path(test: Any) -> tuple[str, str]:
    """What tells a test from all others, and puts the tests in order."""
    return test.getFullName(), test.getExecPath()


def _by_id(tests: Iterable[Any]) -> dict[str, Any]:
    """lit's tests by their names. A test that two arguments reach counts once, and namesakes are numbered."""
    distinct = {_name_and_path(test): test for test in tests}
    by_id: dict[str, Any] = {}
    for test in distinct.values():
        name = unique = test.getFullName()
        number = 1
        while unique in by_id:
            number += 1
            unique = f"{name} ({number})"
        by_id[unique] = test
    return by_id


def _steps_of_last_run_line(commands: Iterable[Any]) -> list[Step]:
    """The steps of the RUN line at which a test stopped, from all the commands that lit's shell ran for it."""
    steps: list[Step] = []
    for done in commands:
        words = tuple(map(str, done.command.args))
        if words[0] in _LINE_STARTS:
            steps.clear()
        else:
            steps.append(Step(words, done.exitCode, done.stderr))
    return steps
