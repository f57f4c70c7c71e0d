"""From a tune's fields and lines of music to its voices."""

import re
from collections import Counter
from copy import copy

from patstore.errors import InputError
from patstore.ingest.formats.abc.fields import Settings
from patstore.ingest.formats.abc.tokens import length_of, pitches_in, tokenizer
from patstore.ingest.formats.abc.voice import STRAY_SYMBOLS, Voice
from patstore.ingest.limits import check_bar_count
from patstore.music.meter import meter_of

WORDS = "lines of words among the ABC music passed over"

_FERMATA = re.compile(r"[!+](inverted)?fermata[!+]")
_LETTER_OF_A_WORD = re.compile("[h-t]")
_TYPOGRAPHY = str.maketrans("“”„’‘–\xa0", '"""\'\'- ')


class Parser:
    """A strict one refuses a symbol that is out of place, where another counts it."""

    def __init__(self, remarks: Counter[str], is_essen: bool = False, is_strict: bool = False) -> None:
        self.voices: dict[str, Voice] = {}  # In the order in which they are first named, once read.
        self.staff_layout = ""
        self._remarks, self._is_strict = remarks, is_strict
        self._shared = Settings(is_essen=is_essen)  # What every voice starts with.
        self._declared: dict[str, list[tuple[str, str]]] = {}  # With what the header says of each.
        self._latest_declared: list[tuple[str, str]] | None = None
        self._current: Voice | None = None
        self._opening_tempos: list[str] = []  # The Q: fields before any voice has begun.
        self._in_header = True
        self._tokens = tokenizer(False)
        self._symbols = {symbol: symbol == "H" for symbol in "~HJKLMOPRSTkuv"}  # Whether each is a fermata.
        self._fermata = False
        self._resting_bars = 0

    def read(self, statements: list[tuple[str, str]]) -> None:
        for letter, value in statements:
            if letter:
                self._field(letter, value)
            else:
                self._music(value if value.isascii() else value.translate(_TYPOGRAPHY))
        self.voices = {name: self.voices[name] for name in self._declared if name in self.voices}
        for voice in self.voices.values():
            voice.finish()

    def _field(self, letter: str, value: str) -> None:
        settings = self._current.settings if self._current else self._shared
        if letter == "K":
            settings.set_key(value)
            self._end_header()
        elif letter == "M":
            settings.set_meter(value)
        elif letter == "L":
            settings.set_unit(value)
        elif letter == "Q":
            (self._current.add_tempo if self._current else self._opening_tempos.append)(value)
        elif letter == "V":
            self._voice_field(value)
        elif letter == "w" and self._current:
            self._current.lyrics.sing(value)
        elif letter == "U":
            symbol, _, meaning = value.partition("=")
            self._symbols[symbol.strip()] = meaning.strip(" !+") in ("fermata", "invertedfermata")
        elif letter == "I":
            self._directive(value, settings)

    def _directive(self, text: str, settings: Settings) -> None:
        name, rest = [*text.split(maxsplit=1), "", ""][:2]
        if name == "linebreak":
            self._tokens = tokenizer("!" in rest)
        elif name in ("score", "staves"):
            self.staff_layout = self.staff_layout or rest
        elif name in ("begintext", "beginps", "beginsvg") and not self._in_header:
            raise InputError(f"%%{name} has no %%end{name[5:]}")
        elif name == "MIDI" and self._in_header and self._latest_declared is not None:
            self._latest_declared.append(("I", text))
        else:
            settings.set_directive(text)

    def _voice_field(self, value: str) -> None:
        name, properties = [*value.split(maxsplit=1), "", ""][:2]
        if self._in_header:
            self._latest_declared = self._declared.setdefault(name, [])
            self._latest_declared.append(("V", properties))
        else:
            self._switch_to(name).settings.set_properties(properties)

    def _switch_to(self, name: str) -> Voice:
        if name not in self.voices:
            settings = copy(self._shared)
            for letter, text in self._declared.setdefault(name, []):
                (settings.set_properties if letter == "V" else settings.set_directive)(text)
            self.voices[name] = Voice(settings, self._remarks)
            for field in self._opening_tempos[-2:]:  # Words and a number may each have a line.
                self.voices[name].add_tempo(field)
        self._current, self._fermata = self.voices[name], False
        return self._current

    def _end_header(self) -> None:
        self._in_header, shared = False, self._shared
        shared.unit = shared.unit or (0.25 if shared.meter and meter_of(shared.meter).length < 3 else 0.5)

    def _music(self, line: str) -> None:
        if not self._is_strict and _LETTER_OF_A_WORD.search(line) and self._is_prose(line):
            self._remarks[WORDS] += 1
            return
        self._end_header()
        goes_on = False
        for token in self._tokens.finditer(line.replace("=3D", "=")):  # As e-mail left it in old files.
            kind = token.lastgroup or ""
            if kind == "field":
                self._field(token[kind][1], token[kind][3:-1].strip())
            elif kind == "continuation":
                goes_on = True
            elif kind != "layout":
                self._symbol(self._current or self._switch_to(next(iter(self._declared), "1")), kind, token)
        if self._current and not goes_on:
            self._current.end_line()
            if self._shared.is_essen:
                for event in self._current.last:
                    event.ends_phrase = True

    def _is_prose(self, line: str) -> bool:
        """Whether a line has too many letters that mean nothing in music, of which barlines allow more."""
        found = Counter(token["decoration"] or token.lastgroup for token in self._tokens.finditer(line))
        unknown = sum(found[letter] for letter in "hijklmnopqrstuvw" if letter not in self._symbols)
        return unknown > 1 and unknown * (1 if found["barline"] else 2) > found["note"]

    def _symbol(self, voice: Voice, kind: str, token: re.Match[str]) -> None:
        text = token[kind]
        if kind == "note":
            voice.add([(token["pitch"], length_of(token["length"]))], self._fermata)
            self._fermata = False
        elif kind == "barline":
            for event in voice.last if self._fermata else ():
                event.fermata = True
            self._fermata = False
            voice.end_bar(ends_section=_ends_section(text))
        elif kind == "tie" and voice.last:
            for event in voice.last:
                event.tie = "start"
        elif kind == "decoration":
            self._decorate(text)
        elif kind == "tuplet":
            voice.start_tuplet(*(int(number or 0) for number in text[1:].split(":")))
        elif kind == "chord":
            self._chord(voice, token["members"][1:-1], length_of(token["chord_length"]))
        elif kind == "grace":
            voice.add_grace_notes(pitches_in(re.sub(r'![^!]*!|"[^"]*"', "", text)))
        elif kind == "bars":
            count = int(text[1:11] or 1)
            self._resting_bars += count
            check_bar_count(self._resting_bars)
            voice.add_bar_rests(count, self._fermata)
            self._fermata = False
        elif kind == "overlay":
            voice.overlay(text)
        elif kind == "broken":
            voice.break_rhythm(text)
        else:
            self._stray(text)

    def _chord(self, voice: Voice, members: str, scale: float) -> None:
        notes: list[tuple[str, float]] = []
        tied: list[int] = []
        for token in self._tokens.finditer(members):
            if token.lastgroup == "note":
                notes.append((token["pitch"], length_of(token["length"]) * scale))
            elif token.lastgroup == "tie" and notes:
                tied.append(len(notes) - 1)
            elif token.lastgroup == "decoration":
                self._decorate(token["decoration"])
            elif token.lastgroup != "layout":
                self._stray(token[0].strip())
        if len(notes) > 128:
            raise InputError(f"the chord [{members[:10]}… has more notes than there are pitches")
        if notes:
            voice.add(notes, self._fermata)
            self._fermata = False
        for index in tied:
            voice.last[index].tie = "start"

    def _decorate(self, text: str) -> None:
        if len(text) == 1 and text not in self._symbols:
            self._stray(text)
        elif self._symbols.get(text) or _FERMATA.fullmatch(text):
            self._fermata = True

    def _stray(self, text: str) -> None:
        if self._is_strict:
            raise InputError(f"{text!r} is out of place")
        self._remarks[STRAY_SYMBOLS] += 1


def _ends_section(barline: str) -> bool:
    """Whether it is a repeat sign or a double barline."""
    signs = barline.strip(".0123456789,-")
    return len(signs) > 1 and signs != "[|]"
