"""The page, in headless Chromium."""

import re
import shlex
import shutil

import pytest
from test_report_samples import HOSTILE, Reporter, entry, every_verdict, hostile, minimal, result, save

from passcov.support.text import printable

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on PATH")]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module")
def window(browser):
    """Shared, as opening one costs more than most tests."""
    return browser.new_context(permissions=["clipboard-read", "clipboard-write"]).new_page()


@pytest.fixture
def show(window, tmp_path, monkeypatch, capsys):
    """Opens a result's page. In the end no script may have failed, and nothing else been fetched."""
    report, file, troubles = Reporter(tmp_path, monkeypatch, capsys), tmp_path / "report.html", []
    listeners = {
        "pageerror": lambda error: troubles.append(error),
        "request": lambda request: request.url.startswith(file.as_uri()) or troubles.append(request.url),
    }

    def open_page(data, address="", arguments=(), page=window, width=1000, color_scheme="light"):
        report(save(data), "--html", file.name, *arguments)
        page.set_viewport_size({"width": width, "height": 600})
        page.emulate_media(color_scheme=color_scheme)
        page.goto(file.as_uri() + address)
        return page

    for event, listener in listeners.items():
        window.on(event, listener)
    yield open_page
    for event, listener in listeners.items():
        window.remove_listener(event, listener)
    assert troubles == []


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def matrix(page):
    """Each row's name, and what it does to each pass."""
    script = "rows => rows.map(r => [r.querySelector('.name').textContent, [...r.cells].map(c => c.title)])"
    rows = page.locator("#grid tr.file, #grid tr.test").evaluate_all(script)
    return {name: [title for title in titles if title] for name, titles in rows}


def contrast(*colours):
    def luminance(colour):
        channels = [int(value) / 255 for value in re.findall(r"\d+", colour)]
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
        return 0.05 + sum(weight * c for weight, c in zip((0.2126, 0.7152, 0.0722), linear, strict=True))

    return max(map(luminance, colours)) / min(map(luminance, colours))


def style(page, selector, name, part=None):
    script = "(node, [name, part]) => getComputedStyle(node, part)[name]"
    return page.locator(selector).first.evaluate(script, [name, part])


def test_the_pipeline_is_in_order_and_opens_on_the_first_gap(show):
    data = every_verdict()
    page = show({**data, "order": ["parse", *data["passes"]]})
    assert texts(page, "#pipeline .name") == ["parse", "fold", "lower", "fuse", "split", "inline", "native"]
    assert texts(page, "#pipeline .verdict") == [found["verdict"] for found in data["passes"].values()]
    expect(page.locator("#pipeline li").first).to_contain_text("not run")
    expect(page.locator("#pass h2")).to_have_text("fuse")
    expect(page.locator("#pass .advice")).to_contain_text("It fires in 1 test, and all pass without it.")


def test_a_pass_shows_its_lines_its_survivors_in_place_and_its_ir(show):
    page = show(every_verdict(), "#pass=fold")
    assert texts(page, ".line.run .number") == ["4", "6"]
    assert texts(page, ".line.missing .number") == ["5"]
    assert texts(page, ".line:has(+ .survivor) code") == ["  if not node:"]
    assert texts(page, ".survivor .name") == ["fold@guard:fold:01"]
    assert texts(page, ".comparison td") == ["a = 1 + 1", "a = 2", "return a", "return a"]
    assert texts(page, ".removed, .added") == ["a = 1 + 1", "a = 2"]


def test_a_weak_catch_gets_a_caution_and_every_catch_its_command(show):
    page = show(every_verdict(), "#pass=fold")
    expect(page.locator("#pass .caution")).to_contain_text("Only tests that call it directly")
    commands = [
        "python -m pytest --passcov-off fold test_a.py::test_folds",
        "python -m pytest --passcov-off fold@guard:fold:02 test_a.py::test_value",
    ]
    assert texts(page, "#pass .command code") == commands
    page.locator("#pass [data-copy]").first.click()
    assert page.evaluate("navigator.clipboard.readText()") == commands[0]
    page.click("#pipeline >> text=lower")
    expect(page.locator("#pass .caution")).to_contain_text("No assertion catches it")


def test_the_matrix_is_grouped_by_file_and_can_be_searched(show):
    page = show(every_verdict(), "#matrix")
    assert matrix(page) == {
        "test_a.py": ["fold: caught", "lower: caught", "split: called"],
        "test_folds": ["fold: caught"],
        "test_value": ["fold: fired", "lower: caught", "split: called"],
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


def test_it_names_the_single_tests_the_small_set_and_the_changes(show):
    page = show(every_verdict(), "#tests", ["--base", save(result({"fuse": entry(caught_by=["t"])}), "base.json")])
    expect(page.locator("#single li")).to_have_text(["fold test_folds test_a.py"])
    assert texts(page, "#suite .name") == ["test_value", "test_folds"]
    assert page.get_attribute("#suite button", "data-copy") == "test_a.py::test_value\ntest_a.py::test_folds"
    page.click("#views >> text=Changes")
    expect(page.locator("#changes-view li:visible").first).to_have_text("worse fuse caught → missed")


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


def test_verdicts_differ_in_sign_and_can_be_read_in_light_and_dark(show):
    page = show(every_verdict(), color_scheme="dark")
    verdicts = [f"#pipeline .{word}" for word in ("caught", "missed", "never-fired", "never-called", "unknown")]
    assert len({style(page, verdict, "content", "::before") for verdict in verdicts}) == len(verdicts)
    for is_dark in (True, False):
        card = style(page, "#pipeline", "backgroundColor")
        assert (contrast(card, "rgb(0, 0, 0)") < 2) == is_dark
        assert all(contrast(card, style(page, text, "color")) >= 4.5 for text in [*verdicts, "#pass h2", ".quiet"])
        page.click("#theme")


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
    assert page.evaluate("[window.hacked, document.images.length, document.scripts.length]") == [None, 0, 2]


def test_many_rules_are_grouped_by_their_file_and_show_their_source(show):
    rules = {f"r{n}": entry("missed", where=f"{'ab'[n % 2]}.py:{n + 1}", text=f"(x < {n}, f)") for n in range(100)}
    page = show(result(rules))
    assert texts(page, "#pipeline h3") == ["a.py", "b.py"]
    page.locator("#pipeline ol").nth(1).locator("a").first.click()
    expect(page.locator("#pass .rule")).to_have_text("(x < 1, f)")
