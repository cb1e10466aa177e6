"""The page's views, links, addresses and keys."""

import pytest
from in_browser import MARKS, expect, style, texts
from test_report_samples import entry, every_verdict, result, save

pytestmark = MARKS


def test_the_pipeline_is_in_order_and_opens_on_the_first_gap(show):
    data = every_verdict()
    page = show({**data, "order": ["parse", *data["passes"]]})
    assert texts(page, "#pipeline .name") == ["parse", "fold", "lower", "fuse", "split", "inline", "native"]
    assert texts(page, "#pipeline .verdict") == [found["verdict"] for found in data["passes"].values()]
    expect(page.locator("#pipeline li").first).to_contain_text("not run")
    expect(page.locator("#pass h2")).to_have_text("fuse")
    expect(page.locator("#pass .advice")).to_contain_text("It fires in 1 test, and all pass without it.")


def test_many_rules_are_grouped_by_their_file_and_show_their_source(show):
    rules = {f"r{n}": entry("missed", where=f"{'ab'[n % 2]}.py:{n + 1}", text=f"(x < {n}, f)") for n in range(100)}
    page = show(result(rules))
    assert texts(page, "#pipeline h3 .name") == ["a.py", "b.py"]
    page.locator("#pipeline ol").nth(1).locator("a").first.click()
    expect(page.locator("#pass .rule")).to_have_text("(x < 1, f)")


def test_it_names_the_single_tests_the_small_set_and_the_changes(show):
    page = show(every_verdict(), "#tests", ["--base", save(result({"fuse": entry(caught_by=["t"])}), "base.json")])
    expect(page.locator("#single li")).to_have_text(["fold test_folds test_a.py"])
    assert texts(page, "#suite .name") == ["test_value", "test_folds"]
    assert page.get_attribute("#suite button", "data-copy") == "test_a.py::test_value\ntest_a.py::test_folds"
    page.click("#views >> text=Changes")
    expect(page.locator("#changes-view li:visible").first).to_have_text(
        "worse fuse caught → missed It was caught by t."
    )


def test_a_pass_that_got_worse_leads_to_the_test_that_used_to_catch_it(show):
    base = result({"fuse": entry(caught_by=["test_b.py::test_gone"]), "fold": entry("missed")})
    page = show(every_verdict(), "#changes", ["--base", save(base, "base.json")])
    looks = [(style(page, way, "color"), style(page, way, "content", "::before")) for way in (".worse", ".better")]
    assert not set(looks[0]) & set(looks[1])
    page.click("#changes-view >> text=fuse")
    expect(page.locator("#pass h2")).to_have_text("fuse")
    expect(page.locator("#pass .change")).to_contain_text("In the base it was caught, by:test_b.py::test_gone")


def test_the_keyboard_alone_reaches_a_pass_and_a_catch(show):
    page = show(every_verdict())

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)
        return page.locator(":focus")

    expect(press(*["Tab"] * 5)).to_have_text("fuse missed")
    press("ArrowDown")
    expect(page.locator("#pass h2")).to_have_text("split")
    expect(press("/")).to_have_id("find-tests")
    expect(press("Tab", "Tab", "Tab", "Enter")).to_have_attribute("aria-expanded", "false")
    press("Enter", "ArrowDown", "Enter")
    assert texts(page, "#grid .command code") == ["python -m pytest --passcov-off fold test_a.py::test_folds"]
    press("Tab", "Enter")
    expect(page.locator("#pass:focus h2")).to_have_text("fold")


def test_the_focus_follows_a_link_and_comes_back_to_it(show):
    page = show(every_verdict(), "#tests")
    focus = page.locator(":focus")
    page.press("#single a", "Enter")
    expect(focus).to_have_id("pass")
    page.press(".figures button >> nth=0", "Enter")
    page.press("#listed a", "Enter")
    expect(focus).to_have_id("matrix-view")
    page.go_back()
    expect(focus).to_have_text("Show them in the matrix")
    page.go_back()
    expect(page.locator("#single a")).to_be_focused()


def test_after_back_the_focus_in_the_list_is_on_the_pass_that_is_shown(show):
    page = show(every_verdict(), "#pass=fuse")
    page.click("#pipeline >> text=lower")
    expect(page.locator("#pass h2")).to_have_text("lower")
    page.go_back()
    expect(page.locator(":focus")).to_have_text("fuse missed")


@pytest.mark.parametrize("start", ["", "#passes"])
def test_back_returns_to_the_first_pass(show, start):
    page = show(every_verdict(), start)
    page.click("#pipeline >> text=lower")
    expect(page.locator("#pass h2")).to_have_text("lower")
    page.go_back()
    expect(page.locator("#pass h2")).to_have_text("fuse")


@pytest.mark.parametrize(
    ("name", "selector", "shown"),
    [
        ("<b>nope", "#pass", "<b>nope is no pass or mutant of this result."),
        ("parse", "#pass", "parse did not run: nothing that it needs has changed."),
        ("fold@guard:fold:02", "#pass details[open] p:first-child", "caught fold@guard:fold:02"),
    ],
)
def test_an_address_never_leads_to_another_pass(show, name, selector, shown):
    page = show({**every_verdict(), "left_out": {"parse": "nothing that it needs has changed"}}, f"#pass={name}")
    expect(page.locator(selector)).to_have_text(shown)
