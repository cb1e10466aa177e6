"""Makes the Python processes that tests start load the probes too, whatever becomes of the environment."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping
from functools import wraps
from typing import Any

TRIAL_VARIABLE = "PASSCOV_TRIAL"
_SITE = os.path.join(os.path.dirname(__file__), "site")


class Lineage:
    """Children find the trial's folder in a variable, and our `sitecustomize` on PYTHONPATH."""

    def __init__(self) -> None:
        self._folder = ""
        self._keep_variables()
        self._amend_explicit_environments()

    def pass_on(self, folder: str) -> None:
        self._folder = folder
        os.environ.update(self._variables(os.environ.get("PYTHONPATH")))

    def _variables(self, python_path: str | None) -> dict[str, str]:
        rest = [entry for entry in python_path.split(os.pathsep) if entry != _SITE] if python_path else []
        return {TRIAL_VARIABLE: self._folder, "PYTHONPATH": os.pathsep.join([_SITE, *rest])}

    def _keep_variables(self) -> None:
        """`os.environ` shows what the test put there; the real environment, which children inherit, keeps ours."""
        putenv, unsetenv = os.putenv, os.unsetenv

        def put(key: Any, value: Any) -> None:
            putenv(key, self._variables(os.fsdecode(value)).get(os.fsdecode(key), value))

        def unset(key: Any) -> None:
            if ours := self._variables(None).get(os.fsdecode(key)):
                putenv(key, ours)
            else:
                unsetenv(key)

        os.putenv, os.unsetenv = put, unset

    def _amend_explicit_environments(self) -> None:
        start = subprocess.Popen.__init__

        @wraps(start)
        def start_with_probes(process: Any, *arguments: Any, **options: Any) -> None:
            given: Mapping[Any, Any] = os.environ if options.get("env") is None else options["env"]
            variables = {os.fsdecode(key): os.fsdecode(value) for key, value in given.items()}
            if len(arguments) <= 10:  # or else `env` is among them
                options["env"] = variables | self._variables(variables.get("PYTHONPATH"))
            start(process, *arguments, **options)

        subprocess.Popen.__init__ = start_with_probes  # type: ignore[assignment,method-assign]
