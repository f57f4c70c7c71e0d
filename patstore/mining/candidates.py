"""The segments that a recipe considers in a family. They come from the notes alone."""

import numpy as np
import polars as pl

from patstore.config.settings import MIN_NOTES, CandidateSettings, MiningSettings
from patstore.mining.patterns import mine_patterns
from patstore.music.frames import SPAN
from patstore.music.key import in_common_key


def mine(notes: pl.DataFrame, settings: CandidateSettings, mining: MiningSettings) -> pl.DataFrame:
    return mine_patterns(in_common_key(notes) if settings.common_key else notes, mining)


def find_candidates(
    notes: pl.DataFrame, settings: CandidateSettings, mining: MiningSettings
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The occurrences of the family's SIARCT-C patterns, and all its candidate spans."""
    mined = mine(notes, settings, mining)
    index = notes["note_index"].to_numpy()
    row, more = np.nonzero(index[:, None] + 1 >= np.arange(MIN_NOTES, settings.max_notes + 1))
    columns = notes["song_id"].gather(row), index[row] + 1 - MIN_NOTES - more, index[row]
    short = pl.DataFrame(dict(zip(SPAN, columns, strict=True)), SPAN)
    return mined, pl.concat([mined.select(*SPAN), short]).unique()
