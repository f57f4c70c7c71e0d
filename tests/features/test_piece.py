from itertools import combinations

import numpy as np
import polars as pl
import pytest

from patstore.features.piece.values import piece_features
from patstore.mining.figures import Windows
from patstore.music.melodies import diatonic_steps
from patstore.music.texture.lines import Lines
from tests.melodies import melody
from tests.pieces import score


@pytest.mark.parametrize("seed", range(3))
def test_candidates_and_their_counts_equal_a_plain_search(seed):
    rng = np.random.default_rng(seed)
    pitches, durations = rng.choice([60, 62, 67], 60), rng.choice([0.5, 1], 60)
    steps, figures, contours = diatonic_steps(np.diff(pitches)), {}, {}
    for first, last in combinations(range(60), 2):
        rhythm = tuple(durations[first:last])
        figures.setdefault((*steps[first:last], *rhythm), []).append((first, last))
        contours.setdefault((*steps[first:last].clip(-2, 2), *rhythm), []).append((first, last))
    returning = {span for spans in contours.values() if len(spans) > 1 for span in spans}
    expected = {spans[0]: len(spans) for spans in figures.values() if spans[0] in returning}

    windows = Windows(Lines(score(melody(pitches, durations))))
    spans = windows.candidate_spans().with_row_index("segment_id")
    found = spans.join(piece_features([(windows, spans)]), on="segment_id").select(
        "first_note",
        "last_note",
        pl.col("figure_steps_count").mul(np.log(2)).exp().round(),
        pl.col("figure_size").mul(np.log(2)).exp().round(),
    )
    assert sorted(found.rows()) == [
        (*span, count, span[1] - span[0] + 1) for span, count in sorted(expected.items())
    ]


def test_notes_under_a_held_one_are_a_line_of_their_own():
    tune, broken = melody([72, 74, 76], 2), melody([60, 64, 60, 64, 60, 64], 1, start=0.5)
    lines = Lines(score(tune, broken.with_columns(duration=0.5)))
    assert (lines.pitch.tolist(), lines.line.tolist()) == ([72, 74, 76, *[60, 64] * 3], [0] * 3 + [1] * 6)
