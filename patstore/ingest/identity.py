"""Which stored file, piece and song a new reading is, so that a song keeps its id through moves and edits."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from patstore.ingest.sources import file_name

Thing = TypeVar("Thing")


def pair_up(
    new: Sequence[Thing], old: Sequence[Thing], keys: Iterable[Callable[[Thing], Hashable]]
) -> dict[int, int]:
    """Positions in `old` by position in `new`. Each key in turn pairs what is left; None pairs nothing."""
    pairs: dict[int, int] = {}
    for key in keys:
        taken = set(pairs.values())
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for place, thing in enumerate(old):
            if place not in taken and (value := key(thing)) is not None:
                waiting[value].append(place)
        for place, thing in enumerate(new):
            if place not in pairs and (queue := waiting.get(key(thing))):
                pairs[place] = queue.popleft()
    return pairs


class SongIds:
    """Hands out `stem`, `stem~2`, `stem~3` and so on, passing over those that are taken."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = set(taken)
        self._last_free: dict[str, int] = {}

    def claim(self, stem: str, place: int) -> str:
        """An id for the melody at `place` in its file, from 1."""
        song_id = stem if place == 1 else f"{stem}~{place}"
        while song_id in self._taken:
            place = self._last_free[stem] = max(place, self._last_free.get(stem, 1)) + 1
            song_id = f"{stem}~{place}"
        self._taken.add(song_id)
        return song_id


@dataclass
class FileChanges:
    changed: list[str] = field(default_factory=list)  # New or edited: they must be read.
    moved: dict[str, str] = field(default_factory=dict)  # The old source by the new one.
    copies: list[str] = field(default_factory=list)  # Another that was found has their name and bytes.
    gone: list[str] = field(default_factory=list)


def compare_files(
    found: Mapping[str, str], stored: Mapping[str, str], vanished: Collection[str]
) -> FileChanges:
    """Compare digests by source. `vanished` are the stored files that were looked for and not found."""
    changes = FileChanges()
    seen = {(file_name(source), digest) for source, digest in found.items() if stored.get(source) == digest}
    differing: list[str] = []
    for source, digest in found.items():
        if stored.get(source) != digest:
            (changes.copies if (file_name(source), digest) in seen else differing).append(source)
            seen.add((file_name(source), digest))
    new = [source for source in differing if source not in stored]
    absent = [source for source in stored if source not in found]
    digests = {**stored, **found}
    keys: list[Callable[[str], Hashable]] = [
        lambda source: (file_name(source), digests[source]),
        lambda source: digests[source] if source in vanished or source in found else None,
    ]
    changes.moved = {new[a]: absent[b] for a, b in pair_up(new, absent, keys).items()}
    # A file that was edited while its folder moved is known by its neighbours.
    folders = {source.rpartition("/")[0]: old.rpartition("/")[0] for source, old in changes.moved.items()}
    unclaimed = set(absent) - set(changes.moved.values())
    for source in new:
        folder, _, name = source.rpartition("/")
        old = f"{folders.get(folder)}/{name}"
        if source not in changes.moved and old in unclaimed and not Path(old).parent.exists():
            changes.moved[source] = old
            unclaimed.remove(old)
    changes.changed = [
        source for source in differing if stored.get(changes.moved.get(source, "")) != found[source]
    ]
    changes.gone = [source for source in sorted(vanished) if source in unclaimed]
    changes.gone += [source for source in changes.copies if source in stored]
    return changes
