"""Runs a command under a reaper. Its arguments: a file with the command and its environment, and one for its code."""

import json
import subprocess
import sys
from pathlib import Path

from ..worker.reaper import split_off_reaper


def main(order: Path, answer: Path, leftovers: list[str]) -> None:
    split_off_reaper([], leftovers)
    command, environment = json.loads(order.read_bytes())
    try:
        code = subprocess.call(command, env=environment)
    except OSError as error:
        print(f"{command[0]} does not start: {error.strerror}", flush=True)
        code = 127
    answer.with_suffix(".draft").write_text(str(code))
    answer.with_suffix(".draft").rename(answer)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
