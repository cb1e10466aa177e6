"""What the page shows of one pass: its source, its mutants, its IR and its catchers."""

import pytest
from in_browser import MARKS, expect, texts
from test_report_samples import entry, every_verdict, mutant, result

pytestmark = MARKS


def test_a_pass_shows_its_lines_its_survivors_in_place_and_its_ir(show):
    page = show(every_verdict(), "#pass=fold")
    assert texts(page, ".line.run .number") == ["4", "6"]
    assert texts(page, ".line.missing .number") == ["5"]
    assert texts(page, ".has-mutants.missed code") == ["  if not node:"]
    assert texts(page, ".comparison td") == ["a = 1 + 1", "a = 2", "return a", "return a"]
    assert texts(page, ".removed, .added") == ["a = 1 + 1", "a = 2"]


def test_a_surviving_slot_stands_at_its_line_of_the_pipeline_and_is_flagged_on_its_caught_pass(show):
    wiring = [{"file": "pipeline.py", "first_line": 7, "text": "def optimize(graph):\n  fold(graph)\n  fuse(graph)"}]
    slot = mutant("fold@slot:1", where="pipeline.py:8")
    page = show(result({"fold": entry(caught_by=["t::a"], mutants=[slot], pipeline_code=wiring)}))
    assert texts(page, ".line:has(+ .survivor) code") == ["  fold(graph)"]
    assert texts(page, ".survivors") == ["1 left", "1 surviving mutant"]


@pytest.mark.parametrize("width", [1400, 1024, 900, 390])
def test_the_first_change_of_an_ir_is_in_view_at_any_width(show, width):
    same = "".join(f"%{n} = add %{n - 1}, 1\n" for n in range(40))
    example = {
        "test": "t::a",
        "before": f"{same}%x = mul {'%a, ' * 12}2\n",
        "after": f"{same}%x = shl {'%a, ' * 12}1\n",
    }
    page = show(result({"fold": entry("missed", example=example)}), width=width)
    frame, new = page.locator(".comparison").bounding_box(), page.locator(".added").bounding_box()
    assert new["x"] + new["width"] <= min(width, frame["x"] + frame["width"])
    assert new["y"] + new["height"] <= frame["y"] + frame["height"]
    page.click("text=Show 37 equal lines")
    assert page.locator(".comparison tr.equal").count() == 40


def test_a_large_ir_is_kept_and_a_pass_without_one_says_why(show, project):
    project.copy("why_words").write(
        "tests/test_values.py", "from compiler import *\ndef test_it():\n    optimize(['inc'] * 900)\n"
    )
    page = show(project.run("fuse_incs"), "#pass=fuse_incs")
    assert page.locator(".comparison .added").count() == 450
    page.goto("about:blank")
    expect(show(every_verdict(), "#pass=fuse").locator("#pass")).to_contain_text("No IR was kept.")


def test_many_catchers_are_folded_by_file(show):
    tests = [f"test_{'ab'[number % 2]}.py::test_{number}" for number in range(718)]
    page = show(result({"fold": entry(caught_by=tests)}, replay="run {mutant} {tests}"))
    assert texts(page, "#pass .file summary") == ["test_a.py 359 tests", "test_b.py 359 tests"]
    page.click("#pass >> text=test_b.py")
    assert texts(page, "#pass .command code")[0] == "run fold test_b.py::test_1"
