"""What `formulas` is asked. Light to import."""

from dataclasses import dataclass

from patstore.errors import InputError

PLACES = ("anywhere", "opening", "cadence")
COUNTED = ("intervals", "degrees", "rhythm")
FEWEST_NOTES, MOST_NOTES = 3, 12
MOST_LISTED = 1_000


@dataclass(frozen=True)
class Question:
    where: str | None
    by: str | None
    at: str
    count: tuple[str, ...]  # What two passages must have in common to be one figure.
    min_notes: int
    top: int

    def __post_init__(self) -> None:
        if self.at not in PLACES:
            raise InputError(f"--at is anywhere, opening or cadence, not {self.at!r}.")
        if not self.count or not set(self.count) <= set(COUNTED):
            raise InputError(f"--count is intervals, degrees or rhythm, not {' '.join(self.count)!r}.")
        if not FEWEST_NOTES <= self.min_notes <= MOST_NOTES:
            raise InputError(f"--min-notes is from {FEWEST_NOTES} to {MOST_NOTES}, not {self.min_notes}.")
        if not 1 <= self.top <= MOST_LISTED:
            raise InputError(f"--top is from 1 to {MOST_LISTED:,}, not {self.top}.")
