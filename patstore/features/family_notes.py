"""What is known of each note once its family is in one key and aligned. `family.py` reads these off segments."""

import numpy as np
import polars as pl

from patstore.mining.alignment import TRAIT_SCALES, Alignment, align
from patstore.mining.common_key import TONIC
from patstore.mining.guesses import with_guesses

_STEP_OF_PITCH_CLASS = np.array([0, 0, 1, 2, 2, 3, 3, 4, 4, 5, 6, 6])
_WIDEST_STEP = 5

DESCRIPTIONS = {
    "strength": "beat strength (guessed without a meter)",
    "length": "log2 of the time to the next note, against the song's mean",
    "length_change": "`length` less that of the note before",
    "rest": "whether a rest follows",
    "melisma": "whether no syllable starts on it, against the song's mean",
    "opens_phrase": "whether it opens a phrase (guessed without marks)",
    "ends_phrase": "whether it ends a phrase",
    "phrase_place": "place in the phrase, from 0 to 1",
    "since_opening": "log of 1 + the notes since the phrase opened",
    "until_ending": "log of 1 + the notes until the phrase ends",
    "song_place": "place in the song, from 0 to 1",
    "last_phrase": "whether it is in the last phrase",
    "step": "scale steps above the family's major tonic",
    "step_in": "scale steps from the note before",
    "step_out": "scale steps to the next note",
    "leap_in": "size of `step_in`, up to 5",
    "leap_out": "size of `step_out`, up to 5",
    "height": "pitch as a standard score within the song",
    "summit": "whether it is the song's highest pitch",
    "above_final": "scale steps above the song's last note",
    "on_final": "whether it has the scale degree of the song's last note",
    "in_triad": "whether it is in the triad on the song's last note",
    "same_step": "share of the other songs whose aligned note has its pitch",
    "same_approach": "share of the other songs whose aligned note has its `step_in`",
    "same_length": "share of the other songs whose aligned note is about as long",
}
_AVERAGED = (
    "strength length length_change rest melisma opens_phrase ends_phrase phrase_place song_place last_phrase "
    "leap_in leap_out summit same_step"
).split()
DESCRIPTIONS |= {f"aligned_{name}": f"`{name}`, averaged over the aligned notes" for name in _AVERAGED}


def describe_notes(notes: pl.DataFrame) -> tuple[dict[str, np.ndarray], Alignment]:
    """An array for each name in `DESCRIPTIONS` and a few more. `notes` must be in a common key."""
    table = _own_traits(with_guesses(notes))
    traits = {column.name: column.to_numpy() for column in table}
    alignment = align(traits["song"], traits["step"], table.select(*TRAIT_SCALES).to_numpy())
    traits |= _agreements(traits, alignment)
    averages = alignment.average(np.column_stack([traits[name] for name in _AVERAGED]))
    traits |= {f"aligned_{name}": column for name, column in zip(_AVERAGED, averages.T, strict=True)}
    return traits, alignment


def _own_traits(notes: pl.DataFrame) -> pl.DataFrame:
    semitones = notes["pitch"].to_numpy().astype(np.int64) - TONIC
    onset, index, pitch, step = (pl.col(name) for name in ("onset", "note_index", "pitch", "step"))
    song, phrase = "song", ("song", "phrase")
    log_gap, unsung = pl.col("gap").log(2), pl.col("lyric").is_null().cast(pl.Float64)
    place = (onset - onset.first()) / (onset.last() - onset.first() + 1e-6)
    above_final = step - step.last().over(song)
    step_in, step_out = step.diff().fill_null(0).over(song), (-step.diff(-1)).fill_null(0).over(song)
    return (
        notes.lazy()
        .with_columns(
            song=(index == 0).cum_sum(), step=_STEP_OF_PITCH_CLASS[semitones % 12] + semitones // 12 * 7
        )
        .select(
            "song",
            "step",
            time=onset / 2 ** log_gap.mean().over(song),
            opens_song=index == 0,
            ends_song=index == index.last().over(song),
            strength="beat_strength",
            length=log_gap - log_gap.mean().over(song),
            length_change=log_gap.diff().fill_null(0).over(song),
            rest=pl.col("gap") - pl.col("duration") > 0.2 * pl.col("gap"),
            melisma=unsung - unsung.mean().over(song),
            opens_phrase=index == index.first().over(phrase),
            ends_phrase=index == index.last().over(phrase),
            phrase_place=place.over(phrase),
            since_opening=(index - index.first().over(phrase)).log1p(),
            until_ending=(index.last().over(phrase) - index).log1p(),
            song_place=place.over(song),
            last_phrase=pl.col("phrase") == pl.col("phrase").last().over(song),
            step_in=step_in,
            step_out=step_out,
            leap_in=step_in.abs().clip(0, _WIDEST_STEP),
            leap_out=step_out.abs().clip(0, _WIDEST_STEP),
            height=((pitch - pitch.mean()) / (pitch.std(ddof=0) + 1e-6)).over(song),
            summit=pitch == pitch.max().over(song),
            above_final=above_final,
            on_final=above_final % 7 == 0,
            in_triad=(above_final % 7).is_in([0, 2, 4]),
        )
        .cast(pl.Float64)
        .collect(engine="in-memory")
    )


def _agreements(traits: dict[str, np.ndarray], alignment: Alignment) -> dict[str, np.ndarray]:
    song, reference_song = traits["song"], traits["song"][alignment.references]
    elsewhere = alignment.affinity * (song[:, None] != reference_song)
    others = np.maximum(len(np.unique(reference_song)) - np.isin(song, reference_song), 1)

    def agreement(name: str, tolerance: float) -> np.ndarray:
        values, own = np.unique(traits[name].round(1), return_inverse=True)
        agrees = np.abs(traits[name][alignment.references, None] - values) < tolerance
        return (elsewhere @ agrees.astype(np.float32))[np.arange(len(song)), own] / others

    return {
        "same_step": agreement("step", 0.5),
        "same_approach": agreement("step_in", 0.5),
        "same_length": agreement("length", 0.4),
    }
