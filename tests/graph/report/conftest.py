import shutil

import pytest

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert path, "These tests need Chromium on the PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def page(browser):
    """A tab at laptop size. Any console error or network request, in it or in another tab, fails the test."""
    faults, context = [], browser.new_context(offline=True, viewport={"width": 1366, "height": 768})
    context.on("console", lambda message: faults.append(message.text))
    context.on("weberror", lambda found: faults.append(found.error))
    context.on("request", lambda sent: sent.url.startswith(("file:", "data:", "blob:")) or faults.append(sent.url))
    yield context.new_page()
    context.close()
    assert not faults
