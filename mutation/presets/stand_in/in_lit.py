"""Finds a tool in a suite's lit configuration, and puts a stand-in in its place. This runs in the test process."""

import marshal
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any, Generic

from ...instrument.old_version import old_program
from ...protocol import OLD_BUILD_VARIABLE, STAND_IN_PREFIX
from ...support.errors import UsageError
from .tool import Facts, Tool, script_for

_LONGEST_NAME = 200  # of a file that is named after a path


class StandIns(Generic[Facts]):
    """The stand-ins for one tool, one for each program of that name that the suite uses.

    A stand-in is a shell script that tests start in the tool's place. It switches passes off, and reports on them.
    """

    def __init__(self, tool: Tool[Facts]) -> None:
        self._tool = tool
        # An absolute path of the tool, between blanks or quotes.
        self._path_of_tool = re.compile(rf"""(?<![^\s"'])/[^\s"']*/{re.escape(tool.name)}(-\d+)?(?![^\s"'])""")
        self._scripts: dict[str, str] = {}  # the path of each stand-in, by that of its program
        self._facts: list[Facts] = []  # what `Tool.inspect` learnt of each program, such as its passes

    def prepare(self, config: Any, run_folder: str) -> None:
        """Makes the tests of one lit configuration start passcov's wrapper script, the stand-in, in place of the tool.

        They may reach the tool by a substitution or through PATH. The `prepare` key of a `[[passes]]` entry names this
        method.
        """
        for index, (pattern, text) in enumerate(config.substitutions):
            if isinstance(text, str):
                config.substitutions[index] = pattern, self._with_stand_ins(text, run_folder)
        # Beside a substitution, a program on PATH may be some other release, which no test uses.
        if self._is_substituted(config):
            return
        path = config.environment.get("PATH", "")
        if program := shutil.which(self._tool.name, path=path):
            folder = os.path.dirname(self._stand_in_for(program, run_folder))
            config.environment["PATH"] = os.pathsep.join([folder, path])

    def facts(self) -> list[Facts]:
        """What `Tool.inspect` has learnt, such as the passes, of each program that `prepare` found in lit's set-up.

        Raises UsageError if it found none.
        """
        if not self._facts:
            name = self._tool.name
            raise UsageError(f"the lit configuration of these tests has no `{name}`, in a substitution or on its PATH")
        return self._facts

    def _with_stand_ins(self, text: str, run_folder: str) -> str:
        """The text of a lit substitution, with each path of the tool replaced by that of the script which wraps it."""

        def replacement(found: re.Match[str]) -> str:
            path = found[0]
            is_program = os.path.isfile(path) and os.access(path, os.X_OK)
            return self._stand_in_for(path, run_folder) if is_program else path

        return self._path_of_tool.sub(replacement, text)

    def _is_substituted(self, config: Any) -> bool:
        """Whether a substitution already turns the tool's bare name in a RUN line into passcov's wrapper script."""
        run_line = f" {self._tool.name} "
        return any(
            re.search(pattern, run_line) and STAND_IN_PREFIX in str(text) for pattern, text in config.substitutions
        )

    def _stand_in_for(self, program: str, run_folder: str) -> str:
        """The path of the script that tests run in this program's place. It is written when it is first asked for."""
        if STAND_IN_PREFIX in program:  # it is one already, since the folders of a suite share their substitutions
            return program
        if old_build := os.environ.get(OLD_BUILD_VARIABLE):
            program = old_program(old_build, program) or program
        if program not in self._scripts:
            facts_file = self._inspect(program, run_folder)
            script = Path(tempfile.mkdtemp(prefix=STAND_IN_PREFIX), self._tool.name)
            script.write_text(script_for(self._tool, program, facts_file), encoding="utf-8")
            script.chmod(0o700)
            self._scripts[program] = str(script)
        return self._scripts[program]

    def _inspect(self, program: str, run_folder: str) -> Path:
        """Learns what the preset needs to know of the program, such as its passes, and gives the file that holds it.

        Only the run's first process asks the program. The others, and the preset's hook, read the file.
        """
        file = Path(run_folder, "facts of " + program.replace("/", " ")[-_LONGEST_NAME:])
        if not file.exists():
            facts: Any = self._tool.inspect(program)
            file.write_bytes(marshal.dumps(facts))
        self._facts.append(marshal.loads(file.read_bytes()))
        return file
