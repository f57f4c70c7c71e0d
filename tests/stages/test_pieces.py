"""A score through the warehouse: its notes, places, exports, marks and training."""

import shutil

import mir_eval
import numpy as np
import polars as pl
import pytest

from patstore import Warehouse
from patstore.learning.spec import PieceSpec
from tests.melodies import wander
from tests.pieces import joined, moved
from tests.test_docs import answer
from tests.warehouses import broken_checks, patstore, recipe

# The theme is in the violin; then under its chords; then passed to the cello; and last upside down, in octaves.
DUO = """X:1
T:Duo
M:4/4
L:1/8
K:Cm
V:1 name="Violin"
C2 G>E c3 =B | DF A2 G,4 | e3 d f2 _d2 | g4 b2 a2 |
z2 [c'F]2 [c'c]>[c'A] [c'f]2- | [c'f] [c'=e] [c'G][c'B] [c'_d]2 [c'C]2- | [c'C]2 e2 d3 g | z8 |
C2 G>E c3 z | z8 | a3 f b2 e2 | c2 F>=A C3 _D | BG =E2 f4 | z8 |]
V:2 name="Cello"
z8 | z8 | C,8 | F,,8 | z8 | z8 | z8 | G,,8 |
z4 z3 =B | DF A2 G,4 | B,,8 | C2 F,>=A, C,3 _D, | B,G, =E,2 F4 | C,8 |]
"""
PITCHES = [60, 67, 63, 72, 71, 62, 65, 68, 55]
THEMES = """
    select list(pitch order by note_id) as pitches
    from motif_notes semi join (from motifs where {}) using (occurrence_id)
    group by occurrence_id order by min(onset)
"""


@pytest.fixture(scope="module")
def _duo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("duo")
    (folder / "duo.abc").write_text(DUO)
    warehouse = Warehouse(folder / "duo.duckdb", jobs=1)
    warehouse.ingest(folder / "duo.abc")
    warehouse.discover()
    return warehouse.path


@pytest.fixture
def duo(_duo, tmp_path):
    return Warehouse(shutil.copy(_duo, tmp_path), jobs=1)


def pitches(warehouse, condition="rank = 1"):
    return warehouse.sql(THEMES.format(condition))["pitches"].to_list()


def test_occurrences_have_their_notes_and_are_cited_by_instrument_bar_and_beat(duo):
    found = pitches(duo)
    assert found[:3] == [PITCHES, [pitch + 5 for pitch in PITCHES], PITCHES]
    assert found[3] == [132 - pitch - octave for pitch in PITCHES for octave in (12, 0)]
    places = """
        select instruments, first_bar, first_beat, last_bar, last_beat, transformation
        from motifs join motif_places using (occurrence_id) where rank = 1 order by onset
    """
    assert duo.sql(places).rows() == [
        ("Violin", 1, 1, 2, 3, None),
        ("Violin", 5, 2, 6, 4, None),
        ("Violin + Cello", 9, 1, 10, 3, None),
        ("Violin + Cello", 12, 1, 13, 3, "inverted"),
    ]
    line = next(line for line in patstore("discover", "-w", duo.path).stdout.splitlines() if "theme" in line)
    assert all(part in line for part in ("4, 1 inverted", "Violin, bar 1, beat 1", "bar 5, 9, 12"))
    assert answer(duo, "docs/scores.md")["transposition"].to_list() == [0, 5, 0, 12]
    assert duo.sql("from segments anti join features_piece using (segment_id)").is_empty()
    assert broken_checks(duo) == []


def test_exports_have_the_same_notes_and_score_as_the_motifs_themselves(duo, tmp_path):
    (text,), (table,) = (duo.export("motifs", tmp_path / name) for name in ("duo.txt", "motifs.csv"))
    assert [[pitch for _, pitch in each] for each in mir_eval.io.load_patterns(str(text))[0]] == pitches(duo)
    assert duo.ingest(annotations=table).ok
    notes = "select distinct note_id from {} order by all"
    assert duo.sql(notes.format("annotated_notes")).equals(duo.sql(notes.format("motif_notes")))
    for run in (duo.evaluate(motifs=text), duo.evaluate(motifs=table), duo.evaluate(model="bundled")):
        scores = run.scores.filter(pl.col("method").is_in(["file", "embedding"]), metric="three_layer_f1")
        assert scores["mean"][0] == pytest.approx(1)


def test_a_figure_shows_only_notes_of_the_occurrence(duo, tmp_path):
    svg = duo.export("figure", tmp_path / "theme.svg", motif=duo.motifs()["motif_id"][0])[0].read_text(
        "utf-8"
    )
    assert "4 occurrences, of which 3 are shown" in svg and svg.count("in part") == 1


def test_a_marked_theme_keeps_its_notes_when_it_is_no_longer_found_and_when_its_piece_is_edited(duo, _duo):
    before, theme = pitches(duo), duo.motifs()["motif_id"][0]
    duo.mark("trivial", motif=theme)
    duo.mark("significant", motif=theme)
    duo.discover(min_notes=30)
    assert duo.motifs()["is_added"].all() and pitches(duo) == before
    assert set(duo.motifs()["kind"]) == {"theme"} and duo.motifs()[
        "transformation"
    ].drop_nulls().to_list() == ["inverted"]
    file = _duo.with_name("duo.abc")
    try:
        file.write_text(DUO.replace('"Violin"\n', '"Violin"\nc8 | ').replace('"Cello"\n', '"Cello"\nC,8 | '))
        duo.ingest(file)
        duo.discover(min_notes=30)
    finally:
        file.write_text(DUO)
    assert pitches(duo) == before
    duo.undo()
    assert duo.sql("select distinct label from annotated_notes").item() == "trivial"
    assert duo.sql("from annotated_notes").height == sum(map(len, before))


def test_search_finds_inversions_only_when_asked_and_keeps_to_where(duo):
    def hits(**options):
        return duo.search("K:Cm\nC2 G>E c3 =B DF A2 G,4", top=3, **options)

    assert 12 not in hits().filter(pl.col("distance") < 0.2)["bar"]
    assert hits(inverted=True).select("bar", "voice", "transformation").sort("bar", "voice").rows() == [
        (1, "Violin", None),
        (12, "Cello", "inverted"),
        (12, "Violin", "inverted"),
    ]
    assert set(hits(inverted=True, where="song_id like '%~2'")["voice"]) == {"Cello"}


def test_scores_in_one_family_give_themes_where_tunes_give_motifs(duo, tmp_path):
    (tmp_path / "copy.abc").write_text(DUO.replace("T:Duo", "T:Copy").replace("e3 d f2 _d2", "g8"))
    duo.ingest(tmp_path / "copy.abc", families=pl.DataFrame({"song_id": ["duo", "copy"], "family": "both"}))
    assert duo.discover().filter(rank=1)["kind"].to_list() == ["theme"] * 8
    assert duo.sql("select count(distinct piece_id) from motif_notes").item() == 2


def annotated_pieces(path, seed, count=3):
    """In each, a rising and a falling figure come as often. Only the falling one is annotated."""
    rng, tunes, annotations = np.random.default_rng(seed), [], []
    for name in map("piece{}".format, range(count)):
        rising = np.sort(rng.choice(np.arange(55, 80), 5, replace=False)).tolist()
        figures = (rising, [0.5, 0.5, 1, 0.5, 2]), (rising[::-1], [1, 0.5, 0.5, 0.5, 2])
        passages = [
            each
            for _ in range(5)
            for figure in figures
            for each in (wander(rng, 6), moved(figure, int(rng.integers(-4, 4))))
        ]
        tunes.append(joined(*passages, song_id=name).select("song_id", "onset", "duration", "pitch"))
        annotations += [(name, "falling", first, first + 4) for first in range(17, 110, 22)]
    warehouse = Warehouse(path, jobs=1)
    families = pl.concat(tunes).select("song_id", family="song_id").unique()
    annotations = pl.DataFrame(annotations, ["song_id", "pattern", "first_note", "last_note"], orient="row")
    assert warehouse.ingest(pl.concat(tunes), families=families, annotations=annotations).ok
    return warehouse


@pytest.mark.thorough
def test_training_on_pieces_reads_own_features_and_learns_what_is_annotated(tmp_path):
    taught, tested = (annotated_pieces(tmp_path / f"{seed}.duckdb", seed) for seed in (0, 1))
    (tmp_path / "drop.sql").write_text("select segment_id, -figure_rise as fall from features_piece")
    mine = recipe(tmp_path, '[features.custom]\ndrop = "drop.sql"\n[pieces]\nmax_motifs = 1')
    weights = taught.sql("select weights from models where name = ?", [taught.train(mine)]).item()
    assert PieceSpec.of_file(weights).columns["drop"] == ["fall"]
    (tmp_path / "taught.safetensors").write_bytes(weights)
    before, after = (
        tested.evaluate(mine, model=model).scores.filter(method="embedding", metric="three_layer_f1")["mean"][
            0
        ]
        for model in ("bundled", str(tmp_path / "taught.safetensors"))
    )
    assert before < 0.5 and after > 0.9
    rows = pl.read_parquet(taught.export("training", tmp_path / "rows.parquet", pipeline=mine)[0])
    assert rows.filter(label="significant").height == 15 and (rows["figure_rise"] == -rows["fall"]).all()


@pytest.mark.thorough
def test_marks_on_some_pieces_teach_a_taste_in_the_others(tmp_path):
    def falling_first():
        """How many of the unmarked pieces lead with the falling figure."""
        leading = warehouse.sql(
            "from motifs where kind = 'motif' qualify rank = min(rank) over (partition by family)"
        )
        return leading.filter(pl.col("family") > "piece4", pl.col("first_note").is_between(15, 18))[
            "family"
        ].n_unique()

    warehouse = annotated_pieces(tmp_path / "marked.duckdb", 2, count=10)
    motifs, before = warehouse.discover(top=2).filter(pl.col("family") <= "piece4"), falling_first()
    for verdict, start in (("trivial", 6), ("significant", 17)):
        for motif in motifs.filter(pl.col("first_note").is_between(start - 1, start))["motif_id"]:
            warehouse.mark(verdict, motif=motif)
    warehouse.retrain()
    assert before <= 2 and falling_first() == 5


@pytest.mark.thorough
def test_cross_validation_trains_on_the_other_pieces(tmp_path):
    warehouse = annotated_pieces(tmp_path / "folds.duckdb", 0, count=6)
    scores = warehouse.evaluate(recipe(tmp_path, "[pieces]\nmax_motifs = 1"), folds=2).scores
    assert scores.filter(setting="themes+motifs", metric="three_layer_f1")["mean"].item() > 0.8


@pytest.mark.thorough
def test_two_real_fugues_give_their_subjects(data, tmp_path):
    corpus, warehouse = data / "wtc-fugues", Warehouse(tmp_path / "real.duckdb", jobs=1)
    warehouse.ingest(corpus / "kern" / "wtc1f02.krn", corpus / "kern" / "wtc1f06.krn", family_from="file")
    themes = warehouse.discover().filter(kind="theme", rank=1)
    assert themes.filter("is_prototype")["first_note"].to_list() == [0, 0]
    assert themes.filter(family="wtc1f02").height == 8
    assert themes.filter(family="wtc1f06", transformation="inverted").height >= 4
