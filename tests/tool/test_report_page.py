"""The page, in headless Chromium."""

import re
import shlex
import shutil
import subprocess

import pytest
from harness import Project
from test_report_samples import HOSTILE, Reporter, entry, every_verdict, hostile, minimal, mutant, result, save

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
        "test_value": ["fold: caught a mutant", "lower: caught", "split: called"],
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
    expect(page.locator("#changes-view li:visible").first).to_have_text(
        "worse fuse caught → missed It was caught by t."
    )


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


def copied(page, selector):
    page.locator(selector).first.click()
    return page.evaluate("navigator.clipboard.readText()")


def run_in_shell(project, command):
    return subprocess.run(["sh", "-c", command], cwd=project.root, env=project.env, capture_output=True, text=True)


def test_a_shadowed_pass_shows_its_cause_and_a_copied_patch_closes_a_gap(show, project):
    project.copy("unnoticed").write(
        "tests/test_values.py",
        'from compiler import *\n\ndef test_it():\n    program = optimize(parse("skip\\nnop"))\n',
    )
    page = show(project.run("--explain"), "#pass=drop_idle")
    expect(page.locator("#pass .advice")).to_contain_text("shadowed by drop_skips")
    expect(page.locator("#pass .explanation")).to_contain_text(
        "It fires once drop_skips is off, in tests/test_values.py"
    )
    page.click("#pipeline >> text=drop_nops")
    assert texts(page, "#pass .patch .added") == ['+    assert "nop" not in str(program)']
    assert copied(page, "#pass >> text=Copy the patch").startswith("--- a/tests/test_values.py\n")
    page.click("#views >> text=Patch (2)")
    assert run_in_shell(project, copied(page, "#patch-view >> text=Copy as a command")).returncode == 0
    verdicts = {name: found["verdict"] for name, found in project.run()["passes"].items()}
    assert (verdicts["drop_nops"], verdicts["drop_skips"]) == ("caught", "caught")


def test_without_an_explanation_an_idle_pass_gets_both_causes_and_the_command_that_tells(show):
    page = show({**every_verdict(), "replay": "passcov replay --config 'a b.toml' {mutant} {tests}"}, "#pass=split")
    expect(page.locator("#pass .advice")).to_contain_text("No input needs it, or an earlier pass takes its work")
    assert texts(page, "#pass .step code") == ["passcov explain split --config 'a b.toml'"]


def test_a_command_made_with_an_absolute_config_runs_in_another_checkout(show, project, tmp_path):
    project.copy("why_words")
    config = (project.root / "passcov.toml").rename(project.root / "tests/mine.toml")
    page = show(project.run("--config", str(config), "drop_nops"), "#pass=drop_nops")
    elsewhere = Project(project.root.rename(tmp_path / "elsewhere"))
    done = run_in_shell(elsewhere, copied(page, "#pass .command button"))
    assert (done.returncode, "1 failed" in done.stdout) == (1, True)


def test_a_pass_that_got_worse_leads_to_the_test_that_used_to_catch_it(show):
    base = result({"fuse": entry(caught_by=["test_b.py::test_gone"]), "fold": entry("missed")})
    page = show(every_verdict(), "#changes", ["--base", save(base, "base.json")])
    looks = [(style(page, way, "color"), style(page, way, "content", "::before")) for way in (".worse", ".better")]
    assert not set(looks[0]) & set(looks[1])
    page.click("#changes-view >> text=fuse")
    expect(page.locator("#pass h2")).to_have_text("fuse")
    expect(page.locator("#pass .change")).to_contain_text("In the base it was caught, by:test_b.py::test_gone")


def test_a_surviving_slot_stands_at_its_line_of_the_pipeline_and_is_flagged_on_its_caught_pass(show):
    wiring = [{"file": "pipeline.py", "first_line": 7, "text": "def optimize(graph):\n  fold(graph)\n  fuse(graph)"}]
    slot = mutant("fold@slot:1", where="pipeline.py:8")
    page = show(result({"fold": entry(caught_by=["t::a"], mutants=[slot], pipeline_code=wiring)}))
    assert texts(page, ".line:has(+ .survivor) code") == ["  fold(graph)"]
    assert texts(page, ".survivors") == ["1 left", "1 surviving mutant"]


def test_a_test_that_catches_only_a_guard_shows_that_it_is_its_only_catcher(show):
    page = show(every_verdict(), "#matrix")
    page.fill("#find-tests", "test_value")
    page.fill("#find-passes", "fold")
    page.select_option("#least", "catches-any")
    assert matrix(page)["test_value"] == ["fold: caught a mutant"]
    page.click("#grid >> text=test_value")
    expect(page.locator("#grid .opened")).to_contain_text("fold@guard:fold:02 caught: assertion its only catcher")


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
        ("fold@guard:fold:02", "#pass details[open] summary", "caught fold@guard:fold:02"),
    ],
)
def test_an_address_never_leads_to_another_pass(show, name, selector, shown):
    page = show({**every_verdict(), "left_out": {"parse": "nothing that it needs has changed"}}, f"#pass={name}")
    expect(page.locator(selector)).to_have_text(shown)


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


def test_many_catchers_are_folded_by_file(show):
    tests = [f"test_{'ab'[number % 2]}.py::test_{number}" for number in range(718)]
    page = show(result({"fold": entry(caught_by=tests)}, replay="run {mutant} {tests}"))
    assert texts(page, "#pass .file summary") == ["test_a.py 359 tests", "test_b.py 359 tests"]
    page.click("#pass >> text=test_b.py")
    assert texts(page, "#pass .command code")[0] == "run fold test_b.py::test_1"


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
