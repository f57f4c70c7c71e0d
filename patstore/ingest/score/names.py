"""Naming a piece's melodies as a musician would: "Viola", "right hand", "Piano, left hand, voice 2"."""

import re
from collections import Counter
from collections.abc import Sequence

from patstore.ingest.score.parts import Part

_HANDS = ("right hand", "left hand", "pedal")
_ORGAN = re.compile(r"\b[oó]rg", re.IGNORECASE)
# Other parts on two staves, such as a choir's, have no hands.
_KEYBOARD = re.compile(
    r"piano|[ck]lav|cemb|\b(pno|pf|key|synth|har[pf]|arpa|harmonium|[oó]rg|celest|a[ck]+ord|virginal|spinet)",
    re.IGNORECASE,
)


def given_name(text: str | None) -> str | None:
    """A part's name on one line. Finale calls a staff that has none "MusicXML Part"."""
    name = " ".join((text or "").split())
    return None if name in ("", "MusicXML Part") else name


def melody_names(parts: Sequence[Part], home_staves: Sequence[Sequence[int]]) -> list[list[str | None]]:
    """`home_staves` has, for each part, the staff on which each of its melodies mostly lies."""
    is_solo = sum(map(bool, home_staves)) == 1
    names = [part.name for part in parts] if is_solo else _told_apart(parts)
    return [_voice_names(*each, is_solo) for each in zip(parts, names, home_staves, strict=True)]


def instrument_of(melody_name: str | None) -> str | None:
    """The part's name in one of `melody_names`."""
    return re.sub(rf"((^|, )({'|'.join(_HANDS)}|staff \d+|voice \d+))+$", "", melody_name or "") or None


def _told_apart(parts: Sequence[Part]) -> list[str | None]:
    """Namesakes are numbered, silent ones included: the second violin is "Violin 2" while the first rests."""
    namesakes, seen = Counter(part.name for part in parts), Counter[str]()
    names: list[str | None] = []
    for number, part in enumerate(parts, 1):
        name = part.name
        while part.name and namesakes[part.name] > 1 and name in namesakes:
            seen[part.name] += 1
            name = f"{part.name} {seen[part.name]}"
        names.append(name or f"part {number}")
    return names


def _voice_names(part: Part, name: str | None, staves: Sequence[int], is_solo: bool) -> list[str | None]:
    count = max([part.staves, *staves])
    is_keyboard = not part.name or _KEYBOARD.search(part.name)
    has_hands = (count == 2 and is_keyboard) or (count == 3 and _ORGAN.search(part.name or ""))
    is_spread = len(set(staves)) > 1
    if has_hands and is_solo and is_spread:
        name = None
    on_staff: Counter[int] = Counter()
    names = []
    for staff in staves:
        on_staff[staff] += 1
        where = (_HANDS[staff - 1] if has_hands else f"staff {staff}") if is_spread else None
        is_numbered = on_staff[staff] > 1 or (not name and not where and len(staves) > 1)
        voice = f"voice {on_staff[staff]}" if is_numbered else None
        names.append(", ".join(filter(None, (name, where, voice))) or None)
    return names
