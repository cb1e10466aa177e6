"""Runs the plain test command in a fresh process, on the edited text."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from ..model.config import Config
from ..model.trial import Status
from ..processes.workspace import Workspace
from ..protocol import DISMISSED
from ..runners.command.junit import JUnitError, read_reports
from ..support.log import log
from .compare import Place
from .overlay import Sighting, overlaid
from .text import Edit

_POLL_SECONDS = 0.05
_OUTPUT_TAIL = 2000
_LIT_FAILURES = ("FAIL", "XPASS", "UNRESOLVED", "TIMEOUT")

Limit = Callable[[str | None], float]  # the seconds for a test, or for all that is not one


@dataclass
class PlainRun:
    seconds: dict[str, float] = field(default_factory=dict)  # of each test that ran
    failed: set[str] = field(default_factory=set)  # tests, and files that did not collect
    raised_at: set[Place] = field(default_factory=set)
    failed_at: dict[str, Place] = field(default_factory=dict)  # the line of each failed test's own file
    fatal: str | None = None  # the test that crashed or hung, so that the rest did not run
    sighting: Sighting = field(default_factory=Sighting)
    total_seconds: float = 0.0
    code: int | None = None  # None where it was stopped
    output: str = ""


def run_plainly(config: Config, workspace: Workspace, edit: Edit, limit: Limit, left_out: Collection[str]) -> PlainRun:
    """Only pytest can leave tests out, and only it has a `fatal` one."""
    folder = workspace.new_folder(workspace.temp)
    workspace.empty_job_temp(0)
    temp = str(workspace.job_temp(0))
    variables = {name: value.replace("{tmp}", temp).replace("{job}", "0") for name, value in config.env}
    variables |= dict(edit.variables)
    passed_on = variables if config.runner == "lit" else {}  # it clears its tests' environment
    environment = {"PYTHONHASHSEED": "0", **os.environ, **variables}
    environment["HYPOTHESIS_STORAGE_DIRECTORY"] = str(folder / "hypothesis")
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, [str(folder), environment.get("PYTHONPATH")]))
    environment["PASSCOV_AUDIT"] = str(folder)
    command = [*_command(config, folder, limit), *config.tests, *edit.arguments]
    (folder / "left_out.json").write_text(json.dumps([*left_out]))
    (folder / "order.json").write_text(json.dumps([command, environment]))
    (folder / "events").touch()
    log.info("running %s", " ".join(command))
    with overlaid(edit, folder, passed_on) as sighting:
        run = _supervised(config, workspace, folder, limit)
    run.sighting = sighting
    _read_report(run, config.runner, folder / "report")
    shutil.rmtree(folder, ignore_errors=True)
    return run


def _command(config: Config, folder: Path, limit: Limit) -> list[str]:
    (report := folder / "report").mkdir()
    if config.runner == "pytest":
        own_folders = f"--basetemp={folder / 'pytest'}", "-o", f"cache_dir={folder / 'cache'}"
        return [sys.executable, "-m", "pytest", "-p", f"{__package__}.in_pytest", *own_folders]
    if config.runner == "lit":
        main = "import lit.main; lit.main.main()"
        return [sys.executable, "-c", main, f"--output={report / 'lit.json'}", f"--timeout={round(limit(''))}"]
    return [word.replace("{junit}", str(report / "junit.xml")) for word in config.command]


def _supervised(config: Config, workspace: Workspace, folder: Path, limit: Limit) -> PlainRun:
    run, answer, memory = PlainRun(), folder / "code", config.memory or psutil.virtual_memory().total // 2
    words = [sys.executable, "-m", f"{__package__}.launch", folder / "order.json", answer]
    with open(folder / "output", "wb") as output, open(folder / "events", encoding="utf-8") as events:
        reaper = subprocess.Popen(
            [*map(str, (*words, workspace.folder, workspace.temp))],
            cwd=config.root,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        started = since = time.monotonic()
        try:
            while run.code is None:
                time.sleep(_POLL_SECONDS)
                run.code = int(answer.read_text()) if answer.exists() else None
                for event in map(json.loads, events.readlines()):
                    since = _take(run, event, since)
                if time.monotonic() - since > limit(run.fatal) or _memory_under(reaper.pid) > memory:
                    break
        finally:
            reaper.communicate(DISMISSED)
    run.total_seconds = time.monotonic() - started
    run.output = (folder / "output").read_bytes()[-_OUTPUT_TAIL:].decode(errors="replace").strip()
    run.failed.update(filter(None, [run.fatal]))
    return run


def _take(run: PlainRun, event: list[str], since: float) -> float:
    """Gives the time from which the limit counts. A test is `fatal` until it has ended."""
    match event:
        case ["failed", test]:
            run.failed.add(test)
            return since
        case ["raised", file, line]:
            run.raised_at.add((file, int(line)))
            return since
        case ["failed at", test, file, line]:
            run.failed_at[test] = file, int(line)
            return since
        case ["started", test]:
            run.fatal, run.seconds[test] = test, 0.0
        case ["ended", test]:
            run.fatal, run.seconds[test] = None, time.monotonic() - since
    return time.monotonic()


def _memory_under(pid: int) -> int:
    with suppress(psutil.Error):
        return sum(process.memory_info().rss for process in psutil.Process(pid).children(recursive=True))
    return 0


def _read_report(run: PlainRun, runner: str, folder: Path) -> None:
    if runner == "lit" and (folder / "lit.json").exists():
        for test in json.loads((folder / "lit.json").read_bytes())["tests"]:
            run.seconds[test["name"]] = test["elapsed"] or 0.0
            run.failed.update([test["name"]] if test["code"] in _LIT_FAILURES else [])
    elif runner == "command":
        with suppress(JUnitError):
            for name, case in read_reports(sorted(filter(Path.is_file, folder.rglob("*.xml")))).items():
                run.seconds[name] = case.seconds
                run.failed.update([name] if case.status is Status.FAILED else [])
