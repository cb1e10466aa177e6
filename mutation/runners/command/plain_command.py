"""Runs the configured command as it is, for the audit, and reads the JUnit XML that it writes."""

from collections.abc import Collection

from ..plain_command import PlainCommand
from .junit import JUnitError, read_reports, reports_in

_REPORTS = "report"


class PlainJUnitCommand(PlainCommand):
    """The `command` of the configuration, on all of its tests at once."""

    def prepare(self, test_seconds: float, left_out: Collection[str]) -> list[str]:
        """The command's words, with a file in an empty folder for `{junit}`."""
        report = self.folder / _REPORTS / "junit.xml"
        report.parent.mkdir()
        return [word.replace("{junit}", str(report)) for word in self.config.command]

    def read_report(self) -> None:
        """Records each test of the reports. Broken XML counts as no report."""
        try:
            cases = read_reports(reports_in(self.folder / _REPORTS))
        except JUnitError:
            return
        for test, case in cases.items():
            self.outcomes.record(test, case.seconds, case.failed)


COMMAND = PlainJUnitCommand
