import subprocess


def compiled(program):
    return subprocess.check_output(["./cc", program], text=True).strip()


def test_fold():
    assert compiled("11") == "2"


def test_loop():
    assert "l" in compiled("lx")
