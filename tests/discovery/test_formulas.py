"""The statistics of `formulas`, each beside a plainer way to the same number."""

from collections import Counter
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import polars as pl
import pytest
from scipy.stats import hypergeom, nchypergeom_fisher

from patstore.discovery.formulas.catalog import catalog_of
from patstore.discovery.formulas.chance import expected_shares
from patstore.discovery.formulas.contrast import Search, contrast
from patstore.discovery.formulas.steps import steps_of
from patstore.discovery.formulas.votes import Voters
from tests.repertoires import as_frames, listed, marking, naive_occurrences

SCALE = np.array([12 * octave + step for octave in range(4, 8) for step in (0, 2, 4, 5, 7, 9, 11)])
FIGURE = np.array([60, 67, 65, 69, 62, 64, 72])


def tune(rng, size):
    """A walk on the major scale that tends to keep its direction, so scale runs are its commonest figures."""
    turns = np.where(rng.random(size) < 0.25, -1, 1).cumprod() * rng.choice([-1, 1])
    return SCALE[(14 + np.cumsum(turns * rng.choice([1, 2, 3], size, p=[0.8, 0.15, 0.05]))) % len(SCALE)]


def parts(pitches, groups):
    notes, songs = as_frames(pitches, groups)
    steps, voters = steps_of(notes, ["intervals"]), Voters.of(songs)
    return notes, steps, voters, catalog_of(steps, voters, "anywhere", 4)


def test_the_catalog_has_every_figure_of_three_families_and_no_other():
    rng = np.random.default_rng(0)
    notes, steps, _, catalog = parts([tune(rng, size) for size in rng.integers(1, 40, 30)], [0] * 30)
    naive = {
        definition: len(spans)
        for size in range(4, 13)
        for definition, spans in naive_occurrences(notes, size).items()
        if len({span[0] for span in spans}) >= 3
    }
    starts = [catalog.occurrences(figure) for figure in range(len(catalog))]
    assert {
        steps.definition(own[0], size): len(own) for own, size in zip(starts, catalog.size, strict=True)
    } == naive


def test_chance_is_that_of_a_plain_markov_chain():
    rng = np.random.default_rng(1)
    tunes = [tune(rng, 20) for _ in range(30)]
    notes, steps, voters, catalog = parts(tunes, [0] * 30)
    states = [list(zip(one[:-1] % 12, np.diff(one), strict=True)) for one in tunes]
    openings = Counter(state for one in states for state in one)
    moves, left = Counter(pair for one in states for pair in pairwise(one)), Counter()
    for (state, _), count in moves.items():
        left[state] += count
    expected = expected_shares(steps, catalog, voters, notes["pitch"].to_numpy())
    for figure in range(0, len(catalog), 5):
        pitch, rate = notes["pitch"].to_numpy()[catalog.occurrences(figure)[0] :][: catalog.size[figure]], 0
        for start in range(12):
            path = list(zip((pitch[:-1] - pitch[0] + start) % 12, np.diff(pitch), strict=True))
            chances = [moves[pair] / max(left[pair[0]], 1) for pair in pairwise(path)]
            rate += openings[path[0]] / openings.total() * np.prod(chances)
        assert expected[figure] == pytest.approx(1 - (1 - rate) ** (21 - len(pitch)), rel=0.002)


def test_p_is_the_tail_of_scipys_noncentral_hypergeometric():
    rng = np.random.default_rng(2)
    *_, voters, catalog = parts([tune(rng, size) for size in [40] * 30 + [25] * 50], [0] * 30 + [1] * 50)
    for group, size in ((0, 30), (1, 50)):
        found = contrast(
            catalog, voters.weights(voters.group == group), voters.weights(voters.group != group)
        )
        assert ((found.length_odds > 1) == (group == 0)).all()
        for figure in np.argsort(-found.evidence)[:15]:
            own, other = (
                round(found.share_inside[figure] * size),
                round(found.share_outside[figure] * (80 - size)),
            )
            tail = nchypergeom_fisher.sf(own - 1, 80, size, own + other, max(found.length_odds[figure], 1))
            assert np.exp(-found.evidence[figure]) == pytest.approx(tail, rel=1e-5)


def test_the_search_counts_the_tests_that_could_give_so_small_a_p():
    rng = np.random.default_rng(7)
    *_, catalog = parts([tune(rng, 30) for _ in range(40)], [0] * 40)
    least = [
        hypergeom.pmf(held, 40, size, held) for size in (12, 28) for held in catalog.families.clip(max=size)
    ]
    p = np.array([0.5, 0.03, 1e-3, 1e-6])
    naive = [sum(one <= value for one in least) * value for value in p]
    assert Search(catalog, [(12, 28), (28, 12)]).expected(-np.log(p)) == pytest.approx(naive)


def test_a_formula_outranks_the_scale_and_is_listed_once_with_its_variant():
    rng = np.random.default_rng(3)
    varied = FIGURE + np.array([0, 0, 0, 2, 0, 0, 0])
    middles = [FIGURE] * 40 + [varied] * 12 + [FIGURE[:0]] * 148
    found = listed([np.concatenate([tune(rng, 20), middle, tune(rng, 20)]) for middle in middles])
    first, variant = found.formulas[0], found.variants[0]
    assert (first["definition"], first["song_count"]) == ("+7 -2 +4 -7 +2 +8", 40)
    assert (variant["of"], variant["definition"], variant["song_count"]) == (
        first["figure"],
        "+7 -2 +6 -9 +2 +8",
        12,
    )
    definitions = [f" {row['definition']} " for row in found.formulas]
    assert not any(one in other or other in one for one, other in combinations(definitions, 2))
    assert not any("+4 -7" in one or "+6 -9" in one for one in definitions[1:])


def test_thirty_variants_are_one_piece_of_evidence():
    rng = np.random.default_rng(4)
    tunes = [np.concatenate([tune(rng, 10), FIGURE, tune(rng, 10)]) for _ in range(30)]
    tunes += [tune(rng, 27) for _ in range(90)]
    groups = [0] * 60 + [1] * 60
    assert marking(tunes, groups)[0]["song_count"] == 30
    assert marking(tunes, groups, ["one"] * 30 + [*map(str, range(90))]) == []


def test_longer_songs_win_nothing_though_they_would_without_the_allowance():
    rng = np.random.default_rng(5)
    tunes, groups = [tune(rng, size) for size in [120] * 150 + [30] * 150], [0] * 150 + [1] * 150
    assert marking(tunes, groups) == []
    *_, voters, catalog = parts(tunes, groups)
    alike = replace(catalog, places={size: np.full(300, 30) for size in catalog.places})
    found = contrast(alike, voters.weights(voters.group == 0), voters.weights(voters.group == 1))
    assert found.evidence.max() > np.log(2 * len(catalog) / 0.05)


def test_shuffled_groups_differ_in_nothing():
    rng = np.random.default_rng(6)
    tunes = [tune(rng, 30) for _ in range(100)]
    assert sum(bool(marking(tunes, rng.permutation(100) % 2)) for _ in range(20)) <= 1


def test_a_voters_weight_is_its_share_of_its_family_on_its_side():
    songs = pl.DataFrame({"piece_id": [*"aabcd"], "family": [*"xxxxy"], "group_name": [*"11122"]})
    voters = Voters.of(songs)
    assert voters.weights().tolist() == pytest.approx([1 / 3, 1 / 3, 1 / 3, 1])
    assert voters.weights(voters.group == 0).tolist() == [0.5, 0.5, 0, 0]
