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
from pathlib import Path

from playwright.sync_api import Browser, CDPSession, sync_playwright

from passcov.model.enums import How, Kind, Verdict
from passcov.model.result import Example, Excerpt, Lines, MutantResult, PassResult, Result
from passcov.report.webpage import web_page

PASSES, TESTS, CALLS, TESTS_IN_A_FILE, SOURCE_LINES = 200, 20_000, 5, 40, 150
MAX_SECONDS = 2
REPEATS = 5

# The second frame begins only when the first is painted.
PAINTED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def large_pass(number: int, tests: list[str]) -> PassResult:
    """Every call fires. Nine passes in ten are caught by every test that calls them, which makes the largest page."""
    name, file = f"rewrite_pattern_{number}", f"compiler/passes/rewrite_pattern_{number}.py"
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
    chance = random.Random(0)
    tests = [f"tests/unit/test_area_{n // TESTS_IN_A_FILE:03}.py::test_rewrites[case-{n:05}]" for n in range(TESTS)]
    callers = defaultdict(list)
    for test in tests:
        for number in chance.sample(range(PASSES), CALLS):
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


def visit(browser: Browser, file: Path) -> dict[str, tuple[float, float]]:
    """The seconds and the CPU seconds of each step until it is painted, in a tab with nothing cached."""
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
    steps: dict[str, Callable[[], object]] = {
        "open the page": lambda: (page.goto(file.as_uri()), page.wait_for_selector("#pass h2")),
        "open the matrix": lambda: (page.keyboard.press("/"), page.wait_for_selector("#grid tr.file")),
        "search it": lambda: page.keyboard.insert_text("case-123"),
    }
    seconds = {}
    for name, step in steps.items():
        cpu, start = tab_cpu(devtools), time.perf_counter()
        step()
        page.evaluate(PAINTED)
        seconds[name] = time.perf_counter() - start, tab_cpu(devtools) - cpu
    page.close()
    return seconds


def main() -> int:
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or sys.exit("Chromium is not on PATH")
    result = large_result()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        file, start = Path(folder, "report.html"), time.process_time()
        size = file.write_bytes(web_page(result).encode())
        print(f"{'write the page':<16}{time.process_time() - start:5.2f} s of CPU, {size / 1e6:.1f} MB")
        browser = playwright.chromium.launch(executable_path=chromium)
        visits = [visit(browser, file) for _ in range(REPEATS)]
    for name in visits[0]:
        clock, cpu = (statistics.median(times) for times in zip(*(seconds[name] for seconds in visits), strict=True))
        print(f"{name:<16}{clock:5.2f} s, {cpu:.2f} s of the tab's CPU (medians of {REPEATS})")
    return int(statistics.median(seconds["open the page"][0] for seconds in visits) >= MAX_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
