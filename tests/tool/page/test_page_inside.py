"""The page shows the mutants inside a pass at their lines, and the IR that a gap changes."""

import pytest
from in_browser import MARKS, expect, style, texts
from test_report_samples import HOSTILE, entry, mutant, partly_caught, result

from passcov.support.text import printable

pytestmark = MARKS


def line(page, number):
    return page.locator(f".has-mutants:has(> summary .number:text-is('{number}'))")


def test_each_line_with_mutants_has_their_verdicts_in_words_and_the_colour_of_its_gap(show):
    page = show(partly_caught())
    assert texts(page, ".has-mutants .number") == ["4", "6", "8", "13", "14"]
    verdicts = ["1 never-fired", "1 caught", "missed", "never-called", "missed", "caught"]
    assert texts(page, ".verdicts .verdict") == verdicts
    shown = [f".has-mutants.{word} > summary" for word in ("caught", "missed", "never-fired")]
    assert len({style(page, selector, "backgroundColor") for selector in shown}) == 3
    expect(page.locator("#pass")).to_contain_text("1 of 3 branches, 0 of 1 step, 1 of 2 boundaries")
    assert "undefined" not in page.inner_text("#pass")


def test_a_click_on_a_missed_line_shows_the_two_irs_with_their_difference_marked(show):
    page = show(partly_caught())
    assert texts(page, ".comparison") == []
    line(page, 6).locator("code").click()
    expect(line(page, 6).locator(".comparison")).to_be_visible()
    assert texts(page, ".removed, .added") == ["b = shl a, 1", "b = mul a, 2"]
    assert texts(page, ".comparison mark") == ["shl a, 1", "mul a, 2"]
    assert texts(page, ".at-line .command code") == ["passcov suggest fold@branch:fold:mul"]
    page.click("text=The IR that it is given")
    assert texts(page, ".given pre") == ["a = load\nb = mul a, 1 + 1\nreturn b"]


def test_the_keys_move_between_the_lines_and_open_them(show):
    page = show(partly_caught())
    line(page, 4).locator("summary").focus()
    page.keyboard.press("Enter")
    assert texts(page, ".at-line > pre") == ["becomes: node.size > 3 + 1", "becomes: node.size > 3 - 1"]
    for key in ("End", "ArrowUp", "Space"):
        page.keyboard.press(key)
    expect(line(page, 13)).to_contain_text("the IR could not be compared (it has {no} text)")


def test_the_list_of_gaps_leads_to_each_line_again_and_again(show):
    page = show(partly_caught())
    assert texts(page, ".gaps .verdict") == ["missed", "missed", "never-fired", "never-called"]
    for _ in range(2):
        page.locator(".gaps a").first.click()
        expect(line(page, 6).locator(".comparison")).to_be_in_viewport()
        expect(line(page, 6).locator("> summary")).to_be_focused()
        page.keyboard.press("Enter")
        expect(line(page, 6).locator(".comparison")).to_be_hidden()


def test_on_a_phone_the_two_irs_fit_and_keep_their_titles(show):
    page = show(partly_caught(), "#pass=fold@branch:fold:mul", width=375)
    expect(page.locator("th", has_text="With the mutant")).to_be_visible()
    added = page.locator(".added").bounding_box()
    assert added["x"] + added["width"] <= 375 == page.evaluate("document.documentElement.scrollWidth")


@pytest.mark.parametrize(
    ("texts_kept", "said"),
    [({}, "has no text, or was too large"), ({"after": "a", "after_with_mutant": "a"}, "print alike")],
)
def test_a_gap_without_source_or_a_difference_to_mark_says_so(show, texts_kept, said):
    gap = mutant("a@branch:f:0", diff=["- if x:", "+ if False:"], difference={"test": "t::a", **texts_kept})
    page = show(result({"a": entry(caught_by=["t::a"], mutants=[gap])}), "#pass=a@branch:f:0")
    expect(page.locator(".asked")).to_contain_text(said)
    assert texts(page, ".asked pre") == ["if x:"]


def test_the_irs_stay_text(show):
    data, text = partly_caught(), " ".join(HOSTILE).replace("\n", " ")
    gap = next(found for found in data["passes"]["fold"]["mutants"] if "difference" in found)
    gap["difference"] = {"test": text, "before": text, "after": f"a {text} a", "after_with_mutant": "b"}
    page = show(data, f"#pass={gap['name']}")
    assert texts(page, ".removed") == [printable(f"a {text} a")]
    assert page.evaluate("[window.hacked, document.images.length]") == [None, 0]
