"""Settings for finding the motifs of a single piece."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PieceSettings:
    min_notes: int = 4  # The shortest motif. Three-note ones are returned only where nothing longer repeats.
    max_motifs: int = 10  # The most that are returned unless `top` asks for more.
    min_share: float = 0.4  # A motif is returned when its worth is at least this share of the best one's.
    tolerance: float = 0.25  # How far an occurrence may stray: about the share of its notes that differ.
    edge_weight: float = 1.0  # How much it counts that occurrences begin and end where the music breathes.
    opening_bonus: float = 1.0  # The extra worth of a theme that opens the piece or a repeated section.
    candidates: int = 200  # How many passages have their varied occurrences looked up.
