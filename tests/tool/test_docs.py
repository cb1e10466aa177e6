"""The manual's commands and examples work as printed."""

import re
import shlex
import sys

import pytest
from harness import REPOSITORY

from passcov.cli import COMMANDS, main
from passcov.config_file.keys import PASS_KEYS, TOP_KEYS

pytestmark = pytest.mark.slow

PAGES = [
    REPOSITORY / "README.md",
    REPOSITORY / "CONTRIBUTING.md",
    REPOSITORY / "subjects/README.md",
    *sorted((REPOSITORY / "docs").glob("*.md")),
]


def blocks(page, language):
    text = (REPOSITORY / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "recipe", blocks("configuration.md", "toml"), ids=lambda text: re.search('find = "(.*)"', text)[1]
)
def test_each_recipe_finds_passes_that_its_tests_call(project, recipe):
    result = project.copy("styles", "tiny").write("passcov.toml", recipe).run("--first")
    assert {found["verdict"] for found in result["passes"].values()} & {"caught"}


@pytest.mark.parametrize("page", ["verdicts.md", "audit.md", "python.md", "speed.md", "review.md"])
def test_the_commands_of_a_page_run(project, page):
    project.copy("tiny").write(".gitignore", "*.json\n__pycache__").commit()
    project.passcov("gate", "--update", "--accept", "only speed")
    lines = [line for block in blocks(page, "sh") for line in block.splitlines() if not line.startswith("make ")]
    assert lines
    for line in lines:
        done = project.call(*shlex.split(line, comments=True))
        assert done.code == 0, (line, done.out, done.err)


def test_the_python_examples_run(project):
    script, *tests = blocks("python.md", "python") + blocks("verdicts.md", "python")
    assert "fuse_incs missed" in project.copy("tiny").call(sys.executable, "-c", script).out
    for number, text in enumerate(tests):
        project.write(f"test_example_{number}.py", text)
    assert f"{2 + len(tests)} passed" in project.pytest().out


def test_every_key_is_documented():
    text = (REPOSITORY / "docs/configuration.md").read_text(encoding="utf-8")
    assert [key for key in {*TOP_KEYS, *PASS_KEYS} - {"passes"} if f"`{key}`" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_for_each_command(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    assert f"  passcov {command}" in capsys.readouterr().out.partition("examples:")[2]
