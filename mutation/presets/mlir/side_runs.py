"""The extra runs of an MLIR tool by which the hook learns about a call. The hook runs this in a bare Python.

The same call comes again for each mutant, so what does not depend on the mutant is kept in the run's folder.
"""

import os

from .command_line import CommandLine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..stand_in.call import Call


class SideRuns:
    """Runs the tool of one call, unseen by the test."""

    def __init__(self, call: "Call") -> None:
        self._call = call
        self._flags = {*call.facts["passes"], *call.facts["pipelines"]}

    def command_line(self, arguments: list[str]) -> CommandLine:
        """These arguments, as this tool reads them."""
        return CommandLine(arguments, self._flags)

    def errors_without_input(self, arguments: list[str]) -> str:
        """The standard error of a run whose arguments name no file of the test's."""
        return self._remembered(arguments, lambda: self._call.errors_of(arguments).decode(errors="replace"))

    def give_the_same(self, arguments: list[str], others: list[str]) -> bool:
        """Whether the tool prints the same and ends alike with both, so that `others` can take the test's place."""
        first, second = (self.command_line(words).for_side_run() for words in (arguments, others))

        def compare() -> str:
            return str(self._call.run_aside(first) == self._call.run_aside(second))

        files = [word for word in first if os.path.isfile(word)]
        if not files:  # the input comes through a pipe, and may differ from the last time
            return compare() == "True"
        versions = [f"{os.path.realpath(file)} {os.stat(file).st_mtime_ns}" for file in files]
        return self._remembered([*first, *second, *versions], compare) == "True"

    def path_for(self, purpose: str) -> str:
        """The path for a file of this process alone, which lasts no longer than the run."""
        return os.path.join(self._call.run_folder, f"mlir-{os.getpid()}.{purpose}")

    def shared_file(self, name: str, make_text: "Callable[[], str]") -> str:
        """The path of a file that all calls of the run share. The first that needs it writes it."""
        path = os.path.join(self._call.run_folder, f"mlir-{name}")
        if not os.path.exists(path):
            partial = self.path_for("partial")
            with open(partial, "w", encoding="utf-8") as file:
                file.write(make_text())
            os.replace(partial, path)
        return path

    def _remembered(self, question: list[str], answer: "Callable[[], str]") -> str:
        """What `answer` gives, or gave to an earlier call of this run that had the same question of the same tool."""
        from hashlib import sha256

        digest = sha256(repr([self._call.program, *question]).encode()).hexdigest()
        with open(self.shared_file(digest, answer), encoding="utf-8") as file:
            return file.read()
