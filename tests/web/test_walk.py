"""Whatever is clicked, and however fast, the page, a fresh page and the warehouse end up agreeing."""

from random import Random

import pytest

from tests.reviewing import FAMILY, OTHER_FAMILY, warehouse_fixture  # noqa: F401
from tests.web.browsing import SHOWN, listed, ranking, settle, stored_ranking, visit, without_signs

CONTROLS = {
    ".ranking .motif a": 8,
    "[data-key=significant], [data-key=trivial]": 12,
    "section .passage [aria-label^=Remove]": 6,
    ".tabs a": 4,
    ".tabs a:first-child, .tabs a:nth-child(3)": 5,
    ".score .note .notehead": 24,
    "[data-key=new], [data-key=add]": 60,
    "#masthead [data-key=undo]:enabled, #message button": 2,
    ".title nav a": 1,
    ".lead a, .mark a, .moves a, tbody a": 20,
    "#masthead nav a": 0.7,
    ".block, .point, .passage .heading a, .leaf a, .play": 4,
    "a[href*='page=collect']": 4,
    ".judging button": 20,
    "[data-key=retrain]:enabled, [data-key=restore]": 0.5,
}
# One of the controls, scrolled to the middle of the screen.
_AIM = """([selector, share]) => {
    const nodes = [...document.querySelectorAll(selector)];
    const node = nodes[Math.floor(share * Math.min(nodes.length, 40))];
    node?.scrollIntoView({ block: 'center', inline: 'nearest' });
    const box = node?.getBoundingClientRect();
    return box && [box.x + box.width / 2, box.y + box.height / 2];
}"""


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.thorough
def test_a_random_walk_of_200_clicks(new_page, warehouse, address, seed):
    rng, page = Random(seed), new_page(refused=True)  # An undoing can be refused.
    statuses, sent = [], set()
    page.on(
        "request", lambda request: "/api/mark?" in request.url and sent.add(request.post_data_json["action"])
    )
    page.on("response", lambda response: statuses.append(response.status))
    visit(page, address, drawn=True, family=FAMILY)
    clicks = 0
    while clicks < 200:
        assert page.evaluate(SHOWN, True)
        present = page.evaluate("all => all.filter(one => document.querySelector(one))", [*CONTROLS])
        (selector,) = rng.choices(present, [CONTROLS[one] for one in present])
        if point := page.evaluate(_AIM, [selector, rng.random()]):
            page.mouse.click(*point)
            clicks += 1
        if rng.random() < 0.02 and page.evaluate("navigation.canGoBack"):
            page.evaluate("history.back()")
    settle(page)
    assert max(statuses) < 500
    assert len(sent) >= 4
    fresh = new_page()
    for family in (FAMILY, OTHER_FAMILY, "=round"):
        stored = stored_ranking(warehouse, family)
        for rank in range(1, len(stored) + 1):
            query = "select song_id, first_note, last_note from motifs where family = ? and rank = ?"
            for each in (page, fresh):
                visit(each, address, family=family, motif=rank)
                assert ranking(each) == stored
                assert listed(each) == sorted(warehouse.sql(query, [family, rank]).rows())
    marks = warehouse.sql("select description, pattern from marks order by mark_id desc limit 100").rows()
    for each in (page, fresh):
        visit(each, address, page="marks")
        shown = each.eval_on_selector_all(
            ".mark:not(.undone) .heading", "rows => rows.map(row => row.firstChild.textContent)"
        )
        for text, (description, pattern) in zip(shown, marks, strict=True):
            assert text[:6] == description[:6] and pattern in without_signs(text)
    assert not [check for check in warehouse.check() if check.violations]
