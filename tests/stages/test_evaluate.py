import numpy as np
import polars as pl
import pytest

from patstore import InputError, PairDataModule, RecipeError, Warehouse
from patstore.demo.synthetic import generate
from patstore.evaluation.baselines import edit_distances
from patstore.learning.training.fitting import fit
from patstore.stages.evaluate import protocols as evaluate_protocols
from tests.warehouses import QUICK, recipe, spans


def score(evaluation, method="embedding", metric="three_layer_f1", **setting):
    return evaluation.scores.filter(method=method, metric=metric, **setting)["mean"][0]


def evaluated(warehouse, pipeline, monkeypatch):
    """The evaluation, and the motifs that it scored in each family."""
    found, find_motifs = {}, evaluate_protocols.find_motifs

    def noting(connection, families, *arguments):
        for family, result in zip(families, find_motifs(connection, families, *arguments), strict=True):
            found[family.name] = spans(result.with_columns(family=pl.lit(family.name)))
            yield result

    with monkeypatch.context() as patch:
        patch.setattr(evaluate_protocols, "find_motifs", noting)
        return warehouse.evaluate(pipeline, folds=2), found


@pytest.mark.thorough
def test_scrambling_the_test_families_annotations_leaves_their_motifs(built, corpus, tmp_path, monkeypatch):
    quick = recipe(tmp_path, QUICK)
    evaluation, found = evaluated(built, quick, monkeypatch)
    assert score(evaluation) > score(evaluation, "siarct") + 0.1
    assert built.sql("from models").is_empty()
    tested, trained = sorted(found)[::2], sorted(found)[1::2]
    assert set(built.sql("from metrics where fold = 0")["family"]) == set(tested)

    annotations = built.sql(
        "select family, song_id, pattern, first_note, last_note from attached_annotations"
    )
    starts = pl.Series(np.random.default_rng(0).integers(0, 9, annotations.height))
    scrambled = annotations.with_columns(first_note=starts, last_note=starts + 12).filter(
        pl.col("family").is_in(tested)
    )
    other = Warehouse(tmp_path / "scrambled.duckdb", jobs=1)
    table = pl.concat(
        [annotations.filter(pl.col("family").is_in(trained)), scrambled], how="vertical_relaxed"
    )
    other.ingest(corpus / "scores", families=corpus / "families.csv", annotations=table)
    _, again = evaluated(other, quick, monkeypatch)
    assert [again[family] == found[family] for family in tested] == [True] * 3
    assert any(again[family] != found[family] for family in trained)

    # What was scored is what `discover` returns with that fold's model.
    (tmp_path / "fold.safetensors").write_bytes(fit(PairDataModule(built, quick, families=trained))[0])
    discovered = built.discover(quick, model=str(tmp_path / "fold.safetensors"))
    assert all(spans(discovered.filter(family=family)) == found[family] for family in tested)


@pytest.mark.thorough
def test_the_papers_protocol_gives_table_one_and_its_plot(built, tmp_path):
    quick = recipe(tmp_path, f'extends = "paper"\n{QUICK}[mining]\nmin_occurrences = 4')
    whole, ablated = (built.evaluate(quick, folds=2, exclude=exclude) for exclude in ([], ["contour"]))
    assert set(whole.scores["method"]) == {"embedding", "pca", "edit_distance"}
    assert set(whole.scores["setting"]) == {"eps5", "eps10", "eps15", "eps20", "eps25"}
    assert whole.plot.read_bytes().startswith(b"\x89PNG")
    assert score(whole, "pca", "v_measure_all") != score(ablated, "pca", "v_measure_all")
    assert built.sql("select distinct fold from losses").height == 2
    with pytest.raises(RecipeError, match=r"'colour' can't be excluded.*pitch, rhythm, contour"):
        built.evaluate(quick, exclude=["colour"])


@pytest.mark.thorough
def test_a_named_model_is_scored_in_both_protocols(built):
    assert score(built.evaluate(model="bundled")) > 0.45
    assert score(built.evaluate(model="bundled", protocol="clustering"), metric="v_measure_significant") > 0.6
    assert built.sql("from losses").is_empty()  # No model was trained in its place.


def test_another_tools_motifs_are_scored(built, corpus, tmp_path):
    assert score(built.evaluate(motifs=corpus / "annotations.csv"), "file") == 1
    built.export("motifs", tmp_path / "motifs.csv")
    own = score(built.evaluate(model="bundled"))
    assert score(built.evaluate(motifs=tmp_path / "motifs.csv"), "file") == pytest.approx(own)

    song = built.sql("select min(song_id) from songs").item()
    onsets = built.sql("from notes where song_id = ? order by note_index", [song])["onset"]
    first, last = built.sql("select first_note, last_note from annotations where song_id = ?", [song]).row(0)
    (tmp_path / f"{song}.txt").write_text(f"pattern1\noccurrence1\n{onsets[first]}, 60\n{onsets[last]}, 60\n")
    (tmp_path / "same.csv").write_text(f"song_id,pattern,first_note,last_note\n{song},a,{first},{last}\n")
    as_mirex, as_table = (built.evaluate(motifs=tmp_path / name) for name in (f"{song}.txt", "same.csv"))
    assert score(as_mirex, "file") == pytest.approx(score(as_table, "file")) != 0

    (tmp_path / "bad.csv").write_text(f"song_id,pattern,first_note,last_note\n{song},a,0,900\n")
    with pytest.raises(InputError, match=r"bad\.csv: row 2"):
        built.evaluate(motifs=tmp_path / "bad.csv")


def test_edit_distances_equal_the_recurrence():
    notes = generate(1, 1).notes
    pitch, length = notes["pitch"], np.log2(notes["duration"])
    ranges = [range(first, first + 2 + first % 4) for first in range(0, 24, 3)]

    def plain(one, other):
        if not one or not other:
            return len(one) + len(other)
        change = 0.75 * (pitch[one[0]] != pitch[other[0]]) + 0.25 * (
            abs(length[one[0]] - length[other[0]]) > 0.4
        )
        return min(plain(one[1:], other[1:]) + change, plain(one[1:], other) + 1, plain(one, other[1:]) + 1)

    passages = pl.DataFrame(
        [(notes["song_id"][0], r[0], r[-1]) for r in ranges],
        ["song_id", "first_note", "last_note"],
        orient="row",
    )
    expected = [[plain(one, other) / max(len(one), len(other)) for other in ranges] for one in ranges]
    assert edit_distances(notes, passages) == pytest.approx(np.array(expected))


def test_a_test_warehouse_with_other_family_names_is_refused(built, corpus, tmp_path):
    other = Warehouse(tmp_path / "other.duckdb")
    other.ingest(corpus / "scores", annotations=corpus / "annotations.csv")
    with pytest.raises(InputError, match="can't be held out"):
        built.evaluate(test_warehouse=other.path)
