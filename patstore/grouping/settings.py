"""Settings for finding each song's nearest songs, and for grouping songs into families."""

from dataclasses import dataclass


@dataclass(frozen=True)
class GroupingSettings:
    neighbours: int = 10  # How many nearest songs are stored for each song.
    shortlist: int = 40  # How many songs the index offers for each. Their own nearest are aligned too.
    max_notes: int = 200  # A longer melody is compared by this many notes from its start.
    min_margin: float = 0.0  # How far the mean similarity of two large groups must exceed chance to merge.
    caution: float = 0.28  # What two lone songs need on top of that. Larger groups need ever less of it.
