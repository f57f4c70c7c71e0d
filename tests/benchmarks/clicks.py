"""How long the pages take from a click until its view is there, and until the notation on the screen is engraved."""

import shutil
import time
from statistics import median

from playwright.sync_api import sync_playwright

from tests.benchmarks.measure import row
from tests.reviewing import served
from tests.web.browsing import SETTLED, SHOWN

_TIMED = f"""async ([selector, place]) => {{
    const settled = {SHOWN}, start = performance.now();
    const nodes = document.querySelectorAll(selector);
    nodes[place % nodes.length].click();
    await settled(false);
    const shown = performance.now() - start;
    await settled(true);
    return [shown / 1000, (performance.now() - start) / 1000];
}}"""
_TABS = ("map", "songs", "variants", "embedding", "occurrences")
_CLICKS = {
    "the next family": "[data-key='Next →']",
    "another motif": ".ranking .motif:not(.chosen) a",
    **{f"the view {name}": f".tabs [data-key={name}]" for name in _TABS},
}
_LIVE_CLICKS = {"a verdict": "[data-key=significant]"}
_FAMILIES = 7


def clicks(warehouse):
    """The medians over its largest families."""
    if not (chromium := shutil.which("chromium")):
        return
    with sync_playwright() as playwright, served(warehouse) as address:
        browser = playwright.chromium.launch(executable_path=chromium)
        _visit(browser, "The report", warehouse.report().as_uri(), _CLICKS)
        _visit(browser, "The server", address, _CLICKS | _LIVE_CLICKS)


def _visit(browser, name, address, controls):
    page, start = browser.new_page(viewport={"width": 1360, "height": 900}), time.perf_counter()
    page.goto(address)
    assert page.evaluate(SETTLED, True)
    row(f"{name} opens, with its notation", time.perf_counter() - start)
    page.evaluate(_TIMED, [".lead a", 0])
    times = {click: [] for click in controls}
    for _ in range(_FAMILIES):
        for click, selector in controls.items():
            times[click].append(page.evaluate(_TIMED, [selector, 0]))
            page.wait_for_timeout(500)  # A reader looks before the next click.
    for click, taken in times.items():
        shown, engraved = map(median, zip(*taken, strict=True))
        row(f"{name}: {click}", shown, f"{engraved:.2f} s until it is engraved")
    page.close()
