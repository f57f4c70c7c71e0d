import numpy as np
import pytest

from patstore.evaluation.clustering import clustering_scores

TRUTH = np.array([0, 0, 1, 1, -1, -1, -1, -1])


def test_a_perfect_clustering_leaves_the_trivial_points_as_noise():
    scores = clustering_scores(TRUTH, np.array([7, 7, 3, 3, -1, -1, -1, -1]))
    assert (scores.pop("cluster_ratio"), scores.pop("median_cluster_size")) == (1.5, 2)
    assert list(scores.values()) == pytest.approx([1] * 6)


def test_merging_two_patterns_costs_homogeneity_only():
    assert clustering_scores(TRUTH, np.array([0, 0, 0, 0, -1, -1, -1, -1])) == pytest.approx(
        {
            "cluster_ratio": 1,
            "median_cluster_size": 4,
            "homogeneity_all": 2 / 3,  # One bit recovered of one and a half.
            "completeness_all": 1,
            "v_measure_all": 0.8,
            "homogeneity_significant": 0,
            "completeness_significant": 1,
            "v_measure_significant": 0,
        }
    )


def test_scores_over_no_points_are_zero():
    assert set(clustering_scores(TRUTH[:0], TRUTH[:0]).values()) == {0}
    assert clustering_scores(TRUTH[4:], TRUTH[4:])["v_measure_significant"] == 0
