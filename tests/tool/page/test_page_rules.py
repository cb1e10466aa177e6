"""The page for tables of rewrite rules: their text, the search, the filters and their link."""

import pytest
from in_browser import MARKS, expect, matrix, texts
from test_report_samples import HOSTILE, entry, mutant, result, save

from passcov.support.text import printable

pytestmark = MARKS

LISTED = "#pipeline li:not([hidden]) .name"


def rule(verdict, text, table="SIMPLE", **more):
    caught_by = ["test_a.py::test_it"] if verdict == "caught" else []
    return entry(verdict, caught_by, text=text, table=table, is_rule=True, **more)


def rules():
    source = [{"file": "rules.py", "first_line": 9, "text": "def fold(x):\n    return exec_alu(x)"}]
    return result(
        {
            "SIMPLE[0]": rule("caught", "(var('x') * 0, lambda x: 0)"),
            "SIMPLE[1]": rule("missed", "(var('x') * 1 + 0, lambda x: x)"),
            "LOOP[0]": rule("never-called", "(Pat(op), swap)", "LOOP", made_with="op=Ops.ADD"),
            "LOOP[1]": rule("unknown", "(Pat(op), swap)", "LOOP", made_with="op=Ops.MUL", reason="it varies"),
            "fold": rule("caught", "(Pat(), fold)", "LOOP", code=source, mutants=[mutant("fold@guard:fold:01")]),
        }
    )


def test_each_rule_shows_its_text_and_each_table_counts_its_gaps(show):
    page = show(rules())
    assert texts(page, "h1") == ["The tests catch 2 of 5 rules"]
    assert texts(page, "#pipeline h3") == ["SIMPLE 1 of 2 with gaps", "LOOP 2 of 3 with gaps, 1 unknown"]
    assert texts(page, "#pipeline .rule")[2:4] == ["op=Ops.ADD (Pat(op), swap)", "op=Ops.MUL (Pat(op), swap)"]
    assert texts(page, "#single .rule") == ["(var('x') * 0, lambda x: 0)", "(Pat(), fold)"]


def test_a_search_finds_code_however_it_is_written(show):
    page = show(rules())
    searches = {
        'var("x")*0': ["SIMPLE[0]"],
        "* 0": ["SIMPLE[0]"],
        "lambda var": ["SIMPLE[0]", "SIMPLE[1]"],
        "missed var": ["SIMPLE[1]"],
        "ops.mul": ["LOOP[1]"],
        "exec_alu": ["fold"],
    }
    for search, found in searches.items():
        page.fill("#find-in-pipeline", search)
        assert texts(page, LISTED) == texts(page, "#pipeline li:visible .name") == found
    page.click("#views >> text=Matrix")
    page.fill("#find-passes", "* 0")
    assert matrix(page)["test_it"] == ["SIMPLE[0]: caught"]
    page.fill("#find-passes", "nope")
    expect(page.locator("#matches")).to_contain_text("No rule matches.")


def test_it_says_when_nothing_matches_and_offers_the_way_back(show):
    page = show(rules(), "#passes&find=nope&in=a-table-that-has-gone")
    expect(page.locator("#found")).to_have_text("No rule matches.")
    assert texts(page, "#pipeline h3:visible") == []
    page.click("#clear")
    assert len(texts(page, LISTED)) == 5
    assert page.url.endswith("#passes")


def test_the_filter_stays_in_the_link_through_clicks_keys_views_and_back(show):
    page = show(rules())
    page.select_option("#list-filters [name=show]", "gaps")
    assert texts(page, LISTED) == ["SIMPLE[1]", "LOOP[0]", "fold"]
    page.select_option("#list-filters [name=in]", "LOOP")
    page.click("#pipeline li >> text=LOOP[0]")
    expect(page.locator("#pass h2")).to_have_text("LOOP[0]")
    page.keyboard.press("ArrowDown")
    page.click("#views >> text=Key tests")
    page.click("#views >> text=Rules")
    for come_back in (lambda: None, page.reload, lambda: (page.click("#pass a.survivors"), page.go_back())):
        come_back()
        expect(page.locator("#pass h2:visible")).to_have_text("fold")
        assert texts(page, LISTED) == ["LOOP[0]", "fold"]
        assert page.url.endswith("#pass=fold&show=gaps&in=LOOP")


def test_a_change_shows_its_rules_text_and_leads_to_it_past_a_filter(show):
    base = save(result({"SIMPLE[1]": rule("caught", "")}), "base.json")
    page = show(rules(), "#passes&find=swap", ["--base", base])
    page.click("#views >> text=Changes")
    expect(page.locator("#changes-view li").first).to_contain_text("caught → missed (var('x') * 1 + 0, lambda x: x)")
    page.click("#changes-view li a >> nth=0")
    expect(page.locator("#pipeline [aria-current]:visible .name")).to_have_text("SIMPLE[1]")


def test_a_native_compilers_patterns_have_no_text_and_follow_its_passes(show):
    pattern = rule("missed", None, "pattern", id="pattern:SelectNotCond")
    page = show(result({"cse": entry("missed"), "SelectNotCond": pattern}))
    assert texts(page, "h1") == ["The tests catch 0 of 2 passes and rules"]
    assert texts(page, "#pipeline h3, .rule") == ["pattern 1 of 1 with gaps"]
    page.fill("#find-in-pipeline", "pattern:select")
    assert texts(page, LISTED) == texts(page, "#pass h2") == ["SelectNotCond"]


def test_a_rules_text_values_and_table_stay_text(show):
    page = show(result({f"r{n}": rule("missed", text, text, made_with=text) for n, text in enumerate(HOSTILE)}))
    assert texts(page, "#pipeline .rule") == [f"{printable(text)} {printable(text)}" for text in HOSTILE]
    for position in range(len(HOSTILE)):
        page.select_option("#list-filters [name=in]", index=position + 1)
        assert texts(page, LISTED) == [f"r{position}"]
    assert page.evaluate("window.hacked") is None


@pytest.mark.parametrize("width", [375, 1400])
def test_two_thousand_rules_can_be_filtered_walked_and_linked_to(show, width):
    def numbered(n):
        verdict = "missed" if n % 4 == 3 else "caught"
        return rule(verdict, f"(var('x') < {n}, lambda x: {'x + ' * 30}1)", f"T{n // 100}")

    page = show(result({f"r{n}": numbered(n) for n in range(2000)}), "#pass=r1903&show=gaps", width=width)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert texts(page, "#pipeline .gap-count") == ["25 of 100 with gaps"] * 20
    expect(page.locator("#found")).to_have_text("500 of 2,000 rules")
    assert page.evaluate("byId('listed-passes').scrollTop") > 10_000
    page.fill("#find-in-pipeline", "<199")
    assert texts(page, LISTED) == ["r199", "r1991", "r1995", "r1999"]
    page.press("#clear", "Tab")
    page.keyboard.press("End")
    expect(page.locator("#pass h2")).to_have_text("r1999")
    assert page.url.endswith("#pass=r1999&find=%3C199&show=gaps")
