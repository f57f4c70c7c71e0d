"""The key, meter, clef and defaults in force on a staff, however a version of MEI writes them."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from xml.etree.ElementTree import Element

from patstore.errors import InputError
from patstore.ingest.formats.mei.tree import number_in
from patstore.ingest.score.markings import clef_name
from patstore.music.meter import meter_of
from patstore.music.notes import Key
from patstore.music.pitch import FIFTHS, MODES, Pitch, key_alter
from patstore.text import plain

_ALTERS = {
    "n": 0, "s": 1, "f": -1, "ss": 2, "x": 2, "ff": -2, "xs": 3, "sx": 3, "ts": 3, "tf": -3, "nf": -1, "ns": 1,
    "su": 1.5, "sd": 0.5, "fu": -0.5, "fd": -1.5, "nu": 0.5, "nd": -0.5, "xu": 2.5, "xd": 1.5, "ffu": -1.5,
    "ffd": -2.5, "1qf": -0.5, "3qf": -1.5, "1qs": 0.5, "3qs": 1.5, "koron": -0.5, "sori": 0.5,
    "bms": 8 / 9, "kms": 5 / 9, "bs": 4 / 9, "ks": 1 / 9, "kf": -1 / 9, "bf": -4 / 9, "kmf": -5 / 9, "bmf": -8 / 9,
}  # fmt: skip
OCTAVES = {"8": 1, "15": 2, "22": 3}
SIGNS = ("keySig", "meterSig", "meterSigGrp", "clef")
_DEFAULTS = ("dur.default", "oct.default", "ppq")
_METER_SYMBOLS = {"common": "4/4", "cut": "2/2"}


class Setting(NamedTuple):
    """What is in force on a staff. Its key is the written one."""

    meter: str | None = None
    sharps: int | None = None
    alters: Mapping[str, float] = {}  # By step, from the key signature.
    mode: str | None = None
    key: Key | None = None
    semitones: int = 0
    is_percussion: bool = False
    clef: str | None = None
    defaults: Mapping[str, str] = {}

    @property
    def bar_length(self) -> float:
        return meter_of(self.meter or "4/4").length

    @property
    def unit(self) -> float:
        """The length of the beats that time stamps count."""
        return 4 / int((self.meter or "4").rpartition("/")[2])

    def after(self, element: Element) -> "Setting":
        """The setting once a definition or a sign has taken effect."""
        if element.tag == "keySig":
            stated = [(each.get("pname", ""), each.get("accid", "n")) for each in element.iter("keyAccid")]
            return self._with_key(element.attrib, stated)
        if element.tag == "meterSig":
            return self._with_meter(element.attrib)
        if element.tag == "meterSigGrp":
            meters = [meter for sign in element if (meter := Setting().after(sign).meter)]
            is_sum = element.get("func") == "mixed"
            return self._replace(meter="+".join(meters if is_sum else meters[:1]) or self.meter)
        if element.tag == "clef":
            return self._with_clef(element.attrib)
        return self._defined(element)

    def _defined(self, definition: Element) -> "Setting":
        if definition.get("notationtype", "").startswith(("mensural", "neume")):
            raise InputError("mensural and neume notation can't be read")
        key = _prefixed(definition, "key.") | ({"sig": sig} if (sig := definition.get("keysig")) else {})
        mixed = re.findall(r"([a-g])\d([a-z]+)", key.get("sig.mixed", ""))
        setting = self._with_key(key, mixed)._with_meter(_prefixed(definition, "meter."))
        if (semitones := number_in(definition, "trans.semi", -127, 127)) is not None:
            setting = setting._replace(semitones=round(semitones))
        setting = setting._with_clef(_prefixed(definition, "clef."))
        for sign in definition:
            if sign.tag in SIGNS:
                setting = setting.after(sign)
        return setting._replace(defaults={**setting.defaults, **defaults_in(definition)})

    def _with_clef(self, sign: Mapping[str, str]) -> "Setting":
        if not (shape := sign.get("shape")):
            return self
        octaves = OCTAVES.get(sign.get("dis", ""), 0) * (1 if sign.get("dis.place") == "above" else -1)
        # A doubled G clef is the tenor's.
        name = clef_name("G" if shape == "GG" else shape, sign.get("line"), -1 if shape == "GG" else octaves)
        return self._replace(is_percussion=shape == "perc", clef=name)

    def _with_meter(self, sign: Mapping[str, str]) -> "Setting":
        if sign.get("sym") == "open":
            return self._replace(meter=None)
        if "count" not in sign:
            return self._replace(meter=_METER_SYMBOLS.get(sign.get("sym", ""), self.meter))
        meter = plain(f"{sign['count']}/{sign.get('unit') or round(4 / self.unit)}"[:40]).replace(" ", "")
        if not re.fullmatch(r"\d+(\+\d+)*/\d+", meter):
            raise InputError(f"the meter {meter} can't be read")
        return self._replace(meter=meter_of(meter).name)

    def _with_key(self, sign: Mapping[str, str], stated: list[tuple[str, str]]) -> "Setting":
        key, signature = key_named(sign), sign.get("sig", "").strip()
        if match := re.fullmatch(r"0|(1?\d)([sf])", signature):
            sharps = int(match[1] or 0) * (-1 if match[2] == "f" else 1)
        elif stated:
            alters = {step.upper(): alter_of(accidental) for step, accidental in stated if step}
            return self._replace(sharps=None, alters=alters, mode=sign.get("mode"), key=key)
        elif signature:
            raise InputError(f'the key signature "{plain(signature[:20])}" can\'t be read')
        elif key:
            sharps = _signature_of(key)
        else:
            return self._replace(mode=sign.get("mode", self.mode))
        kept = self if sharps == self.sharps else Setting()
        alters = {step: key_alter(step, sharps) for step in FIFTHS}
        return self._replace(
            sharps=sharps, alters=alters, mode=sign.get("mode", kept.mode), key=key or kept.key
        )


def alter_of(accidental: str) -> float:
    if accidental not in _ALTERS:
        raise InputError(f'the accidental "{plain(accidental[:20])}" can\'t be read')
    return _ALTERS[accidental]


def key_named(sign: Mapping[str, str]) -> Key | None:
    if (step := sign.get("pname", "").upper()) not in set(FIFTHS):
        return None
    tonic = Pitch(step, round(_ALTERS.get(sign.get("accid", "n"), 0)), 0)
    return Key(tonic.name[:-1], sign.get("mode"))


def _signature_of(key: Key) -> int:
    place = FIFTHS.index(key.tonic[0]) - 1 + 7 * (key.tonic.count("#") - key.tonic.count("b"))
    return place - MODES.get(key.mode or "", 0)


def _prefixed(definition: Element, prefix: str) -> dict[str, str]:
    return {name.removeprefix(prefix): value for name, value in definition.items() if name.startswith(prefix)}


def defaults_in(definition: Element) -> dict[str, str]:
    defaults = {name: definition.attrib[name] for name in _DEFAULTS if name in definition.attrib}
    return defaults | ({"oct.default": octave} if (octave := definition.get("octave.default")) else {})
