"""Settings for finding each song's nearest songs, and for grouping songs into families."""

from dataclasses import dataclass
from typing import Annotated


@dataclass(frozen=True)
class GroupingSettings:
    """Each number is annotated with the least and the most that a recipe may set."""

    # How many nearest songs are stored for each song.
    neighbours: Annotated[int, (1, 200)] = 10
    # How many songs the index offers for each. Their own nearest songs are aligned too.
    shortlist: Annotated[int, (1, 500)] = 40
    # A longer melody is compared by this many notes from its start.
    max_notes: Annotated[int, (8, 2000)] = 200
    # How far the mean similarity of two groups must exceed chance, however large they are.
    min_margin: Annotated[float, (-0.05, 1)] = 0.0
    # What two lone songs need on top of that. Larger groups need ever less of it.
    caution: Annotated[float, (0, 1)] = 0.28
