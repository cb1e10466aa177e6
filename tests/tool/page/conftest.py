import pytest
from test_report_samples import Reporter, save


@pytest.fixture(scope="module")
def browser():
    from in_browser import CHROMIUM, playwright  # here, where it can skip a test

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
    if window.url.startswith("file:"):
        window.evaluate("localStorage.clear()")
    for event, listener in listeners.items():
        window.remove_listener(event, listener)
    assert troubles == []
