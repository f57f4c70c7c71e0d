"""Naming an instrument from the sound that a file plays it with."""

import re

from patstore.ingest.score.names import given_name

# General MIDI's programs, from 1. Synthesisers, effects and sections such as "String Ensemble" name no player.
_PROGRAMS: dict[float | None, str] = {
    2: "Piano", 4: "Piano", 5: "Electric piano", 6: "Electric piano", 7: "Harpsichord", 9: "Celesta",
    10: "Glockenspiel", 12: "Vibraphone", 13: "Marimba", 14: "Xylophone", 15: "Bells", 16: "Dulcimer",
    17: "Organ", 18: "Organ", 19: "Organ", 20: "Organ", 21: "Reed organ", 22: "Accordion", 23: "Harmonica",
    24: "Accordion", 25: "Guitar", 26: "Guitar", 27: "Electric guitar", 28: "Electric guitar",
    29: "Electric guitar", 30: "Electric guitar", 31: "Electric guitar", 33: "Contrabass", 34: "Bass guitar",
    35: "Bass guitar", 36: "Bass guitar", 37: "Bass guitar", 38: "Bass guitar", 41: "Violin", 42: "Viola",
    43: "Violoncello", 44: "Contrabass", 47: "Harp", 48: "Timpani", 53: "Voice", 54: "Voice", 57: "Trumpet",
    58: "Trombone", 59: "Tuba", 60: "Trumpet", 61: "Horn", 65: "Soprano saxophone", 66: "Alto saxophone",
    67: "Tenor saxophone", 68: "Baritone saxophone", 69: "Oboe", 70: "English horn", 71: "Bassoon",
    72: "Clarinet", 73: "Piccolo", 74: "Flute", 75: "Recorder", 76: "Panpipes", 78: "Shakuhachi",
    79: "Whistle", 80: "Ocarina", 105: "Sitar", 106: "Banjo", 107: "Shamisen", 108: "Koto", 110: "Bagpipe",
    111: "Fiddle",
}  # fmt: skip
_DEFAULT_SOUND = re.compile(r"grand piano|acoustic grand", re.IGNORECASE)
_NO_INSTRUMENT = re.compile(
    r"musicxml|smartmusic|softsynth|garritan|aria player|\bmidi\b|ensemble|aahs|oohs|^(instrument)?[\W\d]*$",
    re.IGNORECASE,
)


def instrument_name(
    sound: str | None, program: float | None, is_solo: bool, has_two_staves: bool = False
) -> str | None:
    """From the name of a part's sound, or else its MIDI program, which counts from 1.

    Programs play any part on a grand piano unless told otherwise, so that names only a part on two staves.
    A lone part's program is only how someone liked to hear it.
    """
    by_program = None if is_solo else _PROGRAMS.get(program)
    name = given_name(sound) or ""
    if _DEFAULT_SOUND.search(name):
        return "Piano" if has_two_staves else by_program
    return by_program if _NO_INSTRUMENT.search(name) else name
