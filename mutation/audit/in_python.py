"""The `sitecustomize` of a plain run: each Python process imports the edited text in place of the file on disk.

It is copied into the run's folder, beside `edit.json`, and notes there which text each process ran.
"""

import json
import linecache
import os
import subprocess
import sys
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any


def _start(folder: str) -> None:
    with open(os.path.join(folder, "edit.json"), encoding="utf-8") as file:
        texts, variables = json.load(file)
    names, ours = set(map(os.path.basename, texts)), []
    usual_code = SourceFileLoader.get_code
    log = os.path.join(folder, "imports")

    def edited(path: str) -> str | None:
        is_candidate = os.path.basename(path) in names or os.path.islink(path)
        return real if is_candidate and (real := os.path.realpath(path)) in texts else None

    def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
        if (real := edited(loader.path)) is None:
            return usual_code(loader, fullname)
        # Without a time, `inspect` and tracebacks keep to these lines.
        linecache.cache[loader.path] = (0, None, texts[real].splitlines(keepends=True), loader.path)
        ours.append(code := compile(texts[real], loader.path, "exec", dont_inherit=True))
        return code

    def note_what_runs(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec" and (real := edited(getattr(arguments[0], "co_filename", ""))):
            with open(log, "a", encoding="utf-8") as notes:
                notes.write(json.dumps([real, any(code is arguments[0] for code in ours)]) + "\n")

    SourceFileLoader.get_code = get_code  # type: ignore[assignment, method-assign]
    if texts:
        sys.addaudithook(note_what_runs)
    _follow_into_children(folder, variables)


def _follow_into_children(folder: str, variables: dict[str, str]) -> None:
    """A test, or lit, may clear the environment or give its child another."""
    usual_start, usual_put, usual_unset = subprocess.Popen.__init__, os.putenv, os.unsetenv

    def with_folder(path: str) -> str:
        return os.pathsep.join([folder, *(entry for entry in path.split(os.pathsep) if entry not in ("", folder))])

    def start(process: Any, *arguments: Any, **options: Any) -> None:
        given = os.environ if options.get("env") is None else options["env"]
        own = {**variables, **{os.fsdecode(key): os.fsdecode(value) for key, value in given.items()}}
        own["PYTHONPATH"] = with_folder(own.get("PYTHONPATH", ""))
        usual_start(process, *arguments, **{**options, "env": own})

    def put(key: Any, value: Any) -> None:
        usual_put(key, with_folder(os.fsdecode(value)) if os.fsdecode(key) == "PYTHONPATH" else value)

    def unset(key: Any) -> None:
        usual_put(key, folder) if os.fsdecode(key) == "PYTHONPATH" else usual_unset(key)

    subprocess.Popen.__init__ = start  # type: ignore[assignment, method-assign]
    vars(os).update(putenv=put, unsetenv=unset)


if __name__ == "sitecustomize":
    _here = os.path.dirname(os.path.abspath(__file__))
    _start(_here)
    # This module hides any other of its name, which must still run.
    sys.path[:] = [entry for entry in sys.path if entry != _here]
    _this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ModuleNotFoundError:
        sys.modules["sitecustomize"] = _this
