import numpy as np
import polars as pl
import pytest

from patstore.demo.synthetic import generate
from patstore.music.melodies import lay_out
from patstore.music.phrases import pauses, phrase_places, with_guesses
from tests.melodies import melody


def test_meter_and_phrases_are_guessed_only_where_they_are_missing():
    notes = generate(4, 3, seed=5).notes
    assert with_guesses(notes).equals(notes)
    guessed = with_guesses(notes.with_columns(beat_strength=0.0, phrase=0))
    assert np.corrcoef(guessed["beat_strength"], notes["beat_strength"])[0, 1] > 0.6
    opens, guessed_opens = (frame["phrase"].diff() == 1 for frame in (notes, guessed))
    assert (opens & guessed_opens).sum() / (opens | guessed_opens).sum() > 0.4  # By chance: 0.05.


@pytest.mark.parametrize(("count", "marks_count"), [(20, False), (60, True), (61, False)])
def test_places_and_guesses_agree_on_when_marks_count(count, marks_count):
    notes = melody([60] * count).with_columns(phrase=(pl.col("note_index") >= 25).cast(pl.Int32))
    assert np.isfinite(phrase_places(lay_out(notes))).all() == marks_count
    assert with_guesses(notes)["phrase"].equals(notes["phrase"]) == marks_count


def test_pauses_are_strongest_at_ends_and_weaker_after_a_long_note():
    songs = lay_out(pl.concat([melody([60] * 6, [1, 2, 1, 1, 1, 1], "a"), melody([60, 60], song_id="b")]))
    assert pauses(songs) == pytest.approx([0, 1 / 3, 0, 0, 0, 1, 0, 1], abs=1e-6)
