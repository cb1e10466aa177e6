"""Reads what an MLIR tool logs of its passes. The hook runs this in a bare Python.

The banners of IR printing name a pass by its flag, and tell whether it changed the IR. But a pass manager that C++ or a
transform script makes prints none. The log of actions misses no pass, but knows each only by its class.
"""

PRINT_BANNERS = (
    "--mlir-print-ir-before-all",
    "--mlir-print-ir-after-all",
    "--mlir-print-ir-after-change",
    "--mlir-print-skip-regions",
)
_BANNER = "// -----// IR Dump "
_END_OF_BANNER = " //----- //"
_PASS_BEGINS = "Action `pass-execution` running `"
_PASS_ENDS = "] completed `pass-execution`"
_ADAPTOR = "OpToOpPassAdaptor"  # what runs a nest, such as `func.func(...)`


class Banners:
    """What the banners among a run's errors say. A pass that is not registered has the empty flag."""

    def __init__(self, errors: str) -> None:
        self.called: set[str] = set()
        self.fired: set[str] = set()
        self.flags_of_class: dict[str, set[str]] = {}
        # A test pass may print without ending its line, so a banner need not start one.
        for rest in errors.split(_BANNER)[1:]:
            moment, _, title = rest.partition(_END_OF_BANNER)[0].partition(" ")
            class_name, flag = _class_and_flag(title)
            self.flags_of_class.setdefault(class_name, set()).add(flag)
            if flag:
                (self.called if moment == "Before" else self.fired).add(flag)


def _class_and_flag(title: str) -> tuple[str, str]:
    """Reads a banner's title, which is `CSE (cse)` in release 22, and `CSEPass: cse{options}` in later ones."""
    if ": " in title:
        class_name, _, step = title.partition(": ")
        flag = "" if step.startswith("unknown<") else step.partition("{")[0]
    else:
        class_name, _, flag = title.removesuffix(")").rpartition(" (")
    return class_name.removesuffix(" Failed"), flag


def executions_in(action_log: str) -> set[tuple[str, str]]:
    """The class of each pass in the log of a run on one thread, after that of the pass which ran it, or else ""."""
    executions = set()
    running: list[str] = []
    for line in action_log.split("\n"):
        if _PASS_BEGINS in line:
            class_name = line.partition(_PASS_BEGINS)[2].partition("` on ")[0]
            owners = [owner for owner in running if _ADAPTOR not in owner]
            if _ADAPTOR not in class_name:
                executions.add((owners[-1] if owners else "", class_name))
            running.append(class_name)
        elif line.endswith(_PASS_ENDS) and running:
            running.pop()
    return executions
