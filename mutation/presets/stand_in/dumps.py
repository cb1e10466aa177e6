"""Reads a pass's change from the IR that a tool prints before and after it. The hook runs this in a bare Python."""

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .call import Call

_MOST_PRINTED = 30_000_000  # characters


def show_smallest_change(call: "Call", name: str, arguments: list[str], banner: str, whole_module: str) -> None:
    """Runs the tool with `arguments` that print the IR around a pass, and shows passcov its smallest change.

    `banner` is the pattern of the line above each dump, whose one group is `Before` or `After`. The flag `whole_module`
    makes a dump fit to be a test's input. It is left out for a large input, since each function would repeat all of it.
    """
    _, output, errors = call.run_aside(arguments)
    changes = changes_in(errors.decode(errors="replace"), banner)
    if not changes:
        return
    dumps = len(re.findall(banner.encode(), errors))
    if dumps * max(len(output), len(errors) // 2) < _MOST_PRINTED:
        changes = changes_in(call.errors_of([whole_module, *arguments]).decode(errors="replace"), banner) or changes
    call.show(name, *min(changes, key=lambda change: sum(map(len, change))))


def changes_in(log: str, banner: str) -> list[tuple[str, str]]:
    """The IR before and after each run of the pass that changed it. A pass may run inside another run of itself."""
    parts = re.split(banner, log)[1:]
    waiting = []
    changes = []
    for moment, text in zip(parts[::2], parts[1::2], strict=True):
        if moment == "Before":
            waiting.append(_ir_in(text))
        elif waiting:
            changes.append((waiting.pop(), _ir_in(text)))
    return [(before, after) for before, after in changes if before != after]


def _ir_in(text: str) -> str:
    """What follows a banner, without the diagnostics that the pass has printed after it."""
    diagnostic = re.search(r"^(\S+:\d+:\d+: |<unknown>:0: )?(error|warning|remark|note): ", text, re.MULTILINE)
    return text[: diagnostic.start() if diagnostic else None].strip() + "\n"
