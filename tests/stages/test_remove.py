import pytest

from patstore import InputError
from tests.warehouses import QUICK, broken_checks, contents, recipe, spans


def test_old_results_go_and_the_space_comes_back(built):
    for top in (3, 4, 5):
        newest = built.discover(top=top)
    size = built.path.stat().st_size
    assert built.remove(old=True) == size - built.path.stat().st_size > 0
    assert built.motifs().equals(newest)
    assert built.sql("select distinct run_id from embeddings").height == 1
    assert built.discover(top=2)["motif_id"].min() > newest["motif_id"].max()
    assert broken_checks(built) == []


@pytest.mark.thorough
def test_what_an_abandoned_recipe_left_goes_too(built, tmp_path):
    (tmp_path / "lone.abc").write_text("X:1\nK:C\n" + "CDEC EFG2 | cBAG FED2 | CDEC EFG2 | A2F2 D2C2 | " * 2)
    built.ingest(tmp_path / "lone.abc")
    built.discover()
    built.remove(old=True)
    before = contents(built)
    (tmp_path / "own.sql").write_text("select segment_id, last_note - first_note as size from segments")
    wide = '[candidates]\nmax_notes = 20\nsingle_pieces = false\n[features.custom]\nown = "own.sql"'
    built.build(recipe(tmp_path, wide))
    assert len(contents(built)["segments"]) > len(before["segments"])
    assert built.remove(old=True) > 0
    assert contents(built) == before
    assert set(built.sql("from builds")["name"]) == {"default", "paper", "family", "piece"}
    assert broken_checks(built) == []
    assert built.build() == []


@pytest.mark.thorough
def test_a_models_recipe_is_not_abandoned(built, tmp_path):
    mine = recipe(tmp_path, QUICK + "[candidates]\nmax_notes = 20")
    built.train(mine)
    built.remove(old=True)
    assert built.build(mine) == []
    assert built.sql("from segments where last_note - first_note = 19").height > 1000


@pytest.mark.thorough
def test_a_model_takes_its_motifs_with_it(built, tmp_path):
    before = spans(built.motifs())
    built.discover(model=built.train(recipe(tmp_path, QUICK), name="mine"))
    built.remove(models=["mine"])
    assert spans(built.motifs()) == before
    assert built.sql("from losses").is_empty()
    assert broken_checks(built) == []


def test_a_removed_song_comes_back_with_its_annotations(built, corpus):
    before = contents(built)
    built.remove(before["songs"][0][0])
    assert built.motifs()["family"].n_unique() == 5
    assert built.sql("from detached_annotations").height
    assert broken_checks(built) == []
    built.ingest(corpus / "scores", families=corpus / "families.csv")
    built.discover()
    assert contents(built) == before


@pytest.mark.parametrize("target", [{"runs": [1]}, {"runs": [99]}, {"models": ["bundled"]}])
def test_one_unknown_name_stops_it_all(built, target):
    before = contents(built)
    with pytest.raises(InputError, match="nothing was removed"):
        built.remove(before["songs"][0][0], **target)
    assert contents(built) == before
