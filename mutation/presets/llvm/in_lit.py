"""Finds `opt` in a suite's lit configuration, and puts the stand-in in its place. Runs in the test process."""

import marshal
import os
import re
import shlex
import shutil
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from ...support.errors import UsageError
from .listing import OptPass, list_passes

_PATH_OF_OPT = re.compile(r"""(?<![^\s"'])/[^\s"']*/opt(-\d+)?(?![^\s"'])""")
_STAND_INS = "passcov-stand-in-"
_found: list[OptPass] = []


def prepare(config: Any, run_folder: str) -> None:
    """Tests reach `opt` through a substitution, or through PATH."""

    def with_stand_in(text: str) -> str:
        return _PATH_OF_OPT.sub(lambda opt: _stand_in(opt[0], run_folder) if _is_program(opt[0]) else opt[0], text)

    for at, (pattern, text) in enumerate(config.substitutions):
        config.substitutions[at] = pattern, with_stand_in(text) if isinstance(text, str) else text
    path = config.environment.get("PATH", "")
    on_path = shutil.which("opt", path=path)
    # Beside a substitution, an `opt` on PATH may be some other release, which no test uses.
    is_substituted = any(
        re.search(pattern, " opt ") and _STAND_INS in str(text) for pattern, text in config.substitutions
    )
    if on_path and not is_substituted:
        config.environment["PATH"] = os.pathsep.join([os.path.dirname(_stand_in(on_path, run_folder)), path])


def pass_names() -> list[str]:
    if not _found:
        raise UsageError("the lit configuration of these tests has no `opt`, in a substitution or on its PATH")
    return list(dict.fromkeys(pass_.name for pass_ in _found))


def required_names() -> list[str]:
    return [pass_.name for pass_ in _found if pass_.is_required]


def _is_program(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


@cache
def _stand_in(opt: str, run_folder: str) -> str:
    if _STAND_INS in opt:  # folders share a configuration's substitutions
        return opt
    listing = Path(run_folder, "passes of " + opt.replace("/", " ")[-200:])
    if not listing.exists():  # the run's first process asks for all the others
        listing.write_bytes(marshal.dumps([tuple(pass_) for pass_ in list_passes(opt)]))
    _found.extend(OptPass(*fields) for fields in marshal.loads(listing.read_bytes()))
    here = Path(__file__).parent
    settings = {"opt": opt, "python": sys.executable, "here": str(here), "listing": str(listing)}
    lines = ["#!/bin/sh", *(f"{name}={shlex.quote(value)}" for name, value in settings.items())]
    file = Path(tempfile.mkdtemp(prefix=_STAND_INS), "opt")
    file.write_text("\n".join([*lines, (here / "stand_in.sh").read_text(encoding="utf-8")]), encoding="utf-8")
    file.chmod(0o700)
    return str(file)
