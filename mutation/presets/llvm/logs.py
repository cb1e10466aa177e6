"""Reads what each pass did from the log of a run on the side. It runs in a bare Python.

LLVM has two pass managers, which log in different ways. In both, a pass that can be switched off is announced by a line
of `-opt-disable-enable-verbosity`, and no other is.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .facts import Facts

_ANNOUNCEMENT = "OptDisable: running pass "
_REFUSAL = "OptDisable: NOT running pass "
_BANNER = "*** IR Dump After "
_UNCHANGED = " omitted because no change ***"
_EXECUTION, _MODIFICATION = "Executing Pass '", "Made Modification '"
_PIPELINE = "Pass Arguments: "
# The legacy pass manager logs these as if they were passes.
_PLUMBING = ("Pass Manager", "Free MachineFunction")
_WORDS_OF_ANALYSES = {"Analysis", "Construction", "Metrics", "Emitter", "Map", "Matrix", "numbering"}


class Seen:
    """What one call of a tool does with its passes."""

    def __init__(self) -> None:
        self.called: set[str] = set()  # they ran, and the flag would have stopped them
        self.fired: set[str] = set()  # those of them that may have changed the IR
        self.required: set[str] = set()  # they ran, and this call cannot switch them off
        self.unseen: set[str] = set()  # those of them that may have changed the IR
        self.fired_while_off: set[str] = set()  # the log says that they were skipped, and yet they changed the IR


def announced_in(log: str) -> list[str]:
    """The names by which the new pass manager's log announces passes, in their order."""
    lines = [line for line in log.split("\n") if line.startswith(_ANNOUNCEMENT)]
    return [line.removeprefix(_ANNOUNCEMENT).partition(" on ")[0] for line in lines]


def read_new_log(log: str, facts: "Facts") -> Seen:
    """Reads the new pass manager's log, in which `-print-changed` knows a pass by its C++ class.

    A target's pass or a plugin's has a class that is not in the `facts`. Its banner follows its announcement. Passes
    that share a class all go by the one name that `-opt-disable` has for it.
    """
    announced: set[str] = set()
    compared: set[str] = set()
    changed: set[str] = set()
    unlisted = None
    for line in log.split("\n"):
        if line.startswith(_ANNOUNCEMENT):
            [name] = announced_in(line)
            announced.add(name)
            unlisted = None if name in facts["levels"] else name
        elif class_name := _class_in_banner(line):
            names = facts["names_of_class"].get(class_name)
            if owner := names[0] if names else unlisted:
                compared.add(owner)
                if not line.endswith(_UNCHANGED):
                    changed.add(owner)
            unlisted = None
    seen = Seen()
    seen.called = announced | compared
    seen.fired = changed | (announced - compared)
    return seen


def _class_in_banner(line: str) -> str | None:
    """The class of the pass in a banner of `-print-changed`, or None for any other line."""
    for start in (_BANNER, "*** IR Deleted After ", "*** IR Pass "):
        if line.startswith(start):
            return line.removeprefix(start).partition(" on ")[0].removesuffix(" invalidated ***")
    return None


class _Execution:
    """One run of a legacy pass on a function, a loop or a module."""

    def __init__(self, description: str) -> None:
        self.description = description  # as in `Machine code sinking`
        self.flag = ""  # as in `machine-sink`, where a banner has it
        self.announced_as = ""  # its flag or its description, if it asked whether it may run
        self.was_refused = False
        self.says_changed = False  # by the pass's own word
        self.differs: bool | None = None  # by `-print-changed`, which compares only around machine passes

    @property
    def has_changed(self) -> bool:
        """Whether it changed the IR, by the better evidence."""
        return self.says_changed if self.differs is None else self.differs

    @property
    def is_machine_transform(self) -> bool:
        """Whether it is a machine pass, and by its description no analysis. The log has nothing else to tell by."""
        return self.differs is not None and _WORDS_OF_ANALYSES.isdisjoint(self.description.split())

    def read(self, line: str) -> None:
        """Takes in a line of the log that comes before the next pass starts."""
        if line.startswith((_ANNOUNCEMENT, _REFUSAL)):
            self.was_refused = line.startswith(_REFUSAL)
            rest = line.removeprefix(_ANNOUNCEMENT).removeprefix(_REFUSAL)
            is_described = rest.startswith(f"{self.description} on ")
            self.announced_as = self.description if is_described else rest.partition(" on ")[0]
        elif line.startswith(_BANNER + self.description):
            self.differs = not line.endswith(_UNCHANGED)
            rest = line.removeprefix(_BANNER + self.description)
            if rest.startswith(" ("):
                self.flag = rest.removeprefix(" (").partition(")")[0]


def read_legacy_log(log: str, facts: "Facts") -> Seen:
    """Reads the legacy pass manager's log, with `-debug-pass=Executions`.

    A pass that is not announced is required. Analyses are not announced either, and are left out where that shows.
    """
    flag_of = {description: flag for flag, description in facts["legacy"].items()}
    loop_pass_of = {description: flag for flag, description in facts["other_names"].items()}
    seen = Seen()
    nameless = []
    for execution in _executions_in(log):
        name = loop_pass_of.get(execution.announced_as, execution.announced_as)
        flag = execution.flag or flag_of.get(execution.description)
        if execution.was_refused:
            if execution.has_changed:
                seen.fired_while_off.add(name)
        elif name:
            seen.called.add(name)
            if execution.has_changed:
                seen.fired.add(name)
        elif flag and execution.has_changed:
            seen.required.add(flag)
            seen.unseen.add(flag)
        elif flag and (flag in facts["levels"] or execution.is_machine_transform):
            seen.required.add(flag)
        elif not flag and execution.differs is None and not execution.description.endswith(_PLUMBING):
            nameless.append(execution)
    if nameless:
        suspects = _flags_without_a_line(log, facts) - seen.required
        seen.required |= suspects
        if any(execution.has_changed for execution in nameless):
            seen.unseen |= suspects
    return seen


def legacy_pipeline_in(log: str) -> set[str]:
    """The flags of all the passes that the legacy pass manager was given, whether or not they came to run."""
    lines = [line for line in log.split("\n") if line.startswith(_PIPELINE)]
    return {word.removeprefix("-") for line in lines for word in line.removeprefix(_PIPELINE).split()}


def _flags_without_a_line(log: str, facts: "Facts") -> set[str]:
    """The passes of `opt` that are in the pipeline, and whose runs cannot be found in the log.

    Such a pass is not announced, and describes itself in other words there than in the tool's help.
    """
    flags = legacy_pipeline_in(log).intersection(facts["levels"], facts["legacy"])
    undescribed = {flag for flag in flags if f"  {facts['legacy'][flag]}\n" not in log}
    return {flag for flag in undescribed if f"running pass {flag} on " not in log}


def _executions_in(log: str) -> list[_Execution]:
    """Each run of a pass in the log. A pass may run others, so its own word on a change is found by its description."""
    executions = [_Execution("")]
    latest = {}
    for line in log.split("\n"):
        if not line.startswith("["):
            executions[-1].read(line)
        elif description := _description_after(_EXECUTION, line):
            latest[description] = _Execution(description)
            executions.append(latest[description])
        elif (description := _description_after(_MODIFICATION, line)) in latest:
            latest[description].says_changed = True
    return executions[1:]


def _description_after(words: str, line: str) -> str:
    """The description of the pass in a line of `-debug-pass=Executions`, or nothing if it lacks these words."""
    return line.partition(words)[2].partition("' on ")[0]
