"""The alignment, the index and the linkage, each beside a plain version."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import adjusted_rand_score

from patstore.alignment import whole_song as alignment
from patstore.alignment.profiles import profile_songs
from patstore.demo.synthetic import generate
from patstore.grouping import index
from patstore.grouping.aligner import Aligner
from patstore.grouping.linkage import link
from patstore.grouping.neighbours import compare_songs
from tests.melodies import melody
from tests.quality import unlabelled
from tests.settings import grouping_settings


def plain_score(one, other, weights):
    def paired(a, b):
        pitch, length, _, accent, place, after, before = np.abs(a - b)
        score = weights.pair - weights.semitone * min(pitch, 3) - weights.far * (pitch >= 7)
        score += (pitch == 0) * (weights.long_match * (a[2] + b[2]) + weights.accented_match * (a[3] + b[3]))
        score -= weights.length * min(length, 1.5) + weights.accent * accent
        return score - weights.phrase_place * place - weights.pause * (after + before)

    def skipped(note, is_outside):
        return weights.skip + weights.long_skip * note[2] - weights.outer_skip * is_outside

    @cache
    def best(i, j, gap_in):
        options = [0] if (i, j) == (len(one), len(other)) else []
        if i < len(one) and j < len(other):
            options.append(paired(one[i], other[j]) + best(i + 1, j + 1, None))
        if i < len(one):
            cost = skipped(one[i], j in (0, len(other))) + weights.gap * (gap_in != "one")
            options.append(best(i + 1, j, "one") - cost)
        if j < len(other):
            cost = skipped(other[j], i in (0, len(one))) + weights.gap * (gap_in != "other")
            options.append(best(i, j + 1, "other") - cost)
        return max(options)

    return 2 * best(0, 0, None) / (len(one) + len(other)) / 1.5


@pytest.mark.parametrize("seed", range(6))
def test_the_alignment_equals_a_plain_one(seed, monkeypatch):
    monkeypatch.setattr(alignment, "_WIDEST_SHIFT", 0)
    notes = generate(2, 2, seed).notes.filter(pl.col("note_index") < 20 + 3 * pl.col("song_id").rle_id())
    notes = notes.with_columns(pl.col("phrase") * (seed % 3 > 1), pl.col("beat_strength") * (seed % 3 > 0))
    profiles = profile_songs(notes)
    assert set(profiles.detail) == {seed % 3}
    songs = np.split(profiles.notes.T, profiles.bounds[1:-1])
    pairs = np.argwhere(np.ones((4, 4)))
    for mirrored in (False, True):
        turn = np.array([-1 if mirrored else 1, *[1] * 6])
        plain = [plain_score(songs[a] * turn, songs[b], alignment.WEIGHTS[seed % 3]) for a, b in pairs]
        assert alignment.similarities(profiles, pairs, mirrored=mirrored) == pytest.approx(plain, abs=1e-4)


def test_an_ending_that_moves_the_mean_pitch_does_not_hide_the_key():
    tune = [60, 64, 67, 65, 64, 62, 60, 59, 60, 67, 69, 67, 65, 64, 62, 60] * 2
    profiles = profile_songs(
        pl.concat([melody(tune, song_id="a"), melody([*tune, 84, 86, 88, 84], song_id="b")])
    )
    assert alignment.similarities(profiles, np.array([[0, 1]]))[0] > 0.7


def test_the_shortlist_of_a_small_collection_is_exact():
    sketches = index.sketch(profile_songs(generate(10, 5).notes))
    products = np.where(np.eye(50), -np.inf, sketches @ sketches.T)
    exact = {(song, other) for song in range(50) for other in np.argsort(-products[song], kind="stable")[:6]}
    assert set(map(tuple, index.shortlist(sketches, 6))) == exact


def test_cells_find_most_relatives_with_few_alignments(monkeypatch):
    monkeypatch.setattr(index, "_CELL_SONGS", 4)
    corpus = generate(100, 6)
    compared = compare_songs(
        corpus.notes, unlabelled(corpus.notes), grouping_settings(shortlist=10), Aligner()
    )
    family = compared.profiles.song_id.replace_strict(
        corpus.songs["song_id"], corpus.songs["family"]
    ).to_numpy()
    assert len(np.unique(compared.pairs, axis=0)) == len(compared.pairs) < 20 * 600
    assert np.equal(*family[compared.pairs].T).sum() > 0.95 * 100 * 15


def test_a_new_song_changes_only_the_shortlists_that_it_enters(monkeypatch):
    monkeypatch.setattr(index, "_CELL_SONGS", 8)
    monkeypatch.setattr(index, "_PROBED_CELLS", 3)

    def shortlists(notes):
        profiles = profile_songs(notes)
        return set(map(tuple, profiles.song_id.to_numpy()[index.shortlist(index.sketch(profiles), 5)]))

    notes = generate(100, 2).notes
    everything, local = shortlists(notes), []
    for new in notes["song_id"].unique().sort()[::20]:
        entered = {song for song, other in everything if other == new}
        displaced = shortlists(notes.filter(pl.col("song_id") != new)) - everything
        local.append({song for song, _ in displaced} <= entered)
    assert sum(local) >= 8  # One song in eight is a centre here.


@pytest.mark.parametrize("seed", range(10))
def test_linkage_equals_scipys_with_missing_pairs_as_zero(seed):
    rng = np.random.default_rng(seed)
    pairs = np.column_stack(np.triu_indices(18, 1))
    similarity = rng.random(len(pairs)) * (rng.random(len(pairs)) < 0.5)
    labels = link(18, pairs[similarity > 0], similarity[similarity > 0], lambda *_: 0.3)
    assert adjusted_rand_score(labels, fcluster(linkage(1 - similarity, "average"), 0.7, "distance")) == 1
