"""Reads the page in headless Chromium. A module that imports this is skipped without Playwright."""

import shutil

import pytest

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
MARKS = [pytest.mark.slow, pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on PATH")]


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def matrix(page):
    """Each row's name, and what it does to each pass."""
    script = "rows => rows.map(r => [r.querySelector('.name').textContent, [...r.cells].map(c => c.title)])"
    rows = page.locator("#grid tr.file, #grid tr.test").evaluate_all(script)
    return {name: [title for title in titles if title] for name, titles in rows}


def style(page, selector, name, part=None):
    script = "(node, [name, part]) => getComputedStyle(node, part)[name]"
    return page.locator(selector).first.evaluate(script, [name, part])
