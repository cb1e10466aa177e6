"""pytest, whose ids are `path/to/file.py::Class::function[parameters]`."""

from ...model.suite import Runner


def _function_of(test: str) -> str:
    file, separator, name = test.partition("::")
    return file + separator + name.partition("[")[0]


RUNNER = Runner(
    name="pytest",
    driver=f"{__name__}.driver",
    owns=lambda test: test.partition("::")[0].endswith(".py"),
    file_of=lambda test: test.partition("::")[0],
    function_of=_function_of,
    sees_side_effects=True,
    collects_by_file=True,
    runs_python_tests=True,
    edits=f"{__name__}.edits",
    replay_command=("python -m pytest", "--passcov-config", "--passcov-off {mutant} {tests}"),
)
