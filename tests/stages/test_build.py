import random
import shutil
from pathlib import Path

import pytest

from patstore import InputError, Warehouse
from patstore.features.catalog import BUILT_IN_SETS, FeatureSet
from patstore.stages.build import stage as build
from tests.warehouses import QUICK, broken_checks, contents, recipe, spans


def test_a_new_song_rebuilds_its_family_alone(built, corpus, tmp_path):
    song, family = built.sql("select song_id, family from songs order by all").row(0)
    others = built.motifs().filter(built.motifs()["family"] != family)
    (tmp_path / family).mkdir()
    (tmp_path / family / "new.krn").write_text((corpus / "scores" / f"{song}.krn").read_text())
    built.ingest(tmp_path / family, family_from="folder")
    assert built.motifs().equals(others)
    assert list(built.status().stale.values()) == [1, 1]
    assert built.build() == [family]
    assert built.discover().filter(family=family)["family_size"][0] == 8
    assert built.motifs().filter(built.motifs()["family"] != family).equals(others)
    assert built.status().stale == {}


def test_nothing_is_redone_when_nothing_changed(built):
    runs = built.sql("from runs")
    built.discover()
    assert built.sql("from runs").equals(runs)


def test_recipes_keep_their_own_patterns_and_changed_parameters_rebuild(built, tmp_path):
    before = spans(built.motifs())
    mine = recipe(tmp_path, "[mining]\nmin_occurrences = 3")
    built.discover(mine)
    counts = dict(
        built.sql("select pipeline, count(*) from patterns where source = 'siarct' group by all").rows()
    )
    assert counts["mine"] > counts["default"]
    assert len(built.build(recipe(tmp_path, "[mining]\nmin_occurrences = 4"))) == 6
    assert spans(built.motifs()) == before
    assert broken_checks(built) == []


def test_a_new_feature_version_drops_the_motifs(built, monkeypatch):
    monkeypatch.setitem(BUILT_IN_SETS, "family", FeatureSet("family", "next"))
    assert len(built.build()) == 6
    assert built.motifs().is_empty()
    assert broken_checks(built) == []


def test_an_oversized_family_is_refused(built, monkeypatch):
    monkeypatch.setattr(build, "MAX_FAMILY_NOTES", 100)
    with pytest.raises(InputError, match="the limit is 100"):
        built.build("paper")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.thorough
def test_any_history_of_changes_equals_a_fresh_build(corpus, tmp_path, seed):
    rng, scores = random.Random(seed), tmp_path / "scores"
    originals = sorted((corpus / "scores").iterdir())[:10]
    slots = [scores / folder / f"{folder}{number}.krn" for folder in "ab" for number in range(3)]
    family_from = "folder" if seed else None
    for slot in slots:
        slot.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(rng.choice(originals), slot)
    lived = Warehouse(tmp_path / "lived.duckdb", jobs=1)
    for _ in range(4):
        lived.ingest(scores, family_from=family_from)
        rng.choice([lived.discover, lived.build, lived.status])()
        for slot in rng.sample(slots[1:], 2):
            slot.unlink(missing_ok=True) if rng.random() < 0.4 else shutil.copy(rng.choice(originals), slot)
    lived.ingest(scores, family_from=family_from)
    # Ids follow the notes through that history, so the fresh warehouse's files are named after them.
    for song_id, source in lived.sql("select song_id, source from songs").rows():
        folder = tmp_path / "renamed" / Path(source).parent.name
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, folder / f"{song_id}.krn")
    fresh = Warehouse(tmp_path / "fresh.duckdb", jobs=1)
    fresh.ingest(tmp_path / "renamed", family_from=family_from)
    assert lived.sql("from songs").height == len(list(scores.rglob("*.krn")))
    for warehouse in (lived, fresh):
        warehouse.discover()
    assert contents(lived) == contents(fresh)
    assert broken_checks(lived) == []


def test_status_tells_when_the_motifs_are_another_models(built, tmp_path):
    built.train(recipe(tmp_path, QUICK, name="default"))
    assert ["another model's" in name for name in built.status().stale] == [True]


@pytest.mark.thorough
def test_training_ignores_the_order_of_ingest(built, corpus, tmp_path):
    song = built.sql("select min(song_id) from songs").item()
    built.train(recipe(tmp_path, QUICK))
    built.remove(song)
    built.ingest(corpus / "scores", families=corpus / "families.csv")
    built.train(recipe(tmp_path, QUICK))
    first, second = built.sql("from models")["weights"]
    assert first == second


def test_an_export_neither_overwrites_a_table_nor_doubles_the_marks(built, corpus, tmp_path):
    for table in ("annotations.csv", "families.csv"):
        with pytest.raises(InputError, match="--force"):
            built.export("annotations", corpus / table)
    built.mark("trivial", motif=built.motifs()["motif_id"][0])
    built.export("annotations", tmp_path / "all.csv")
    assert "trivial" in (tmp_path / "all.csv").read_text("utf-8")
    result = built.ingest(annotations=tmp_path / "all.csv")
    assert result.ok and result.annotations_added == 0
