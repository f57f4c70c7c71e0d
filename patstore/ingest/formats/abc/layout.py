"""From a tune's voices to parts on one timeline."""

import re
from bisect import bisect_right
from dataclasses import replace
from itertools import zip_longest

from patstore.ingest.formats.abc.text import unescaped
from patstore.ingest.formats.abc.voice import Voice
from patstore.ingest.score.bars import check_bars_in_all, put_in_step
from patstore.ingest.score.parts import Measure, Part
from patstore.music.meter import meter_of
from patstore.music.notes import EPSILON


def parts_of(voices: dict[str, Voice], staff_layout: str) -> list[Part]:
    """In the voices' order, whatever the layout (the value of %%score) says."""
    voices = {name: voice for name, voice in voices.items() if voice.part.measures}
    parts = [voice.part for voice in voices.values()]
    longest = max((len(part.measures) for part in parts), default=0)
    check_bars_in_all(longest * sum(len(part.voices) for part in parts))
    if len(parts) > 1:
        _share_timeline(list(voices.values()))
    for name, voice in voices.items():
        is_word = re.search(r"[^\W\d_]{3}", name) and not re.match(r"(?i)voice|part|staff|default", name)
        voice.part.name = _name(voice) or (name if is_word else None)
    return _on_staves(voices, staff_layout) if staff_layout else parts


def _name(voice: Voice) -> str:
    return unescaped((voice.settings.name or "").replace("\\n", " "))


def _share_timeline(voices: list[Voice]) -> None:
    """Voices keep step bar by bar. Those that are barred differently keep their own times, and share bars."""
    parts = [voice.part for voice in voices]
    ends = [part.measures[-1].onset + part.measures[-1].length for part in parts]
    columns = [[*filter(None, column)] for column in zip_longest(*(part.measures for part in parts))]
    end_together = max(ends) - min(ends) < EPSILON
    is_even = all(len(part.measures) == len(columns) for part in parts)
    if (end_together and not is_even) or any(_is_barred_differently(column, is_even) for column in columns):
        lead = max(zip(ends, parts, strict=True), key=lambda each: (each[0], len(each[1].measures)))[1]
        for part in parts:
            _take_bars(part, lead.measures)
        return
    bars = [(voice, *numbered) for voice in voices for numbered in enumerate(voice.part.measures)]
    played = {at for voice, at, bar in bars if voice.bar_rests.get(at) != bar.length}
    for voice, at, bar in bars:
        if at in played and voice.bar_rests.get(at) == bar.length:
            bar.length = 0  # A Z lasts as long as the others' notes.
    put_in_step(parts)


def _is_barred_differently(column: list[Measure], is_even: bool) -> bool:
    """`is_even` says that all voices have equally many bars."""
    longest = max(measure.length for measure in column)
    if is_even or longest - min(measure.length for measure in column) < EPSILON:
        return False
    meters = {meter_of(measure.meter).length if measure.meter else 0 for measure in column}
    return len(meters) > 1 or longest > 2 * min(meters) - EPSILON


def _take_bars(part: Part, measures: list[Measure]) -> None:
    own, starts = part.measures, [measure.onset for measure in part.measures]
    part.measures = []
    for measure in measures:
        signed = own[bisect_right(starts, measure.onset + EPSILON) - 1]
        part.measures.append(replace(measure, key_sharps=signed.key_sharps, mode=signed.mode))


def _on_staves(voices: dict[str, Voice], layout: str) -> list[Part]:
    """Neighbours in (brackets) share a staff, and those in {braces} are one part, unless each has its name."""
    braces, staves = _groups(layout, "{}"), _groups(layout, "()")
    parts: list[Part] = []
    previous, first = None, None
    for name, voice in voices.items():
        part = voice.part
        same_staff = name in staves and staves[name] == staves.get(previous or "")
        same_brace = name in braces and braces[name] == braces.get(previous or "")
        if (
            first
            and same_brace
            and _name(voice) in ("", _name(first))
            and part.measures == first.part.measures
        ):
            whole = first.part
            whole.name, whole.staves = _name(first) or None, whole.staves + (not same_staff)
            for layer, events in part.voices.items():
                whole.voices[name, layer] = [replace(event, staff=whole.staves) for event in events]
            whole.tempos[:0] = part.tempos
            whole.clefs += [clef._replace(staff=whole.staves) for clef in part.clefs]
        else:
            part.shares_staff, first = same_staff, voice
            parts.append(part)
        previous = name
    return parts


def _groups(layout: str, brackets: str) -> dict[str, int]:
    """Each voice that stands between such brackets, with the number of its group."""
    groups = re.findall(rf"\{brackets[0]}([^{brackets}]*)\{brackets[1]}", layout)
    return {name: number for number, group in enumerate(groups) for name in re.findall(r"\w+", group)}
