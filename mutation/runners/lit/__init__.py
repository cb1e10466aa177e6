"""lit, whose ids are `suite :: folder/name`."""

from ...model.suite import Runner


def _folder_of(test: str) -> str:
    """The id of a test's folder. A lit test is a file itself, so its folder is what groups it with others."""
    suite, _, path = test.partition(" :: ")
    return f"{suite} :: {path.rpartition('/')[0]}".removesuffix(" :: ")


def _is_lit_id(test: str) -> bool:
    """Whether the first `::` in the id has blanks around it, as only lit writes it."""
    suite, separator, _ = test.partition(" :: ")
    return bool(separator) and "::" not in suite


RUNNER = Runner(
    name="lit",
    driver=f"{__name__}.driver",
    plain_command=f"{__name__}.plain_command",
    owns=_is_lit_id,
    file_of=_folder_of,
    calls_prepare=True,
    isolates_tests=True,
    edits=f"{__name__}.edits",
)
