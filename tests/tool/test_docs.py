"""The manual's commands and examples work as printed."""

import re
import shlex
import sys

import pytest
import transcript
from harness import REPOSITORY

from passcov.cli import COMMANDS, main
from passcov.config_file.keys import PASS_KEYS, TOP_KEYS

pytestmark = pytest.mark.slow

PAGES = [
    REPOSITORY / "README.md",
    REPOSITORY / "CONTRIBUTING.md",
    REPOSITORY / "CHANGELOG.md",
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


@pytest.mark.parametrize(
    "page", ["audit.md", "ci.md", "explain.md", "inside.md", "review.md", "speed.md", "troubleshooting.md"]
)
def test_a_guides_commands_print_what_it_shows_on_the_compiler_that_it_names(project, page):
    text = (REPOSITORY / "docs" / page).read_text(encoding="utf-8")
    compiler = re.search(r"\(\.\./tests/tool/projects/(\w+)\)", text)[1]
    project.copy(compiler).write(".gitignore", "__pycache__").commit()
    faults = transcript.faults(text, project.root, project.env)
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("page", ["verdicts.md", "page.md", "python.md", "speed.md", "review.md", "troubleshooting.md"])
def test_the_commands_of_a_page_run(project, page):
    project.copy("tiny").write(".gitignore", "*.json\n__pycache__").commit()
    project.passcov("gate", "--update", "--accept", "only speed")
    lines = [line for block in blocks(page, "sh") for line in block.splitlines() if not line.startswith("make ")]
    assert lines
    for line in lines:
        done = project.call(*shlex.split(line, comments=True))
        assert done.code == 0, (line, done.out, done.err)


def test_the_python_examples_run(project):
    script, *tests = blocks("python.md", "python") + blocks("explain.md", "python")
    assert "fuse_incs missed" in project.copy("tiny").call(sys.executable, "-c", script).out
    for number, text in enumerate(tests):
        project.write(f"test_example_{number}.py", text)
    assert f"{2 + len(tests)} passed" in project.pytest().out


def test_every_key_is_documented():
    text = (REPOSITORY / "docs/configuration.md").read_text(encoding="utf-8")
    assert [key for key in {*TOP_KEYS, *PASS_KEYS} - {"passes"} if f"`{key}`" not in text] == []


def prose(page):
    """A page's text without its blocks of code."""
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    """The anchors that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_index_has_every_page():
    index = REPOSITORY / "docs/README.md"
    others = set(index.parent.glob("*.md")) - {index}
    assert [page.name for page in others if f"]({page.name})" not in prose(index)] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_for_each_command(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    assert f"  passcov {command}" in capsys.readouterr().out.partition("examples:")[2]
