"""pytest, whose ids are `path/to/file.py::Class::function[parameters]`."""

from ...model.suite import ReplayCommand, Runner


def _file_of(test: str) -> str:
    return test.partition("::")[0]


def _function_of(test: str) -> str:
    """The id without its `[parameters]`. A bracket in the file's path stays."""
    file, separator, name = test.partition("::")
    return file + separator + name.partition("[")[0]


RUNNER = Runner(
    name="pytest",
    driver=f"{__name__}.driver",
    plain_command=f"{__name__}.plain_command",
    owns=lambda test: _file_of(test).endswith(".py"),
    file_of=_file_of,
    function_of=_function_of,
    runs_tests_in_process=True,
    collects_by_file=True,
    takes_pytest_arguments=True,
    edits=f"{__name__}.edits",
    replay_command=ReplayCommand("python -m pytest", "--passcov-config", "--passcov-off {mutant} {tests}"),
)
