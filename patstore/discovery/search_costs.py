"""What each difference between a query and a passage costs. docs/search.md says how these were chosen."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SearchCosts:
    # An interval of the passage against the query's. One in another direction costs 1.
    semitone: float = 0.3  # A semitone wider or narrower, as in another mode or on another degree.
    size: float = 0.7  # The same direction, another size.
    skip: float = 1.0  # A note added or left out.
    skip_repeated: float = 0.7  # The same, where that note only repeats the one before.
    rhythm: float = 0.2  # A note twice as long, or half, beside the one before it.
    accent: float = 0.3  # A note one metrical level higher or lower. Needs a meter on both sides.
    # The setting of a stored passage. Each is divided by the query's intervals: a long one needs it less.
    context: float = 2.4  # The notes before and after all differ.
    register: float = 2.0  # It lies a third or more higher, or lower, in its song's range.
    phrase_place: float = 8.0  # It lies half a phrase or more earlier, or later, in its phrase.
    song_place: float = 0.6  # It lies a quarter of its song or more earlier, or later.
