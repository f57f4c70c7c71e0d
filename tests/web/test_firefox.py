"""The report in a second browser."""

import base64
import shutil
from urllib.parse import urlencode

import pytest

from tests.reviewing import FAMILY, occurrences, warehouse_fixture  # noqa: F401
from tests.web.browsing import LIT, SETTLED, text_and_staves

pytestmark = pytest.mark.thorough


@pytest.fixture
def firefox():
    from selenium import webdriver

    program, driver = shutil.which("firefox") or shutil.which("firefox-esr"), shutil.which("geckodriver")
    if not (program and driver):
        pytest.skip("needs Firefox and geckodriver on the PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("--headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as opened:
        opened.set_window_size(1300, 1800)
        yield opened


def test_every_view_of_the_report_is_drawn_and_printed(firefox, warehouse):
    def visit(**place):
        firefox.get(f"{report}#{urlencode(place)}")
        assert firefox.execute_script(f"return ({SETTLED})(true)")

    warehouse.formulas()
    report = warehouse.report().as_uri()
    visit()
    firefox.execute_script(
        "window.errors = []; onerror = onunhandledrejection = error => errors.push(String(error))"
    )
    views = {
        "map": ".block",
        "songs": ".score .lit",
        "variants": ".head",
        "tree": ".leaf",
        "embedding": ".point",
    }
    for view, drawn in views.items():
        visit(family=FAMILY, view=view)
        assert len(firefox.find_elements("css selector", drawn)) > 5
    visit(page="formulas")
    assert firefox.find_elements("css selector", "section .lit")

    visit(family=FAMILY)
    cards = firefox.execute_script(f"return ({LIT})([...document.querySelectorAll('section .passage')])")
    passages = occurrences(warehouse)[1]
    assert sorted(cards) == sorted([*each, list(range(each[1], each[2] + 1))] for each in passages)
    _, staves = text_and_staves(base64.b64decode(firefox.print_page()))
    assert len(staves) >= len(passages)
    assert firefox.execute_script("return errors") == []
