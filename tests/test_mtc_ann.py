"""The headline results, on the real corpus. `make quality` measures them over more seeds."""

import pytest

from patstore import Warehouse
from tests.warehouses import broken_checks, patstore


@pytest.fixture(scope="module")
def mtc_ann(data, tmp_path_factory):
    warehouse = Warehouse(tmp_path_factory.mktemp("mtc") / "mtc.duckdb", jobs=1)
    assert patstore("run", data / "mtc-ann", "--pipeline", "paper", "-w", warehouse.path).returncode == 0
    return warehouse


@pytest.mark.thorough
def test_the_papers_recipe_goes_from_files_to_motifs(mtc_ann):
    counts = mtc_ann.status("paper").counts
    assert list(counts.values())[:5] == [360, 26, 17_304, 102, 1657]
    assert 8500 <= counts["SIARCT-C occurrences"] <= 10_500
    assert mtc_ann.motifs()["family"].n_unique() == 26
    categories = mtc_ann.sql("from feature_catalog where feature_set = 'paper' order by position")["category"]
    assert categories.unique_counts().to_list() == [21, 10, 6, 31, 38]
    assert broken_checks(mtc_ann) == []


def discovery_scores(warehouse, pipeline, **trial):
    scores = warehouse.evaluate(pipeline, protocol="discovery", **trial).scores
    return dict(scores.filter(method="embedding").select("metric", "mean").rows())


@pytest.mark.thorough
def test_the_default_recipe_doubles_the_papers_score(mtc_ann):
    """The paper's model is scored on the families that it was trained on, which is quick and favours it."""
    paper = discovery_scores(mtc_ann, "paper", model=mtc_ann.status("paper").model)
    default = discovery_scores(mtc_ann, "default")
    assert paper["three_layer_f1"] > 0.22  # Twice a broken recipe's score would prove nothing.
    assert default["three_layer_f1"] >= max(2 * paper["three_layer_f1"], 0.54)
    assert default["motif_ratio"] <= 1.5


def test_the_bundled_model_finds_the_motifs_that_it_learned_from(data, tmp_path):
    """No measure of quality, but a quick guard of the way from candidates to ranked motifs."""
    warehouse = Warehouse(tmp_path / "mtc.duckdb", jobs=1)
    warehouse.ingest(data / "mtc-ann")
    scores = discovery_scores(warehouse, "default", model="bundled")
    assert scores["three_layer_f1"] >= 0.6
    assert scores["motif_ratio"] <= 1.5
