"""Go's own test/codegen, run by Go's own test driver, with a pytest test for each file about this machine."""

import json
import os
import re
import subprocess
import uuid
from pathlib import Path

import pytest

HERE = Path(__file__).parent
GOROOT, GOARCH = subprocess.check_output(["go", "env", "GOROOT", "GOARCH"], text=True).splitlines()
FILES = [
    file
    for file in sorted(Path(GOROOT, "test/codegen").glob("*.go"))
    if re.search(rf"{GOARCH}\S*: *-?[\"`]", file.read_text())
]


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_codegen(file, tmp_path):
    # Go's cache would answer in the compiler's place, unless the file seems new.
    copy, overlay = tmp_path / file.name, tmp_path / "overlay.json"
    copy.write_bytes(file.read_bytes() + f"\n// {uuid.uuid4()}\n".encode())
    overlay.write_text(json.dumps({"Replace": {str(file): str(copy)}}))
    done = subprocess.run(
        [HERE / "testdir.test", "-test.v", f"-test.run=^Test$/^codegen$/^{file.name}$"],
        env={**os.environ, "GOFLAGS": f"'-toolexec=\"{HERE / 'toolexec.sh'}\"' '-overlay={overlay}'"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Test/codegen/" in done.stdout
    if "--- SKIP" in done.stdout:
        pytest.skip("its build constraints leave it out here")
