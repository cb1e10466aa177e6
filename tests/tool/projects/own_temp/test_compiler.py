import time

import pytest
from compiler import evaluate, optimize


@pytest.mark.parametrize("program", [["nop", "inc"], ["inc", "inc"]], ids=["nop", "incs"])
def test_keeps_its_file(program, tmp_path, request):
    assert request.config.cache.get("seen/" + program[0], None) is None
    request.config.cache.set("seen/" + program[0], True)
    (tmp_path / "value").write_text(str(evaluate(optimize(program))))
    time.sleep(0.1)
    assert (tmp_path / "value").read_text() == str(program.count("inc"))
