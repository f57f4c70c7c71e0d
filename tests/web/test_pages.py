"""Search, formulas, figures and scores of evaluations, and users' text wherever it is shown."""

import polars as pl
import pytest
from playwright.sync_api import expect

from patstore import Warehouse
from patstore.store.ledger import recorded_run
from patstore.web import contents
from tests.reviewing import FAMILY, MARKUP, OTHER_FAMILY, occurrences, warehouse_fixture  # noqa: F401
from tests.web.browsing import all_drawn, listed, press, settle, visit


def search(page, text):
    page.get_by_label("A melody").fill(text)
    page.keyboard.press("Enter")
    settle(page)


def first_hits(page):
    return [
        listed(page, f".reading:nth-of-type({at + 1}) .awaited:first-child .passage")[0]
        for at in range(page.locator(".reading").count())
    ]


def test_search_shows_how_it_read_the_query(new_page, warehouse, address):
    page = new_page(refused=True)
    visit(page, address, page="search")
    for text, readings in {
        "G A Bb c": ["G4 A4 B4 B5 C5", "G4 A4 B♭4 C5"],
        "G4 A4 B4 C5": ["G4 A4 B4 C4", "G4 A4 B4 C5"],
        "g a b c": ["G5 A5 B5 C5", "G4 A4 B4 C5"],
        "G A H c": ["G4 A4 B4 C5", "G4 A4 C5"],
    }.items():
        search(page, text)
        expect(page.locator(".query h2")).to_contain_text(readings)
        expect(page.locator(".notice")).to_contain_text("can be read in")
    motif, (prototype, *_) = occurrences(warehouse, rank=2)
    name = warehouse.motifs().filter(motif_id=motif)["name"][0]
    search(page, name)
    assert prototype in first_hits(page)
    for text, expected in (("F# G A", [1, 2]), ("B♭ A G", [-1, -2])):
        search(page, text)
        ((song, first, last),) = first_hits(page)
        pitches = warehouse.sql("from notes where song_id = ? order by note_index", [song])["pitch"]
        assert pitches[first : last + 1].diff().drop_nulls().to_list() == expected
    search(page, " ")
    expect(page.locator(".notice")).to_contain_text("Type two or more notes")
    visit(page, address, page="search", song="nowhere", at="0-3")
    expect(page.locator(".notice")).to_contain_text("There is no song “nowhere”")


@pytest.mark.thorough
def test_formulas_are_found_in_the_page_and_figures_are_those_of_export(page, warehouse, address, tmp_path):
    warehouse.ingest(
        metadata=warehouse.sql(
            "select song_id, 'O''Neill' as \"my book\" from songs where family = ?", [FAMILY]
        )
    )
    visit(page, address, page="formulas")
    page.get_by_label("Filter by").select_option("my book")
    page.get_by_label("Value").select_option(label="O'Neill (6)")
    expect(page.locator(".question")).to_contain_text("Among 6 songs")
    press(page, "Find formulas")
    settle(page)
    formulas = warehouse.sql("from formulas order by rank")
    expect(page.locator(".ranking .motif")).to_have_count(formulas.height)
    expect(page.locator("section")).to_contain_text(f"It occurs {formulas['occurrence_count'][0]} times")
    query = "select song_id, first_note, last_note from formula_occurrences where formula_id = ?"
    stored = sorted(warehouse.sql(query, [formulas["formula_id"][0]]).rows())
    assert listed(page) == stored
    assert all(song.startswith(FAMILY) for song, *_ in stored)

    for place, subject in [
        ({"page": "formulas"}, {"formula": formulas["formula_id"][0]}),
        ({"family": FAMILY}, {"motif": occurrences(warehouse)[0]}),
        ({"family": FAMILY, "view": "variants"}, {"variants": FAMILY}),
        ({"family": FAMILY, "view": "tree"}, {"tree": FAMILY}),
        ({"family": "=round", "view": "map"}, {"piece": "round"}),
    ]:
        visit(page, address, **place)
        with page.expect_download() as download:
            press(page, "Download the figure as SVG")
        (exported,) = warehouse.export("figure", tmp_path / "figure.svg", **subject)
        assert download.value.path().read_bytes() == exported.read_bytes()


@pytest.mark.thorough
def test_a_report_has_the_contrasts_between_groups(page, tmp_path):
    figures = {"east": [60, 62, 65, 64, 60], "<b>west": [67, 72, 71, 64, 67]}
    tunes = {
        f"{group}{number}": [70 + number, *figure, 50 + number]
        for group, figure in figures.items()
        for number in range(9)
    }
    notes = [
        (song, song, float(time), 1.0, pitch)
        for song, pitches in tunes.items()
        for time, pitch in enumerate(pitches)
    ]
    warehouse = Warehouse(tmp_path / "w.duckdb", jobs=1)
    warehouse.ingest(
        pl.DataFrame(notes, ["song_id", "family", "onset", "duration", "pitch"], orient="row"),
        metadata=pl.DataFrame({"song_id": [*tunes], "region": [song[:-1] for song in tunes]}),
    )
    (row,) = warehouse.formulas(by="region").filter(group_name="east", rank=1).to_dicts()
    visit(page, warehouse.report().as_uri(), page="formulas")
    expect(page.locator(".tabs a")).to_have_text(["<b>west", "east"])
    page.get_by_role("link", name="east", exact=True).click()
    expect(page.locator("section")).to_contain_text(
        f"100%, against 0.0% of the others. The odds ratio is {row['odds_ratio']:.1f}"
    )
    settle(page)
    assert [song for song, *_ in listed(page)] == [f"east{number}" for number in range(9)]


def test_users_text_stays_text(page, warehouse):
    warehouse.ingest(
        metadata=pl.DataFrame({"song_id": ["round"], "<img src=x>": [MARKUP], "origin": [MARKUP]})
    )
    warehouse.mark("new", passage=("round", 1, 4), name=MARKUP)
    report = warehouse.report().as_uri()
    views = [{"family": "=round", "view": view} for view in ("occurrences", "map", "embedding", "songs")]
    for place in [
        {"q": "onerror"},
        {"page": "songs"},
        {"page": "marks"},
        {"page": "collect", "pattern": MARKUP},
        *views,
    ]:
        visit(page, report, drawn=True, **place)
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.evaluate("[window.ran, document.querySelector('img, b')]") == [None, None]
    expect(page.locator(".song .syl").first).to_have_text("<b>la</b>")


def test_a_song_has_each_note_at_its_pitch(page, warehouse):
    visit(page, warehouse.report().as_uri(), family=FAMILY, view="songs", song=f"{FAMILY}_002")
    with all_drawn(page):
        steps_below_top_line = page.eval_on_selector_all(
            ".song .notehead path",
            """heads => heads.map(head => {
                const lines = [...head.closest('.staff').children].slice(0, 5)
                    .map(line => line.getBoundingClientRect().y);
                const box = head.getBoundingClientRect();
                return Math.round((box.y + box.height / 2 - lines[0]) / ((lines[4] - lines[0]) / 8));
            })""",
        )
    names = warehouse.sql("from notes where song_id = ? order by note_index", [f"{FAMILY}_002"])["spelling"]
    assert steps_below_top_line == [38 - "CDEFGAB".index(name[0]) - 7 * int(name[-1]) for name in names]


def test_the_evaluation_view_has_the_stored_scores_and_curves(new_page, warehouse, monkeypatch):
    with recorded_run(warehouse.store, "evaluate", parameters={"protocol": "discovery"}) as run:
        for table, rows in {
            "metrics": "'embedding', '', 0, 'a', 'three_layer_f1', unnest([0.25, 0.75])",
            "losses": "0, unnest([10, 20]), unnest([0.9, 'nan'::double]), unnest([0.8, 0.6])",
        }.items():
            run.connection.execute(f"insert into {table} select ?, {rows}", [run.id])
    monkeypatch.setattr(contents, "MOST_ALIGNED_NOTES", 1)
    page, report = new_page(340, 700), warehouse.report().as_uri()
    visit(page, report, page="evaluation")
    expect(page.locator("td")).to_have_text("0.500 ±0.250")
    expect(page.get_by_role("img", name="Loss against batches")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    visit(page, report, family=OTHER_FAMILY, view="variants")
    expect(page.locator(".notice")).to_contain_text("patstore serve")
