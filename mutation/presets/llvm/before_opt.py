"""What the stand-in for `opt` cannot do in a shell: see which passes fire, and tell which a standard pipeline runs.

A script, which ends by starting the stand-in again. It imports little, since it starts for each `opt` of a test.
"""

import marshal
import os
import sys

_PIPELINES = ("default", "lto", "lto-pre-link", "thinlto", "thinlto-pre-link", "fatlto-pre-link")
_LEVELS = ("O0", "O1", "O2", "O3", "Os", "Oz")
_PIPELINE_OPTIONS = ("passes", "p")
_IN_THE_WAY = ("o", "filter-passes", "filter-print-funcs")
_UNWIRED = "@unwired"
_SEPARATORS = str.maketrans("(),<>;", "      ")


class Invocation:
    def __init__(self, opt: str, arguments: list[str], folder: str) -> None:
        self._opt, self._input, self._log = opt, f"{folder}.{os.getpid()}.input", f"{folder}.{os.getpid()}.look"
        self.arguments, self.pipeline = _without(arguments, _PIPELINE_OPTIONS)
        self.named = set(self.pipeline.translate(_SEPARATORS).split())
        self.is_standard = bool(self.named.intersection(_PIPELINES)) or any(a.lstrip("-") in _LEVELS for a in arguments)
        # It may be read more than once.
        with open(self._input, "wb") as file:
            file.write(b"" if os.isatty(0) else sys.stdin.buffer.read())
        os.dup2(os.open(self._input, os.O_RDONLY), 0)

    def output(self, pipeline: str, *flags: str, of: int = 1) -> bytes:
        """What `opt` writes to one descriptor with these flags. The test's own output is left alone."""
        arguments = _without(self.arguments, _IN_THE_WAY)[0]
        words = [self._opt, *arguments, *([f"-passes={pipeline}"] if pipeline else []), *flags]
        files = {0: (self._input, os.O_RDONLY), 1: (os.devnull, os.O_WRONLY), 2: (os.devnull, os.O_WRONLY)}
        files[of] = self._log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC
        actions = [(os.POSIX_SPAWN_OPEN, number, path, mode, 0o600) for number, (path, mode) in files.items()]
        os.waitpid(os.posix_spawn(self._opt, words, os.environ, file_actions=actions), 0)
        with open(self._log, "rb") as file:
            os.unlink(self._log)
            return file.read()

    def as_reported(self, name: str) -> list[str]:
        """Where a test both names a pass and runs a standard pipeline, a call may come from either."""
        return [name] * (name in self.named or not self.is_standard) + [name + _UNWIRED] * self.is_standard


def _without(arguments: list[str], options: tuple[str, ...]) -> tuple[list[str], str]:
    """The other arguments, and the last value of these options."""
    others, value, words = [], "", iter(arguments)
    for word in words:
        option, equals, given = word.lstrip("-").partition("=")
        if word.startswith("-") and option in options:
            value = given if equals else next(words, "")
        else:
            others.append(word)
    return others, value


def calls_in(log: str, names_of: dict[str, list[str]]) -> tuple[set[str], set[str]]:
    """The passes that were called, and those that may have changed the IR, by the log of `-print-changed`."""
    called, compared, changed = set[str](), set[str](), set[str]()
    for line in log.split("\n"):
        if line.startswith("OptDisable: running pass "):
            called.add(line.split()[3])
        elif line.startswith(("*** IR Dump After ", "*** IR Deleted After ", "*** IR Pass ")):
            text = line.partition(" Pass " if line.startswith("*** IR Pass ") else " After ")[2]
            names = names_of.get(text.partition(" on ")[0].removesuffix(" invalidated ***"), ())
            compared.update(names)
            if not line.endswith(" omitted because no change ***"):
                changed.update(names)
    # The legacy pass manager compares nothing.
    return called | compared, changed | (called - compared)


def without_pass(pipeline: str, name: str, level: str) -> str:
    """With a pass that does nothing in its place, since no part of a pipeline may be empty."""
    import re

    return re.sub(rf"(?<![^(,]){re.escape(name)}(<[^>]*>)?(?![^),])", f"no-op-{level}", pipeline)


def _unwire_in_text(call: Invocation, levels: dict[str, str]) -> list[str]:
    """For passes that the test also names, which `-opt-disable` would switch off there too. Gives the trace's lines."""
    import re

    def spelled_out(edit: dict[str, str]) -> str:
        def one(match: re.Match[str]) -> str:
            if match[0] not in printed:
                printed[match[0]] = call.output(match[0], "-print-pipeline-passes", "-disable-output").decode().strip()
            text = printed[match[0]]
            for name, level in edit.items():
                text = without_pass(text, name, level)
            return text

        return re.sub(rf"(?<![^(,])({'|'.join(_PIPELINES)})<[^>]*>", one, call.pipeline)

    printed: dict[str, str] = {}
    whole = spelled_out({})
    present = [name for name in levels if spelled_out({name: levels[name]}) != whole]
    # LLVM prints a pipeline only as well as it can.
    if present and call.output(whole, "-S") != call.output(call.pipeline, "-S"):
        return [f"called {name}{_UNWIRED}" for name in present]
    call.pipeline = spelled_out(levels) if present else call.pipeline
    return [f"skipped {name}{_UNWIRED}" for name in levels]


def main(stand_in: str, opt: str, listing: str, *arguments: str) -> None:
    trace, mutants = os.environ["PASSCOV_TRACE"], os.environ.get("PASSCOV_OFF", "").split(",")
    call = Invocation(opt, list(arguments), trace)
    with open(listing, "rb") as file:
        passes = marshal.loads(file.read())
    unwired = {name.removesuffix(_UNWIRED) for name in mutants if name.endswith(_UNWIRED) and call.is_standard}
    off = ",".join(sorted({name for name in mutants if name and "@" not in name} | (unwired - call.named)))
    lines, as_written = [], call.pipeline
    if also_named := {name: level for name, level, *_ in passes if name in unwired & call.named}:
        lines += _unwire_in_text(call, also_named)
    if os.environ.get("PASSCOV_WATCH"):
        names_of: dict[str, list[str]] = {}
        for name, _, class_name, _ in passes:
            names_of.setdefault(class_name, []).append(name)
        flags = f"-opt-disable={off or 'passcov-none'}", "-opt-disable-enable-verbosity", "-print-changed"
        log = call.output(call.pipeline, *flags, "-disable-output", of=2).decode(errors="replace")
        unlogged = call.named.intersection(names_of.get("", ()))
        for word, names in zip(("called", "fired"), calls_in(log, names_of), strict=True):
            lines += (
                f"{word} {one}" for name in names | unlogged for one in call.as_reported(name) if one not in mutants
            )
    with open(trace, "ab", buffering=0) as appended:
        appended.write("".join(f"{line}\n" for line in lines).encode())
    words = arguments if call.pipeline == as_written else (*call.arguments, f"-passes={call.pipeline}")
    os.execve(stand_in, [stand_in, *words], {**os.environ, "PASSCOV_OFF": off, "PASSCOV_LOOKED": "1"})


if __name__ == "__main__":
    main(*sys.argv[1:])
