"""The compiled and the vectorised steps for pieces, each against a plain version."""

from itertools import product

import numpy as np
import polars as pl
import pytest

from patstore.discovery.piece.clusters import _cluster_measures
from patstore.discovery.piece.statements import _is_ostinato
from patstore.music.melodies import diatonic_steps
from patstore.music.ngrams import NgramHash
from patstore.music.texture import paths as module
from patstore.music.texture.classes import class_means, classes_of, recurrences, share_alike
from patstore.music.texture.lines import Lines
from patstore.music.texture.paths import closest_in_groups, path_ends, shared_by_groups, shared_notes
from tests.melodies import melody, wander
from tests.pieces import score


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def random_paths(rng, count):
    paths = np.sort([rng.choice(40, 5, replace=False) for _ in range(count)]).astype(np.int32)
    paths[np.arange(count), rng.integers(0, 5, count)] = -1
    return paths, [set(path) - {-1} for path in paths.tolist()]


def test_statistics_of_classes(rng):
    keys, times = rng.integers(-9, 9, 200) << rng.choice([0, 58], 200), rng.integers(0, 60, 200)
    weights, tokens, values = rng.random(200), rng.integers(-2, 2, 200), rng.random((200, 2))
    classes = classes_of(keys)
    assert classes.tolist() == [list(dict.fromkeys(keys)).index(key) for key in keys]
    found, means = recurrences(classes, times), class_means(classes, values, weights)
    shares = share_alike(classes, tokens, weights)
    for row in range(200):
        alike = sorted(np.flatnonzero(keys == keys[row]), key=times.__getitem__)
        gaps, place = [10**12, *np.diff(times[alike]), 10**12], alike.index(row)
        assert [each[row] for each in found] == [gaps[place], gaps[place + 1], alike[0]]
        assert np.allclose(means[classes[row]], np.average(values[alike], 0, weights[alike]))
        assert np.isclose(shares[row], np.average(tokens[alike] == tokens[row], 0, weights[alike]))


def test_recurrence_of_ngrams(rng):
    tokens, song = rng.integers(0, 3, 60), np.arange(60) // 20
    spans = [(first, last) for first, last in product(range(60), repeat=2) if 0 <= last - first < 6]
    spans = [(first, last) for first, last in spans if song[first] == song[last]]
    homes = {}
    for first, last in spans:
        homes.setdefault(tokens[first : last + 1].tobytes(), []).append(song[first])
    own = [homes[tokens[first : last + 1].tobytes()] for first, last in spans]
    found = NgramHash(tokens, song).recurrence(*np.transpose(spans).copy())
    assert np.transpose(found).tolist() == [[len(set(each)), len(each)] for each in own]


def test_overlaps_of_paths(rng, monkeypatch):
    monkeypatch.setattr(module, "_NOTES_AT_ONCE", 16)
    (paths, sets), groups = random_paths(rng, 24), np.arange(24) // 4
    assert np.transpose(path_ends(paths)).tolist() == [[min(own), max(own)] for own in sets]
    assert shared_notes(paths[:2], paths).tolist() == [
        [len(own & other) for other in sets] for own in sets[:2]
    ]
    members = [sets[start : start + 4] for start in range(0, 24, 4)]
    closest = [[max(len(own & other) / 4 for other in group) for group in members] for own in sets]
    assert closest_in_groups(paths, groups).tolist() == closest
    unions = [set().union(*group) for group in members]
    assert shared_by_groups(paths, groups).tolist() == [
        [len(own & other) for other in unions] for own in unions
    ]


def test_measures_of_clusters(rng):
    lines, (paths, sets) = Lines(score(melody(*wander(rng, 40)))), random_paths(rng, 14)
    texture, cluster = lines.texture, np.repeat(range(4), [2, 3, 4, 5])
    weights, chances = rng.random(14), np.sort(rng.random(14))[::-1]
    found = _cluster_measures(lines, cluster, paths, weights, chances, np.full(4, 9.0), np.ones(4))
    for number, row in enumerate(found):
        own = cluster == number
        first, last = np.array([(min(each), max(each)) for each in sets])[own].T
        chance, starts = chances[own], texture.onset[first]
        earliest, expected = first[chance >= min(0.5, chance[0])].min(), weights[own] @ chance
        spacing = np.sort(np.diff(np.sort(starts))) / ((texture.onset[last] - starts).mean() + 1)
        counts = [
            4,
            own.sum(),
            weights[own].sum(),
            expected,
            expected * 4 / lines.weight.sum(),
            2,
            1 + earliest,
        ]
        places = [1 + texture.elapsed[earliest] / texture.unit / 8, min(spacing[len(spacing) // 2] + 0.1, 64)]
        shares = [chance.mean(), chance[0], chance.sum() / 9, (spacing < 3).mean(), np.exp(-earliest / 3)]
        assert np.allclose(row, [*np.log2(counts + places), *shares])


def test_ostinatos(rng):
    pitch, gap = np.tile(rng.choice([60, 62, 64, 72], 4), 6), np.ones(24, int)
    pitch[rng.integers(24)], gap[rng.integers(24)] = 65, 2
    for first, size in product(range(12), range(5, 13)):
        own, times = pitch[first : first + 2 * size - 1].tolist(), gap[first:].tolist()
        turns = [(turn, size - turn if 3 * turn <= size else size) for turn in range(1, size - 1)]
        expected = len({each % 12 for each in own[:size]}) < 3 or any(
            own[turn : turn + kept] == own[:kept] and times[turn : turn + kept - 1] == times[: kept - 1]
            for turn, kept in turns
        )
        assert _is_ostinato(pitch, gap, first, first + size - 1, 24) == expected


def test_spans_lead_back_to_their_rows(rng):
    voices = [melody(*wander(rng, 30)).with_columns(song_id=pl.lit(name)) for name in ("upper", "lower")]
    lines = Lines(score(*voices))
    first, last = lines.windows(2, 6)
    assert np.array_equal(lines.rows_of(lines.spans_of(first, last)), (first, last))


def test_steps_of_wide_and_falling_intervals():
    assert diatonic_steps(np.array([0, 6, -6, 12, -13, 127, -255])).tolist() == [0, 3, -3, 7, -8, 74, -149]
