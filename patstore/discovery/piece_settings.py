"""Settings for finding the motifs of a single piece."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PieceSettings:
    max_motifs: int = 10  # The most that are returned unless `top` asks for more.
    min_share: float = 0.5  # A motif is returned when it is worth this share of the best of its kind.
    tolerance: float = 0.2  # How far an occurrence may stray: about the share of its notes that differ.
    edge_weight: float = 0.5  # How much it counts that occurrences begin and end where the music breathes.
    opening_bonus: float = 1.0  # The extra worth of a theme that opens a voice or a repeated section.
    section_notes: int = 32  # A repeat is a section, not a motif, from this many notes...
    section_quarters: float = 20.0  # ...when it also spans this many quarter notes.
    candidates: int = 200  # How many passages have their varied occurrences looked up.
