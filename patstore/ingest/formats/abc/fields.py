"""The fields and directives that bear on a voice's notes: K:, M:, L:, the properties in V:, and a few of I:."""

import re
from dataclasses import dataclass, field

from patstore.errors import InputError
from patstore.ingest.formats.abc.tokens import ACCIDENTAL, pitches_in, sounding, written_pitch
from patstore.ingest.score.markings import TREBLE, clef_name
from patstore.music.meter import meter_of
from patstore.music.notes import Key
from patstore.music.pitch import FIFTHS, STEPS, fifths_in, key_alter

# In the order of the sharps that they have on C, from one to minus five.
_MODES = ("lydian", "major", "mixolydian", "dorian", "minor", "phrygian", "locrian")
_MODE_WORDS = {mode[:3]: mode for mode in _MODES} | {"ion": "major", "aeo": "minor", "m": "minor"}
_KEY = re.compile(
    rf"(?P<tonic>[A-H](?:[#b]|[ei]s|(?<=[AE])s)?)"
    rf"(?: *(?P<mode>(?i:(?:{'|'.join(word for word in _MODE_WORDS if word != 'm')})[a-z]*|m(?!=[A-Ga-g]))))?"
    r"(?P<explicit> *(?i:exp[a-z]*))?(?![A-Za-z#])",
    re.ASCII,
)
_NAMELESS_KEY = re.compile(r"H[Pp]\b|(?i:none)\b")
_CLEF = re.compile(r"(?:treble|alto|tenor|bass|baritone|soprano|mezzo|perc|none)[a-z]*|[CFGP]")
_CLEF_SIGNS = {
    "treble": "G2", "alto": "C3", "tenor": "C4", "bass": "F4", "baritone": "F3", "soprano": "C1",
    "mezzo": "C2", "mezzosoprano": "C2", "G": "G2", "F": "F4", "C": "C3",
}  # fmt: skip
_CLEF_OCTAVES = {"+8": 1, "-8": -1, "+8va": 1, "-8va": -1, "+15": 2, "-15": -2}
_PROPERTY = re.compile(r'(?:\b([a-z]{2,16}|[mt]) ?= ?)?("[^"]*"|\S+)')
_SIGNATURE_ACCIDENTALS = re.compile(rf"(?:(?:{ACCIDENTAL})[A-Ga-g][,']*)+")


@dataclass
class Settings:
    """What is in force in a voice. `alters` is replaced and never changed, so a shallow copy stands alone."""

    unit: float = 0  # Quarter notes; 0 until the header ends.
    meter: str | None = None
    alters: dict[str, float] = field(default_factory=lambda: dict.fromkeys(STEPS, 0))
    mode: str | None = "major"  # Of the signature, so None if that is irregular or names no key.
    key: Key | None = None
    clef: str | None = None  # As in the table `clefs`, if one is stated.
    clef_octaves: int = 0
    octaves: int | None = None  # `octave=`, which overrides the clef's.
    transpose: int = 0
    midi_transpose: int = 0
    is_drum_clef: bool = False
    is_drum_channel: bool = False
    is_cue: bool = False
    propagation: str = "octave"
    name: str | None = None
    is_essen: bool = False

    @property
    def semitones(self) -> int:
        """`%%MIDI transpose` beside another transposition only says the same again, for one player."""
        return self.transpose or (0 if self.octaves or self.clef_octaves else self.midi_transpose)

    @property
    def sounding_sharps(self) -> int:
        return sum(map(round, self.alters.values())) + fifths_in(self.semitones)

    @property
    def sounding_key(self) -> Key | None:
        if not self.key:
            return None
        step, sign = self.key.tonic[0], self.key.tonic[1:]
        name = sounding(step, (sign == "#") - (sign == "b"), 4, self.semitones)[1]
        return Key(name.rstrip("-0123456789"), self.key.mode)

    def set_unit(self, written: str) -> None:
        match = re.fullmatch(r"([1-9]\d?)(?:/(1|2|4|8|16|32|64|128|256|512))?", written.replace(" ", ""))
        if not match:
            raise InputError(f"its L: field, {written[:20]!r}, is not a note length such as 1/8")
        self.unit = 4 * int(match[1]) / int(match[2] or 1)

    def set_meter(self, written: str) -> None:
        # The Essen collection's FREI4/4 is a song in 4/4 with passages in free time.
        meter = re.sub(r"[()\]\s]|^FREI|^FREE$|^NONE$", "", written.upper())
        meter = {"C": "4/4", "C|": "2/2"}.get(meter, meter)
        if len(meter) > 40 or not re.fullmatch(r"(\d+(\+\d+)*/\d+(\+(?=\d)|$))*", meter, re.ASCII):
            raise InputError(f"M:{written[:40]} is not a meter, such as M:6/8, M:C or M:none")
        self.meter = meter_of(meter).name if meter else None

    def set_key(self, written: str) -> None:
        text = written.replace("♯", "#").replace("♭", "b")
        names_mode = False
        if match := _NAMELESS_KEY.match(text):
            self._set_signature(2 if text[0] == "H" else 0, None)
            self.key = None
        elif match := _KEY.match(text):
            tonic, names_mode = _english(match["tonic"]), bool(match["mode"])
            mode = _MODE_WORDS[(match["mode"] or "maj")[:3].lower()]
            sharps = FIFTHS.index(tonic[0]) + 7 * (("#" in tonic) - ("b" in tonic)) - _MODES.index(mode)
            self._set_signature(*((0, None) if match["explicit"] else (sharps, mode)))
            is_open = not names_mode and (self.is_essen or match["explicit"])
            self.key = Key(tonic, None if is_open else mode)
        elif not re.match(r"treble|alto|tenor|bass|bari|sopr|mezzo|perc|[a-z]+ ?=|[_^=]|$", text):
            raise InputError(f"K:{written[:40]} is not a key, such as K:Eb or K:Ador")
        regular = self.alters
        self.set_properties(text[match.end() :] if match else text)
        if self.key and not names_mode and self.alters != regular:
            self.key = Key(self.key.tonic, None)

    def set_properties(self, text: str) -> None:
        """`middle=` only places notes on the staff, and is passed over with all else that is for the eye."""
        for name, value in _PROPERTY.findall(text):
            if name in ("name", "nm"):
                self.name = value.strip('"')
            elif name in ("", "clef") and (clef := _CLEF.match(value)) and (name or len(clef[0]) > 1):
                self.is_drum_clef = clef[0].startswith(("perc", "P"))
                self.clef_octaves = _CLEF_OCTAVES.get(value[clef.end() :].lstrip("12345"), 0)
                sign, line = _CLEF_SIGNS.get(clef[0], ""), value[clef.end() :][:1]
                self.clef = clef_name(sign[:1], line if line.isdecimal() else sign[1:], self.clef_octaves)
            elif not name and value in _CLEF_OCTAVES:
                self.clef_octaves = _CLEF_OCTAVES[value]
                sign = self.clef or TREBLE
                self.clef = clef_name(sign[0], sign[1], self.clef_octaves)
            elif not name and _SIGNATURE_ACCIDENTALS.fullmatch(value):
                written = map(written_pitch, pitches_in(value))
                self.alters, self.mode = self.alters | {step: by or 0 for step, by, _ in written}, None
            elif name == "octave":
                self.octaves = _number(name, value)
            elif name in ("transpose", "t"):
                self.transpose = _number(name, value)
            elif name in ("sound", "shift", "instrument") and (notes := _midi_numbers(value)):
                self.transpose = notes[-1] - (72 if name == "instrument" or len(notes) == 1 else notes[0])
            elif name == "map" and value.startswith("perc"):
                self.is_drum_clef = True
            elif name == "cue":
                self.is_cue = value in ("on", "1", "true")

    def set_directive(self, text: str) -> None:
        match text.replace("=", " ").split():
            case ["propagate-accidentals", "not" | "octave" | "pitch" as reach, *_]:
                self.propagation = reach
            case ["MIDI", "channel", channel, *_]:
                self.is_drum_channel = channel == "10"
            case ["MIDI", "transpose", semitones, *_]:
                self.midi_transpose = _number("transpose", semitones)
            case ["MIDI", "rtranspose", semitones, *_]:
                self.midi_transpose += _number("rtranspose", semitones)
            case ["octave", octaves, *_]:
                self.octaves = _number("octave", octaves)

    def _set_signature(self, sharps: int, mode: str | None) -> None:
        self.alters, self.mode = {step: key_alter(step, sharps) for step in STEPS}, mode


def _english(tonic: str) -> str:
    """For German names too: H, Es, Fis."""
    sign = {"is": "#", "es": "b", "s": "b"}.get(tonic[1:], tonic[1:])
    return tonic[0].replace("H", "B") + sign


def _midi_numbers(text: str) -> list[int]:
    notes = map(written_pitch, pitches_in(text.partition(";")[0]))
    return [sounding(step, alter or 0, octave, 0)[0] for step, alter, octave in notes]


def _number(name: str, written: str) -> int:
    if not (match := re.fullmatch(r"([+-]?\d\d?)[#b]?", written)):
        raise InputError(f"{name}={written[:20]} is not a whole number from -99 to 99")
    return int(match[1])
