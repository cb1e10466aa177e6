import os
import subprocess
import time
from pathlib import Path

from compiler import optimize


def test_starts_a_daemon():
    if optimize(["nop"]):
        daemon = subprocess.run("sleep 300 >/dev/null & echo $!", shell=True, start_new_session=True, stdout=-1)
        child = subprocess.Popen(["sleep", "300"])
        Path("pids.draft").write_text(f"{os.getpid()} {child.pid} {int(daemon.stdout)}")
        Path("pids.draft").rename("pids")
        time.sleep(300)
