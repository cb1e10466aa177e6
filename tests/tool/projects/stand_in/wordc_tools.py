"""Two ways to stand in for `wordc`: by its own flag and log, and by an edit of its command line."""

import subprocess
from pathlib import Path

from passcov.presets.stand_in import ALWAYS, LogLine, StandIns, Tool


def list_passes(program):
    return subprocess.check_output([program, "--list"], text=True).split()


BY_FLAG = Tool(
    name="wordc",
    inspect=list_passes,
    flags=("--skip={off}", "--log"),
    log=(
        LogLine("wordc/log: left out (.*)", "skipped"),
        LogLine("wordc/log: ran (.*)", "called"),
        LogLine("wordc/log: changed by (.*)", "fired"),
        LogLine("wordc/log: "),
    ),
    leave_alone=(" --skip=",),
)
BY_HOOK = Tool(
    name="wordc",
    inspect=list_passes,
    hook=str(Path(__file__).with_name("wordc_hook.py")),
    hook_when=lambda facts: ALWAYS,
)

by_flag = StandIns(BY_FLAG)
by_hook = StandIns(BY_HOOK)


def names_by_flag():
    return by_flag.facts()[0]


def names_by_hook():
    return by_hook.facts()[0]
