"""Whole pieces in the pages and in MusicXML: what is shown and heard is what is stored."""

import math
import shutil
from collections import defaultdict

import music21
import pytest
from playwright.sync_api import expect

from patstore import Warehouse
from patstore.notation.palette import colour_of
from tests.web.browsing import all_drawn, coloured, press, printed, settle, visit

QUARTET = ["Violin 1", "Violin 2", "Viola", "Violoncello"]
DUET = """X:1
T:Duet
M:4/4
L:1/4
Q:"Presto" 1/4=360
V:1 name="Flute"
V:2 name="Viola" clef=alto
K:C
[V:1] c d z2 | z4 | [Q:1/4=240] e/f/ g- g z | c4 |]
[V:2] [CE]2 G, z | z4 | z2 D E | [C,G,]4 |]
"""
_LISTENING = """
    window.heard = [];
    const start = OscillatorNode.prototype.start;
    OscillatorNode.prototype.start = function (time) {
        heard.push([this.frequency.value, time]);
        start.call(this, time);
    };
"""


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scores")
    for name, work in {"quartet": "haydn/opus74no1/movement3", "sonata": "mozart/k545"}.items():
        shutil.copy(music21.corpus.getWork(work), folder / f"{name}.mxl")
    (folder / "duet.abc").write_text(DUET)
    built = Warehouse(tmp_path_factory.mktemp("built") / "scores.duckdb", jobs=1)
    built.run(folder)
    return built


@pytest.fixture(scope="module")
def report(warehouse):
    return warehouse.report().as_uri()


def stored_notes(warehouse, piece):
    """By rank: each occurrence's passage, and its notes."""
    query = """
        select rank, song_id, first_note, last_note, list(note_id order by note_id)
        from motifs join motif_notes using (occurrence_id) where piece_id = ? group by all
    """
    found = defaultdict(list)
    for rank, *passage, notes in warehouse.sql(query, [piece]).rows():
        found[rank].append((tuple(passage), notes))
    return found


def assert_colours_motif_notes(page, warehouse, report, piece):
    stored = stored_notes(warehouse, piece)
    assert stored
    for rank, occurrences in stored.items():
        visit(page, report, family=piece, motif=rank)
        assert sorted(coloured(page)) == sorted(occurrences)
    query = "from motifs join motif_notes using (occurrence_id) where piece_id = ? and kind != 'section'"
    visit(page, report, family=piece, view="songs")
    with all_drawn(page):
        notes = page.eval_on_selector_all(
            ".score .note", "notes => notes.map(note => [+note.dataset.note, note.matches('.lit')])"
        )
    assert {note for note, is_lit in notes if is_lit} == set(warehouse.sql(query, [piece])["note_id"])
    assert {note for note, _ in notes} == set(
        warehouse.sql("from piece_notes where piece_id = ?", [piece])["note_id"]
    )


@pytest.mark.parametrize("piece", ["quartet", "sonata"])
def test_the_coloured_notes_are_motif_notes(page, warehouse, report, piece):
    assert_colours_motif_notes(page, warehouse, report, piece)


@pytest.mark.parametrize(
    "source",
    ["wtc-fugues/kern/wtc1f02.krn", "bps-motif/csv_notes/01-1.csv"],
)
@pytest.mark.thorough
def test_the_coloured_notes_of_real_pieces_are_motif_notes(page, data, tmp_path, source):
    warehouse = Warehouse(tmp_path / "w.duckdb", jobs=1)
    report = warehouse.run(data / source).report.as_uri()
    assert_colours_motif_notes(page, warehouse, report, (data / source).stem)


def test_a_quartet_is_one_score_with_its_clefs_and_names_on_screen_and_on_paper(page, warehouse, report):
    visit(page, report, drawn=True, family="quartet", view="songs")
    first = page.locator(".score .line").first
    expect(first.locator(".instrument")).to_have_text(QUARTET)
    clefs = (
        first.locator(".measure")
        .first.locator(".clef path")
        .evaluate_all("paths => paths.map(path => path.dataset.glyph)")
    )
    assert clefs == ["E050", "E050", "E05C", "E062"]
    heads = first.locator(".note").evaluate_all(
        "notes => notes.map(note => [+note.dataset.note, note.querySelector('.notehead').getBoundingClientRect().x])"
    )
    opening = warehouse.sql("from piece_notes where piece_id = 'quartet' and onset = 0")["note_id"]
    lefts = [x for note, x in heads if note in opening]
    assert len(lefts) == 4 and max(lefts) - min(lefts) < 2

    _, staves = printed(page)
    with all_drawn(page):
        cards = page.locator(".ranking .staff").count()
    assert (
        sum(staves) - cards
        == warehouse.sql("from bars join songs using (song_id) where piece_id = 'quartet'").height
    )


def test_the_map_has_bars_and_names_the_instrument_wherever_one_is(page, warehouse, report):
    visit(page, report, family="quartet", view="map")
    expect(page.locator(".form h4")).to_have_text(["Themes", "Motifs"])
    assert page.locator(".strip").count() > 1
    for strip in page.locator(".strip").all():
        expect(strip.locator(".name")).to_have_text(["bar", *QUARTET])
    block = page.locator(".strip").last.locator(".map-row", has_text="Violin 2").locator(".block").last
    bar = int(
        block.get_attribute("title").rpartition("bar")[2].lstrip("s ").replace(",", "–").partition("–")[0]
    )
    axis = [int(number) for number in page.locator(".strip").last.locator(".axis span").all_inner_texts()]
    assert axis[0] <= bar
    block.press("Enter")
    settle(page, drawn=True)
    expect(page.locator(".pointed .tint").first).to_be_in_viewport()
    expect(page.locator(".pointed .instrument", has_text="Violin 2")).to_be_in_viewport()

    visit(page, report, family="quartet", motif=2)
    query = "from motifs join motif_places using (occurrence_id) where family = 'quartet' and rank = 2 order by onset"
    headings = page.locator("section .passage .heading a").all_inner_texts()
    assert [int(text.replace("–", " ").replace(",", "").split()[1]) for text in headings] == warehouse.sql(
        query
    )["first_bar"].to_list()


def test_a_piece_plays_with_its_rests_and_tempo_from_any_place_and_by_voice(page, report):
    def heard(start):
        page.evaluate("heard.length = 0")
        start()
        expect(page.locator(".song .play")).to_have_attribute("aria-pressed", "true")
        expect(page.locator(".song .play")).to_have_attribute("aria-pressed", "false")
        notes = page.evaluate("heard")
        return [
            (round(69 + 12 * math.log2(hertz / 440)), round(time - notes[0][1], 3)) for hertz, time in notes
        ]

    def from_the_third_bar():
        page.locator(".score [data-note='5'] .notehead").click()
        press(page, "Play from here")

    page.add_init_script(_LISTENING)
    visit(page, report, drawn=True, family="duet", view="songs")
    expect(page.locator(".tempo-words")).to_have_text("Presto ♩ = 360")
    opening = [(60, 0), (64, 0), (72, 0), (74, 0.167), (55, 0.333)]
    rest = [(76, 0), (77, 0.125), (79, 0.25), (62, 0.5), (64, 0.75), (48, 1), (55, 1), (72, 1)]
    assert heard(page.locator(".song .play").click) == opening + [
        (pitch, round(time + 8 / 6, 3)) for pitch, time in rest
    ]
    expect(page.get_by_label("Tempo", exact=True)).to_have_value("360")
    assert heard(from_the_third_bar) == rest
    page.get_by_label("Voices to hear").select_option(label="Viola alone")
    page.get_by_label("Tempo", exact=True).fill("180")
    assert heard(lambda: press(page, "Play from here")) == [(62, 0), (64, 0.5), (48, 1), (55, 1)]


@pytest.mark.thorough
def test_the_page_follows_the_playing_note(new_page, report):
    page = new_page(500, 420)
    visit(page, report, drawn=True, family="quartet", view="songs")
    page.get_by_label("Tempo", exact=True).fill("400")
    page.locator(".song .play").click()
    third = page.locator(".score .line").nth(2)
    expect(third).not_to_be_in_viewport()
    expect(third.locator(".sounding").first).to_be_in_viewport()
    page.keyboard.press("Escape")
    expect(page.locator(".sounding")).to_have_count(0)


@pytest.mark.parametrize(
    ("piece", "names"), [("quartet", QUARTET), ("sonata", [None, None]), ("duet", ["Flute", "Viola"])]
)
def test_musicxml_is_the_whole_score_with_its_motifs_coloured(warehouse, tmp_path, piece, names):
    (path,) = warehouse.export("motifs", tmp_path / f"{piece}.musicxml", families=[piece])
    again = Warehouse(tmp_path / "again.duckdb", jobs=1)
    assert again.ingest(path).ok
    for rows in ("onset, duration, pitch, spelling, bar, part, staff from piece_notes", "* from tempos"):
        query = f"select {rows} where piece_id = ? order by all"
        assert again.sql(query, [piece]).equals(warehouse.sql(query, [piece]))

    score = music21.converter.parse(path, forceSource=True)
    assert [part.partName for part in score.parts] == names
    query = """
        select onset, pitch, min(rank) from motifs join motif_notes using (occurrence_id)
        where piece_id = ? and kind != 'section' group by note_id, onset, pitch
    """
    flat = score.flatten()
    found = [
        (float(flat.elementOffset(sign)), note.pitch.midi, note.style.color)
        for sign in flat.notes
        for note in (sign.notes if sign.isChord else [sign])
        if note.style.color and not (note.tie and note.tie.type != "start")
    ]
    expected = [
        (onset, pitch, colour_of(rank)) for onset, pitch, rank in warehouse.sql(query, [piece]).rows()
    ]
    assert sorted((round(onset, 4), *rest) for onset, *rest in found) == sorted(
        (round(onset, 4), *rest) for onset, *rest in expected
    )
