"""The page's matrix of tests against passes."""

from in_browser import MARKS, expect, matrix, texts
from test_report_samples import entry, every_verdict, result

pytestmark = MARKS


def test_the_matrix_is_grouped_by_file_and_can_be_searched(show):
    page = show(every_verdict(), "#matrix")
    assert matrix(page) == {
        "test_a.py": ["fold: caught", "lower: caught", "split: called"],
        "test_folds": ["fold: caught"],
        "test_value": ["fold: fired, caught a mutant", "lower: caught", "split: called"],
        "test_b.py": ["fold: called", "lower: caught", "fuse: fired"],
        "test_idle": [],
        "test_other": ["fold: called", "lower: caught", "fuse: fired"],
    }
    page.fill("#find-tests", "VALUE _a")
    assert list(matrix(page)) == ["test_a.py", "test_value"]
    page.fill("#find-tests", "")
    page.fill("#find-passes", "missed")
    page.select_option("#least", label="tests where one fires")
    assert matrix(page) == {"test_b.py": ["fuse: fired"], "test_other": ["fuse: fired"]}


def test_a_large_matrix_draws_a_part_and_searches_the_whole(show):
    tests = [f"tests/test_{number // 10:03}.py::test_{number:04}" for number in range(4000)]
    page = show(result({"fold": entry(caught_by=tests)}), "#matrix")
    assert page.locator("#grid tr.file").count() < 400
    page.click("#grid > .more")
    page.click("text=test_399.py")
    assert list(matrix(page))[-1] == "test_3999"
    page.fill("#find-tests", "test_2345")
    assert list(matrix(page)) == ["test_234.py", "test_2345"]


def test_a_test_that_catches_only_a_guard_shows_that_it_is_its_only_catcher(show):
    page = show(every_verdict(), "#matrix")
    page.fill("#find-tests", "test_value")
    page.fill("#find-passes", "fold")
    page.select_option("#least", "catches-any")
    assert matrix(page)["test_value"] == ["fold: fired, caught a mutant"]
    page.click("#grid >> text=test_value")
    expect(page.locator("#grid .opened")).to_contain_text("fold@guard:fold:02 caught: assertion its only catcher")
    assert "fold fired" in texts(page, "#grid .opened li")
    assert page.locator("#grid tr.test :is(.mark.fires, .mark.catches-mutant)").count() == 2


def test_the_matrixs_filters_still_hold_after_leaving_and_coming_back(show):
    page = show(every_verdict(), "#matrix")
    page.fill("#find-tests", "other")
    page.select_option("#least", "fires")
    page.click("#views >> text=Key tests")
    page.click("#views >> text=Matrix")
    for come_back in (lambda: None, page.reload, lambda: (page.goto("about:blank"), page.go_back())):
        come_back()
        expect(page.locator("#find-tests")).to_have_value("other")
        assert list(matrix(page)) == ["test_b.py", "test_other"]


def test_opening_a_large_file_leaves_the_other_files_in_the_matrix(show):
    tests = [*(f"test_a.py::test_{number:04}" for number in range(900)), "test_b.py::test_it"]
    page = show(result({"fold": entry(caught_by=tests)}), "#matrix")
    page.click("#grid >> text=test_a.py")
    assert texts(page, "#grid .file .name") == ["test_a.py", "test_b.py"]
    shown = page.locator("#grid tr.test").count()
    page.click("#grid .rest button")
    assert shown < page.locator("#grid tr.test").count() < 900


def test_the_counts_open_into_their_tests_and_the_matrix_agrees(show):
    data = every_verdict()
    data["passes"]["fold"]["fired_in"].remove("test_a.py::test_folds")  # a catcher need not be one where it fires
    data["passes"]["fold_more"] = entry("missed", fired_in=["test_b.py::test_other"])
    page = show(data, "#pass=fold")
    page.click(".figures >> text=1 test")
    assert texts(page, "#listed .name") == ["test_a.py::test_value"]
    page.click("#listed >> text=Show them in the matrix")
    expect(page.locator("#matches")).to_contain_text("1 test in 1 file, against 1 pass.")


def test_among_two_thousand_rules_one_can_be_found_and_a_test_shows_its_own(show):
    rules = {f"r{n}": entry(caught_by=[f"test_a.py::test_{n:04}"], text=f"(x < {n}, f)") for n in range(2000)}
    page = show(result(rules))
    assert page.evaluate("document.documentElement.scrollWidth") == 1000
    page.fill("#find-in-pipeline", "< 1234,")
    assert texts(page, "#pipeline li:visible .name") == ["r1234"]
    page.keyboard.press("Tab")
    page.keyboard.press("/")
    page.fill("#find-tests", "test_1999")
    assert matrix(page)["test_1999"] == ["r1999: caught"]
    assert page.locator("#grid thead th").count() == 201
