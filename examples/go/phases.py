"""Asks Go's compiler for its SSA phases."""

import re
import subprocess
import tempfile
from pathlib import Path


def optional() -> list[str]:
    """Those that it runs, and agrees to switch off."""
    compiler = subprocess.check_output(["go", "tool", "-n", "compile"], text=True).strip()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "p.go").write_text("package p\nfunc F() {}\n")

        def compile_with(flag: str) -> subprocess.CompletedProcess[str]:
            return subprocess.run(
                [compiler, "-p=p", f"-d=ssa/{flag}", "p.go"], cwd=folder, capture_output=True, text=True
            )

        phases = re.findall(r"\t(\S+)\tTIME", compile_with("all/time").stdout)
        return [phase for phase in dict.fromkeys(phases) if compile_with(f"{phase}/off").returncode == 0]
