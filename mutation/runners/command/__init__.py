"""Any command that writes JUnit XML. Its ids are `classname::name`."""

from ...model.suite import Runner

RUNNER = Runner(
    name="command",
    driver=f"{__name__}.driver",
    plain_command=f"{__name__}.plain_command",
    owns=lambda test: "::" in test,
    file_of=lambda test: test.partition("::")[0],
    needs_command=True,
    runs_tests_together=True,
)
