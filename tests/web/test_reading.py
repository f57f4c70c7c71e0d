"""Reading a report: long lists, the reader's place, print, filters, the plot, and a phone's screen."""

import polars as pl
import pytest
from playwright.sync_api import expect

from patstore import Warehouse
from patstore.demo.synthetic import generate, write_corpus
from tests.reviewing import FAMILY, occurrences
from tests.web.browsing import choose, coloured, listed, printed, settle, visit

SHORT_TUNES = 64
_TOP_OF = "node => Math.round(node.getBoundingClientRect().top)"
_BOXES = "nodes => nodes.map(node => node.getBoundingClientRect().toJSON())"


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    """Under the default name: a family of 66 songs, and enough small ones to fill the first page."""
    folder = tmp_path_factory.mktemp("reading") / "ballads"
    write_corpus(generate(1, 66, seed=2), folder)
    names = ["Rose", "Rose of Tralee", "Wild Rose", *(f"Air {number}" for number in range(3, SHORT_TUNES))]
    tunes = (
        f"X:{number}\nT:{name}\nO:{'Kerry' if number % 4 else 'Clare'}\nM:4/4\nL:1/4\nK:C\nCE{'DFGA'[number % 4]}2|]\n"
        for number, name in enumerate(names)
    )
    (folder / "scores" / "airs.abc").write_text("\n".join(tunes))
    built = Warehouse(folder / "patstore.duckdb", jobs=1)
    built.ingest(folder / "scores", families=folder / "families.csv")
    airs = built.sql("select song_id, 'air ' || title as family from songs where family is null")
    built.ingest(families=airs)
    built.discover(top=4)
    return built


@pytest.fixture(scope="module")
def report(warehouse):
    return warehouse.report().as_uri()


@pytest.fixture(scope="module")
def longest(warehouse):
    """The rank of a motif with more occurrences than are listed at first."""
    rank, count = warehouse.motifs().filter(family=FAMILY)["rank"].value_counts(sort=True).row(0)
    assert count > 60
    return rank


def assert_returns(page, items, opened):
    """Open one of the last of a list, and come back, and reload."""
    count, address = page.locator(items).count(), page.url
    item = page.locator(items).nth(count - 2)
    item.evaluate("node => node.scrollIntoView({ block: 'center' })")
    settle(page, drawn=True)
    page.wait_for_timeout(300)
    top = item.evaluate(_TOP_OF)
    assert page.evaluate("scrollY") > 400
    item.locator(opened).first.click()
    settle(page)
    assert page.url != address
    for come_back in (page.go_back, page.reload):
        come_back()
        settle(page, drawn=True)
        assert (page.url, page.locator(items).count()) == (address, count)
        assert item.evaluate(_TOP_OF) == pytest.approx(top, abs=3)


def test_back_and_reload_return_to_the_same_place_filter_and_motif(page, report, longest):
    visit(page, report)
    page.get_by_label("Find a family or song").fill("air")
    page.get_by_role("button", name="Show more (4 left)").click()
    assert_returns(page, ".lead", "a")
    expect(page.get_by_label("Find a family or song")).to_have_value("air")
    expect(page.locator(".lead")).to_have_count(SHORT_TUNES)

    visit(page, report, family=FAMILY, motif=longest)
    page.get_by_role("button", name="Show more").click()
    assert_returns(page, "section .passage", ".heading a")
    visit(page, report, family=FAMILY, motif=2, view="map")
    assert_returns(page, ".map-row", ".block")
    expect(page.locator(".ranking .chosen .badge")).to_have_text("2")


@pytest.mark.thorough
def test_choosing_another_motif_keeps_the_place_in_the_songs(page, report):
    visit(page, report, family=FAMILY, view="songs")
    page.get_by_role("button", name="Show more").click()
    song = page.locator(".song").nth(35)
    song.scroll_into_view_if_needed()
    settle(page, drawn=True)
    page.wait_for_timeout(300)
    top = song.evaluate(_TOP_OF)
    choose(page, 2)
    settle(page, drawn=True)
    assert song.evaluate(_TOP_OF) == pytest.approx(top, abs=20)  # A bracket may take another lane.
    page.set_viewport_size({"width": 1000, "height": 800})
    page.wait_for_timeout(400)
    settle(page, drawn=True)
    expect(song).to_be_in_viewport()


@pytest.mark.thorough
def test_print_has_all_the_notation(page, warehouse, report, longest):
    _, passages = occurrences(warehouse, rank=longest)
    visit(page, report, family=FAMILY, motif=longest)
    text, staves = printed(page)
    assert text.count("distance") + text.count("prototype") == len(passages) <= len(staves)
    assert len(listed(page)) == 60  # The screen is as it was.

    visit(page, report, family=FAMILY, view="songs")
    text, staves = printed(page)
    bars = warehouse.sql("from bars join songs using (song_id) where family = ?", [FAMILY]).height
    assert sum(staves[4:]) == bars  # After the four motifs' cards.
    assert all(f"{FAMILY}_{number:03}" in text for number in range(1, 67))

    visit(page, report)
    text, staves = printed(page)
    assert len(staves) == warehouse.motifs()["family"].n_unique()
    assert "5 more aren't printed" in text


def test_the_filter_links_to_songs_and_puts_exact_names_first(page, warehouse, report):
    visit(page, report)
    expect(page.locator("h1")).to_have_text("Motifs of ballads")
    page.get_by_label("Find a family or song").fill("rose")
    expect(page.locator("tbody th a")).to_have_text(["Rose", "Rose of Tralee", "Wild Rose"])
    page.get_by_label("Find a family or song").fill("AIR ROSE")
    expect(page.locator(".lead h3").first).to_have_text("air Rose")
    page.get_by_label("Find a family or song").fill(f"{FAMILY}_044")
    page.locator("tbody th a").click()
    expect(page.locator(".song")).to_have_attribute("data-piece", f"{FAMILY}_044")

    visit(page, report, page="songs")
    page.get_by_label("Filter by").select_option("origin")
    page.get_by_label("Value").select_option(label="Clare (16)")
    titles = warehouse.sql("from song_info where origin = 'Clare' order by song_id")["title"].to_list()
    expect(page.locator("tbody th a")).to_have_text(titles)

    visit(page, report, family=FAMILY, view="songs", song="nowhere")
    expect(page.locator(".notice")).to_contain_text("There is no song “nowhere”")


@pytest.mark.thorough
def test_every_point_of_the_embedding_can_be_reached_and_pinned(page, warehouse, report):
    visit(page, report, family=FAMILY, view="embedding", motif=2)
    page.locator(".plot").scroll_into_view_if_needed()
    on_top = """points => points.every(point => {
        point.scrollIntoView({ block: 'nearest' });
        const box = point.getBoundingClientRect();
        return document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2).closest('.point') === point;
    })"""
    assert page.locator(".point").evaluate_all(on_top)
    reached = []
    for point in page.locator(".point.chosen").all():
        point.click()
        for step in range(int(point.get_attribute("data-count"))):
            if step:
                page.get_by_label("The next passage here").press("Enter")
            reached += listed(page)
    assert sorted(reached) == sorted(occurrences(warehouse, rank=2)[1])

    page.locator(".point.other").first.click()
    pinned = listed(page)
    page.locator(".point.chosen").first.hover()
    page.reload()
    settle(page)
    assert listed(page) == pinned
    page.locator(".preview .heading a").click()
    expect(page.locator(".song")).to_have_attribute("data-piece", pinned[0][0])
    expect(page.locator(".ranking .chosen .badge")).to_have_text("2")


def test_on_a_phone_all_is_visible_and_large_enough_to_tap(new_page, report):
    page = new_page(390, 700, has_touch=True)
    views = ("occurrences", "songs", "variants", "tree", "embedding", "map")
    for place in [{}, {"page": "songs"}, *({"family": FAMILY, "view": view} for view in views)]:
        visit(page, report, drawn=True, **place)
        assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.locator(".map-row .name").evaluate_all(
        "names => names.every(name => name.scrollWidth <= name.clientWidth)"
    )
    assert min(min(box["width"], box["height"]) for box in page.locator(".block").evaluate_all(_BOXES)) >= 24

    page.locator(".legend a").nth(3).tap()
    expect(page.locator(".ranking .chosen .badge")).to_have_text("4")
    (card,) = page.locator(".ranking .chosen").evaluate_all(_BOXES)
    assert card["left"] >= 0 and card["right"] <= 390

    visit(page, report, family=FAMILY, view="embedding")
    assert min(box["width"] for box in page.locator(".point").evaluate_all(_BOXES)) >= 24
    page.locator(".point.chosen").first.tap()
    settle(page, drawn=True)
    expect(page.locator(".preview .lit").last).to_be_in_viewport(ratio=1)


def test_the_variants_and_the_tree_are_those_of_compare(page, warehouse, report):
    found = warehouse.compare(FAMILY)
    visit(page, report, family=FAMILY, view="tree")
    expect(page.locator(".leaf a")).to_have_text(found.songs)
    visit(page, report, drawn=True, family=FAMILY, view="variants")
    heads = (
        page.locator(".variants .line")
        .nth(1)
        .evaluate("""line => [...line.querySelectorAll('.head')].map(head => [
        +head.dataset.column,
        +head.lastChild.getAttribute('transform').match(/ (-?\\d+)\\)/)[1],
        head.matches('.differs')])""")
    )
    notes = found.notes.filter(song_id=found.songs[0]).sort("column_index").head(len(heads))
    differs = (pl.col("pitch") != pl.col("consensus")).fill_null(False)
    assert len(heads) > 10
    assert heads == [
        [column, 90 * (38 - "CDEFGAB".index(name[0]) - 7 * int(name[-1])), is_red]
        for column, name, is_red in notes.select("column_index", "note_name", differs).rows()
    ]


def test_the_report_is_one_file_whose_cards_colour_their_occurrences(page, warehouse, report):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    visit(page, report, family=FAMILY, motif=3)
    spans = [
        (passage, list(range(passage[1], passage[2] + 1))) for passage in occurrences(warehouse, rank=3)[1]
    ]
    assert sorted(coloured(page)) == sorted(spans)
    assert {url.partition("#")[0] for url in requests if not url.startswith("blob:")} == {report}
