"""lit, whose ids are `suite :: folder/name`."""

from ...model.suite import Runner


def _folder_of(test: str) -> str:
    """A test is a file itself, so its folder is what it shares with its neighbours."""
    suite, _, path = test.partition(" :: ")
    return f"{suite} :: {path.rpartition('/')[0]}".removesuffix(" :: ")


RUNNER = Runner(
    name="lit",
    driver=f"{__name__}.driver",
    owns=lambda test: " :: " in test and "::" not in test.partition(" :: ")[0],
    file_of=_folder_of,
    isolates_tests=True,
    edits=f"{__name__}.edits",
)
