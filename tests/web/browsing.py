"""Using the pages as a reader does, and reading what they show."""

import threading
from collections import Counter
from contextlib import contextmanager
from urllib.parse import urlencode

import pypdfium2
from playwright.sync_api import expect
from werkzeug.serving import make_server

from patstore.web.requests import Session
from patstore.web.server import create_app

SETTLED = """drawn => new Promise(resolve => {
    const isOnScreen = node => {
        const box = node.getBoundingClientRect();
        return box.bottom > 0 && box.top < innerHeight && box.right > 0 && box.left < innerWidth;
    };
    const check = () => document.querySelector('h1')
        && !document.querySelector('main[aria-busy], .awaited:empty, .unfitted, [data-sending=true]')
        && !(drawn && [...document.querySelectorAll('.line:empty')].some(isOnScreen))
        ? resolve(true) : setTimeout(check, 10);
    setTimeout(check, 10);
    setTimeout(() => resolve(false), 60000);
})"""
# The same, while marks may still be on their way.
SHOWN = SETTLED.replace(", [data-sending=true]", "")
LIT = """cards => cards.map(card => [
    card.dataset.song, Number(card.dataset.first), Number(card.dataset.last),
    [...new Set([...card.querySelectorAll('.lit')].map(note => Number(note.dataset.note)))].sort((a, b) => a - b)])"""


@contextmanager
def serving(warehouse, browser):
    """The server's address. It runs in this process, which saves starting one for each test."""
    server = make_server(
        "127.0.0.1", 0, create_app(Session(warehouse.store, warehouse.workers)), threaded=True
    )
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.port}/"
    finally:
        for context in browser.contexts:  # Or their pages would go on asking.
            context.close()
        server.shutdown()
        server.server_close()


def settle(page, drawn=False):
    """Wait until all is saved and shown and, if `drawn`, what is on the screen is engraved."""
    assert page.evaluate(SETTLED, drawn)


def visit(page, base, /, drawn=False, **place):
    page.goto(f"{base}#{urlencode(place)}")
    settle(page, drawn)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def choose(page, rank):
    page.locator(".ranking .motif a").nth(rank - 1).click()
    expect(page.locator(".ranking .chosen .badge")).to_have_text(str(rank))


def select(page, first, last, score=0):
    settle(page, drawn=True)
    for note in (first, last):
        head = page.locator(".score").nth(score).locator(f"[data-note='{note}'] .notehead").first
        head.click(force=True)  # A minim is hollow.


@contextmanager
def all_drawn(page):
    """As for print, so that what is far down a list is there too."""
    settle(page, drawn=True)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    yield
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    settle(page)


def coloured(page, cards="section .passage:not(.removed)"):
    """Each card's passage, and its coloured notes."""
    with all_drawn(page):
        return [(tuple(card[:3]), card[3]) for card in page.eval_on_selector_all(cards, LIT)]


def listed(page, cards="section .passage:not(.removed)"):
    return sorted(tuple(card[:3]) for card in page.eval_on_selector_all(cards, LIT))


def without_signs(text):
    return text.translate(str.maketrans("♯♭\xa0", "#b "))


def ranking(page):
    """Each motif's name, verdict and number of occurrences, as its card has them."""
    cards = page.eval_on_selector_all(
        ".ranking .motif",
        """cards => cards.map(card => [
            card.querySelector('a').textContent, card.querySelector('.verdict')?.textContent ?? null,
            parseInt(card.querySelector('.quiet').lastChild.textContent)])""",
    )
    return [(without_signs(name), verdict, count) for name, verdict, count in cards]


def stored_ranking(warehouse, family):
    query = """
        select any_value(name), any_value(verdict), count(*) from motifs where family = ? group by rank order by rank
    """
    return warehouse.sql(query, [family]).rows()


def printed(page):
    settle(page, drawn=True)
    pdf = page.pdf(format="A4")
    settle(page)
    return text_and_staves(pdf)


def text_and_staves(pdf):
    """A PDF's text, and how many measures each staff in it has. All must have notes, and lie within the margins."""
    text, staves = "", []
    for sheet in pypdfium2.PdfDocument(pdf):
        text += sheet.get_textpage().get_text_range()
        boxes = [
            one.get_bounds() for one in sheet.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_PATH], max_depth=1)
        ]
        rules = sorted(
            (round(left, 1), round(right, 1), round(top, 1))
            for left, bottom, right, top in boxes
            if top - bottom < 1.2 and right - left > 12
        )
        measures = [
            five[0]
            for five in zip(*(rules[step:] for step in range(5)), strict=False)
            if five[0][:2] == five[4][:2] and five[4][2] - five[0][2] < 26
        ]
        assert all(left > 40 and right < sheet.get_width() - 40 for left, right, _ in measures)
        heads = [
            box
            for box in boxes
            if 3 < box[2] - box[0] < 9 and 0.7 < (box[3] - box[1]) / (box[2] - box[0]) < 0.95
        ]
        assert len(heads) >= len(measures) / 2
        ends: Counter = Counter()
        for left, right, top in measures:
            before = next((key for key in ends if key[1] == top and abs(key[0] - left) < 2), None)
            ends[right, top] = ends.pop(before, 0) + 1
        staves += ends.values()
    return text, staves
