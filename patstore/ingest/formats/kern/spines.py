"""A **kern spine, and the columns into which it splits."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from patstore.ingest.formats.kern.codes import UNPITCHED
from patstore.ingest.formats.kern.tokens import clef_in, key_in, meter_in
from patstore.ingest.score.markings import metronome_speed
from patstore.ingest.score.parts import Event
from patstore.music.notes import Clef, Tempo


@dataclass
class Stretch:
    """A time during which a spine is whole, or split. Branches count from 1, in the order of splitting.

    An alternative reading has its branch's number with a minus sign.
    """

    start: float
    is_split: bool = False
    branches: dict[int, list[Event]] = field(default_factory=lambda: defaultdict(list))


@dataclass(eq=False)
class Spine:
    stretches: list[Stretch]
    signatures: list[tuple[float, dict[str, Any]]]  # From each time on, the fields of a measure.
    label: str | None = None  # Its printed name.
    code: str | None = None  # Its instrument's.
    part: int | None = None
    staff: int | None = None  # The first that it names.
    has_data: bool = False
    has_lyrics: bool = False
    tempos: list[Tempo] = field(default_factory=list)
    clefs: list[Clef] = field(default_factory=list)  # On staves as the file numbers them.

    def sign(self, token: str, now: float) -> None:
        """Take in a meter, key signature or key."""
        signs = self.signatures[-1][1]
        if (meter := meter_in(token)) or token in ("*MX", "*M?"):
            self.signatures.append((now, signs | {"meter": meter}))
        elif token.startswith("*k["):
            self.signatures.append((now, signs | {"key_sharps": token.count("#") or -token.count("-")}))
        elif key := key_in(token):
            self.signatures.append((now, {"key_sharps": key[1]} | signs | {"mode": key[0].mode}))


@dataclass(slots=True)
class Column:
    """One field of a line. Only those of kern spines have a `spine`."""

    kind: str = ""
    spine: Spine | None = None
    branch: int = 1
    events: list[Event] = field(default_factory=list)  # Its branch's, in the present stretch.
    staff: int = 0  # As the file numbers them.
    ends: float = 0.0  # When its last token does.
    is_free_at: float = 0.0  # Earlier, after a grace note or a chord whose notes differ in length.
    last_note: Event | None = None
    note_count: int = 0
    is_in_phrase: bool = False
    is_percussion: bool = False
    is_cue: bool = False
    is_alternative: bool = False  # An ossia, or the notes of a later verse.

    def interpret(self, token: str, now: float) -> None:
        if not (spine := self.spine):
            return
        if token.startswith("*clef"):
            self.is_percussion = token.startswith("*clefX") or spine.code in UNPITCHED
            if name := clef_in(token):
                spine.clefs.append(Clef(self.staff, now, name))
        elif token.startswith("*MM["):
            spine.tempos.append(Tempo(now, words=token[3:].strip("[]")))
        elif token.startswith("*MM"):
            spine.tempos.append(Tempo(now, metronome_speed(token[3:], 1.0)))
        elif token in ("*cue", "*Xcue"):
            self.is_cue = token == "*cue"
        elif token.startswith('*I"'):
            spine.label = " ".join(token[3:].replace("\\n", " ").split()) or None
        elif token.startswith("*I:"):
            name = token[3:].strip("[] ")
            spine.label = spine.label or (name.title() if name.isupper() else name) or None
        elif re.fullmatch(r"\*I[a-z]\w*", token):
            spine.code = token[2:] if spine.code in (None, "vox") else spine.code
            self.is_percussion |= token[2:] in UNPITCHED
        elif match := re.match(r"\*part(\d{1,9})", token):
            spine.part = spine.part or int(match[1])
        elif match := re.match(r"\*staff(\d{1,9})", token):
            self.staff = int(match[1])
            spine.staff = spine.staff or self.staff
        else:
            spine.sign(token, now)


def follow_paths(columns: list[Column], tokens: list[str], now: float) -> list[Column]:
    """The columns after a line of interpretations, which may split, join, add, exchange or end them."""
    after: list[Column] = []
    exchanged = []
    for index, (column, token) in enumerate(zip(columns, tokens, strict=True)):
        if token == "*v" and index and tokens[index - 1] == "*v":
            _join(after[-1], column)
        elif token != "*-":
            after.append(column)
        if token == "*^":
            after.append(replace(column, branch=0, last_note=None, is_in_phrase=False))
        elif token == "*+":
            after.append(Column())
        elif token == "*x":
            exchanged.append(len(after) - 1)
    for left, right in zip(exchanged[::2], exchanged[1::2], strict=False):
        after[left], after[right] = after[right], after[left]
    by_spine: dict[Spine, list[Column]] = defaultdict(list)
    for column in after:
        if column.spine:
            by_spine[column.spine].append(column)
    for spine, own in by_spine.items():
        _number_branches(spine, own, now)
    return after


def mark_alternatives(columns: list[Column], tokens: list[str]) -> None:
    """Of the readings that `*S/sic`, `*S/ossia` or `*S/2` set side by side, the first is the melody's."""
    has_reading: set[Spine | None] = set()
    for column, token in zip(columns, tokens, strict=True):
        if token in ("*S/fin", "*S-", "*Xstrophe"):
            column.is_alternative = False
        elif token.startswith("*S/"):
            column.is_alternative = token == "*S/ossia" or column.spine in has_reading
            if not column.is_alternative:
                has_reading.add(column.spine)


def _join(left: Column, right: Column) -> None:
    left.ends, left.is_free_at = max(left.ends, right.ends), min(left.is_free_at, right.is_free_at)
    left.is_alternative &= right.is_alternative
    left.is_cue &= right.is_cue
    if left.spine is right.spine:
        left.branch = min(left.branch, right.branch)


def _number_branches(spine: Spine, columns: list[Column], now: float) -> None:
    """A branch keeps its number, and a new one takes the lowest that is free."""
    if (is_split := len(columns) > 1) != spine.stretches[-1].is_split:
        spine.stretches.append(Stretch(now, is_split))
    taken = {column.branch for column in columns}
    free: Iterator[int] = (number for number in count(1) if number not in taken)
    for column in columns:
        column.branch = (column.branch or next(free)) if is_split else 1
        column.is_alternative &= is_split
        column.events = spine.stretches[-1].branches[
            -column.branch if column.is_alternative else column.branch
        ]
