"""Settings for finding the motifs of a single piece."""

from dataclasses import dataclass
from typing import Annotated


@dataclass(frozen=True)
class PieceSettings:
    """Each number is annotated with the least and the most that a recipe may set."""

    # The most that are returned unless `top` asks for more.
    max_motifs: Annotated[int, (1, 1000)] = 10
    # A motif is returned when it is worth this share of the best of its kind.
    min_share: Annotated[float, (0, 1)] = 0.5
    # How far an occurrence may stray: about the share of its notes that differ.
    tolerance: Annotated[float, (0, 0.5)] = 0.2
    # How much it counts that occurrences begin and end where the music breathes.
    edge_weight: Annotated[float, (0, 4)] = 0.5
    # The extra worth of a theme that opens a voice or a repeated section.
    opening_bonus: Annotated[float, (0, 10)] = 1.0
    # A repeat is a section, not a figure, from this many notes...
    section_notes: Annotated[int, (4, 10_000)] = 32
    # ...when it also spans this many quarter notes.
    section_quarters: Annotated[float, (0, 10_000)] = 20.0
    # How many passages have their varied occurrences looked up.
    candidates: Annotated[int, (1, 5000)] = 200
