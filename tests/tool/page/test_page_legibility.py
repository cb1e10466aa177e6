"""The page can be read in any theme, width or browser setting, and with any result."""

import re
import shlex

import pytest
from in_browser import MARKS, expect, matrix, style, texts
from test_report_samples import HOSTILE, every_verdict, hostile, minimal, result, save

from passcov.support.text import printable

pytestmark = MARKS


def contrast(*colours):
    def luminance(colour):
        channels = [int(value) / 255 for value in re.findall(r"\d+", colour)]
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
        return 0.05 + sum(weight * c for weight, c in zip((0.2126, 0.7152, 0.0722), linear, strict=True))

    return max(map(luminance, colours)) / min(map(luminance, colours))


def test_verdicts_differ_in_sign_and_can_be_read_in_light_and_dark(show):
    page = show(every_verdict(), color_scheme="dark")
    verdicts = [f"#pipeline .{word}" for word in ("caught", "missed", "never-fired", "never-called", "unknown")]
    assert len({style(page, verdict, "content", "::before") for verdict in verdicts}) == len(verdicts)
    for is_dark in (True, False):
        card = style(page, "#pipeline", "backgroundColor")
        assert (contrast(card, "rgb(0, 0, 0)") < 2) == is_dark
        assert all(contrast(card, style(page, text, "color")) >= 4.5 for text in [*verdicts, "#pass h2", ".quiet"])
        page.click("#theme")


def reloads_with_background(page, colour):
    """Whether the page has this background once reloaded. A busy browser may store a choice a little late."""
    for _ in range(20):
        page.reload()
        if style(page, "body", "backgroundColor") == colour:
            return True
        page.wait_for_timeout(100)
    return False


def test_the_theme_survives_a_reload_until_the_systems_is_chosen_again(show):
    page = show(every_verdict())
    light = style(page, "body", "backgroundColor")
    page.click("#theme")
    dark = style(page, "body", "backgroundColor")
    assert dark != light
    assert reloads_with_background(page, dark)
    page.click("#theme")
    assert reloads_with_background(page, light)
    page.emulate_media(color_scheme="dark")
    assert style(page, "body", "backgroundColor") == dark


@pytest.mark.parametrize("width", [375, 1400])
def test_a_long_ir_scrolls_in_its_own_box(show, width):
    data = every_verdict()
    equal = "".join(f"%{n} = load\n" for n in range(50))
    before, after = (equal + "".join(f"%{n} = {op} {'x' * 200}\n" for n in range(100)) for op in ("add", "mul"))
    data["passes"]["fold"] |= {"example": {"test": "t", "before": before, "after": after}, "explanation": before}
    page = show(data, "#pass=fold", width=width)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert all(page.locator(box).bounding_box()["height"] < 600 for box in (".comparison", ".explanation"))
    page.click(".comparison .fold button")
    page.keyboard.press("End")
    expect(page.locator(".comparison .added").last).to_be_in_viewport()
    expect(page.locator(".comparison .titles")).to_be_in_viewport()


def test_it_fits_a_phone(show):
    page = show(every_verdict(), "#pass=fold", width=375)
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_without_scripts_it_still_gives_the_verdicts(show, browser):
    page = show(every_verdict(), page=browser.new_page(java_script_enabled=False))
    expect(page.locator("#pipeline .missed")).to_be_visible()
    expect(page.locator("#single")).to_be_visible()


@pytest.mark.parametrize(
    ("data", "shown", "rows"), [(minimal(), "1 test fails without it", 2), (result({}), "No pass ran", 0)]
)
def test_a_minimal_result_opens(show, data, shown, rows):
    page = show(data)
    expect(page.locator("#pass")).to_contain_text(shown)
    page.keyboard.press("/")
    assert len(matrix(page)) == rows


def test_hostile_names_and_ir_stay_text(show):
    page = show(hostile(), arguments=["--base", save(minimal(), "base.json")])
    for position, text in enumerate(HOSTILE):
        page.locator("#pipeline a").nth(2 * position).dispatch_event("click")
        page.locator("#pipeline li").nth(2 * position).locator("[aria-current]").wait_for()
        assert texts(page, "#pass h2") == [printable(text)]
        lines = [printable(line) for line in text.split("\n")]
        assert texts(page, ".line code") == texts(page, ".comparison td:first-child") == lines
        assert texts(page, ".command code")[0].isprintable()
        if text.isprintable():
            assert shlex.split(page.get_attribute("#pass [data-copy]", "data-copy"))[2:] == [
                text,
                f"{text}::test[{text}]",
            ]
    page.keyboard.press("/")
    assert len(page.locator("#grid tr.test").all()) >= len(HOSTILE)
    assert page.evaluate("[window.hacked, document.images.length, document.scripts.length]") == [None, 0, 3]
