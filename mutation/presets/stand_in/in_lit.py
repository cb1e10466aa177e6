"""Finds tools in a suite's lit configuration, and puts stand-ins in their place. This runs in the test process."""

import marshal
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from ...instrument.old_version import old_program
from ...instrument.unseen_starts import expect_stand_ins
from ...protocol import OLD_BUILD_VARIABLE, STAND_IN_PREFIX
from ...support.errors import UsageError
from .tool import Tool, script_for
from .used_programs import used_programs

_LIBRARY_PATH = "LD_LIBRARY_PATH"
_RELEASE = re.compile(r"-\d+$")


class StandIns:
    """The stand-ins for a preset's tools, one for each program of such a name that the suite can reach.

    A stand-in is a shell script that tests start in the tool's place. It switches passes off, and reports on them.
    """

    def __init__(self, *tools: Tool[Any], missing: str = "") -> None:
        """`missing` says what to install, for a suite that has none of the tools."""
        self._tools = [_Programs(tool) for tool in tools]
        self._missing = missing
        self._configs: list[Any] = []  # those of lit that have been prepared
        self._folders: dict[tuple[str, ...], str] = {}  # what is put on PATH, by the stand-ins that it links to

    def prepare(self, config: Any, run_folder: str) -> None:
        """Makes the tests of one lit configuration start passcov's wrapper scripts, the stand-ins, for the tools.

        A RUN line may reach a tool by a substitution, and it or a script that it starts through PATH. A test that gets
        at one in any other way is noticed. The `prepare` key of a `[[passes]]` entry names this method.
        """
        self._configs.append(config)
        on_path: list[str] = []
        for programs in self._tools:
            with _libraries_of(config):
                programs.replace_in_substitutions(config, run_folder)
                on_path += programs.stand_ins_for_path(config, run_folder, has_old_release=bool(self._refusals()))
            expect_stand_ins(config, programs.is_tool)
        path = config.environment.get("PATH", "")
        if on_path and (folder := self._folder_with(tuple(on_path))) not in path.split(os.pathsep):
            config.environment["PATH"] = os.pathsep.join([folder, path])

    def facts(self, *tools: Tool[Any]) -> list[Any]:
        """What `Tool.inspect` has learnt, such as the passes, of each program that `prepare` found in lit's set-up.

        That is of these tools, or else of all. Raises UsageError if no tool at all has a program to work with.
        """
        if not self.programs():
            refusals = self._refusals()
            name = self._tools[0].tool.name
            absent = f"the lit configuration of these tests has no `{name}`, in a substitution or on its PATH"
            raise UsageError(refusals[0] if refusals else "; ".join(filter(None, [absent, self._missing])))
        chosen = [programs for programs in self._tools if not tools or programs.tool in tools]
        return [facts for programs in chosen for facts in programs.facts.values()]

    def facts_of_used(self) -> list[Any]:
        """The `facts` of only those programs that the tests use, since a PATH may have many more."""
        self.facts()  # raises if there is none
        used = []
        for programs in self._tools:
            for program in used_programs(programs.scripts, self._configs):
                used.append(programs.facts[os.path.realpath(program)])
        return used

    def programs(self) -> list[str]:
        """The real path of each program that has got a stand-in so far. The tools are looked for in their order."""
        return [program for programs in self._tools for program in programs.facts]

    def _refusals(self) -> list[str]:
        """Why passcov cannot work with some of the programs."""
        return [refusal for programs in self._tools for refusal in programs.refusals]

    def _folder_with(self, stand_ins: tuple[str, ...]) -> str:
        """A folder for PATH with a link to each of these stand-ins."""
        if stand_ins not in self._folders:
            folder = self._folders[stand_ins] = tempfile.mkdtemp(prefix=STAND_IN_PREFIX)
            for name, script in {os.path.basename(script): script for script in stand_ins}.items():
                os.symlink(script, os.path.join(folder, name))
        return self._folders[stand_ins]


class _Programs:
    """The programs of one tool, each with its stand-in."""

    def __init__(self, tool: Tool[Any]) -> None:
        self.tool = tool
        self.facts: dict[str, Any] = {}  # what `Tool.inspect` learnt, by the real path of each program
        self.refusals: list[str] = []  # why passcov cannot work with the others
        self._name = re.compile(tool.name_pattern)
        # An absolute path of the tool, as a shell's word. It may hold blanks and the other quote if it is in quotes.
        in_single_quotes = rf"(?<=')/(?:[^']*/)?{tool.name_pattern}(?=')"
        in_double_quotes = rf'(?<=")/(?:[^"]*/)?{tool.name_pattern}(?=")'
        self._quoted_path = re.compile(f"{in_single_quotes}|{in_double_quotes}")
        self._path = re.compile(rf"""(?<![^\s"'])/(?:[^\s"']*/)?{tool.name_pattern}(?![^\s"'])""")
        self.scripts: dict[str, str] = {}  # the path of each stand-in, by that of its program
        self._namesakes: set[str] = set()  # the names of programs that turned out to be something else

    def is_tool(self, name: str) -> bool:
        """Whether a program of this name, if it starts without a stand-in, may run passes out of sight."""
        return self._name.fullmatch(name) is not None and name not in self._namesakes

    def replace_in_substitutions(self, config: Any, run_folder: str) -> None:
        """Puts the path of its stand-in for each path of the tool in the substitutions."""

        def replacement(found: re.Match[str]) -> str:
            path = found[0]
            # The folders of a suite share their substitutions, so this may be a stand-in already.
            if STAND_IN_PREFIX in path or not _is_program(path):
                return path
            try:
                return self._stand_in_for(path, run_folder) or path
            except UsageError as refusal:
                self.refusals.append(str(refusal))  # or else the suite would be told that it has no such tool
                raise

        for index, (pattern, text) in enumerate(config.substitutions):
            if isinstance(text, str):
                with_quoted_replaced = self._quoted_path.sub(replacement, text)
                config.substitutions[index] = pattern, self._path.sub(replacement, with_quoted_replaced)

    def stand_ins_for_path(self, config: Any, run_folder: str, has_old_release: bool) -> list[str]:
        """The stand-ins for the tool's programs on the configuration's PATH.

        A machine may have several releases, most of which no test uses. So a program that is hidden by a substitution,
        or that has a release's number beside one without, counts only if it is another name of one that does. So does
        any with a number where the suite `has_old_release` of another tool, which must then be the error.
        """
        found = _programs_on(config.environment.get("PATH", ""), self._name)
        stand_ins = []
        for name, program in sorted(found.items()):
            plain_name = _RELEASE.sub("", name)
            is_other_release = name != plain_name and (plain_name in found or has_old_release)
            is_rival = is_other_release or _is_substituted(plain_name, config)
            if is_rival and os.path.realpath(_in_old_build(program)) not in self.facts:
                continue
            try:
                stand_ins.append(self._stand_in_for(program, run_folder))
            except UsageError as refusal:
                self.refusals.append(str(refusal))
        return list(filter(None, stand_ins))

    def _stand_in_for(self, program: str, run_folder: str) -> str | None:
        """The path of the script that tests run in this program's place. It is written when it is first asked for.

        None if the program only shares the tool's name.
        """
        program = _in_old_build(program)
        if program not in self.scripts:
            name = os.path.basename(program)
            facts, facts_file = self._inspect(program, run_folder)
            if facts is None:
                self._namesakes.add(name)
                return None
            self.facts[os.path.realpath(program)] = facts
            script = Path(tempfile.mkdtemp(prefix=STAND_IN_PREFIX), name)
            script.write_text(script_for(self.tool, program, facts, facts_file), encoding="utf-8")
            script.chmod(0o700)
            self.scripts[program] = str(script)
        return self.scripts[program]

    def _inspect(self, program: str, run_folder: str) -> tuple[Any, Path]:
        """The program's facts, which `Tool.inspect` learns, and the file that keeps them for the rest of the run.

        Only the run's first process asks the program. The others, and the preset's hook, read the file. Where the
        program is refused, the file keeps the UsageError's message, so that every process raises it.
        """
        digest = sha256(os.fsencode(f"{os.path.realpath(program)} as {self.tool.name}")).hexdigest()
        file = Path(run_folder, f"facts of {digest}")
        if not file.exists():
            about: dict[str, Any] = {
                "reads_response_files": self.tool.reads_response_files,
                "leave_alone": self.tool.leave_alone,
            }
            try:
                about["facts"] = self.tool.inspect(program)
            except UsageError as refusal:
                about["refusal"] = str(refusal)
            except (OSError, subprocess.TimeoutExpired) as error:  # as for a program that was built for another machine
                about["refusal"] = f"{program} does not run: {error}"
            partial = Path(run_folder, f"facts from {os.getpid()}")
            partial.write_bytes(marshal.dumps(about))
            partial.replace(file)
        about = marshal.loads(file.read_bytes())
        if "refusal" in about:
            raise UsageError(about["refusal"])
        return about["facts"], file


@contextmanager
def _libraries_of(config: Any) -> Iterator[None]:
    """A context in which a program that passcov starts finds its shared libraries as it would in a test."""
    own = os.environ.get(_LIBRARY_PATH)
    if of_tests := config.environment.get(_LIBRARY_PATH):
        os.environ[_LIBRARY_PATH] = of_tests
    try:
        yield
    finally:
        os.environ.pop(_LIBRARY_PATH, None)
        if own is not None:
            os.environ[_LIBRARY_PATH] = own


def _in_old_build(program: str) -> str:
    """The program itself, or its namesake in the old build where a review goes back to one."""
    old_build = os.environ.get(OLD_BUILD_VARIABLE)
    return (old_program(old_build, program) if old_build else None) or program


def _is_substituted(name: str, config: Any) -> bool:
    """Whether a substitution already turns this bare name in a RUN line into a stand-in."""
    stand_ins = [pattern for pattern, text in config.substitutions if STAND_IN_PREFIX in str(text)]
    return any(re.search(pattern, f" {name} ") for pattern in stand_ins)


@cache
def _programs_on(path: str, name: re.Pattern[str]) -> dict[str, str]:
    """The program that a shell would find on this PATH for each name that matches, if there were no stand-ins."""
    found: dict[str, str] = {}
    for folder in path.split(os.pathsep):
        if STAND_IN_PREFIX in folder:
            continue
        for entry in filter(name.fullmatch, _entries_of(folder)):
            program = os.path.abspath(os.path.join(folder, entry))
            if entry not in found and _is_program(program):
                found[entry] = program
    return found


@cache
def _entries_of(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _is_program(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)
