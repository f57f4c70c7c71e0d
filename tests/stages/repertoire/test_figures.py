import io
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from matplotlib.image import imread

from patstore import InputError, Warehouse
from patstore.export.figures.columns import ColumnStaff
from patstore.export.figures.motif_map import motif_map_figure
from patstore.export.figures.passages import Excerpt, passages_figure
from patstore.export.figures.sheet import TINT
from patstore.store.repertoire.drawn import read_songs
from tests.warehouses import patstore

TITLE = r"$\frac$ <b>&amp;"
MUSIC = ["G2|B2d2 (3cBA F2-|F2D2 z2EG|A3B cd=fe|d6|]", "|B2d2 c2F2-|F2D2 E2G2|A3B cd=fe|Hd6|]"]
CHANTS = [
    "1---df--fe--c---d--fg--hijh---g--f--e---3---fg--d---4",
    "1---d--fe--c---d--fg--hijh---g--fe---3---f--d---4",
]


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    folder = tmp_path_factory.mktemp("figures")
    for name, music in zip(("one", "two"), MUSIC, strict=True):
        (folder / f"{name}.abc").write_text(f"X:1\nM:4/4\nL:1/8\nK:G\n{music}\n")
    (folder / "chants.csv").write_text(f"chant_id,volpiano\nc1,{CHANTS[0]}\nc2,{CHANTS[1]}\n")
    warehouse = Warehouse(folder / "w.duckdb", jobs=1)
    warehouse.ingest(
        folder,
        families=pl.DataFrame(
            {"song_id": ["one", "two", "c1", "c2"], "family": ["air", "air", "chant", "chant"]}
        ),
        metadata=pl.DataFrame({"song_id": ["one"], "title": [TITLE]}),
    )
    return warehouse


def texts(warehouse, path, **subject):
    (written,) = warehouse.export("figure", path / "figure.svg", **subject)
    svg = ElementTree.parse(written).getroot()
    assert float(svg.get("width").removesuffix("pt")) == pytest.approx(subject.get("width", 84) * 72 / 25.4)
    assert "patstore 0." in svg.findtext(".//{*}description")
    return [text.text for text in svg.findall(".//{*}text")]


def test_a_formula_names_its_songs_and_bars_and_users_text_stays_text(warehouse, tmp_path):
    formula = warehouse.formulas("family = 'air'", at="cadence").row(0, named=True)
    bar = warehouse.sql("select bar from formula_occurrences where song_id = 'one'").item()
    shown = texts(warehouse, tmp_path, formula=formula["formula_id"])
    assert f"{TITLE} (one), bars {bar}–4" in shown and any(text.startswith("In 2 songs.") for text in shown)
    whole = texts(warehouse, tmp_path, formula=formula["formula_id"], songs="two", width=120)
    assert whole[-1] == "two" and not any(TITLE in text for text in whole)


@pytest.mark.parametrize(("family", "songs"), [("air", ["one", "two"]), ("chant", ["c1", "c2"])])
@pytest.mark.parametrize("kind", ["variants", "tree"])
def test_a_familys_figures_name_its_songs(warehouse, tmp_path, kind, family, songs):
    shown = " ".join(texts(warehouse, tmp_path, **{kind: family}))
    assert "2 variants" in shown and all(song in shown for song in songs)


def test_a_motif_and_a_pieces_map(built, tmp_path):
    first = built.motifs().filter(is_prototype=True).row(0, named=True)
    shown = texts(built, tmp_path, motif=first["motif_id"], top=2)
    places = [text for text in shown if ", bar" in text]
    assert len(places) == 2 and first["song_id"] in places[0]
    mapped = texts(built, tmp_path, piece=first["song_id"], top=1)
    count = built.motifs().filter(motif_id=first["motif_id"], song_id=first["song_id"]).height
    assert "Bar" in mapped and any(text.startswith(f"Motif 1, {count} occurrence") for text in mapped)


def test_a_map_tells_kinds_and_transformations_apart(warehouse):
    with warehouse.store.read() as connection:
        voices = read_songs(connection, ["one", "two"])
    rows = pl.DataFrame(
        {"song_id": ["one", "two"], "transformation": [None, "inverted"], "is_prototype": [True, False]}
    ).with_columns(rank=1, kind=pl.lit("theme"), first_note=1, last_note=4, onset=1.0, end=4.0)
    svg = motif_map_figure("Duet", "", voices, rows, 84).to_bytes("svg", "").decode()
    assert "Theme 1, 2 occurrences" in svg and "Open boxes are inverted." in svg
    assert svg.count("fill: #ffffff; stroke: #000000") == 1


def test_the_tint_lies_on_the_passage_and_shows_in_grey(warehouse):
    with warehouse.store.read() as connection:
        (song,) = read_songs(connection, ["one"])
    spans = []
    for marked in ((1, 3), (4, 6)):
        png = passages_figure("", "", [Excerpt(song, [marked], is_whole=True)], 84).to_bytes("png", "")
        pixels = np.rint(imread(io.BytesIO(png))[..., :3] * 255)
        spans.append(np.flatnonzero((pixels == list(bytes.fromhex(TINT[1:]))).all(axis=2).any(axis=0)))
        assert pixels.shape[1] == int(84 / 25.4 * 600)
    assert spans[0][0] < spans[1][0] and spans[0][-1] < spans[1][-1]
    assert 0.75 < np.mean(list(bytes.fromhex(TINT[1:]))) / 255 < 0.9


def test_notes_stand_in_their_columns_and_their_beams_go_with_them(warehouse):
    with warehouse.store.read() as connection:
        (song,) = read_songs(connection, ["one"])
    heads = {note: 10 + note * (7 + note / 4) for note in range(len(song.notes))}
    placed = ColumnStaff(song, range(len(heads))).line(heads, 300)
    notes = [(sign, shift) for sign, shift in placed if sign.note is not None]
    assert {
        sign.note: sign.extent(part="notehead")[0] + shift for sign, shift in notes[::-1]
    } == pytest.approx(heads)
    stems = np.array([sign.extent(part="stem")[0] + shift for sign, shift in notes])
    beams = [sign.extent() for sign, _ in placed if sign.shapes[0].part == "beam"]
    assert len(beams) >= 3 and all(np.abs(stems - end).min() < 0.15 for beam in beams for end in beam)


@pytest.mark.thorough
def test_the_command_writes_a_pdf_and_replaces_only_its_own(warehouse, tmp_path):
    path = tmp_path / "tree.pdf"
    result = patstore("export", "figure", path, "--tree", "air", "-w", warehouse.path)
    assert result.returncode == 0 and "To cite" in result.stderr
    drawn = path.read_bytes()
    warehouse.export("figure", path, tree="air")
    assert drawn.startswith(b"%PDF") and path.read_bytes() == drawn
    path.write_text("mine")
    with pytest.raises(InputError, match="--force"):
        warehouse.export("figure", path, tree="air")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.svg", {}, "one thing"),
        ("a.svg", {"tree": "air", "formula": 1}, "one thing"),
        ("a.gif", {"tree": "air"}, "svg, pdf, png"),
        ("a.svg", {"formula": 10**30}, "no formula"),
        ("a.svg", {"motif": 7}, "no motif 7"),
        ("a.svg", {"piece": "three"}, "no piece 'three'"),
        ("a.svg", {"variants": "air", "songs": ["c1"]}, "none of the compared variants"),
        ("a.svg", {"tree": "air", "width": 3}, "millimetres"),
    ],
)
def test_a_bad_request_writes_nothing(warehouse, tmp_path, name, options, message):
    with pytest.raises(InputError, match=message):
        warehouse.export("figure", tmp_path / name, **options)
    assert list(tmp_path.iterdir()) == []
