"""The script that runs the plain test command under a reaper, so that nothing which a test starts outlives the audit.

Its first argument is the plain run's folder. The others are the folders to remove if passcov is killed.
"""

import json
import subprocess
import sys
from pathlib import Path

from ..worker.reaper import split_off_reaper

COMMAND_FILE = "command.json"  # the command's words and its environment
CODE_FILE = "code"  # its exit code, once it has ended
_DOES_NOT_START = 127  # as in a shell


def main(folder: Path, leftovers: list[str]) -> None:
    """Runs the audit's test command, from the folder's `COMMAND_FILE`, and leaves its exit code in `CODE_FILE`.

    A reaper process ends all that the command starts, and removes the `leftovers` folders if passcov is killed.
    """
    split_off_reaper([], leftovers)
    words, environment = json.loads((folder / COMMAND_FILE).read_bytes())
    try:
        code = subprocess.call(words, env=environment)
    except OSError as error:
        print(f"{words[0]} does not start: {error.strerror}", flush=True)
        code = _DOES_NOT_START
    # The audit polls for the file, and must never find it half written.
    draft = folder / f"{CODE_FILE}.draft"
    draft.write_text(str(code))
    draft.rename(folder / CODE_FILE)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
