"""Passes that are only names, which the compiler switches by its own means."""

import pytest
from harness import catchers, verdicts

pytestmark = pytest.mark.slow

FUNCTION = 'switch = "native:without"'
VARIABLE = 'switch_env = { STACK_DISABLE = "{name}" }'
FLAG = 'switch_flag = ["--disable-pass", "{name}"]'


def configure(project, *lines):
    return project.copy("named_stack").write("passcov.toml", "\n".join(["[[passes]]", *lines]))


@pytest.mark.parametrize("switch", [FUNCTION, VARIABLE, FLAG])
def test_each_means_of_switching_finds_what_is_caught_and_what_is_missed(project, switch):
    result = configure(project, 'names = "native:pass_names()"', switch).run()
    assert verdicts(result) == {"fold": "caught", "inline": "missed"}
    assert catchers(result)["fold"] == ["test_folds"]
    assert (result["passes"]["fold"]["called_in"], result["passes"]["fold"]["fired_in"]) == (None, None)


def test_a_name_that_was_not_checked_is_no_gap(project):
    result = configure(project, 'names = ["fold", "inlnie"]', FUNCTION).run(code=3)
    assert verdicts(result) == {"fold": "caught", "inlnie": "unknown"}
    assert "not checked that the compiler knows this name" in result["passes"]["inlnie"]["reason"]


def test_known_tells_a_gap_from_a_misspelt_name(project):
    result = configure(project, 'names = ["inline", "fodl"]', 'known = "native:pass_names"', FUNCTION).run(code=3)
    assert verdicts(result) == {"inline": "missed", "fodl": "unknown"}
    assert result["passes"]["fodl"]["reason"] == "the compiler has no pass of this name; did you mean 'fold'?"
    assert result["passes"]["fodl"]["where"] == "passcov.toml:2"


def test_a_switch_that_raises_gives_no_verdict(project):
    configure(project, 'names = "native:pass_names()"', 'exclude = ["in*"]', FUNCTION)
    result = project.edit("native.py", "disabled.add(name)", "raise OSError('no device')").run(code=3)
    assert verdicts(result) == {"fold": "unknown"}
    assert "its `switch` failed: OSError: no device" in result["passes"]["fold"]["reason"]


def test_a_crash_without_the_pass_catches_it(project):
    configure(project, 'names = ["fold"]', FUNCTION)
    project.edit("test_native.py", 'assert "fold" in native.passes_run()', '"fold" in native.passes_run() or _exit(9)')
    result = project.edit("test_native.py", "import native", "import native\nfrom os import _exit").run()
    assert result["passes"]["fold"]["how"] == {"test_native.py::test_folds": "crash"}


def test_a_pass_that_acts_while_tests_are_collected_is_switched_by_then(project):
    configure(project, 'names = ["fold"]', VARIABLE)
    project.write(
        "test_native.py", "import native\nRAN = native.passes_run()\ndef test_folds():\n    assert 'fold' in RAN"
    )
    assert verdicts(project.run()) == {"fold": "caught"}


@pytest.mark.parametrize(
    ("returned", "switch", "cause"),
    [
        ('"fold"', FUNCTION, "must give a list of names, not 'fold'"),
        ('[("fold",)]', FUNCTION, "must give a list of names, not [('fold',)]"),
        ('["fold@O2"]', FUNCTION, "gives 'fold@O2'"),
        ("1 / 0", FUNCTION, "calling listing:names() failed: ZeroDivisionError"),
        ('["a", "b"]', 'switch_flag = "-O0"', "must hold {name}"),
        ('["a"]', f"{FUNCTION}\n{FLAG}", "not both"),
    ],
)
def test_names_that_cannot_be_switched_are_an_error(project, returned, switch, cause):
    configure(project, 'names = "listing:names()"', switch).write("listing.py", f"names = lambda: {returned}")
    assert cause in project.passcov("list", code=2).err


@pytest.mark.parametrize("refusal", ['f"no pass {name}" + ", perhaps fold" * name.startswith("f")', '"bad option"'])
def test_a_misspelt_name_that_the_compiler_refuses_is_not_caught(project, refusal):
    configure(project, 'names = ["fold", "inline", "fodl"]', VARIABLE)
    check = f"for name in disabled - {{None, *pass_names()}}:\n        raise ValueError({refusal})"
    project.edit("native.py", "def passes_run():", f"def passes_run():\n    {check}")
    result = project.run(code=3)
    assert verdicts(result) == {"fold": "caught", "inline": "unknown", "fodl": "unknown"}
    assert "the compiler may not know it" in result["passes"]["fodl"]["reason"]
