"""Times the report's page at 200 passes and 20,000 tests that each call five. Exits with 1 if it opens too slowly.

It needs Playwright, and Chromium on PATH: python benchmarks/report_page.py
"""

import random
import shutil
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser, CDPSession, Page, sync_playwright

from passcov.model.enums import How, Kind, Verdict
from passcov.model.result import Example, Excerpt, Lines, MutantResult, PassResult, Result
from passcov.report.webpage import web_page

PASSES = 200
TESTS = 20_000
CALLS_IN_A_TEST = 5
TESTS_IN_A_FILE = 40
SOURCE_LINES = 150
MAX_SECONDS = 2
REPEATS = 5

# The second frame begins only when the first is painted.
PAINTED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def large_pass(number: int, tests: list[str]) -> PassResult:
    """The result of one pass that these tests call, with source, guards and an example.

    Every call fires. Nine passes in ten are caught by every test that calls them, which makes the largest page.
    """
    name = f"rewrite_pattern_{number}"
    file = f"compiler/passes/{name}.py"
    catchers = tuple(tests) if number % 10 else ()
    source = "\n".join(f"    node_{line} = graph.rewrite(node, depth={line})" for line in range(SOURCE_LINES))
    ir = [f"%{line + 1} = add(%{line}, %x) : float32[{number}]" for line in range(40)]
    guards = [
        MutantResult(
            name=f"{name}@guard:run:{line:08x}", kind=Kind.GUARD, where=f"{file}:{line}", verdict=Verdict.MISSED
        )
        for line in range(10, SOURCE_LINES, 30)
    ]
    return PassResult(
        name=name,
        kind=Kind.OFF,
        where=f"{file}:1",
        verdict=Verdict.CAUGHT if catchers else Verdict.MISSED,
        called_in=tuple(tests),
        fired_in=tuple(tests),
        caught_by=catchers,
        how=dict.fromkeys(catchers, How.ASSERTION),
        mutants=tuple(guards),
        lines=(Lines(file, tuple(range(1, 120)), tuple(range(120, SOURCE_LINES))),),
        code=(Excerpt(file, 1, source),),
        example=Example(tests[0], "\n".join(ir), "\n".join(ir[::2])),
    )


def large_result() -> Result:
    """A result in which each test calls a few passes, drawn at random."""
    chance = random.Random(0)
    tests = [f"tests/unit/test_area_{n // TESTS_IN_A_FILE:03}.py::test_rewrites[case-{n:05}]" for n in range(TESTS)]
    callers = defaultdict(list)
    for test in tests:
        for number in chance.sample(range(PASSES), CALLS_IN_A_TEST):
            callers[number].append(test)
    passes = [large_pass(number, callers[number]) for number in range(PASSES)]
    return Result(
        passes={found.name: found for found in passes},
        tests=dict.fromkeys(tests, 0.01),
        replay="python -m pytest --passcov-off {mutant} {tests}",
    )


def tab_cpu(devtools: CDPSession) -> float:
    """The CPU seconds of the tab's main thread so far, which other work on the machine changes less than the clock."""
    metrics = devtools.send("Performance.getMetrics")["metrics"]
    return next(float(metric["value"]) for metric in metrics if metric["name"] == "TaskDuration")


@dataclass(frozen=True)
class Timing:
    """How long a step took until it was painted: by the clock, and in the tab's main thread."""

    seconds: float
    cpu_seconds: float


def open_page(page: Page, file: Path) -> None:
    """Loads the report, and waits for its first pass."""
    page.goto(file.as_uri())
    page.wait_for_selector("#pass h2")


def open_matrix(page: Page) -> None:
    """Presses the key for the matrix's search, and waits for its rows."""
    page.keyboard.press("/")
    page.wait_for_selector("#grid tr.file")


def visit(browser: Browser, file: Path) -> dict[str, Timing]:
    """Times each step of a reader's visit to the report, in a tab with nothing cached."""
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
    steps: dict[str, Callable[[], None]] = {
        "open the page": partial(open_page, page, file),
        "open the matrix": partial(open_matrix, page),
        "search it": partial(page.keyboard.insert_text, "case-123"),
    }
    timings = {}
    for name, step in steps.items():
        cpu_before = tab_cpu(devtools)
        started = time.perf_counter()
        step()
        page.evaluate(PAINTED)
        timings[name] = Timing(time.perf_counter() - started, tab_cpu(devtools) - cpu_before)
    page.close()
    return timings


def write_page(file: Path) -> None:
    """Writes the report of the large result, and prints what that took."""
    result = large_result()
    started = time.process_time()
    size = file.write_bytes(web_page(result).encode())
    print(f"{'write the page':<16}{time.process_time() - started:5.2f} s of CPU, {size / 1e6:.1f} MB")


def main() -> int:
    """Prints the medians of several visits, and fails if the page opens too slowly."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        sys.exit("Chromium is not on PATH")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        file = Path(folder, "report.html")
        write_page(file)
        browser = playwright.chromium.launch(executable_path=chromium)
        visits = [visit(browser, file) for _ in range(REPEATS)]
    medians = {}
    for step in visits[0]:
        medians[step] = statistics.median(timings[step].seconds for timings in visits)
        cpu_seconds = statistics.median(timings[step].cpu_seconds for timings in visits)
        print(f"{step:<16}{medians[step]:5.2f} s, {cpu_seconds:.2f} s of the tab's CPU (medians of {REPEATS})")
    return 1 if medians["open the page"] >= MAX_SECONDS else 0


if __name__ == "__main__":
    sys.exit(main())
