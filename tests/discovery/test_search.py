import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from patstore.demo.synthetic import generate
from patstore.discovery.search import Collection, Query, closest_passages
from patstore.errors import InputError
from patstore.music.melodies import lay_out
from tests.melodies import melody
from tests.quality import SEARCHES, average_precisions, by_edit_distance, load

SEMITONE, SIZE, SKIP, SKIP_REPEATED, RHYTHM = 0.3, 0.7, 1, 0.7, 0.2  # As in docs/search.md.


def look_up(typed, notes, top=5, **options):
    return closest_passages(
        Collection(lay_out(notes)), Query(lay_out(typed), 0, len(typed) - 1), top, **options
    )


def test_closer_variants_come_first():
    songs = {
        "a other": melody([60, 55, 70, 50, 72]),
        "b ornamented": melody([60, 64, 72, 67, 65, 62], [1, 0.5, 0.5, 1, 1, 1]),
        "c minor": melody([60, 63, 67, 65, 62]),
        "d slower and higher": melody([50, 65, 69, 72, 70, 67], 2),
    }
    notes = pl.concat(song.with_columns(song_id=pl.lit(name)) for name, song in songs.items())
    hits = look_up(melody([60, 64, 67, 65, 62]), notes)
    assert hits.rows()[:3] == [
        ("d slower and higher", 1, 5, 0),
        ("c minor", 0, 4, pytest.approx(2 * SEMITONE / 4)),
        ("b ornamented", 0, 5, pytest.approx((SKIP + RHYTHM) / 4)),
    ]


def test_rhythm_alone_ignores_pitch_and_a_rest_afterwards():
    dotted = melody([40, 71, 50, 80, 60, 61], [4, 0.75, 0.25, 0.5, 3, 1], "dotted")
    dotted = dotted.with_columns(duration=pl.Series([4.0, 0.75, 0.25, 0.5, 0.5, 1]))
    notes = pl.concat([dotted, melody([60, 62, 64, 65], song_id="even")])
    typed = melody([60, 62, 64, 65], [1.5, 0.5, 1, 1])
    assert look_up(typed, notes, rhythm=True).row(0) == ("dotted", 1, 4, 0)
    assert look_up(typed, notes)["song_id"][0] == "even"


def test_no_hit_spans_two_songs():
    notes = pl.concat([melody([60, 62], song_id="a"), melody([64, 65], song_id="b")])
    assert look_up(melody([60, 62, 64, 65, 67]), notes).is_empty()


def test_a_stored_passage_prefers_its_own_place_in_the_phrase():
    figure, rest = [60, 64, 62], [70, 55, 73, 57]
    songs = [("a", rest + figure), ("b", figure + rest[::-1]), ("c", figure + rest)]
    notes = pl.concat(melody(pitches + rest, song_id=name) for name, pitches in songs)
    songs = lay_out(notes.with_columns(phrase=pl.col("note_index") // 7))
    assert closest_passages(Collection(songs), Query(songs, 22, 24), 3)["song_id"].to_list() == [
        "c",
        "b",
        "a",
    ]


def test_a_search_does_not_wait_for_numba_to_load():
    script = """
import sys
from patstore.discovery.search import Collection, Query, closest_passages
from patstore.music.melodies import lay_out
from tests.melodies import melody
songs = lay_out(melody([60, 62, 64, 60, 62, 64]))
print(len(closest_passages(Collection(songs), Query(songs, 0, 2), 2)), "numba" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "2 False\n"


@pytest.mark.parametrize("count", [1, 2001])
def test_queries_too_short_or_too_long_are_refused(count):
    with pytest.raises(InputError, match="from 2 to 2,000 notes"):
        look_up(melody([60] * count), melody([60, 62]))


def plain_cost(query, passage):
    """The cheapest way to pair the first notes, the last notes, and all between but single skipped ones."""
    if len(query) == 1 or len(passage) == 1:
        return 0 if len(query) == len(passage) else np.inf
    options = []
    for back, other in ((1, 1), (1, 2), (2, 1)):
        if back < len(query) and other < len(passage):
            one, two = query[back] - query[0], passage[other] - passage[0]
            sizes = {0: 0, 1: SEMITONE}
            cost = sizes.get(abs(one - two), SIZE) if np.sign(one) == np.sign(two) else 1
            for notes, step in ((query, back), (passage, other)):
                cost += (step == 2) * (SKIP_REPEATED if notes[1] == notes[0] else SKIP)
            options.append(cost + plain_cost(query[back:], passage[other:]))
    return min(options)


@pytest.mark.parametrize("seed", range(10))
def test_hits_equal_trying_every_passage(seed):
    rng = np.random.default_rng(seed)
    query, song = rng.integers(60, 66, 2 + seed % 4).tolist(), rng.integers(60, 66, 25).tolist()
    hits = look_up(melody(query), melody(song), top=100).rows()
    best = min(plain_cost(query, song[first:stop]) for stop in range(26) for first in range(stop))
    assert hits[0][3] == pytest.approx(best / (len(query) - 1), abs=1e-4)
    for _, first, last, distance in hits:
        assert distance == pytest.approx(
            plain_cost(query, song[first : last + 1]) / (len(query) - 1), abs=1e-4
        )
    covered = [note for _, first, last, _ in hits for note in range(first, last + 1)]
    assert len(covered) == len(set(covered))


@pytest.mark.parametrize("top", [1, 3, 10])
def test_asking_for_fewer_hits_gives_the_first_of_all(top):
    notes = pl.concat([melody([60, 62, 64] * 30, song_id="a loop"), generate(2, 3).notes])
    typed = melody([60, 62, 64] * 3)
    assert look_up(typed, notes, top).equals(look_up(typed, notes, len(notes)).head(top))


def test_the_baseline_is_edit_distance():
    notes = pl.concat(
        [melody([60, 62, 65, 69, 74], song_id="a"), melody([50, 52, 55, 56, 60, 65], song_id="b")]
    )
    assert by_edit_distance(notes, lay_out(notes), 0, 4).rows()[:2] == [("a", 0, 4, 0), ("b", 0, 5, 1)]


def mean_precisions(notes, annotations, every):
    return [np.mean(average_precisions(notes, annotations, method, every)) for method in SEARCHES.values()]


def test_planted_motifs_are_found_better_than_by_edit_distance():
    corpus = generate(8, 8)
    passage, typed, baseline = mean_precisions(
        corpus.notes, corpus.annotations.join(corpus.songs, on="song_id"), 8
    )
    assert min(passage, typed) > baseline


def test_mtc_ann(data, tmp_path):
    notes, _, annotations = load(data / "mtc-ann", tmp_path)
    passage, typed, baseline = mean_precisions(notes, annotations, 50)
    assert passage > 0.5 and typed > 1.3 * baseline
