"""`embed`: the vectors of any passages, or of a typed melody. Nothing is stored."""

import polars as pl

from patstore.config.settings import MIN_NOTES, Recipe
from patstore.errors import InputError, ModelError
from patstore.learning.model import Model
from patstore.learning.spec import BUNDLED
from patstore.music.passages import Passages
from patstore.runtime.threads import one_thread
from patstore.stages.passages import checked_passages
from patstore.store.connection import Store
from patstore.store.corpus.songs import read_onsets_and_pitches
from patstore.store.derived.discoveries import in_use
from patstore.store.derived.models import default_model, named_model, require_encoder


def embed(store: Store, given: pl.DataFrame | str, recipe: Recipe | None, name: str | None) -> pl.DataFrame:
    with store.read() as connection:
        recipe, used, _ = in_use(connection, recipe)
        name = name or used
        stored = (
            named_model(connection, name)
            if name
            else default_model(connection, recipe) or named_model(connection, BUNDLED)
        )
        if isinstance(given, str):
            from patstore.ingest.formats.typed import song_frame, tell_readings, typed_readings

            reading, *others = typed_readings(given)
            tell_readings([reading], others)
            notes, frame = song_frame(reading.song), pl.DataFrame({"melody": [given]})
            spans = notes.tail(1).select("song_id", first_note=0, last_note="note_index")
        else:
            spans, frame = checked_passages(connection, given), given
            notes = read_onsets_and_pitches(connection, spans["song_id"].unique())
    stored.require_runnable()
    require_encoder(stored, recipe)
    if not stored.spec.view_width:
        raise ModelError(
            f"Model {stored.name} reads features, so its vectors mean something only among those of one `discover` "
            f'run, in the table `embeddings`. Pass model="{BUNDLED}", or train one whose recipe reads the melody.'
        )
    if len(short := (spans["last_note"] - spans["first_note"] + 1 < MIN_NOTES).arg_true()):
        raise InputError(
            f"Row {short[0]} of the passages, counting from 0: a melody needs {MIN_NOTES} notes or more."
        )
    with one_thread():
        vectors = Model.from_bytes(stored.weights, recipe.network.encoder).embed(Passages.of(notes, spans))
    return frame.with_columns(vector=vectors)
