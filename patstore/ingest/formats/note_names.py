"""A melody typed as note names, such as "F# G A", "G4 A4 B♭4 C5" or the German "g a h c"."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from patstore.music.pitch import STEPS, Pitch

_SIGNS = str.maketrans(
    {"♯": "#", "♭": "b", "𝄪": "##", "𝄫": "bb", "\ufe0e": "", "\ufe0f": "", "–": "-", "—": "-"}
)
_SIGN_WORD = re.compile(r"(?<=[A-Ha-h])[ -]?(sharp|flat|natural)", re.IGNORECASE)
_CUT_SHORT = re.compile(r" ?…(?: \(\d+ notes\))?(?: \(\d+\))?$")  # As a long passage's name ends.
_SEPARATOR = re.compile(r"[ ,;-]+")
_NAME = re.compile(r"([A-Ha-h])(#{1,3}|b{1,3}|♮|(?:is){1,2}|(?:es|(?<=[AEae])s)(?:es)?|)(\d?)")
_MIDDLE_OCTAVE = 4
_SEVENTH, _OCTAVE = 10, 12  # Semitones.


class _Name(NamedTuple):
    letter: str
    sign: str
    digit: str

    @property
    def alter(self) -> int:
        if self.sign.startswith(("#", "is")):
            return self.sign.count("#") + self.sign.count("s")
        return -self.sign.count("b") - self.sign.count("s")


def plain_signs(text: str) -> str:
    """With single spaces, and with the sharps, flats and dots that a stored name has."""
    return " ".join(text.translate(_SIGNS).replace("...", "…").split())


@dataclass(frozen=True)
class NoteNames:
    names: list[_Name]
    separators: set[str]  # Those between the names. "" stands for names that are run together.

    @property
    def has_free_h(self) -> bool:
        """Whether an H stands alone, and not before a note as ABC's fermata does."""
        return "" not in self.separators and any(name.letter in "Hh" for name in self.names)

    @property
    def could_be_meant_by_abc(self) -> bool:
        """For text that is ABC too: whether someone who meant note names would have typed it so."""
        if self.separators not in ({" "}, {"-"}, {" - "}, {""}):
            return False
        if self.has_free_h or any(name.sign for name in self.names):
            return True
        digits = [name.digit for name in self.names]
        if len({name.letter.isupper() for name in self.names}) > 1:
            # As ABC, the capital that a phone adds to "g a b c" opens it with an odd leap.
            leap = _widest_leap(self._pitches(self._octaves_by_case())[:2])
            return not (self._case_counts or any(digits)) and leap >= _SEVENTH and leap != _OCTAVE
        if all(digits):
            return self._has_likely_octaves()
        # Where only some notes have a digit, it is a length, unless it starts in the middle octaves and stays.
        return not any(digits) or (bool(digits[0]) and set(digits) <= {"", "4", "5"})

    def melodies(self) -> dict[str, list[Pitch]]:
        """The likeliest first, each under the words that tell it from the others."""
        octaves = self._octaves()
        is_german = any(name.letter in "Hh" or "s" in name.sign for name in self.names)
        signs_of_b = {name.sign for name in self.names if name.letter in "Bb"}
        if is_german and "" in signs_of_b:
            both = [
                ("as German note names, where B is B flat", self._pitches(octaves, plain_b=-1)),
                ("as note names, where B is B natural", self._pitches(octaves)),
            ]
            return dict(reversed(both) if "b" in signs_of_b else both)
        found = {"as note names": (stated := self._pitches(octaves))}
        # Case may be careless, and digits may be meant as lengths.
        if (
            _widest_leap(stated) >= (_SEVENTH if self._case_counts else _OCTAVE + 1)
            and not self._has_likely_octaves()
        ):
            found["as note names in the nearest octaves"] = self._pitches([None] * len(self.names))
        return found

    @property
    def _case_counts(self) -> bool:
        """A first capital alone says nothing, since a phone's keyboard adds it."""
        return len({name.letter.isupper() for name in self.names[self.names[0].letter.isupper() :]}) > 1

    def _octaves_by_case(self) -> list[int | None]:
        return [_MIDDLE_OCTAVE + name.letter.islower() for name in self.names]

    def _octaves(self) -> list[int | None]:
        if self._case_counts:
            return self._octaves_by_case()
        return [int(name.digit) if name.digit else None for name in self.names]

    def _has_likely_octaves(self) -> bool:
        digits = [int(name.digit) for name in self.names if name.digit]
        if self._case_counts or not digits or min(digits) < 1 or max(digits) > 7:
            return False
        # 1 and 2 are common lengths and rare octaves.
        return _widest_leap(self._pitches(self._octaves())) <= _OCTAVE * (1 if min(digits) <= 2 else 2)

    def _pitches(self, octaves: list[int | None], plain_b: int = 0) -> list[Pitch]:
        """A note without an octave takes the one nearest to the note before, counted in steps."""
        steps = [name.letter.upper().replace("H", "B") for name in self.names]
        heights = [STEPS.index(steps[0]) + 7 * _MIDDLE_OCTAVE]
        is_anchored = False
        for at, (step, octave) in enumerate(zip(steps, octaves, strict=True)):
            if at:
                heights.append(heights[-1] + (STEPS.index(step) - heights[-1] + 3) % 7 - 3)
            if octave is not None:
                shift = STEPS.index(step) + 7 * octave - heights[-1]
                moved = at if is_anchored else 0  # The first octave given also places the notes before it.
                heights[moved:] = [height + shift for height in heights[moved:]]
                is_anchored = True
        return [
            Pitch(step, plain_b if name.letter in "Bb" and not name.sign else name.alter, height // 7)
            for name, step, height in zip(self.names, steps, heights, strict=True)
        ]


def _widest_leap(pitches: list[Pitch]) -> int:
    return max((abs(later.midi - earlier.midi) for earlier, later in pairwise(pitches)), default=0)


def note_names(text: str) -> NoteNames | None:
    """None if the text is anything else."""
    text = _CUT_SHORT.sub("", plain_signs(text))
    text = _SIGN_WORD.sub(lambda word: {"s": "#", "f": "b", "n": "♮"}[word[1][0].lower()], text)
    words, separators = _SEPARATOR.split(text.strip(" ,;")), set(_SEPARATOR.findall(text))
    if len(words) == 1 and re.fullmatch("[a-h]{3,}", words[0]):  # Here a b is a note, and no flat.
        return NoteNames([_Name(letter, "", "") for letter in words[0]], {""})
    # Only a capital can start a further name within a word.
    parts = [part for word in words for part in re.split("(?<=.)(?=[A-H])", word)]
    matches = [_NAME.fullmatch(part) for part in parts]
    if not all(matches):
        return None
    names = [_Name(*match.groups()) for match in matches if match]
    return NoteNames(names, separators | {""} if len(parts) > len(words) else separators)
