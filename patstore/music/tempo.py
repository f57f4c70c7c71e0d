"""Tempo words, and the speeds that they conventionally mean."""

import re
import unicodedata
from functools import lru_cache

from patstore.music.meter import meter_of

# Beats a minute where the beat is a quarter note. They are round figures near a metronome's scale.
_SPEEDS = {
    "larghissimo": 36, "grave": 40, "adagissimo": 44, "largo": 48, "lento": 52, "adagio": 60, "larghetto": 63,
    "adagietto": 69, "andante": 80, "andantino": 88, "andante moderato": 92, "moderato": 104,
    "allegretto": 112, "allegro moderato": 116, "allegro": 132, "allegro vivace": 144, "allegro con brio": 144,
    "vivace": 152, "vivo": 152, "allegrissimo": 160, "vivacissimo": 168, "presto": 176, "prestissimo": 200,
    "breit": 48, "langsam": 56, "gehend": 80, "massig": 100, "maessig": 100, "bewegt": 116, "munter": 120,
    "lebhaft": 138, "rasch": 144, "schnell": 144, "geschwind": 144,
    "lent": 52, "lentement": 52, "modere": 100, "moderement": 100, "anime": 120, "gai": 126, "vif": 152,
    "vite": 152, "rapide": 152,
}  # fmt: skip
# A character or a dance gives the speed only where no word above does, as "Menuetto. Allegretto" shows.
_CHARACTERS = {
    "sostenuto": 66, "maestoso": 84, "marcia": 112, "menuetto": 120, "minuetto": 120, "menuet": 120,
    "animato": 126, "agitato": 138,
}  # fmt: skip
_STRONGER = "molto|assai|sehr|tres"
_WEAKER = "non troppo|non tanto|non molto|poco|meno|nicht|etwas|ziemlich|assez|peu|pas trop"
_LEADING = f"{_STRONGER}|{_WEAKER}|un|piu|quasi|zu|alla|tempo di|finale|rondo|scherzo|trio|coda|[ivx]+"
_MIDDLING, _QUALIFIED = 100, 1.1  # A qualifier moves a speed by this ratio, away from the middle or to it.


def _any_of(words: dict[str, int]) -> str:
    return "|".join(sorted(words, key=len, reverse=True))


_PRIMO = "tempo (?:i|primo)"
_SPEED, _CHARACTER = (re.compile(rf"\b(?:{_any_of(words)})\b") for words in (_SPEEDS, _CHARACTERS))
_OPENING = re.compile(rf"(?:(?:{_LEADING}) )*(?:{_any_of(_SPEEDS | _CHARACTERS)}|{_PRIMO})\b")
_JUMP = re.compile(r"\b(?:da capo|d c)\b")


def usual_tempo(words: str, meter: str | None) -> float | None:
    """Quarter notes a minute for such as "Allegro moderato", or None if no word is a usual one."""
    text = _folded(words)
    if not (found := _SPEED.search(text) or _CHARACTER.search(text)):
        return None
    speed: float = (_SPEEDS | _CHARACTERS)[found[0]]
    outwards = _QUALIFIED if speed > _MIDDLING else 1 / _QUALIFIED
    if re.search(rf"\b(?:{_WEAKER})\b", text):
        speed /= outwards
    elif re.search(rf"\b(?:{_STRONGER})\b", text):
        speed *= outwards
    # A longer beat is taken more slowly, but not in proportion: an Allegro in 2/2 isn't twice one in 4/4.
    return float(round(speed * _beat_length(meter) ** 0.5))


@lru_cache(maxsize=1024)
def begins_with_tempo_word(words: str) -> bool:
    """As "Poco adagio", "Finale. Presto" and "Tempo I" do, but not "dolce" or "Menuetto da capo"."""
    text = _folded(words)
    return bool(_OPENING.match(text)) and not _JUMP.search(text)


def is_tempo_primo(words: str) -> bool:
    return bool(re.search(rf"\b{_PRIMO}\b", _folded(words)))


def _beat_length(meter: str | None) -> float:
    if not meter:
        return 1.0
    parsed = meter_of(meter)
    # 3/8 is one beat to the bar for accents, but a tempo word speaks of its eighths.
    return parsed.length / 3 if meter in ("3/8", "3/16") else float(min(parsed.beats))


def _folded(words: str) -> str:
    """Lower-case words without accents or punctuation."""
    letters = unicodedata.normalize("NFKD", words[:200].casefold())
    return " ".join(re.findall("[a-z]+", re.sub("[\u0300-\u036f]", "", letters)))
