"""Runs lit as a user would, for the audit, and reads lit's own JSON report."""

import json
import os
import shutil
import sys
from collections.abc import Collection, Sequence
from pathlib import Path

from ..plain_command import PlainCommand
from .listed_suite import listed_tests

_REPORT = "lit.json"
_FAILURES = ("FAIL", "XPASS", "UNRESOLVED", "TIMEOUT")


class PlainLit(PlainCommand):
    """lit, in the Python that runs passcov."""

    clears_environment = True
    _new_outputs: Sequence[Path] = ()  # what lit will add to the project

    def prepare(self, test_seconds: float, left_out: Collection[str]) -> list[str]:
        """lit's command line. lit itself stops a test that hangs, and goes on to the next."""
        outputs = {Path(path) for test in listed_tests(self.config) for path in test.outputs}
        self._new_outputs = [path for path in outputs if not os.path.lexists(path)]
        lit = [sys.executable, "-c", "import lit.main; lit.main.main()"]
        return [*lit, f"--output={self.folder / _REPORT}", f"--timeout={round(test_seconds)}"]

    def read_report(self) -> None:
        """Records each test of the report, which lit writes only after its last test."""
        report = self.folder / _REPORT
        if not report.exists():
            return
        for test in json.loads(report.read_bytes())["tests"]:
            self.outcomes.record(test["name"], test["elapsed"] or 0.0, has_failed=test["code"] in _FAILURES)

    def clean_up(self) -> None:
        """Removes the `Output` folders and the record of times that were not there before this run."""
        for path in self._new_outputs:
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)


COMMAND = PlainLit
