import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.web.browsing import serving

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="module")
def browser(playwright):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on the PATH")
    launched = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
    yield launched
    launched.close()


@pytest.fixture
def new_page(browser):
    """Opens tabs. An error in a script or on the console fails the test, unless requests may be `refused`."""
    errors, contexts = [], []

    def opened(width=1300, height=800, refused=False, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": height}, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on(
            "console",
            lambda line: (
                line.type == "error"
                and not (refused and line.text.startswith("Failed to load resource"))
                and errors.append(line.text)
            ),
        )
        return page

    yield opened
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def address(warehouse, browser):
    with serving(warehouse, browser) as found:
        yield found
