"""Spines to parts: a piano's two spines are one part, and a fugue's four are parts that share staves."""

from collections.abc import Hashable, Mapping
from itertools import groupby

from patstore.ingest.formats.kern.codes import INSTRUMENTS, KEYBOARDS
from patstore.ingest.formats.kern.spines import Spine
from patstore.ingest.formats.kern.voices import voices_of
from patstore.ingest.score.parts import Measure, Part
from patstore.music.notes import EPSILON

_KEYBOARD_NAMES = tuple(name.lower() for name in KEYBOARDS.values())


def parts_of(spines: list[Spine], bars: list[Measure], records: Mapping[str, str]) -> list[Part]:
    """`spines` are in score order, from the top."""
    parts: list[Part] = []
    above = None
    has_voices = "parts" in records or "voices" in records
    may_be_keyboard = len(spines) == 2 and not has_voices and _may_be_keyboard(spines, records)
    for player, adjacent in groupby(spines, _player):
        group = list(adjacent)
        labels = {spine.label for spine in group if spine.label}
        staves = [spine.staff for spine in group if spine.staff]
        shares_staves = len(set(staves)) < len(staves)
        codes = {spine.code for spine in group if spine.code}
        is_one_player = len(labels) <= 1 and len(codes) <= 1 and len(group) > 1
        named = max(group, key=lambda spine: (bool(spine.label), bool(spine.code)))
        if is_one_player and not shares_staves and _are_staves(group, player, may_be_keyboard):
            parts.append(_part(group, bars, _name(named)))
            above = max(staves, default=None)
            continue
        for number, spine in enumerate(group, 1):
            name = _name(spine)
            if is_one_player and (shares_staves or has_voices):
                instrument = None if len(group) == len(spines) else _name(named)
                name = ", ".join(filter(None, (instrument, f"voice {number}")))
            parts.append(_part([spine], bars, name))
            parts[-1].shares_staff = spine.staff is not None and spine.staff == above
            above = spine.staff
    return parts


def _name(spine: Spine) -> str | None:
    code = spine.code
    return spine.label or (code and (KEYBOARDS.get(code) or INSTRUMENTS.get(code) or code.capitalize()))


def _player(spine: Spine) -> Hashable:
    """What neighbouring spines have in common if one instrument may play them. None if nothing is known."""
    if spine.part:
        return spine.part
    name = KEYBOARDS.get(spine.code or "") or _name(spine)
    return name if name is None or name.lower().startswith(_KEYBOARD_NAMES) else spine


def _may_be_keyboard(spines: list[Spine], records: Mapping[str, str]) -> bool:
    """Unnamed spines on numbered staves are a keyboard's, unless they are sung or scored for others."""
    is_for_others = "AIN" in records and KEYBOARDS.keys().isdisjoint(records["AIN"].split())
    return not is_for_others and all(spine.staff and not spine.has_lyrics for spine in spines)


def _are_staves(group: list[Spine], player: Hashable, may_be_keyboard: bool) -> bool:
    meters = {frozenset(signs.get("meter") for _, signs in spine.signatures) - {None} for spine in group}
    if len(meters) > 1:  # A part has one meter at a time.
        return False
    if player is None:
        return may_be_keyboard
    return isinstance(player, int) or len(group) == 2 or (len(group) == 3 and player == "Organ")


def _part(spines: list[Spine], bars: list[Measure], name: str | None) -> Part:
    part = Part(name, _measures(spines[0], bars), staves=len(spines))
    numbers = sorted(spine.staff or 0 for spine in spines)
    staves = {number: index for index, number in enumerate(numbers, 1)} if all(numbers) else {}
    for index, spine in enumerate(spines, 1):
        voices, scraps = voices_of(spine.stretches)
        home = staves.get(spine.staff or 0, index)
        for number, events in voices.items():
            part.voices[index, number] = events
            for event in events:
                event.staff = staves.get(event.staff, home)
        part.tempos += spine.tempos
        part.clefs += [clef._replace(staff=staves.get(clef.staff, home)) for clef in spine.clefs]
        part.scraps |= {(index, number) for number in scraps}
    return part


def _measures(spine: Spine, bars: list[Measure]) -> list[Measure]:
    """The score's bars with the spine's signatures. A change in a bar holds from the next."""
    measures, index, changes = [], 0, spine.signatures
    for bar in bars:
        while index + 1 < len(changes) and changes[index + 1][0] <= bar.onset + EPSILON:
            index += 1
        signs = changes[index][1]
        measures.append(Measure(bar.onset, bar.length, bar.number, ends_section=bar.ends_section, **signs))
    return measures
