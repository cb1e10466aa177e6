"""Runs lit as a user would, for the audit, and reads lit's own JSON report."""

import json
import sys
from collections.abc import Collection

from ..plain_command import PlainCommand

_REPORT = "lit.json"
_FAILURES = ("FAIL", "XPASS", "UNRESOLVED", "TIMEOUT")


class PlainLit(PlainCommand):
    """lit, in the Python that runs passcov."""

    clears_environment = True

    def prepare(self, test_seconds: float, left_out: Collection[str]) -> list[str]:
        """lit's command line. lit itself stops a test that hangs, and goes on to the next."""
        lit = [sys.executable, "-c", "import lit.main; lit.main.main()"]
        return [*lit, f"--output={self.folder / _REPORT}", f"--timeout={round(test_seconds)}"]

    def read_report(self) -> None:
        """Records each test of the report, which lit writes only after its last test."""
        report = self.folder / _REPORT
        if not report.exists():
            return
        for test in json.loads(report.read_bytes())["tests"]:
            self.outcomes.record(test["name"], test["elapsed"] or 0.0, has_failed=test["code"] in _FAILURES)


COMMAND = PlainLit
