"""What the preset learns of one of LLVM's programs, once in a run."""

from typing import TypedDict


class Facts(TypedDict):
    """What the preset and its hooks know of a program, in plain values. The passes are those of the `opt` beside it."""

    tool: str  # its plain name, such as `llc`
    levels: dict[str, str]  # what each pass runs on, by the name that `-passes=` takes
    required: list[str]  # the passes that `-opt-disable` does not skip
    # The passes of each C++ class. `-opt-disable` knows them all by the first. Those of an unknown class are under "".
    names_of_class: dict[str, list[str]]
    legacy: dict[str, str]  # the description of each pass of the legacy pass manager, by its flag
    other_names: dict[str, str]  # the part of that for loop passes, which `-opt-disable` knows by their descriptions
    usual: list[str]  # for `llc`, the flags of the passes that it runs for its default target
