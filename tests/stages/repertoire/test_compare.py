from itertools import combinations

import numpy as np
import polars as pl
import pytest

from patstore import InputError, Warehouse
from patstore.discovery.variants.columns import _merge
from patstore.discovery.variants.comparison import align_variants
from patstore.grouping.tree import newick, read_newick, tree_of
from patstore.music.key import in_common_key
from tests.melodies import disguised
from tests.repertoires import agreement, column_partners, needleman_wunsch
from tests.warehouses import broken_checks, patstore

VARIANTS = {
    "plain": ("G", "G2 B2 d2 B2|c2 A2 F2 D2|G2 E2 C2 A2|G8|"),
    "passing": ("G", "G2 Bc d2 B2|c2 A2 F2 D2|G2 E2 C2 A2|G8|"),
    "higher": ("Bb", "B2 d2 f2 d2|e2 c2 A2 F2|B2 G2 E2 c2|B8|"),
    "it's (a,b)": ("G", "G2 B2 d2 B2|c2 A2 F2 D2|G2 E2 C2 F2|G8|"),
}


@pytest.fixture
def family(tmp_path):
    (tmp_path / "air").mkdir()
    for name, (key, music) in VARIANTS.items():
        (tmp_path / "air" / f"{name}.abc").write_text(f"X:1\nM:4/4\nL:1/8\nK:{key}\n{music}\n")
    warehouse = Warehouse(tmp_path / "w.duckdb", jobs=1)
    warehouse.ingest(tmp_path / "air", family_from="folder")
    return warehouse


def test_variants_are_aligned_as_an_editor_would(family, tmp_path):
    found = family.compare("air")
    assert (
        " ".join(found.columns["consensus_name"].fill_null("-"))
        == "G4 B4 - D5 B4 C5 A4 F#4 D4 G4 E4 C4 A4 G4"
    )
    assert found.columns["stability"].to_list() == [1, 1, 0.25, *[1] * 9, 0.75, 1]
    higher = found.notes.filter(song_id="higher")
    assert set(higher["transposition"]) == {-3} and higher["note_name"].equals(higher["consensus_name"])
    distances = {
        (one, other): apart for one, other, apart in found.distances["song_id", "other_id", "distance"].rows()
    }
    assert list(distances) == list(combinations(sorted(VARIANTS), 2))
    assert distances["higher", "plain"] == 0
    assert distances["passing", "plain"] == pytest.approx(1 / 27)
    assert distances["it's (a,b)", "plain"] == pytest.approx(2 / 26)
    assert found.songs[2:] == ["passing", "it's (a,b)"] and ",'it''s (a,b)':" in found.newick
    assert broken_checks(family) == []

    family.export("tree", tmp_path / "air.nwk", families=["air"])
    assert (tmp_path / "air.nwk").read_text() == f"{found.newick}\n"
    result = patstore("compare", "air", "-w", family.path)
    (line,) = [line for line in result.stdout.splitlines() if line.startswith("passing") and "C5" in line]
    assert line.split()[1:] == [".", ".", "C5", *["."] * 11]
    assert found.newick in result.stdout and found.citation in result.stderr


def test_a_comparison_goes_when_its_family_changes(family):
    first = family.compare("air")
    family.remove("passing")
    for table in ("aligned_notes", "variant_distances", "variant_trees"):
        assert family.sql(f"from {table}").is_empty()
    second = family.compare("air")
    assert second.columns.height == first.columns.height - 1 and second.citation != first.citation

    with pytest.raises(InputError, match="Did you mean 'air'"):
        family.compare("airs")
    family.ingest(families=pl.DataFrame({"song_id": ["plain"], "family": ["alone"]}))
    with pytest.raises(InputError, match="has one piece"):
        family.compare("alone")


def test_columns_keep_annotated_occurrences_together_better_than_needleman_wunsch_in_any_key_and_order(built):
    family = built.sql("select min(family) from songs").item()
    notes = built.sql(
        "from notes semi join (from songs where family = ?) using (song_id) order by song_id, note_index",
        [family],
    )
    aligned = align_variants(notes)
    assert aligned.select((pl.col("column_index").diff().over("song_id") > 0).all()).item()
    annotations = built.sql("from attached_annotations where family = ?", [family])
    pitch = {song: own["pitch"].to_numpy() for (song,), own in in_common_key(notes).group_by("song_id")}
    pairwise = agreement(
        annotations, lambda one, other: needleman_wunsch(pitch[one], pitch[other], 0, -0.5)[1]
    )
    assert agreement(annotations, column_partners(aligned)).mean() >= pairwise.mean() > 0.5

    hidden, names = disguised(notes, np.random.default_rng(0), together=True)
    columns = ["song_id", "note_index", "column_index", "stability"]
    assert align_variants(hidden)[columns].equals(
        aligned.with_columns(pl.col("song_id").replace(names))[columns]
    )


def test_merging_gains_as_much_as_the_best_of_all_alignments():
    gain = np.random.default_rng(0).random((4, 6), np.float32)
    down, across = _merge(gain)
    best = max(
        gain[rows, columns].sum()
        for size in range(1, 5)
        for rows in combinations(range(4), size)
        for columns in combinations(range(6), size)
    )
    assert gain[down[:, None] == across].sum() == pytest.approx(best)


def test_a_tree_has_the_mean_distances_and_is_read_back_from_its_newick():
    songs = ["a_1", "b", "c'); d", "é"]
    tree = tree_of(songs, np.array([[0, 1, 4, 8], [1, 0, 6, 8], [4, 6, 0, 8], [8, 8, 8, 0]]) / 8)
    assert (
        newick(tree) == "((('a_1':0.062500,b:0.062500):0.250000,'c''); d':0.312500):0.187500,'é':0.500000);"
    )
    assert read_newick(newick(tree)) == tree
