"""The parameters of pattern mining."""

from dataclasses import dataclass

from patstore.errors import RecipeError

MIN_NOTES = 2  # In a candidate.


@dataclass(frozen=True)
class MiningSettings:
    """The defaults are those of de Reuse and Fujinaga (ISMIR 2019), who have no `max_size`."""

    r: int = 1  # How many following notes each note is paired with to propose translations.
    compactness: float = 1.0  # The least share of the notes in its span that an occurrence holds.
    min_size: int = 3  # The fewest notes in an occurrence.
    similarity: float = 0.7  # The least cardinality score against a pattern's exemplar.
    split_deviation: float = 1.5  # Split a pattern whose mean pitches deviate this much; 0 never splits.
    max_splits: int = 10  # The most parts that one pattern is split into.
    min_occurrences: int = 6
    complete: bool = False  # Add the last occurrence of each repeat, which SIARCT-C leaves out.
    max_size: int = 200  # Drop repeats of more notes, which ostinatos yield by the thousand; 0 keeps all.

    def __post_init__(self) -> None:
        rules = {
            "r": (self.r >= 1, "at least 1"),
            "compactness": (0 < self.compactness <= 1, "above 0 and at most 1"),
            "min_size": (self.min_size >= 2, "at least 2"),
            "similarity": (0 < self.similarity <= 1, "above 0 and at most 1"),
            "split_deviation": (self.split_deviation >= 0, "0 or more"),
            "max_splits": (self.max_splits >= 1, "at least 1"),
            "min_occurrences": (self.min_occurrences >= 1, "at least 1"),
            "max_size": (self.max_size == 0 or self.max_size >= self.min_size, "0, or at least min_size"),
        }
        for name, (holds, rule) in rules.items():
            if not holds:
                raise RecipeError(f"The mining setting {name} must be {rule}, not {getattr(self, name)}.")
